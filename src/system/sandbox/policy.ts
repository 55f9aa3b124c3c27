// What a sandboxed command may do, in terms that both bubblewrap and Seatbelt can enforce.

import { existsSync } from "node:fs";
import { followLinks } from "../files.ts";

/**
 * "private" replaces a shared folder, such as /tmp, with an empty one that is thrown away. Where the
 * system cannot do that, it is the same as "none".
 */
export type PathAccess = "write" | "read" | "private" | "none";

export interface PathRule {
  path: string;
  access: PathAccess;
}

/** On, off, or only these hosts. */
export type NetworkAccess = boolean | string[];

export interface SandboxPolicy {
  /** A path with no rule can be read. The deepest rule wins, and of two equal ones the later. */
  rules: PathRule[];
  network: NetworkAccess;
  /** The inherited variables that are left out. */
  withheld: string[];
  /** Set last, over all other variables. */
  env: Record<string, string>;
}

/** One operating system's way to enforce a policy. */
export interface Mechanism {
  name: string;
  program: string;
  /** What to do if the program is missing, or does not work. */
  remedy: string;
  /** Whether trackloop's tests run on it. */
  isTested: boolean;
  /** Whether a restricted network has a loopback of its own, apart from the machine's. */
  hasOwnLoopback: boolean;
  /** How many of its processes stand above the command. */
  depth: number;
  /** The program's arguments, up to the command. */
  args(request: { rules: PathRule[]; hasNetwork: boolean; cwd: string }): string[];
}

export function rulesFor(access: PathAccess, paths: (string | false | undefined)[]): PathRule[] {
  return paths.flatMap((path) => (path ? { path, access } : []));
}

/** One rule for each real path that exists, with every folder before what it holds. */
export function inMountOrder(rules: PathRule[]): PathRule[] {
  const present = rules.filter(({ path }) => existsSync(path));
  const latest = new Map(present.map(({ path, access }) => [followLinks(path), access]));
  return [...latest]
    .map(([path, access]) => ({ path, access }))
    .sort((a, b) => a.path.length - b.path.length);
}
