// Compares a commit with the user's index and files, and prepares the index that it lands from.

import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import type { Repository } from "../../store/project.ts";
import { isFile, lstatIfPresent, walkFiles } from "../../system/files.ts";
import { type GitOptions, git, gitList } from "../../system/git.ts";
import { respelledIn } from "../../system/spelling.ts";
import { type Change, indexInfo, type Manifest, parseRawDiff, pathsOf } from "../change.ts";
import { withTemporaryIndex } from "../commit.ts";
import { parentsOf } from "./obstacles.ts";

export interface FileRules {
  /**
   * Files whose uncommitted edits do not block the landing, because they have the change already or
   * will get it afterwards. Paths are relative to the repository's top level.
   */
  present?: string[];
  /** Index entries that replace whatever the user has staged for these files. */
  staged?: Manifest;
}

export interface IndexPlan {
  /** The user's files and staged changes that the commit would overwrite. */
  inTheWay: string[];
  /** The `present` files that the user has not edited, which git can therefore write. */
  unedited: Change[];
  /** The files that git is to write. */
  toWrite: string[];
}

/** `options` name a copy of the user's index, which this prepares for `git read-tree -m -u`. */
export async function planIndex(
  repository: Repository,
  options: GitOptions,
  { base, commit }: { base: string; commit: string },
  { present = [], staged = {} }: FileRules,
): Promise<IndexPlan> {
  const diff = ["diff-tree", "-r", "-z", "--no-renames", base, commit];
  const [changes, inIndex] = await Promise.all([
    gitList(diff, options).then(parseRawDiff),
    entriesOf(options),
  ]);
  const files = changes.filter(({ before, after }) => !`${before} ${after}`.includes("160000:"));
  // In a rename that changes only capitals, the file on disk has just one of the two names.
  const isRespelled = repository.ignoresCase ? respelledIn(repository.top) : () => false;
  const named = pathsOf(files).filter((path) => !isRespelled(path));
  const inFolder = await versionsInFolder(repository, options, named);

  const plan: IndexPlan = { inTheWay: [], unedited: [], toWrite: [] };
  const arrived: Change[] = [];
  const isPresent = new Set(present);
  for (const change of files) {
    const { path, before, after } = change;
    const isStaged = inIndex[path] !== before && inIndex[path] !== after && !(path in staged);
    const isUnedited = inFolder[path] === before;
    if (isStaged) plan.inTheWay.push(path);
    else if (inFolder[path] === after) arrived.push(change);
    else if (isPresent.has(path)) {
      arrived.push(change);
      if (isUnedited) plan.unedited.push(change);
    } else if (!isUnedited && inFolder[path]) plan.inTheWay.push(path);
    else {
      plan.toWrite.push(path);
      if (!before && !isRespelled(path))
        plan.inTheWay.push(...untrackedAround(repository, path, inIndex));
    }
  }
  await git(["update-index", "--add", "--replace", "-z", "--index-info"], {
    ...options,
    input: indexInfo(arrived, commit.length),
  });
  return plan;
}

export async function entriesOf(options: GitOptions, paths: string[] = []): Promise<Manifest> {
  const literal = paths.map((path) => `:(literal)${path}`);
  const entries: Manifest = Object.create(null);
  for (const entry of await gitList(["ls-files", "-z", "--stage", "--", ...literal], options)) {
    const [, mode, id, stage, path = ""] = /^(\d+) (\w+) (\d)\t(.+)$/s.exec(entry) ?? [];
    entries[path] = stage === "0" ? `${mode}:${id}` : "conflict";
  }
  return entries;
}

/** The versions that git would record for these working files, including ignored files. */
function versionsInFolder(
  { top }: Repository,
  index: GitOptions,
  paths: string[],
): Promise<Manifest> {
  const isPlainFolder = (path: string): boolean =>
    lstatIfPresent(join(top, path))?.isDirectory() === true;
  const existing = paths.filter(
    (path) =>
      lstatIfPresent(join(top, path)) &&
      !isPlainFolder(path) &&
      parentsOf(path).every(isPlainFolder),
  );
  return withTemporaryIndex(
    { cwd: top, config: ["core.safecrlf=false"] },
    undefined,
    async (own) => {
      // Starting from the index keeps file modes right where the file system has none.
      const [source = "", copy = ""] = [index, own].map(({ env }) => env?.GIT_INDEX_FILE);
      if (isFile(source)) cpSync(source, copy, { preserveTimestamps: true });
      const args = ["update-index", "--add", "--replace", "--info-only", "-z", "--stdin"];
      await git(args, { ...own, input: existing.map((path) => `${path}\0`).join("") });
      const all = await entriesOf(own);
      const versions: Manifest = Object.create(null);
      for (const path of existing) versions[path] = all[path] ?? "unreadable";
      return versions;
    },
  );
}

/** Untracked files that a new file would replace: a folder of its name, or a file above it. */
function untrackedAround({ top }: Repository, path: string, inIndex: Manifest): string[] {
  const above = parentsOf(path).filter(
    (parent) => lstatIfPresent(join(top, parent))?.isDirectory() === false,
  );
  const below = above.length > 0 ? [] : walkFiles(join(top, path));
  return [...above, ...below.map((file) => relative(top, file))].filter((each) => !inIndex[each]);
}
