import type { Codebase } from "./codebase.ts";
import {
  type Address,
  below,
  type Declaration,
  hasSignature,
  keyOf,
  startsWith,
} from "./language.ts";

export interface Difference {
  file: string;
  address: Address;
  kind: Declaration["kind"];
  before: string;
  after: string | undefined;
}

/** The public signatures of these files that a caller can no longer rely on. */
export async function differences(
  old: Codebase,
  now: Codebase,
  files: string[],
): Promise<Difference[]> {
  const found: Difference[] = [];
  for (const file of files) {
    const isUnreadable = now.tree.has(file) && !(await now.outline(file));
    if (isUnreadable) continue;

    for (const { names, kind, overloads } of await publicSignatures(old, file)) {
      const address = { module: now.language.moduleOf(file), names };
      const successors = await successorsOf(address, file, now, files);
      if (successors.some((successor) => isCompatible(successor, overloads))) continue;
      const [successor] = successors;
      if (!successor && (await mayBeMisread(address, file, now))) continue;
      const after = successor && textOf(successor);
      found.push({ file, address, kind, before: textOf(overloads), after });
    }
  }
  return found;
}

/**
 * The addresses through which callers reach a declaration. In Rust, a method may be declared in
 * another module than its type.
 */
export async function publicAddressesOf(address: Address, now: Codebase): Promise<Address[]> {
  const [name] = address.names.slice(-1);
  if (!name || address.names.length === 1) return [address];
  const owners = await now.aliasChain({ ...address, names: address.names.slice(0, -1) });
  return owners.map((owner) => below(owner, name));
}

/** Each name's first declaration, with all of its overloads. */
async function publicSignatures(old: Codebase, file: string) {
  const byName = new Map<string, Declaration & { overloads: Declaration[] }>();
  for (const declaration of (await old.outline(file))?.declarations ?? []) {
    if (!declaration.isPublic || !hasSignature(declaration)) continue;
    const name = declaration.names.join(".");
    if (!byName.has(name)) byName.set(name, { ...declaration, overloads: [] });
    byName.get(name)?.overloads.push(declaration);
  }
  return byName.values();
}

/** What a caller gets at this address now: one list of overloads for each file that offers it. */
async function successorsOf(address: Address, file: string, now: Codebase, changed: string[]) {
  const inPlace = await now.declaredIn(file, address.names);
  if (inPlace.length > 0) return publicOverloads([inPlace]);

  const lists: Declaration[][] = [];
  for (const step of await now.aliasChain(address, (alias) => alias.isPublic)) {
    lists.push(...(await now.declaredAt(step)));
  }
  if (lists.length === 0) lists.push(...(await movedMethods(address, now, changed)));
  return publicOverloads(lists);
}

async function movedMethods(address: Address, now: Codebase, changed: string[]) {
  if (address.names.length < 2) return [];
  const addresses = new Set((await publicAddressesOf(address, now)).map(keyOf));
  const lists: Declaration[][] = [];
  for (const file of changed) {
    const declarations = await now.declaredIn(file, address.names);
    if (declarations.length === 0) continue;
    const theirs = await publicAddressesOf(
      { ...address, module: now.language.moduleOf(file) },
      now,
    );
    if (theirs.some((each) => addresses.has(keyOf(each)))) lists.push(declarations);
  }
  return lists;
}

/** Prefers a signature to a value of the same name, as in `f = cache(f)`. */
function publicOverloads(lists: Declaration[][]): Declaration[][] {
  return lists
    .map((list) => (list.some(hasSignature) ? list.filter(hasSignature) : list))
    .map((list) => list.filter(({ isPublic }) => isPublic))
    .filter((list) => list.length > 0);
}

function isCompatible(successor: Declaration[], overloads: Declaration[]): boolean {
  const shapes = new Set(successor.map(({ shape }) => shape));
  const oldShapes = new Set(overloads.map(({ shape }) => shape));
  const isSame = shapes.size === oldShapes.size && [...shapes].every((each) => oldShapes.has(each));
  return isSame || !successor.some(hasSignature);
}

/** Whether a missing name may still exist, in a computed value or in code that did not parse. */
async function mayBeMisread({ names }: Address, file: string, now: Codebase): Promise<boolean> {
  const outline = await now.outline(file);
  if (!outline) return false;
  const values = outline.declarations.filter(({ kind }) => kind === "value");
  if (values.some((value) => value.names.length > 0 && startsWith(names, value.names))) return true;
  if (!outline.hasErrors) return false;
  const words = (await now.tree.read(file))?.split(/[^\p{L}\p{N}_$]+/u);
  return words?.includes(names.at(-1) ?? "default") ?? false;
}

function textOf(overloads: Declaration[]): string {
  return [...new Set(overloads.map(({ text }) => text))].join("; ");
}
