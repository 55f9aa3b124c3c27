import type { Attempt } from "../../attempt/attempt.ts";
import { land } from "../../attempt/land.ts";
import { needsPerson, type RunStopped } from "../../attempt/stop.ts";
import { type CountedResult, firstRefusal, type Refusal } from "../../attempt/workflow.ts";
import { shortList } from "../../system/text.ts";
import { isLockfile } from "../../verify/checkout/installers.ts";
import { pathsOf } from "../../workspace/change.ts";
import { moveAgentCheckout } from "../../workspace/checkout/agent-checkout.ts";
import { waitForBranch } from "../../workspace/landing/landing.ts";
import type { Obstacle } from "../../workspace/landing/obstacles.ts";
import type { Candidates, CommitDraft } from "./candidates.ts";
import type { CurrentTask } from "./current-task.ts";
import { rebaseCommit, stateOnTip, writeInPlace } from "./rebase.ts";
import { branchTip, repositoryOf, stopIfGitIsElsewhere } from "./repository.ts";

export interface Approved {
  /** For messages, such as "Task login". */
  name: string;
  draft: CommitDraft;
  /** The work as a commit, if it was approved in an earlier attempt. */
  commit?: string | undefined;
  /** After a rebase: makes a new candidate, and judges it again without the reviewer. */
  recheck(): Promise<Refusal | undefined>;
  /** The attempt's result if the work lands. It is called just before the branch moves. */
  result(): CountedResult;
}

export type Landed = { sha: string; result: CountedResult } | { refusal: Refusal };

/** The branch that the run's work lands on. */
export class Branch {
  constructor(
    private readonly attempt: Attempt,
    private readonly current: CurrentTask,
    private readonly candidates: Candidates,
  ) {}

  /**
   * Lands approved work. If the branch has moved, the work is rebased and checked again first. If
   * something of the user's is in the way, this throws `RunStopped`, and the approval still stands.
   */
  async land(approved: Approved): Promise<Landed> {
    const { attempt, current, candidates } = this;
    const { track, work, record } = attempt;
    const repository = repositoryOf(track);

    for (let earlier = approved.commit; ; earlier = undefined) {
      const obstacle = await waitForBranch(repository, track.paths.checkoutRecord?.branch);
      if (obstacle) throw cannotLand(approved, obstacle);
      await stopIfGitIsElsewhere(track);

      const tip = await branchTip(track);
      if (earlier || tip !== current.state.head) {
        const conflict = await this.rebase(approved, earlier ?? (await current.commitAside()), tip);
        if (conflict) return { refusal: conflict };
      }
      const refusal = await firstRefusal(
        async () => ((await work.candidate()) ? undefined : approved.recheck()),
        () => candidates.make(approved.draft),
      );
      if (refusal) return { refusal };
      const candidate = work.lastCandidate;
      if (!candidate) throw new Error("work is to land, and no candidate was made of it");

      const result = approved.result();
      const inFolder = track.paths.isIsolated ? [] : await current.changesToCommit();
      const present = pathsOf([...inFolder, ...candidate.tick]).map((path) =>
        work.git.fromTop(path),
      );
      const warnings = await this.whatTheCommitLacks();
      const { tick } = approved.draft;
      const outcome = await land(attempt, { result, repository, candidate, tick, present });
      if (outcome === "moved") continue;
      if (outcome !== "landed") throw cannotLand(approved, outcome);

      for (const message of warnings) record.warn(message);
      record.addSection("Commit", candidate.commit);
      return { result, sha: candidate.commit };
    }
  }

  /** Makes the work the change of `commit`, on top of `tip`. Returns a conflict, if there is one. */
  private async rebase(
    approved: Approved,
    commit: string,
    tip: string,
  ): Promise<Refusal | undefined> {
    const { track, work, guard, record, progress } = this.attempt;
    const task = this.current.state;
    const rebased = await rebaseCommit(track, commit, tip);
    if (tip !== task.head && !task.isFromLane) {
      record.notice("  The branch has moved, so the work is rebased and checked again.");
    }

    work.prepareToEdit();
    guard.lower();
    try {
      if (track.paths.isIsolated) await moveAgentCheckout(track.paths, tip, rebased.tree);
      else {
        const obstacle = await writeInPlace(work.workspace, { commit, tip, tree: rebased.tree });
        if (obstacle) throw cannotLand(approved, obstacle);
      }
    } finally {
      guard.raise();
    }
    work.workspace.refresh();
    await work.takeSnapshot();

    const moved = await stateOnTip(progress, work.workspace, work.now, tip, rebased);
    Object.assign(task, moved.task);
    work.restartAt(moved.start);
    work.reclassify(() => moved.checkOutputs);
    work.checkpoint();
    return rebased.conflicts.length > 0 ? conflictIn(rebased.conflicts) : undefined;
  }

  private async whatTheCommitLacks(): Promise<string[]> {
    const { track, work, record } = this.attempt;
    const { isIsolated, checkoutRecord } = track.paths;
    const untracked = [...(await this.current.untrackedFiles())];
    const written = [
      ...new Set([...(record.findings.writtenByChecks ?? []), ...(work.checkOutputs.edited ?? [])]),
    ];
    const where = isIsolated ? "Running the checks makes them again" : "They stay in your folder";
    const lockfiles = pathsOf(await work.changes()).filter(isLockfile);
    return [
      isIsolated &&
        !checkoutRecord?.worktree &&
        lockfiles.length > 0 &&
        `This commit changes the project's dependencies (${shortList(lockfiles)}). Nothing was installed in your folder.`,
      untracked.length > 0 &&
        `These files were untracked before the task, so their changes stay uncommitted: ${shortList(untracked)}.`,
      written.length > 0 &&
        `The checks write these files, which are not in the commit: ${shortList(written)}. ${where}. Commit those that belong in git, and ignore the others.`,
    ].filter((message) => message !== false);
  }
}

function cannotLand({ name }: Approved, { cause, remedy }: Obstacle): RunStopped {
  return needsPerson(
    `${name} is approved, but cannot land: ${cause}.`,
    `${remedy} Resuming then lands it, with no new call.`,
  );
}

function conflictIn(files: string[]): Refusal {
  return {
    category: "conflict",
    reason: `It was approved, but conflicts with what has landed since, in: ${shortList(files, 40)}. Those files now hold git's conflict markers. Keep what both sides need.`,
  };
}

/** Words the refusal of a recheck for the agent, which knows that its work was approved. */
export function failsTogether(refusal: Refusal): Refusal {
  const reason = `It was approved, but fails together with what has landed since. ${refusal.reason}`;
  return { ...refusal, reason };
}
