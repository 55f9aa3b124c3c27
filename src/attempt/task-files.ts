// The task file is the user's own while their folder is on the branch that work lands on. Otherwise,
// as under --worktree, a copy of that branch's version stands in for it.

import { basename, dirname, join } from "node:path";
import type { Source } from "../backlog/backlog.ts";
import { checkpointBeside } from "../backlog/checkpoint.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Repository } from "../store/project.ts";
import { isFolder, lstatIfPresent, remove, writeAtomic } from "../system/files.ts";
import { KIB, readTail } from "../system/text.ts";
import { committedVersion, contentOf, copyCommittedFolder } from "../workspace/committed-file.ts";

export function taskCopiesFolder({ parent }: TrackPaths): string {
  return join(parent.state, "backlog");
}

/** `users` is the task file in the user's folder. */
export function branchCopyOf(paths: TrackPaths, users: Source): Source {
  // A new checkpoint takes the project's name from its folder.
  const folder = isFolder(users.path) ? "" : basename(dirname(users.path));
  return { ...users, path: join(taskCopiesFolder(paths), "files", folder, basename(users.path)) };
}

/** The user's file, or the copy that stands in for it. */
export function currentTaskFile(paths: TrackPaths, users: Source): Source {
  const copy = branchCopyOf(paths, users);
  return lstatIfPresent(copy.path) && !isBranchCheckedOut(paths.parent) ? copy : users;
}

/** Reads the HEAD file directly, because the backlog is read from synchronous code. */
function isBranchCheckedOut({ project, checkoutRecord: record }: TrackPaths): boolean {
  if (!record || !project.repository) return true;
  const head = readTail(join(project.repository.gitFolder, "HEAD"), KIB);
  const branch = /^ref: (.+)$/m.exec(head)?.[1];
  // Where git keeps its refs in a reftable, the file holds this dummy.
  return branch === "refs/heads/.invalid" ? !record.worktree : branch === record.branch;
}

/** Updates the copy to this commit. A task file that git does not track gets no copy. */
export async function copyTaskFile(
  paths: TrackPaths,
  users: Source,
  commit: string,
): Promise<void> {
  const { repository } = paths.project;
  const copiedFrom = join(taskCopiesFolder(paths), "commit");
  if (!repository || readTail(copiedFrom, KIB) === commit) return;

  const copy = branchCopyOf(paths, users).path;
  if (isFolder(users.path)) await copyCommittedFolder(repository, commit, users.path, copy);
  else await copyWithCheckpoint(repository, commit, users, copy);
  writeAtomic(copiedFrom, commit);
}

async function copyWithCheckpoint(
  repository: Repository,
  commit: string,
  users: Source,
  copy: string,
): Promise<void> {
  const copyOne = async (file: string, target: string): Promise<void> => {
    const version = await committedVersion(repository, commit, file);
    if (version) writeAtomic(target, await contentOf(repository, file, version));
    else if (target === copy) remove(copy);
  };
  await Promise.all([
    copyOne(users.path, copy),
    copyOne(checkpointBeside(users.path), checkpointBeside(copy)),
  ]);
}
