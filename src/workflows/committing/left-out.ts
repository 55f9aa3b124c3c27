// In place, checks run in the user's folder, which has untracked files that the commit will not.

import type { Attempt } from "../../attempt/attempt.ts";
import { needsPerson } from "../../attempt/stop.ts";
import type { Check } from "../../store/settings/resolve.ts";
import { MachineError } from "../../system/errors.ts";
import { shortList } from "../../system/text.ts";
import { type CheckResult, failures } from "../../verify/checks.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { withEditedAsWork, workIn } from "../../workspace/check-outputs.ts";
import { isDependency } from "../../workspace/checkout/dependencies.ts";
import { OWN_FILES } from "./repository.ts";
import { comparisonFor, trialsOf } from "./trials.ts";
import { isInNestedRepository, isToolCache, untrackedInWork } from "./users-files.ts";

export interface Dependence {
  /** They passed in the user's folder, and fail on the commit. */
  checks: Check[];
  /** The commit lacks these. */
  files: Change[];
}

/** Undefined if the commit needs no file that it lacks, or if that cannot be tried. */
export async function dependenceOnLeftOut(
  attempt: Attempt,
  results: CheckResult[],
): Promise<Dependence | undefined> {
  if (attempt.track.paths.isIsolated) return undefined;
  const files = await leftOutOfCommit(attempt);
  const passed = results.filter((result) => result.passed).map(({ check }) => check);
  const checks = files.length > 0 ? await needing(attempt, passed, files, "now") : [];
  return checks.length > 0 ? { checks, files } : undefined;
}

/** Whether the checks needed those files before the work too, so that it is not the work's doing. */
export async function wasSoBefore(
  attempt: Attempt,
  { checks, files }: Dependence,
): Promise<boolean> {
  const edited = await untrackedInWork(attempt);
  if (edited.size > 0 || attempt.progress.checkOutputs.edited) return false;
  return (await needing(attempt, checks, files, "start")).length === checks.length;
}

export function inWords({ checks, files }: Dependence): string {
  const names = checks.map(({ name }) => name).join(", ");
  return `The commit would fail ${names}, for want of one or more of your untracked files: ${shortList(pathsOf(files))}.`;
}

/** The approval stands, and the run stops. */
export function stopForUntracked(dependence: Dependence): Error {
  return needsPerson(
    inWords(dependence),
    "Commit those that the project needs, then resume. No call is repeated.",
  );
}

/** The checks that pass on this snapshot with the files, and fail without them. */
async function needing(
  attempt: Attempt,
  checks: Check[],
  files: Change[],
  snapshot: "start" | "now",
): Promise<Check[]> {
  if (checks.length === 0) return [];
  const comparison = { ...(await comparisonFor(attempt, checks)), now: attempt[snapshot] };
  const removals = files.map((change) => ({ ...change, after: undefined }));
  const bare = await comparison.workspace.amend(comparison.now, removals);
  try {
    const label = snapshot === "now" ? "the commit" : "the last commit";
    const without = await trialsOf(attempt, { ...comparison, now: bare }, label).newCode();
    if (failures(without).length === 0) return [];
    const control = await trialsOf(attempt, comparison, "with untracked files").newCode();
    return checks.filter((_, at) => !without[at]?.passed && control[at]?.passed);
  } catch (error) {
    if (error instanceof MachineError) return [];
    throw error;
  } finally {
    await attempt.enforceGuard();
  }
}

/** Those that the work has edited come first. */
async function leftOutOfCommit(attempt: Attempt): Promise<Change[]> {
  const { track, run, now, progress } = attempt;
  const work = new Set(pathsOf(await attempt.work()));
  if (!progress.task || (work.size === 0 && !progress.checkOutputs.edited)) return [];

  const { root } = track.project;
  const edited = await untrackedInWork(attempt);
  const all = await run.workspace.changes(progress.task.head, now);
  const notInGit = workIn(track.project, all, withEditedAsWork(progress.checkOutputs)).filter(
    ({ path, before }) =>
      !before &&
      !OWN_FILES.includes(path) &&
      !isToolCache(path) &&
      !isDependency(root, path.split("/")[0] ?? "") &&
      !isInNestedRepository(track, path),
  );
  return [
    ...notInGit.filter(({ path }) => edited.has(path)),
    ...notInGit.filter(({ path }) => !work.has(path)),
  ];
}
