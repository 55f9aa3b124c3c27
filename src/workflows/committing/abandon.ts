import type { Attempt } from "../../attempt/attempt.ts";
import type { Progress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { isRunnerConfiguration } from "../../verify/test-guard/conventions.ts";
import { positionOf } from "../../workspace/branch.ts";
import { workIn } from "../../workspace/check-outputs.ts";
import { type Undone, undoToSnapshot } from "../../workspace/undo.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { asAdditions, newlyIgnored } from "./users-files.ts";

/**
 * Saves the work on the task in progress, and undoes it. What has been committed since it began
 * stays.
 */
export async function abandonWork(
  track: Track,
  workspace: Workspace,
  progress: Progress,
  reason: string,
): Promise<Undone | undefined> {
  const { checkout } = track.paths;
  const { start, task, checkOutputs } = progress;
  if (!start || !task || !checkout.repository) return undefined;
  const head = (await positionOf(checkout.repository))?.head ?? task.firstHead;
  const committed = await workspace.changes(task.firstHead, head);
  const target = committed.length > 0 ? await workspace.amend(start, committed) : start;

  const work = workIn(
    checkout,
    await workspace.changes(target, await workspace.snapshot()),
    checkOutputs,
  );
  // Files that hide behind the agent's own ignore rules would surface later, as if they were the
  // user's.
  const changedRules = work.some(({ path }) => /(^|\/)\.gitignore$/.test(path));
  const ignored = (await newlyIgnored(track, workspace, checkOutputs)).filter(
    (path) => changedRules || isRunnerConfiguration(path),
  );
  const hidden = asAdditions(track, ignored).filter(
    ({ path }) => !work.some((change) => change.path === path),
  );
  return undoToSnapshot(workspace, target, {
    project: checkout,
    changes: [...work, ...hidden],
    reason: `${reason} (${track.id})`,
  });
}

/** The same, within an attempt. Returns the command that brings the work back. */
export async function abandon(attempt: Attempt, reason: string): Promise<string | undefined> {
  attempt.hold(undefined); // after a crash, half-undone work must not go to review
  attempt.settleChecks();
  const undone = await abandonWork(attempt.track, attempt.run.workspace, attempt.progress, reason);
  attempt.reportReversal(reason, undone);
  attempt.run.workspace.refresh();
  await attempt.observe();
  return undone?.restoreCommand;
}
