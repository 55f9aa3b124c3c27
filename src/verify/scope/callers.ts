// Finds the callers of changed signatures.

import { isAbsolute } from "node:path";
import type { Codebase } from "./codebase.ts";
import { type Difference, publicAddressesOf } from "./compare.ts";
import { type Address, keyOf, type Use } from "./language.ts";

export interface Caller {
  path: string;
  line: number;
}

/** A changed signature, with the addresses that lead to it. */
interface ChangeWithCallers extends Difference {
  keys: Set<string>;
  modules: Set<string>;
  callers: Caller[];
}

/** Adds to each difference its callers in other files. */
export async function withCallers(
  differences: Difference[],
  now: Codebase,
): Promise<(Difference & { callers: Caller[] })[]> {
  const changed: ChangeWithCallers[] = [];
  for (const difference of differences) {
    const addresses = await publicAddressesOf(difference.address, now);
    const modules = new Set(addresses.map(({ module }) => module));
    changed.push({ ...difference, keys: new Set(addresses.map(keyOf)), modules, callers: [] });
  }

  const { files, words } = await candidates(changed, now);
  for (const file of files) {
    const uses = await followUses(file, words, now);
    for (const each of changed.filter((one) => one.file !== file)) {
      const lines = await linesCalling(each, file, uses, now);
      each.callers.push(...lines.map((line) => ({ path: now.tree.pathOf(file), line })));
    }
  }
  return changed;
}

/** The files that mention a changed name, or a name under which it is re-exported. */
async function candidates(changed: ChangeWithCallers[], now: Codebase) {
  const keys = new Set(changed.flatMap((each) => [...each.keys]));
  const files = new Set<string>();
  const words = new Set<string>();
  let fresh = changed.flatMap(({ address }) => wordsFor(address, now));

  while (fresh.length > 0) {
    for (const word of fresh) words.add(word);
    const matches = await now.tree.mentioning(fresh);
    fresh = [];
    for (const file of matches.filter((match) => now.language.extensions.test(match))) {
      files.add(file);
      const module = now.language.moduleOf(file);
      for (const { names, target } of (await now.outline(file))?.aliases ?? []) {
        if (!mayLeadTo(words, target) || !passesThrough(await now.aliasChain(target), keys))
          continue;
        fresh.push(...wordsFor({ module, names }, now).filter((word) => !words.has(word)));
      }
    }
  }
  return { files: [...files].sort(), words };
}

function wordsFor({ module, names }: Address, now: Codebase): string[] {
  return names.length > 0 ? names.slice(-1) : (now.reader.wordsForModule?.(module) ?? []);
}

/** Filters addresses by their last name, since resolving an address means parsing more files. */
function mayLeadTo(words: Set<string>, { names }: Address): boolean {
  const name = names.at(-1);
  return name === undefined || words.has(name);
}

function passesThrough(aliasChain: Address[], keys: Set<string>): boolean {
  return aliasChain.some((address) => keys.has(keyOf(address)));
}

type FollowedUse = Use & { aliasChain: Address[] };

async function followUses(file: string, words: Set<string>, now: Codebase) {
  const followed: FollowedUse[] = [];
  for (const use of (await now.outline(file))?.uses ?? []) {
    if (!use.target) {
      followed.push({ ...use, aliasChain: [] });
    } else if (mayLeadTo(words, use.target) && !(await isOwn(use.target, file, now))) {
      followed.push({ ...use, aliasChain: await now.aliasChain(use.target) });
    }
  }
  return followed;
}

async function isOwn({ module, names }: Address, file: string, now: Codebase): Promise<boolean> {
  if (module !== now.language.moduleOf(file)) return false;
  return (await now.declaredIn(file, names)).some(({ kind }) => kind !== "value");
}

async function linesCalling(
  changed: ChangeWithCallers,
  file: string,
  uses: FollowedUse[],
  now: Codebase,
) {
  const direct = uses.filter(({ aliasChain }) => passesThrough(aliasChain, changed.keys));
  const isRemoved = changed.after === undefined;
  // Naming a class, as in a type, does not depend on its constructor.
  const needsCall = changed.kind === "constructor" && !isRemoved;
  const calls = direct.filter(({ kind }) => (needsCall ? kind === "call" : kind !== "import"));
  if (changed.kind === "method") calls.push(...(await methodCalls(changed, file, uses, now)));
  // Importing a removed name fails, even if nothing calls it.
  const broken = calls.length === 0 && isRemoved ? direct : calls;
  return [...new Set(broken.map(({ line }) => line))].sort((a, b) => a - b);
}

/** Types are unknown, so any `x.name()` counts if the file refers to the method's module. */
async function methodCalls(
  changed: ChangeWithCallers,
  file: string,
  uses: FollowedUse[],
  now: Codebase,
) {
  const calls: FollowedUse[] = [];
  for (const use of uses.filter(({ method }) => method === changed.address.names.at(-1))) {
    if (!(await isKnown(use.aliasChain, now))) calls.push(use);
  }
  return calls.length > 0 && (await refersTo(changed.modules, file, now)) ? calls : [];
}

/** Whether the chain ends at a declaration or in a library, so that no guessing is needed. */
async function isKnown(aliasChain: Address[], now: Codebase): Promise<boolean> {
  for (const address of aliasChain) {
    if (!isAbsolute(address.module) || (await now.declaredAt(address)).length > 0) return true;
  }
  return false;
}

async function refersTo(modules: Set<string>, file: string, now: Codebase): Promise<boolean> {
  if (modules.has(now.language.moduleOf(file))) return true;
  for (const { target } of (await now.outline(file))?.uses ?? []) {
    if (!target) continue;
    for (const address of await now.aliasChain(target)) {
      if (modules.has(address.module) && (await endsHere(address, now))) return true;
    }
  }
  return false;
}

/** False if the module only re-exports the name, or was reached through a wildcard import. */
async function endsHere(address: Address, now: Codebase): Promise<boolean> {
  const [name] = address.names;
  if (name === undefined || !now.language.hasReexports) return true;
  for (const file of now.filesOf(address.module)) {
    const declarations = (await now.outline(file))?.declarations ?? [];
    if (declarations.some(({ names }) => names[0] === name)) return true;
  }
  return false;
}
