// Files that lay in the working tree before a task, and that git does not have. They are the
// user's: never committed, never deleted.

import { basename, dirname, join, relative } from "node:path";
import type { Attempt } from "../../attempt/attempt.ts";
import type { CheckOutputs, TaskInProgress } from "../../store/progress.ts";
import { displayPath, isOwnPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import {
  CLOCK_TICK_MS,
  foldersUpFrom,
  isFile,
  isInside,
  lstatIfPresent,
  walkFiles,
} from "../../system/files.ts";
import { gitList } from "../../system/git.ts";
import { MIB, shortList, sizeOf } from "../../system/text.ts";
import {
  type Change,
  DEPENDENCY_FOLDERS,
  type Manifest,
  pathsOf,
  TOOL_CACHES,
} from "../../workspace/change.ts";
import { isExemptPath } from "../../workspace/check-outputs.ts";
import { FileCopies, versionOf } from "../../workspace/file-copies.ts";
import { GitWorkspace } from "../../workspace/git-workspace.ts";
import { copyBackCommand, newSavedFolder } from "../../workspace/save.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MOST_IGNORED_FILES = 200;

/** From the root. They stay out of the work even if the agent changes the ignore rules. */
export async function ignoredPaths({ paths }: Track, workspace: Workspace): Promise<string[]> {
  if (!(workspace instanceof GitWorkspace)) return [];
  const all = await workspace.ignored();
  return all
    .map((path) => displayPath(paths.checkout, join(workspace.repository.top, path)))
    .filter((path) => !isOwnPath(paths.project, `${path}/`));
}

/** What has appeared out of git's sight since the task began, but for dependencies and caches. */
export async function newlyIgnored(
  track: Track,
  workspace: Workspace,
  outputs: CheckOutputs,
): Promise<string[]> {
  const isExpected = (path: string): boolean =>
    [...DEPENDENCY_FOLDERS, ...TOOL_CACHES, "target"].includes(basename(path));
  return (await ignoredPaths(track, workspace)).filter(
    (path) => !isExemptPath(path, outputs) && !isExpected(path),
  );
}

/** The files at or below these paths, as changes that can be undone. No snapshot has them. */
export function asAdditions({ paths: { checkout } }: Track, paths: string[]): Change[] {
  return paths
    .flatMap((path) => walkFiles(join(checkout.root, path)))
    .map((file) => ({
      path: displayPath(checkout, file),
      before: undefined,
      after: versionOf(file),
    }));
}

/** Those of the agent's changes that are to the user's untracked files. */
export async function untrackedInWork(attempt: Attempt): Promise<Set<string>> {
  const existed = (await attempt.work()).filter(({ before }) => before);
  const head = attempt.progress.task?.head;
  if (existed.length === 0 || !head) return new Set();
  const notInGit = new Set(
    pathsOf(
      (await attempt.run.workspace.changes(head, attempt.start)).filter(({ before }) => !before),
    ),
  );
  // What a commit made during the call deleted is not in HEAD either, but was tracked.
  const first = attempt.progress.task?.firstHead ?? head;
  for (const { path } of await attempt.run.workspace.changes(first, head)) notInGit.delete(path);
  for (const path of attempt.progress.checkOutputs.adopted ?? []) notInGit.delete(path);
  return new Set(pathsOf(existed).filter((path) => notInGit.has(path)));
}

export function isToolCache(path: string): boolean {
  return path.split("/").some((name) => TOOL_CACHES.includes(name));
}

/** An agent that runs the tests leaves caches behind. Unless git tracks them, they are no work. */
export async function disownCaches(attempt: Attempt): Promise<void> {
  const caches = (await attempt.work()).filter(({ path }) => isToolCache(path));
  if (caches.length === 0) return;
  const untracked = await untrackedInWork(attempt);
  attempt.progress.checkOutputs.created.push(
    ...pathsOf(caches.filter(({ path, before }) => !before || untracked.has(path))),
  );
}

/** After a call in place. `changes` are what it did to the files that git does not ignore. */
export async function protectUsersFiles(
  attempt: Attempt,
  task: TaskInProgress,
  changes: Change[],
): Promise<void> {
  await restoreDeleted(attempt);
  restoreIgnoredFiles(attempt, task);
  await saveOverwritten(attempt, task, changes);
}

/** These are not put back: the task may call for the edit, or the user may have made it. */
async function saveOverwritten(
  attempt: Attempt,
  task: TaskInProgress,
  changes: Change[],
): Promise<void> {
  const { track, run, start } = attempt;
  const { project } = track;
  const top = project.repository?.top ?? project.root;
  const usersOwn = await untrackedInWork(attempt);
  const untracked = pathsOf(changes).filter((path) => usersOwn.has(path));
  const ignored = Object.entries(task.ignoredFiles).filter(
    ([file, version]) => versionOf(file) !== version,
  );
  if (untracked.length + ignored.length === 0 || !(run.workspace instanceof GitWorkspace)) return;

  const folder = newSavedFolder(project);
  await run.workspace.checkOut(start, untracked, folder);
  for (const [file, version] of ignored) {
    ignoredCopies(track).putBack(join(folder, relative(top, file)), version);
    Object.assign(task.ignoredFiles, ignoredCopies(track).keep([file]));
  }
  const names = [...untracked, ...ignored.map(([file]) => displayPath(project, file))];
  attempt.warn(
    `Files that git does not track were overwritten during the agent's call: ${shortList(names)}. To bring them back: ${copyBackCommand(folder, top)}`,
  );
}

/** An agent that hands in nothing from its private checkout may have worked in the user's folder. */
export async function nameChangesInUsersFolder(attempt: Attempt, since: number): Promise<void> {
  const { project } = attempt.track;
  const cwd = project.repository?.top ?? project.root;
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"];
  const isRecent = (file: string): boolean =>
    // A deletion shows in the time of the nearest folder.
    (foldersUpFrom(file).map(lstatIfPresent).find(Boolean)?.ctimeMs ?? 0) >= since - CLOCK_TICK_MS;
  const changed = (await gitList(args, { cwd }))
    .map((entry) => join(cwd, entry.slice(3)))
    .filter(isRecent)
    .map((file) => displayPath(project, file))
    .filter((path) => !isOwnPath(project, path));
  if (changed.length === 0) return;
  attempt.warn(
    `The agent changed nothing in its own checkout, and meanwhile these files changed in your folder: ${shortList(changed, 20)}. If that was not you, it worked in the wrong place. They are left as they are.`,
  );
}

async function restoreDeleted(attempt: Attempt): Promise<void> {
  const gone = [...(await untrackedInWork(attempt))].filter(
    (path) => !lstatIfPresent(join(attempt.track.paths.checkout.root, path)),
  );
  if (gone.length === 0) return;
  // One that it moved is still the user's, under its new name too.
  const work = await attempt.work();
  const contents = new Set(
    work.filter(({ path }) => gone.includes(path)).map(({ before }) => before),
  );
  const moved = work.filter(
    ({ path, before, after }) =>
      !before && contents.has(after) && sizeOf(join(attempt.track.paths.checkout.root, path)) > 0,
  );
  attempt.progress.checkOutputs.spared?.push(...pathsOf(moved));

  await attempt.run.workspace.checkOut(attempt.start, gone);
  await attempt.observe();
  attempt.warn(
    `The agent deleted untracked files that were there before it, and they have been put back: ${shortList(gone)}.`,
  );
}

function ignoredCopies({ paths }: Track): FileCopies {
  return new FileCopies(join(paths.state, "ignored"));
}

/**
 * Copies the small ones, such as .env, which nothing could make again. Ignored folders are too
 * large.
 */
export function keepIgnoredFiles(track: Track, ignored: string[]): Manifest {
  const files = ignored
    .map((path) => join(track.paths.checkout.root, path))
    .filter((file) => isFile(file) && sizeOf(file) <= MIB);
  return ignoredCopies(track).keep(files.slice(0, MOST_IGNORED_FILES));
}

function restoreIgnoredFiles(attempt: Attempt, { ignoredFiles }: TaskInProgress): void {
  const { track } = attempt;
  const gone = Object.entries(ignoredFiles).filter(([file]) => !lstatIfPresent(file));
  if (gone.length === 0) return;
  for (const [file, version] of gone) ignoredCopies(track).putBack(file, version);
  const names = gone.map(([file]) => displayPath(track.paths.checkout, file));
  attempt.warn(
    `The agent deleted ignored files that were there before it, and they have been put back: ${shortList(names)}.`,
  );
}

/** A commit here cannot hold a file of a submodule. */
export function isInNestedRepository({ paths }: Track, path: string): boolean {
  const top = paths.checkout.repository?.top ?? paths.checkout.root;
  const folders = foldersUpFrom(dirname(join(paths.checkout.root, path)));
  return folders.some(
    (folder) => folder !== top && isInside(top, folder) && lstatIfPresent(join(folder, ".git")),
  );
}
