// Takes approved work to its branch. If the branch has moved, the work is rebased and checked again.

import type { Attempt } from "../../attempt/attempt.ts";
import type { Gate } from "../../attempt/gates.ts";
import { type AfterLanding, land } from "../../attempt/land.ts";
import { needsPerson, type RunStopped } from "../../attempt/stop.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { shortList } from "../../system/text.ts";
import { isLockfile } from "../../verify/checkout/installers.ts";
import { pathsOf } from "../../workspace/change.ts";
import { waitForBranch } from "../../workspace/landing/landing.ts";
import type { Obstacle } from "../../workspace/landing/obstacles.ts";
import { baseOf, type CommitDraft, commitAside, makeCandidate, workToCommit } from "./candidate.ts";
import { rebaseWork } from "./rebase-work.ts";
import { branchTip, gitWorkspaceOf, repositoryOf, stopIfGitIsElsewhere } from "./repository.ts";
import { untrackedInWork } from "./users-files.ts";

export interface Approved {
  /** For messages, such as "Task login". */
  name: string;
  draft: CommitDraft;
  /** The work as a commit, if it was approved in an earlier attempt. */
  commit?: string | undefined;
  /** Makes a new candidate, and runs all that judges it but for the reviewer. */
  recheck: Gate;
  /** Asked just before the branch moves. */
  outcome(): AfterLanding;
}

export type Landed = (AfterLanding & { sha: string }) | { refusal: Refusal };

/** It throws `RunStopped` if something of the user's is in the way. The approval stands then. */
export async function landWork(attempt: Attempt, approved: Approved): Promise<Landed> {
  const { track } = attempt;
  const repository = repositoryOf(track);
  const blocked = (obstacle: Obstacle): RunStopped => cannotLand(approved.name, obstacle);

  for (let earlier = approved.commit; ; earlier = undefined) {
    const obstacle = await waitForBranch(repository, track.paths.checkoutRecord?.branch);
    if (obstacle) throw blocked(obstacle);
    await stopIfGitIsElsewhere(track);

    const tip = await branchTip(track);
    if (earlier || tip !== baseOf(attempt)) {
      const conflict = await rebaseWork(
        attempt,
        earlier ?? (await commitAside(attempt)),
        tip,
        blocked,
      );
      if (conflict) return { refusal: conflict };
    }
    const refusal =
      (!(await attempt.currentCandidate()) && (await approved.recheck(attempt))) ||
      (await makeCandidate(attempt, approved.draft));
    const { candidate } = attempt;
    if (refusal || !candidate) return { refusal: refusal || noCandidate() };

    const after = approved.outcome();
    const inFolder = track.paths.isIsolated ? [] : await workToCommit(attempt);
    const present = pathsOf([...inFolder, ...candidate.tick]).map((path) =>
      gitWorkspaceOf(attempt).fromTop(path),
    );
    const remarks = await remarksOn(attempt);
    const { tick } = approved.draft;
    const outcome = await land(attempt, { ...after, repository, candidate, tick, present });
    if (outcome === "moved") continue;
    if (outcome !== "landed") throw blocked(outcome);

    for (const message of remarks) attempt.warn(message);
    attempt.addSection("Commit", candidate.commit);
    return { ...after, sha: candidate.commit };
  }
}

function noCandidate(): never {
  throw new Error("work is to land, and no candidate was made of it");
}

function cannotLand(name: string, { cause, remedy }: Obstacle): RunStopped {
  return needsPerson(
    `${name} is approved, but cannot land: ${cause}.`,
    `${remedy} Resuming then lands it, with no new call.`,
  );
}

async function remarksOn(attempt: Attempt): Promise<string[]> {
  const { findings, progress, track } = attempt;
  const untracked = [...(await untrackedInWork(attempt))];
  const written = [
    ...new Set([...(findings.writtenByChecks ?? []), ...(progress.checkOutputs.edited ?? [])]),
  ];
  const where = track.paths.isIsolated
    ? "Running the checks makes them again"
    : "They stay in your folder";
  const manifests = pathsOf(await attempt.work()).filter(isLockfile);
  return [
    track.paths.isIsolated &&
      !track.paths.checkoutRecord?.worktree &&
      manifests.length > 0 &&
      `This commit changes the project's dependencies (${shortList(manifests)}). Nothing was installed in your folder.`,
    untracked.length > 0 &&
      `These files were untracked before the task, so their changes stay uncommitted: ${shortList(untracked)}.`,
    written.length > 0 &&
      `The checks write these files, which are not in the commit: ${shortList(written)}. ${where}. Commit those that belong in git, and ignore the others.`,
  ].filter((message) => message !== false);
}

/** For the refusal of a recheck. */
export function failsTogether(refusal: Refusal): Refusal {
  const reason = `It was approved, but fails together with what has landed since. ${refusal.reason}`;
  return { ...refusal, reason };
}
