// Settles where a committing workflow works, and on which branch its work lands.

import { join } from "node:path";
import type { Emit } from "../../../attempt/events.ts";
import type { Run } from "../../../attempt/run.ts";
import { branchOf, updateCheckout } from "../../../store/checkouts.ts";
import { jobsOf } from "../../../store/jobs.ts";
import type { Progress } from "../../../store/progress.ts";
import { displayPath, isOwnPath } from "../../../store/project.ts";
import type { Track } from "../../../store/track.ts";
import { InputError } from "../../../system/errors.ts";
import { git, NO_HOOKS } from "../../../system/git.ts";
import { shortList } from "../../../system/text.ts";
import { positionOf, uncommittedPaths } from "../../../workspace/branch.ts";
import { pathsOf } from "../../../workspace/change.ts";
import { refuseDuringOperation, shortName, tipOf } from "../../../workspace/landing/obstacles.ts";
import { sandboxOf } from "../../../workspace/sandbox/choice.ts";
import { takeBackGitChanges } from "../git-changes.ts";
import { preflight } from "../preflight/preflight.ts";
import { describeSandbox } from "../preflight/sandbox.ts";
import {
  OWN_FILES,
  refuseUnfitRepository,
  repositoryOf,
  stopIfGitIsElsewhere,
  usesOwnBranch,
} from "../repository.ts";
import { adoptOldWorktrees } from "./old-worktrees.ts";
import {
  moveToTip,
  releaseTrackCheckout,
  reopenCheckout,
  takeCheckout,
} from "./private-checkout.ts";

/** At the start of a run: chooses the branch that its work will land on. */
export async function chooseBranch(track: Track, emit: Emit): Promise<void> {
  const { paths, progress } = track;
  await refuseUnfitRepository(track);
  await adoptOldWorktrees(track, emit);
  const repository = repositoryOf(track);
  const earlier = paths.checkoutRecord;
  const isUnfinished = progress.task !== undefined || jobsOf(paths).length > 0;

  if (progress.task && track.settings.worktree && !earlier?.worktree) {
    throw new InputError(
      `task ${progress.task.id} is unfinished in this checkout`,
      "Run without --worktree until it has landed or is parked.",
    );
  }
  // Work that is approved, or is under way in a private checkout, keeps the branch that it began
  // on.
  const isBound = isUnfinished && (paths.isIsolated || progress.handedIn);
  if (earlier && isBound && (await tipOf(repository, earlier.branch))) return;

  const worktree = usesOwnBranch(track);
  const branch = worktree
    ? `refs/heads/${branchOf(paths)}`
    : (await positionOf(repository))?.branch;
  if (!worktree) refuseDuringOperation(repository);
  else if (!(await tipOf(repository, branch))) {
    const args = ["branch", "--no-track", branchOf(paths), "HEAD"];
    await git(args, { cwd: repository.top, config: [NO_HOOKS] });
  }
  if (earlier?.worktree && !worktree && !isUnfinished) await releaseTrackCheckout(track, { emit });
  updateCheckout(paths, { branch, worktree: worktree || undefined });
}

/**
 * At the start of a run: reopens the checkout that holds unfinished work, or else chooses one.
 * `own` are the absolute paths of files that the workflow itself changes.
 */
export async function openWorkingCheckout(
  track: Track,
  run: Run,
  progress: Progress,
  own: string[],
): Promise<void> {
  if (!progress.task) return chooseCheckout(track, run, progress, own);
  if (track.paths.isIsolated) return resumeCheckout(track, run, progress);
  if (!progress.handedIn) refuseDuringOperation(repositoryOf(track));
  if (progress.task.isCalling) await takeBackGitChanges(track, progress.task, run.emit);
  if (!progress.handedIn) await refuseUsersChanges(track, run, progress, own);
}

/** Reopens the track's private checkout, if it has one. */
export async function resumeCheckout(track: Track, run: Run, progress: Progress): Promise<void> {
  if (!track.paths.isIsolated && !track.paths.checkoutRecord?.worktree) return;
  await reopenCheckout(track, run, progress.task ? progress : {});
  announceCheckout(track, run);
}

/** With no work under way: takes a private checkout or gives one up, as the settings say. */
async function chooseCheckout(
  track: Track,
  run: Run,
  progress: Progress,
  own: string[],
): Promise<void> {
  const refuseInPlace = (): Promise<void> => refuseUsersChanges(track, run, progress, own);
  const { isPrivate, hooksInPlace } = await preflight(track, run, refuseInPlace);
  if (isPrivate) {
    await takeCheckout(track, run);
    announceCheckout(track, run);
  } else {
    const { branch } = track.paths.checkoutRecord ?? {};
    await releaseTrackCheckout(track, run);
    updateCheckout(track.paths, { branch, hooksInPlace });
  }
  run.hasChosenCheckout = true;
}

function announceCheckout(track: Track, { emit }: Run): void {
  const { paths } = track;
  const branch = shortName(paths.checkoutRecord?.branch);
  emit({
    type: "notice",
    message: paths.checkoutRecord?.worktree
      ? `Working on branch ${branch}, in ${paths.checkout.root}`
      : `Working in a private checkout, ${paths.checkout.root}. Approved work lands on ${branch}.`,
  });
  if (sandboxOf(track)) emit({ type: "notice", message: describeSandbox(track) });
}

/** Between two tasks, moves a private checkout to the branch's latest commit. */
export async function beforeIteration(track: Track, run: Run, own: string[]): Promise<void> {
  const { paths, progress } = track;
  if (progress.task) return;
  if (!run.hasChosenCheckout) await chooseCheckout(track, run, progress, own);
  if (paths.isIsolated) await moveToTip(track, run);
  await stopIfGitIsElsewhere(track);
}

async function refuseUsersChanges(
  track: Track,
  { workspace }: Run,
  progress: Progress,
  own: string[],
): Promise<void> {
  const { project } = track;
  const { start, end, task, checkOutputs } = progress;
  const unfinished =
    task && start && (await workspace.has(start))
      ? pathsOf(await workspace.changes(start, end ?? (await workspace.snapshot())))
      : [];
  const ours = new Set([
    ...OWN_FILES,
    ...own.map((file) => displayPath(project, file)),
    ...unfinished,
    ...checkOutputs.rewritten,
  ]);

  const repository = repositoryOf(track);
  const theirs = (await uncommittedPaths(repository))
    .map((path) => displayPath(project, join(repository.top, path)))
    .filter((path) => !isOwnPath(project, path) && !ours.has(path));
  if (theirs.length === 0) return;
  throw new InputError(
    `there are uncommitted changes, which could end up in one of the loop's commits: ${shortList(theirs)}`,
    "Commit or stash them, or leave them alone with `--isolate` or `--worktree`.",
  );
}

/** Files that the agent may not change, besides those that every workflow protects. */
export function guardedInCheckout({ project, paths }: Track): string[] {
  // An agent could hide a file from review by listing it in .git/info/exclude. In a private
  // checkout that file is replaced after each call, so it needs no guard there.
  if (paths.isIsolated) return [join(paths.checkout.root, "tracks.yaml")];
  return project.repository ? [join(project.repository.objectsFolder, "../info/exclude")] : [];
}
