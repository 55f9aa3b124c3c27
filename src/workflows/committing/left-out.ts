// In place, checks run in the user's folder, which has untracked files that the commit will not.

import { needsPerson } from "../../attempt/stop.ts";
import type { Work } from "../../attempt/work.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import type { Check } from "../../store/settings/resolve.ts";
import type { Track } from "../../store/track.ts";
import { MachineError } from "../../system/errors.ts";
import { shortList } from "../../system/text.ts";
import { type CheckResult, failures } from "../../verify/checks.ts";
import { Trials } from "../../verify/test-guard/trials.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { withEditedAsWork, workIn } from "../../workspace/check-outputs.ts";
import { isDependency } from "../../workspace/checkout/dependencies.ts";
import { redChecks } from "./baseline.ts";
import type { CurrentTask } from "./current-task.ts";
import { OWN_FILES } from "./repository.ts";
import type { CommitTools } from "./tools.ts";
import { isInNestedRepository, isToolCache } from "./users-files.ts";

export interface Dependence {
  /** The checks that passed in the user's folder, and fail on the commit. */
  checks: Check[];
  /** The untracked files that the commit lacks. */
  files: Change[];
}

/**
 * Makes sure that the commit passes without the files that it leaves out. Files that the checks
 * created and the agent then edited are added to it, and `recheck` judges it again. If it needs the
 * user's untracked files, the run stops, unless the commit before it needed them too.
 */
export async function ensureSelfContained(
  tools: CommitTools,
  recheck: () => Promise<Refusal | undefined>,
): Promise<Refusal | undefined> {
  const { track, work, checks, guard, record, current } = tools;
  if (redChecks(track, checks.results) || guard.tampering()) return undefined;
  const dependence = await dependenceOnLeftOut(tools, checks.results);
  if (!dependence) return undefined;

  if (work.checkOutputs.edited) {
    work.reclassify(withEditedAsWork);
    return (await recheck()) ?? ensureSelfContained(tools, recheck);
  }
  const wasSoBefore =
    (await current.untrackedFiles()).size === 0 &&
    (await checksThatNeed(tools, dependence, "start")).length === dependence.checks.length;
  if (!wasSoBefore) throw stopForUntracked(dependence);
  record.warn(`${inWords(dependence)} So did the commit before it, and the task goes on.`);
  return undefined;
}

/** Undefined if the commit needs no file that it lacks, or if that cannot be tried. */
export async function dependenceOnLeftOut(
  tools: CommitTools,
  results: CheckResult[],
): Promise<Dependence | undefined> {
  const { track, work, current } = tools;
  if (track.paths.isIsolated) return undefined;
  const files = await leftOutOfCommit(track, work, current);
  const passed = results.filter((result) => result.passed).map(({ check }) => check);
  const checks =
    files.length > 0 ? await checksThatNeed(tools, { checks: passed, files }, "now") : [];
  return checks.length > 0 ? { checks, files } : undefined;
}

function inWords({ checks, files }: Dependence): string {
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
async function checksThatNeed(
  { work, guard, checks: runner }: CommitTools,
  { checks, files }: Dependence,
  snapshot: "start" | "now",
): Promise<Check[]> {
  if (checks.length === 0) return [];
  const comparison = { ...(await runner.comparison(checks)), now: work[snapshot] };
  const removals = files.map((change) => ({ ...change, after: undefined }));
  const bare = await comparison.workspace.amend(comparison.now, removals);
  const trials = new Trials(comparison, runner.announcing());
  try {
    const label = snapshot === "now" ? "the commit" : "the last commit";
    const without = await trials.whole(bare, label);
    if (failures(without).length === 0) return [];
    const control = await trials.whole(comparison.now, "with untracked files");
    return checks.filter((_, at) => !without[at]?.passed && control[at]?.passed);
  } catch (error) {
    if (error instanceof MachineError) return [];
    throw error;
  } finally {
    await guard.enforce();
  }
}

/** The untracked files that the commit leaves out. Those that the agent has edited come first. */
async function leftOutOfCommit(track: Track, work: Work, current: CurrentTask): Promise<Change[]> {
  const changed = new Set(pathsOf(await work.changes()));
  if (!current.isOpen || (changed.size === 0 && !work.checkOutputs.edited)) return [];

  const { root } = track.project;
  const edited = await current.untrackedFiles();
  const all = await work.workspace.changes(current.state.head, work.now);
  const notInGit = workIn(track.project, all, withEditedAsWork(work.checkOutputs)).filter(
    ({ path, before }) =>
      !before &&
      !OWN_FILES.includes(path) &&
      !isToolCache(path) &&
      !isDependency(root, path.split("/")[0] ?? "") &&
      !isInNestedRepository(track, path),
  );
  return [
    ...notInGit.filter(({ path }) => edited.has(path)),
    ...notInGit.filter(({ path }) => !changed.has(path)),
  ];
}
