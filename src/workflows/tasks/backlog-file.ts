import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { currentTaskFile } from "../../attempt/task-files.ts";
import {
  type Backlog,
  filesOfBacklog,
  parseBacklog,
  readBacklog,
  type Source,
} from "../../backlog/backlog.ts";
import { checkpointBeside } from "../../backlog/checkpoint.ts";
import { withTasksFolder } from "../../backlog/folder.ts";
import { dependantsOf } from "../../backlog/order.ts";
import { FIRST_FORMATS } from "../../backlog/recognise.ts";
import type { Task } from "../../backlog/task.ts";
import { projectInOldWorktree } from "../../store/old-worktrees.ts";
import { displayPath } from "../../store/project.ts";
import { forgeBacklogIn } from "../../store/settings/forge.ts";
import type { Skipped } from "../../store/settings/schema.ts";
import type { Track } from "../../store/track.ts";
import { copyAtomic, isFile, isFolder, isInside, writeAtomic } from "../../system/files.ts";
import { hashFile } from "../../system/hash.ts";
import { readTail } from "../../system/text.ts";

/** The task file in the user's folder. */
export function usersBacklog({ project, paths, settings, firstReading }: Track): Source {
  if (forgeBacklogIn(settings.backlog))
    return { path: paths.forgeTasks, name: settings.backlog, format: "forge" };
  return withTasksFolder({
    path: resolve(project.root, settings.backlog),
    name: settings.backlog,
    format: settings.backlog_format,
    preferred: firstReading && (firstReading.format ? [firstReading.format] : FIRST_FORMATS),
  });
}

function backlogSource(track: Track): Source {
  const users = usersBacklog(track);
  const { parent } = track.paths;
  const oldWorktree = !parent.checkoutRecord && projectInOldWorktree(parent);
  const inOldWorktree = oldWorktree && resolve(oldWorktree.root, users.name);
  return inOldWorktree && isFile(inOldWorktree)
    ? { ...users, path: inOldWorktree }
    : currentTaskFile(parent, users);
}

export function backlogOf(track: Track): Backlog {
  const source = backlogSource(track);
  const backlog = isFolder(source.path)
    ? withBranchesTicks(usersBacklog(track), source)
    : readBacklog(source, pendingImport(track)?.bytes);
  return { ...backlog, tasks: withSkips(backlog.tasks, track.skipped) };
}

/** The user's folder of tasks. Those that are done in the branch's copy count as done. */
function withBranchesTicks(users: Source, copy: Source): Backlog {
  const backlog = readBacklog(users);
  if (copy.path === users.path) return backlog;
  const done = new Set(readBacklog(copy).tasks.flatMap((task) => (task.done ? task.id : [])));
  return {
    ...backlog,
    tasks: backlog.tasks.map((task) => (done.has(task.id) ? { ...task, done: true } : task)),
  };
}

/** Sets aside the tasks of `./loop skip`, and those that cannot be done without them. */
export function withSkips(tasks: Task[], skipped: Skipped[]): Task[] {
  if (skipped.length === 0) return tasks;
  const causes = dependantsOf(
    tasks,
    skipped.map(({ task }) => task),
  );
  return tasks.map((task) => {
    const cause = causes.get(task.id);
    if (!cause || task.done) return task;
    const { reason } = skipped.find((each) => each.task === cause) ?? {};
    const dropped =
      cause === task.id
        ? `you skipped it${reason ? `: ${reason}` : ""}`
        : `it needs ${cause}, which you skipped`;
    return { ...task, dropped };
  });
}

/** The files that are read: the task file and the .checkpoint.json beside it, or a folder's tasks. */
export function backlogFiles(track: Track): string[] {
  return filesOfBacklog(backlogSource(track).path);
}

/**
 * The same files in the agent's checkout, which it may not change. The copies in a private checkout
 * are never read, so the user is free to edit their own.
 */
export function backlogFilesInCheckout(track: Track): string[] {
  const { project, paths } = track;
  const users = usersBacklog(track).path;
  const path = resolve(paths.checkout.root, displayPath(project, users));
  const isInCheckout = isInside(project.repository?.top ?? project.root, users);
  return isInCheckout || !paths.isIsolated ? filesOfBacklog(path) : [];
}

interface Import {
  bytes: Buffer;
  /** The hash of the user's file. */
  hash: string;
}

function lastImportFile({ paths }: Track): string {
  return join(paths.parent.state, "imported-backlog");
}

/**
 * Under --worktree the user edits the backlog in their own folder. This returns their new text with
 * the branch's ticks, if it has not been imported yet.
 */
export function pendingImport(track: Track): Import | undefined {
  const record = track.paths.parent.checkoutRecord;
  const source = backlogSource(track);
  const original = resolve(track.project.root, track.settings.backlog);
  const isOnOwnBranch = record ? record.worktree : true; // an old worktree has no record
  if (source.path === original || !isFile(original) || !isOnOwnBranch) return undefined;
  const hash = hashFile(original);
  if (readTail(lastImportFile(track), hash.length) === hash) return undefined;
  const done = readBacklog(source).tasks.flatMap((task) => (task.done ? task.id : []));
  return { hash, bytes: parseBacklog(readFileSync(original), source).ticked(done) };
}

export function importBacklog(track: Track): void {
  const pending = pendingImport(track);
  if (!pending) return;
  const { path } = backlogSource(track);
  const theirCheckpoint = checkpointBeside(resolve(track.project.root, track.settings.backlog));
  if (isFile(theirCheckpoint) && !isFile(checkpointBeside(path))) {
    copyAtomic(theirCheckpoint, checkpointBeside(path));
  }
  writeAtomic(path, pending.bytes);
  writeAtomic(lastImportFile(track), pending.hash);
}
