import { join } from "node:path";
import {
  type Address,
  type Alias,
  below,
  type Declaration,
  keyOf,
  type Language,
  type Reader,
  sameNames,
  startsWith,
} from "./language.ts";
import type { Tree } from "./tree.ts";

type FileOutline = Awaited<ReturnType<Reader["outline"]>>;

/** Circular aliases can make an address longer with every step, so both limits are needed. */
const MAX_NAMES = 8;
const MAX_ADDRESSES = 2000;

/** The files of one language in one snapshot. Each is parsed when it is first needed. */
export class Codebase {
  readonly tree: Tree;
  readonly language: Language;
  readonly reader: Reader;
  private readonly filesByModule = new Map<string, string[]>();
  private readonly outlines = new Map<string, FileOutline | undefined>();

  constructor(tree: Tree, language: Language, reader: Reader) {
    this.tree = tree;
    this.language = language;
    this.reader = reader;
    for (const file of tree.files.filter((each) => language.extensions.test(each))) {
      const module = language.moduleOf(file);
      this.filesByModule.set(module, [...this.filesOf(module), file]);
    }
  }

  filesOf(module: string): string[] {
    return this.filesByModule.get(module) ?? [];
  }

  /** Undefined for a file that cannot be read. */
  async outline(file: string): Promise<FileOutline | undefined> {
    if (!this.outlines.has(file)) this.outlines.set(file, await this.parse(file));
    return this.outlines.get(file);
  }

  async declaredIn(file: string, names: string[]): Promise<Declaration[]> {
    const declarations = (await this.outline(file))?.declarations ?? [];
    return declarations.filter((declaration) => sameNames(declaration.names, names));
  }

  /** The declarations at the address, as one list for each file that has any. */
  async declaredAt({ module, names }: Address): Promise<Declaration[][]> {
    const lists: Declaration[][] = [];
    for (const file of this.filesOf(module)) lists.push(await this.declaredIn(file, names));
    return lists.filter((list) => list.length > 0);
  }

  /** The address, and every other that it leads to through imports and re-exports. */
  async aliasChain(start: Address, mayFollow = (_: Alias) => true): Promise<Address[]> {
    if (!this.language.hasReexports) return [start];
    const aliasChain = new Map([[keyOf(start), start]]);
    for (const address of aliasChain.values()) {
      if (aliasChain.size > MAX_ADDRESSES) break;
      for (const next of await this.stepsFrom(address, mayFollow)) {
        if (next.names.length <= MAX_NAMES) aliasChain.set(keyOf(next), next);
      }
    }
    return [...aliasChain.values()];
  }

  private async stepsFrom(address: Address, mayFollow: (alias: Alias) => boolean) {
    const submodules = this.submodulesAt(address);
    if (submodules.length > 0 && address.names.length > 1) return submodules;

    const aliases: Alias[] = [];
    for (const file of this.filesOf(address.module)) {
      aliases.push(...((await this.outline(file))?.aliases ?? []));
    }
    const fitting = aliases.filter((alias) => startsWith(address.names, alias.names));
    const named = fitting.filter((alias) => !alias.isFallback);
    const isSettled = named.length > 0 || (await this.declaredAt(address)).length > 0;
    const steps = (isSettled ? named : fitting)
      .filter(mayFollow)
      .map(({ names, target }) => below(target, ...address.names.slice(names.length)));
    return [...submodules, ...steps];
  }

  /** Consumes several names where an intermediate folder has no module file of its own. */
  private submodulesAt({ module, names }: Address): Address[] {
    if (!this.language.hasSubmodules) return [];
    return names
      .map((_, at) => ({
        module: join(module, ...names.slice(0, at + 1)),
        names: names.slice(at + 1),
      }))
      .filter((inner) => this.filesByModule.has(inner.module))
      .slice(0, 1);
  }

  private async parse(file: string): Promise<FileOutline | undefined> {
    const text = await this.tree.read(file);
    if (text === undefined) return undefined;
    try {
      return await this.reader.outline(file, text);
    } catch (error) {
      if (error instanceof RangeError) return undefined; // nested too deeply for the stack
      throw error;
    }
  }
}
