// Points paths into the user's folder at a private checkout instead. A command that still reached
// the user's files would test those, and could pass whatever the checkout holds.

import { literalPattern } from "./literal-pattern.ts";

export interface Relocation {
  /** The user's folder, under each of its names. */
  from: string[];
  to: string;
  /** Further variables for commands that run in the checkout. */
  env?: NodeJS.ProcessEnv;
}

/** Variables that locate the user's and trackloop's own files. They are never rewritten. */
const STAYING = /^(HOME|TMPDIR|OLDPWD|XDG_\w+|TRACKLOOP_\w+|GIT_CONFIG_\w+)$/;

/** Only whole paths match: `/code/shop` is left alone in `/code/shop-2` and `/old/code/shop`. */
export function relocate(text: string, relocation: Relocation | undefined): string {
  if (!relocation) return text;
  const names = relocation.from.map(literalPattern).join("|");
  const wholePath = new RegExp(`(?<=^|[^\\w.-]|-[IL])(?:${names})(?![\\w.@+-])`, "g");
  return text.replace(wholePath, () => relocation.to);
}

export function relocateEnvironment(
  env: NodeJS.ProcessEnv,
  relocation: Relocation | undefined,
): NodeJS.ProcessEnv {
  if (!relocation) return env;
  const moved = Object.entries(env).map(([name, value]) => [
    name,
    value === undefined || STAYING.test(name) ? value : relocate(value, relocation),
  ]);
  return { ...Object.fromEntries(moved), ...relocation.env };
}
