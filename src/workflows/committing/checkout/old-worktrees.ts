// Moves a track that version 0.1 left in a git worktree to a private checkout.

import { join, resolve } from "node:path";
import type { Emit } from "../../../attempt/events.ts";
import { branchCopyOf, copyTaskFile } from "../../../attempt/task-files.ts";
import { checkpointBeside } from "../../../backlog/checkpoint.ts";
import { branchOf, checkoutsFolder } from "../../../store/checkouts.ts";
import { jobsOf, loadJob } from "../../../store/jobs.ts";
import {
  oldWorktreeFolder,
  oldWorktreeMarker,
  projectInOldWorktree,
} from "../../../store/old-worktrees.ts";
import type { TrackPaths } from "../../../store/paths.ts";
import { saveProgress } from "../../../store/progress.ts";
import type { Track } from "../../../store/track.ts";
import { copyAtomic, isFile, remove, writeJson } from "../../../system/files.ts";
import { NO_HOOKS, tryGit } from "../../../system/git.ts";
import { shortList } from "../../../system/text.ts";
import { positionOf } from "../../../workspace/branch.ts";
import { pin } from "../../../workspace/checkout/agent-checkout.ts";
import { isDependency, isLocalSetting } from "../../../workspace/checkout/dependencies.ts";
import { GitWorkspace } from "../../../workspace/git-workspace.ts";
import { saveFiles } from "../../../workspace/save.ts";
import { takeBackGitChanges } from "../git-changes.ts";
import { isToolCache } from "../users-files.ts";
import { saveIgnoredFiles } from "./leftovers.ts";

/** The work is kept as a snapshot, from which `reopenCheckout` fills the new checkout. */
export async function adoptOldWorktrees(parent: Track, emit: Emit): Promise<void> {
  for (const paths of [parent.paths, ...jobsOf(parent.paths)]) {
    if (!isFile(oldWorktreeMarker(paths))) continue;
    if (!paths.checkoutRecord && isFile(paths.meta)) {
      await adopt(paths.isJob ? loadJob(parent, paths) : parent, emit);
    }
    await removeOldWorktree(paths);
  }
}

async function adopt(track: Track, emit: Emit): Promise<void> {
  const { project, paths, progress, settings } = track;
  const { task } = progress;
  const checkout = projectInOldWorktree(paths);
  const branch = paths.isJob ? undefined : `refs/heads/${branchOf(paths)}`;
  let base = task?.head;

  if (checkout?.repository) {
    const { repository } = checkout;
    if (task?.isCalling) await takeBackGitChanges(track, task, emit);
    base = (await positionOf(repository))?.head;
    const workspace = new GitWorkspace(checkout, repository, paths.snapshots);
    const inTop = (path: string): string => join(repository.top, path);
    const end = await workspace.snapshot();
    if (task) saveProgress(paths, { ...progress, end });
    else {
      const changes = await workspace.changes("HEAD", end);
      await saveUncommitted(
        track,
        changes.map(({ path }) => join(checkout.root, path)),
        emit,
      );
    }

    const ignored = (await workspace.ignored()).filter(
      (path) =>
        !isToolCache(path) &&
        (isLocalSetting(path) ? !paths.isJob : !isDependency(repository.top, path)),
    );
    saveIgnoredFiles(checkout, ignored.map(inTop), emit);

    if (base && branch && settings.workflow === "tasks") {
      const users = { path: resolve(project.root, settings.backlog), name: settings.backlog };
      await copyTaskFile(paths, users, base);
      const [own, copy] = [
        resolve(checkout.root, settings.backlog),
        branchCopyOf(paths, users).path,
      ];
      if (own !== users.path && isFile(own)) copyAtomic(own, copy);
      if (isFile(checkpointBeside(own))) copyAtomic(checkpointBeside(own), checkpointBeside(copy));
    }
  }
  if (base) await pin(paths, "base", base);
  if (progress.handedIn) await pin(paths, "work", progress.handedIn.commit);
  const folder = base && join(checkoutsFolder(project), "to-be-chosen");
  writeJson(paths.checkoutFile, { branch, worktree: !paths.isJob || undefined, folder, base });
}

async function saveUncommitted({ paths, id }: Track, files: string[], emit: Emit): Promise<void> {
  const restore = await saveFiles(paths.checkout, files, `found in the worktree of ${id}`);
  if (!restore) return;
  emit({
    type: "warning",
    message: `The track's old worktree had files that are in no commit: ${shortList(files)}. To bring them back: ${restore}`,
  });
}

export async function removeOldWorktree(paths: TrackPaths): Promise<void> {
  const { repository } = paths.project;
  if (!repository || !isFile(oldWorktreeMarker(paths))) return;
  const folder = oldWorktreeFolder(paths);
  remove(folder);
  const args = ["worktree", "remove", "--force", "--force", folder];
  await tryGit(args, { cwd: repository.top, config: [NO_HOOKS] });
  remove(oldWorktreeMarker(paths));
}
