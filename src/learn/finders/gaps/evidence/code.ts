// The project's own source files: no tests, dependencies or generated code.

import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { isOwnPath } from "../../../../store/project.ts";
import { walkFiles } from "../../../../system/files.ts";
import { gitList } from "../../../../system/git.ts";
import { KIB, sizeOf } from "../../../../system/text.ts";
import { testMatcher } from "../../../../verify/test-guard/conventions.ts";
import { DEPENDENCY_FOLDERS } from "../../../../workspace/change.ts";
import type { Search } from "../../finder.ts";

export interface SourceFile {
  path: string;
  text: string;
}

const SOURCE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|html?|py|rb|go|rs|java|kt|scala|cs|razor|cshtml|php|exs?|swift|dart|c|cc|cpp|h|sh)$/;
const EXCLUDED_FOLDERS = new Set([
  ...DEPENDENCY_FOLDERS,
  ...".git .next .nuxt .svelte-kit dist target coverage third_party fixtures".split(" "),
]);
const GENERATED = /@generated|DO NOT EDIT|auto-?generated/i;
const LARGEST_FILE = 512 * KIB;
const LONGEST_LINE = 2000;

export function isSource(path: string): boolean {
  return SOURCE.test(path) && !/\.(min\.js|d\.ts)$/.test(path) && !isInExcludedFolder(path);
}

function isInExcludedFolder(path: string): boolean {
  return path.split("/").some((name) => EXCLUDED_FOLDERS.has(name));
}

export async function projectFiles({ project, root }: Search): Promise<string[]> {
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const isLeftOut = (path: string): boolean => isOwnPath(project, path) || isInExcludedFolder(path);
  const paths = project.repository
    ? await gitList(listing, { cwd: root })
    : walkFiles(root, (path) => isLeftOut(relative(root, path))).map((path) =>
        relative(root, path),
      );
  return [...new Set(paths)].filter((path) => !isLeftOut(path)).sort();
}

/** Yields one file at a time, which bounds memory and lets an abort stop the reading. */
export async function* sourceFiles(search: Search): AsyncIterable<SourceFile> {
  const isTest = testMatcher(search.settings.tests);
  for (const path of (await projectFiles(search)).filter(isSource)) {
    search.signal.throwIfAborted();
    const file = join(search.root, path);
    const size = sizeOf(file);
    if (isTest(path) || size === 0 || size > LARGEST_FILE) continue;
    const text = await readFile(file, "utf8").catch(() => "");
    yield { path, text };
  }
}

export function isGenerated({ text }: SourceFile): boolean {
  return GENERATED.test(text.slice(0, 500));
}

/** Very long lines, as in minified code, are returned empty. */
export function linesOf({ text }: SourceFile): string[] {
  return text.split(/\r?\n/).map((line) => (line.length > LONGEST_LINE ? "" : line));
}

export function isComment(line: string): boolean {
  return /^\s*(\/\/|\/\*|\{\/\*|\*|#(?!\[)|<!--)/.test(line);
}
