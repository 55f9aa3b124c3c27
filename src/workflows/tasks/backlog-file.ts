import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { currentTaskFile } from "../../attempt/task-files.ts";
import { type Backlog, parseBacklog, readBacklog, type Source } from "../../backlog/backlog.ts";
import { checkpointBeside } from "../../backlog/checkpoint.ts";
import { projectInOldWorktree } from "../../store/old-worktrees.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { copyAtomic, isFile, isInside, writeAtomic } from "../../system/files.ts";
import { hashFile } from "../../system/hash.ts";
import { readTail } from "../../system/text.ts";

/** The task file in the user's folder. */
export function usersBacklog({ project, settings }: Track): Source {
  return { path: resolve(project.root, settings.backlog), name: settings.backlog };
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
  return readBacklog(backlogSource(track), pendingImport(track)?.bytes);
}

/** The task file that is read, and the .checkpoint.json beside it. */
export function backlogFiles(track: Track): string[] {
  const { path } = backlogSource(track);
  return [path, checkpointBeside(path)];
}

/**
 * The same files in the agent's checkout, which it may not change. The copies in a private checkout
 * are never read, so the user is free to edit their own.
 */
export function backlogFilesInCheckout({ project, paths, settings }: Track): string[] {
  const users = resolve(project.root, settings.backlog);
  const path = resolve(paths.checkout.root, displayPath(project, users));
  const isInCheckout = isInside(project.repository?.top ?? project.root, users);
  return isInCheckout || !paths.isIsolated ? [path, checkpointBeside(path)] : [];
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
