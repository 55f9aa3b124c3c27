// The life of an agent's private checkout: taken for a run, moved along the branch, and given up.

import { resolve } from "node:path";
import type { Emit } from "../../../attempt/events.ts";
import type { Run } from "../../../attempt/run.ts";
import { copyTaskFile, taskCopiesFolder } from "../../../attempt/task-files.ts";
import { withTasksFolder } from "../../../backlog/folder.ts";
import { checkoutsFolder, claimCheckout, releaseCheckout } from "../../../store/checkouts.ts";
import { jobsOf } from "../../../store/jobs.ts";
import { Journal } from "../../../store/journal.ts";
import { type Progress, readProgress } from "../../../store/progress.ts";
import { readMeta, type Track } from "../../../store/track.ts";
import { isFolder, isInside, remove } from "../../../system/files.ts";
import { prepareCheckout } from "../../../verify/checkout/prepare.ts";
import { setupFailure } from "../../../verify/checks.ts";
import {
  agentCheckoutOf,
  moveAgentCheckout,
  resetAgentsGit,
  unpin,
} from "../../../workspace/checkout/agent-checkout.ts";
import { openWorkspace } from "../../../workspace/open.ts";
import { writeChanges } from "../../../workspace/write-changes.ts";
import { contextBeforeAttempts } from "../baseline.ts";
import { branchTip } from "../repository.ts";
import { saveLeftovers, saveUsersEdits } from "./leftovers.ts";

type Runner = Pick<Run, "emit" | "signal">;

/**
 * False also if the project was moved or copied, and the track still names the old place's
 * checkout.
 */
function hasOwnCheckout({ project, paths }: Track): boolean {
  const { folder } = paths.checkoutRecord ?? {};
  return !!folder && isInside(checkoutsFolder(project), folder) && !!agentCheckoutOf(paths)?.exists;
}

/** Gives the track a checkout of `commit`, ready to build unless `isBare`. */
export async function fillCheckout(
  track: Track,
  run: Runner,
  commit: string,
  isBare = false,
): Promise<void> {
  const { paths, settings } = track;
  if (hasOwnCheckout(track)) await saveLeftovers(track, run.emit);
  else {
    const { branch, worktree } = paths.parent.checkoutRecord ?? {};
    claimCheckout(paths, { branch, worktree: !paths.isJob && worktree, base: commit });
  }
  const checkout = await moveAgentCheckout(paths, commit);
  const failed =
    !isBare && (await prepareCheckout(checkout, settings, contextBeforeAttempts(track, run)));
  // Only a warning, since fixing the setup may be the very task.
  if (failed)
    run.emit({ type: "warning", message: `In its checkout, ${setupFailure(failed).message}` });
}

/** Takes a checkout at the start of a run that has no work under way. */
export async function takeCheckout(track: Track, run: Run): Promise<void> {
  if (hasOwnCheckout(track)) {
    await resetAgentsGit(track.paths, run.emit);
    if (track.paths.checkoutRecord?.worktree) await saveUsersEdits(track, run.emit);
  }
  await moveToTip(track, run, true);
}

/**
 * Moves the checkout to the branch's latest commit. `isBare` leaves out the dependencies, for a
 * checkout in which no agent is about to work.
 */
export async function moveToTip(track: Track, run: Run, isBare = false): Promise<void> {
  const { project, paths, settings } = track;
  const tip = await branchTip(track);
  await fillCheckout(track, run, tip, isBare);
  if (settings.workflow === "tasks") {
    const users = withTasksFolder({
      path: resolve(project.root, settings.backlog),
      name: settings.backlog,
    });
    await copyTaskFile(paths, users, tip);
  }
  run.workspace = openWorkspace(paths);
  run.snapshot = undefined;
}

/** Reopens the checkout of unfinished work. If it is gone, the work is restored into a new one. */
export async function reopenCheckout(
  track: Track,
  run: Runner & Partial<Pick<Run, "workspace">>,
  { start, end }: Pick<Progress, "start" | "end">,
): Promise<void> {
  const { paths } = track;
  if (hasOwnCheckout(track)) {
    await resetAgentsGit(paths, run.emit);
    return;
  }
  const { folder: earlier, base } = paths.checkoutRecord ?? {};
  await fillCheckout(track, run, base ?? (await branchTip(track)));
  const workspace = openWorkspace(paths);
  run.workspace = workspace;
  if (start && end && (await workspace.has(start)) && (await workspace.has(end))) {
    await writeChanges(workspace, end, await workspace.changes(start, end));
  }
  if (earlier && isFolder(earlier) && earlier !== paths.checkoutRecord?.folder) {
    run.emit({ type: "notice", message: `The unfinished work has been copied from ${earlier}.` });
  }
}

/** Releases the track's checkout. Its files stay on disk, for the next track that needs one. */
export async function releaseTrackCheckout(
  track: Track,
  run: { emit: Emit } & Partial<Pick<Run, "workspace" | "snapshot">>,
): Promise<void> {
  const { paths } = track;
  const wasPrivate = paths.isIsolated;
  if (hasOwnCheckout(track)) await saveLeftovers(track, run.emit);
  if (!paths.isJob) remove(taskCopiesFolder(paths));
  await unpin(paths);
  releaseCheckout(paths); // last, so that after a crash the next run does the rest
  if (run.workspace && wasPrivate) {
    run.workspace = openWorkspace(paths);
    run.snapshot = undefined;
  }
}

/**
 * At the end of a run: releases the checkout, unless it holds unfinished work or the track's own
 * branch.
 */
export async function releaseCheckoutUnlessNeeded(track: Track, emit: Emit): Promise<void> {
  const { paths } = track;
  if (!paths.checkoutRecord || Journal.find(paths) || jobsOf(paths).length > 0) return;
  if (readProgress(paths, readMeta(paths).value).task) return;
  if (!paths.checkoutRecord.worktree) await releaseTrackCheckout(track, { emit });
  else if (hasOwnCheckout(track)) {
    // It is moved to the branch's tip, since the user may look at the result there, or run `check`.
    await fillCheckout(
      track,
      { emit, signal: new AbortController().signal },
      await branchTip(track),
      true,
    );
  }
}
