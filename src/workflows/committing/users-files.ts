// Files that lay in the working tree before a task, and that git does not have. They are the
// user's: never committed, never deleted.

import { basename, dirname, join, relative } from "node:path";
import type { Recorder } from "../../attempt/recorder.ts";
import type { Work } from "../../attempt/work.ts";
import type { TrackPaths } from "../../store/paths.ts";
import type { TaskInProgress } from "../../store/progress.ts";
import { displayPath, isOwnPath, type Project } from "../../store/project.ts";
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

const MAX_IGNORED_FILES = 200;

/** The paths that git ignores, from the project's root. */
export async function ignoredPaths({ paths }: Track, workspace: Workspace): Promise<string[]> {
  if (!(workspace instanceof GitWorkspace)) return [];
  const all = await workspace.ignored();
  return all
    .map((path) => displayPath(paths.checkout, join(workspace.repository.top, path)))
    .filter((path) => !isOwnPath(paths.project, `${path}/`));
}

/** The ignored paths that are new since the task began, other than dependencies and caches. */
export async function newlyIgnored(
  track: Track,
  { workspace, checkOutputs }: Pick<Work, "workspace" | "checkOutputs">,
): Promise<string[]> {
  const isExpected = (path: string): boolean =>
    [...DEPENDENCY_FOLDERS, ...TOOL_CACHES, "target"].includes(basename(path));
  return (await ignoredPaths(track, workspace)).filter(
    (path) => !isExemptPath(path, checkOutputs) && !isExpected(path),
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

/** The files that the agent has changed, and that existed before without being tracked. */
export async function untrackedInWork(
  work: Work,
  task: TaskInProgress | undefined,
): Promise<Set<string>> {
  const existed = (await work.changes()).filter(({ before }) => before);
  if (existed.length === 0 || !task?.head) return new Set();
  const sinceHead = await work.workspace.changes(task.head, work.start);
  const notInGit = new Set(pathsOf(sinceHead.filter(({ before }) => !before)));
  // A file that a commit during the call deleted is not in HEAD either, but it was tracked.
  for (const { path } of await work.workspace.changes(task.firstHead, task.head))
    notInGit.delete(path);
  for (const path of work.checkOutputs.adopted ?? []) notInGit.delete(path);
  return new Set(pathsOf(existed).filter((path) => notInGit.has(path)));
}

export function isToolCache(path: string): boolean {
  return path.split("/").some((name) => TOOL_CACHES.includes(name));
}

/** An agent that runs the tests leaves caches behind. Unless git tracks them, they are no work. */
export async function excludeToolCaches(work: Work, task: TaskInProgress): Promise<void> {
  const caches = (await work.changes()).filter(({ path }) => isToolCache(path));
  if (caches.length === 0) return;
  const untracked = await untrackedInWork(work, task);
  const paths = pathsOf(caches.filter(({ path, before }) => !before || untracked.has(path)));
  work.reclassify((outputs) => ({ ...outputs, created: [...outputs.created, ...paths] }));
}

/** After a call in place. `changes` are what it did to the files that git does not ignore. */
export async function protectUsersFiles(
  work: Work,
  task: TaskInProgress,
  changes: Change[],
  record: Recorder,
): Promise<void> {
  await restoreDeleted(work, task, record);
  restoreIgnoredFiles(work.paths, task, record);
  await saveOverwritten(work, task, changes, record);
}

/** Overwritten files are not put back: the task may call for the edit, or the user may have made it. */
async function saveOverwritten(
  work: Work,
  task: TaskInProgress,
  changes: Change[],
  record: Recorder,
): Promise<void> {
  const { paths } = work;
  const { project } = paths;
  const top = project.repository?.top ?? project.root;
  const usersOwn = await untrackedInWork(work, task);
  const untracked = pathsOf(changes).filter((path) => usersOwn.has(path));
  const ignored = Object.entries(task.ignoredFiles).filter(
    ([file, version]) => versionOf(file) !== version,
  );
  if (untracked.length + ignored.length === 0) return;

  const folder = newSavedFolder(project);
  await work.git.checkOut(work.start, untracked, folder);
  for (const [file, version] of ignored) {
    ignoredCopies(paths).putBack(join(folder, relative(top, file)), version);
    Object.assign(task.ignoredFiles, ignoredCopies(paths).keep([file]));
  }
  const names = [...untracked, ...ignored.map(([file]) => displayPath(project, file))];
  record.warn(
    `Files that git does not track were overwritten during the agent's call: ${shortList(names)}. To bring them back: ${copyBackCommand(folder, top)}`,
  );
}

/** An agent that hands in nothing from its private checkout may have worked in the user's folder. */
export async function nameChangesInUsersFolder(
  project: Project,
  since: number,
  record: Recorder,
): Promise<void> {
  const cwd = project.repository?.top ?? project.root;
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"];
  const isRecent = (file: string): boolean =>
    // For a deleted file, the nearest folder's change time tells when that was.
    (foldersUpFrom(file).map(lstatIfPresent).find(Boolean)?.ctimeMs ?? 0) >= since - CLOCK_TICK_MS;
  const changed = (await gitList(args, { cwd }))
    .map((entry) => join(cwd, entry.slice(3)))
    .filter(isRecent)
    .map((file) => displayPath(project, file))
    .filter((path) => !isOwnPath(project, path));
  if (changed.length === 0) return;
  record.warn(
    `The agent changed nothing in its own checkout, and meanwhile these files changed in your folder: ${shortList(changed, 20)}. If that was not you, it worked in the wrong place. They are left as they are.`,
  );
}

async function restoreDeleted(work: Work, task: TaskInProgress, record: Recorder): Promise<void> {
  const { root } = work.paths.checkout;
  const gone = [...(await untrackedInWork(work, task))].filter(
    (path) => !lstatIfPresent(join(root, path)),
  );
  if (gone.length === 0) return;
  // A file that the agent moved is still the user's, also under its new name.
  const changes = await work.changes();
  const contents = new Set(
    changes.filter(({ path }) => gone.includes(path)).map(({ before }) => before),
  );
  const moved = changes.filter(
    ({ path, before, after }) => !before && contents.has(after) && sizeOf(join(root, path)) > 0,
  );
  work.reclassify((outputs) => ({ ...outputs, spared: outputs.spared?.concat(pathsOf(moved)) }));

  await work.workspace.checkOut(work.start, gone);
  await work.observe();
  record.warn(
    `The agent deleted untracked files that were there before it, and they have been put back: ${shortList(gone)}.`,
  );
}

function ignoredCopies(paths: TrackPaths): FileCopies {
  return new FileCopies(join(paths.state, "ignored"));
}

/** Copies small ignored files such as .env, which nothing could make again. Folders are too large. */
export function keepIgnoredFiles(track: Track, ignored: string[]): Manifest {
  const files = ignored
    .map((path) => join(track.paths.checkout.root, path))
    .filter((file) => isFile(file) && sizeOf(file) <= MIB);
  return ignoredCopies(track.paths).keep(files.slice(0, MAX_IGNORED_FILES));
}

function restoreIgnoredFiles(
  paths: TrackPaths,
  { ignoredFiles }: TaskInProgress,
  record: Recorder,
): void {
  const gone = Object.entries(ignoredFiles).filter(([file]) => !lstatIfPresent(file));
  if (gone.length === 0) return;
  for (const [file, version] of gone) ignoredCopies(paths).putBack(file, version);
  const names = gone.map(([file]) => displayPath(paths.checkout, file));
  record.warn(
    `The agent deleted ignored files that were there before it, and they have been put back: ${shortList(names)}.`,
  );
}

export function isInNestedRepository({ paths }: Track, path: string): boolean {
  const top = paths.checkout.repository?.top ?? paths.checkout.root;
  const folders = foldersUpFrom(dirname(join(paths.checkout.root, path)));
  return folders.some(
    (folder) => folder !== top && isInside(top, folder) && lstatIfPresent(join(folder, ".git")),
  );
}
