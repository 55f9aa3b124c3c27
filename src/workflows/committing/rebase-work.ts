// Moves finished work onto a branch that has moved on.

import type { Attempt } from "../../attempt/attempt.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import type { Progress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { shortList } from "../../system/text.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import { lowerGuard, raiseGuard } from "../../verify/guard.ts";
import { pathsOf, reversed } from "../../workspace/change.ts";
import { moveAgentCheckout } from "../../workspace/checkout/agent-checkout.ts";
import type { Obstacle } from "../../workspace/landing/obstacles.ts";
import { type Rebased, rebaseIfDisjoint, rebaseIn } from "../../workspace/rebase.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { baseOf } from "./candidate.ts";
import { repositoryOf } from "./repository.ts";

export async function rebaseCommit(track: Track, commit: string, tip: string): Promise<Rebased> {
  return (
    (await rebaseIfDisjoint(repositoryOf(track), commit, tip)) ??
    JudgeCheckout.use(track, ({ checkout }) => rebaseIn(checkout, commit, tip))
  );
}

/** Makes the attempt's work the change of `commit`, on `tip`. Returns a conflict, if there is one. */
export async function rebaseWork(
  attempt: Attempt,
  commit: string,
  tip: string,
  blocked: (obstacle: Obstacle) => Error,
): Promise<Refusal | undefined> {
  const { track, run, journal, progress } = attempt;
  const rebased = await rebaseCommit(track, commit, tip);
  if (tip !== baseOf(attempt)) {
    run.emit({
      type: "notice",
      message: "  The branch has moved, so the work is rebased and checked again.",
    });
  }

  attempt.settleChecks();
  lowerGuard(journal);
  try {
    if (track.paths.isIsolated) await moveAgentCheckout(track.paths, tip, rebased.tree);
    else await writeInPlace(run.workspace, { commit, tip, tree: rebased.tree }, blocked);
  } finally {
    raiseGuard(journal);
  }
  run.workspace.refresh();
  await attempt.observe();
  Object.assign(progress, await progressOnTip(progress, run.workspace, attempt.now, tip, rebased));
  attempt.start = progress.start ?? attempt.start;
  attempt.candidate = undefined;
  attempt.checkpoint();
  return rebased.conflicts.length > 0 ? conflictIn(rebased.conflicts) : undefined;
}

/** `now` is a snapshot of a checkout that holds the rebased work. */
export async function progressOnTip(
  { task, checkOutputs }: Progress,
  workspace: Workspace,
  now: string,
  tip: string,
  { tree, conflicts }: Rebased,
): Promise<Pick<Progress, "start" | "task" | "checkOutputs">> {
  const work = await workspace.changes(tip, tree);
  // Files that arrived while the checks ran were taken for their output.
  const inGit = new Set(pathsOf([...work, ...(await workspace.changes(task?.head ?? tip, tip))]));
  const others = (paths: string[]): string[] => paths.filter((path) => !inGit.has(path));
  return {
    start: await workspace.amend(now, reversed(work)),
    task: task && Object.assign(task, { head: tip, firstHead: tip, conflicts }),
    checkOutputs: {
      ...checkOutputs,
      created: others(checkOutputs.created),
      rewritten: others(checkOutputs.rewritten),
    },
  };
}

/** It writes only over files that are as approved, or as the branch has them. */
async function writeInPlace(
  workspace: Workspace,
  { commit, tip, tree }: { commit: string; tip: string; tree: string },
  blocked: (obstacle: Obstacle) => Error,
): Promise<void> {
  const now = await workspace.snapshot();
  const differsFrom = async (other: string): Promise<Set<string>> =>
    new Set(pathsOf(await workspace.changes(other, now)));
  const [notRebased, notApproved, notCommitted] = [
    await differsFrom(tree),
    await differsFrom(commit),
    await differsFrom(tip),
  ];
  const missing = (await workspace.changes(tip, tree)).filter(({ path }) => notRebased.has(path));
  const edited = pathsOf(missing).filter((path) => notApproved.has(path) && notCommitted.has(path));
  if (edited.length > 0) {
    throw blocked({
      cause: `it would overwrite your uncommitted ${shortList(edited)}`,
      remedy: "Commit, stash or move those files.",
    });
  }
  await writeChanges(workspace, tree, missing);
}

export function conflictIn(files: string[]): Refusal {
  return {
    category: "conflict",
    reason: `It was approved, but conflicts with what has landed since, in: ${shortList(files, 40)}. Those files now hold git's conflict markers. Keep what both sides need.`,
  };
}
