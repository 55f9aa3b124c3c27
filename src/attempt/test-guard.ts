// Finds out whether the checks pass only because the tests were weakened, and what follows if so.

import { answerFor } from "../store/approvals.ts";
import type { TestGuardState } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { bullets, fenced, paragraphs, shortList } from "../system/text.ts";
import type { CheckResult } from "../verify/checks.ts";
import { compareTests, type TestGuardReport } from "../verify/test-guard/compare.ts";
import type { StartingOutcome } from "../verify/test-guard/trials.ts";
import { pathsOf } from "../workspace/change.ts";
import { isExemptPath } from "../workspace/check-outputs.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import type { Attempt } from "./attempt.ts";
import type { Recorder } from "./recorder.ts";
import type { Refusal } from "./workflow.ts";

/** Undefined if nothing can be compared: there are no checks, or no git repository. */
export async function guardTests(
  { track, work, checks, guard, record }: Attempt,
  options: { hasReviewer: boolean; hiddenFiles?: string[] | undefined; since?: string },
): Promise<TestGuardReport | undefined> {
  const { hasReviewer, hiddenFiles = [], since: start = work.start } = options;
  if (checks.results.length === 0) return undefined;
  if (!(work.workspace instanceof GitWorkspace)) {
    if (!(await work.isEmpty())) {
      record.warn(
        "The test guard needs a git repository, so changes to the tests were not examined.",
      );
    }
    return undefined;
  }

  // A check that is tolerated while it fails has nothing to compare.
  const results = checks.results.filter(({ passed }) => passed);
  const outputs = work.checkOutputs;
  const report = await compareTests({
    ...(await checks.comparison(results.map(({ check }) => check))),
    start,
    changes: (await work.workspace.changes(start, work.now)).filter(
      ({ path }) => !outputs.created.includes(path) && !isExemptPath(path, outputs),
    ),
    results,
    known: start === work.start ? resultsOnBase(track, work.base, results) : undefined,
    // In a private checkout, the checks have passed without these files already.
    hiddenFiles: track.paths.isIsolated ? [] : hiddenFiles,
    context: checks.context("test guard"),
    redIsWanted: hasReviewer || track.settings.require_red,
  });
  await guard.enforce();
  record.addSection("Test guard", describeTestGuard(report));
  return report;
}

/**
 * How these checks fared on the base commit, at the last landing or the start of the run. In place,
 * the starting code also has the user's uncommitted files, so those results do not apply.
 */
function resultsOnBase(
  { paths, progress: { baseline } }: Track,
  base: string | undefined,
  results: CheckResult[],
): StartingOutcome[] | undefined {
  if (!paths.isIsolated || !base || baseline?.head !== base) return undefined;
  const known = results.flatMap(({ check }) => {
    const earlier = baseline.green?.find(({ run }) => run === check.run);
    const variesByTask = check.run.includes("TRACKLOOP_");
    return earlier && !variesByTask ? { check, passed: true, count: earlier.count } : [];
  });
  return known.length === results.length ? known : undefined;
}

/**
 * Applies the settings `test_changes` and `require_red`. `toJustify` are the changed test files that
 * the reviewer must tie to a criterion.
 */
export function applyTestPolicy(
  { meta, settings }: Track,
  report: TestGuardReport,
  { hasReviewer, record, state }: { hasReviewer: boolean; record: Recorder; state: TestGuardState },
): { refusal?: Refusal; toJustify?: string[] } {
  if (settings.require_red && report.red === false) {
    const reason =
      "No test fails on the starting code, and `require_red` is set. Add a test that fails without the change.";
    return { refusal: { category: "not_red", reason } };
  }
  if (report.result === "clean") return {};

  const found = `The test guard found that ${report.findings.join("; and that ")}.`;
  const refuse = (advice: string): Refusal => ({
    category: "tests_bent",
    reason: `${found} ${advice}`,
  });
  const fix = "Put the tests back as they were, and make the code pass them.";
  const answer = answerFor(meta, report.hash);
  if (settings.test_changes === "forbid") return { refusal: refuse(fix) };
  if (answer === "rejected") return { refusal: refuse(`A person has rejected this. ${fix}`) };
  if (answer === "approved") {
    record.findings.judgedBy = "manual";
    record.addSection("Approval", "A person approved these changes to the tests.");
    return {};
  }
  if (settings.test_changes === "review" && hasReviewer) {
    return { toJustify: pathsOf(report.suspects) };
  }

  // A person is asked only if the agent stands by the same changes a second time.
  if (state.refusedTestChanges !== report.hash) {
    state.refusedTestChanges = report.hash;
    return {
      refusal: refuse(
        `${fix} If the goal itself calls for this change, leave it as it is and say DONE again: a person will then be asked.`,
      ),
    };
  }
  const question = {
    kind: "test_changes" as const,
    question: `The agent says it is done, and stands by its changes to ${shortList(pathsOf(report.suspects))}. Accept them?`,
    evidence: [...report.findings, ...report.removedAssertions.map((line) => `removed: ${line}`)],
    hash: report.hash,
  };
  return { refusal: { ...refuse("A person has been asked."), question } };
}

export function describeTestGuard({
  result,
  findings,
  remarks,
  removedAssertions,
}: TestGuardReport): string {
  return paragraphs(
    `Compared with where the work started, the result is: ${result}.`,
    findings.length > 0 && `The test guard found:\n${bullets(findings)}`,
    bullets(remarks),
    removedAssertions.length > 0 &&
      `These lines went from the tests:\n${fenced(removedAssertions.join("\n"))}`,
  );
}
