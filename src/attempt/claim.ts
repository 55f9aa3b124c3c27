import { answerFor } from "../store/approvals.ts";
import { shortList } from "../system/text.ts";
import { failures, namesOf } from "../verify/checks.ts";
import { compareTests, type TestGuardReport } from "../verify/test-guard/compare.ts";
import type { Verdict } from "../verify/verdict.ts";
import { describeChange, pathsOf } from "../workspace/change.ts";
import { isExemptPath } from "../workspace/check-outputs.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import type { Answer } from "./ask.ts";
import type { Attempt } from "./attempt.ts";
import type { Reply } from "./call.ts";
import { checkContext } from "./check.ts";
import { PROTECTED_FILES_CHANGED } from "./findings.ts";
import { type Gate, runGates } from "./gates.ts";
import { JUDGE_WROTE } from "./judge.ts";
import { describeTestGuard, type Reviewer, review } from "./review.ts";
import type { Refusal } from "./workflow.ts";

export interface Ruling {
  /** Undefined if the claim is accepted. */
  refusal?: Refusal | undefined;
  verdict?: Verdict | undefined;
}

/** What a workflow that commits adds to the gates. */
export interface Terms {
  /** Checks that may fail, by name. */
  tolerated?: string[];
  /** New files that git ignores. The work must pass without them. */
  hiddenFiles?: string[];
  /** The snapshot to compare the tests with, if it is not the start. */
  since?: string;
  /** They run after the checks have passed, and before the test guard. */
  gates?: Gate[];
}

/** Rules on a claim of done, after the checks have run. The cheap gates come first. */
export async function judgeClaim(
  attempt: Attempt,
  claim: Reply | undefined,
  reviewer: Reviewer | undefined,
  terms: Terms = {},
): Promise<Answer<Ruling>> {
  let tests: TestGuardReport | undefined;
  let toJustify: string[] = [];
  const testGuard: Gate = async () => {
    tests = await guardTests(attempt, reviewer, terms);
    const weighed = tests ? weighTests(attempt, tests, reviewer) : {};
    toJustify = weighed.toJustify ?? [];
    return weighed.refusal;
  };
  const refusal = await runGates(attempt, [
    tamperingIn,
    () => failedChecks(attempt, terms),
    ...(terms.gates ?? []),
    testGuard,
  ]);
  if (refusal || !reviewer)
    return { ok: true, reply: { refusal: tamperingIn(attempt) ?? refusal } };

  if (claim) attempt.hold({ message: claim.message, agent: claim.agent, model: claim.model });
  const answer = await review(attempt, reviewer, tests, toJustify);
  if (!answer.ok) return answer;
  return {
    ok: true,
    reply: { ...answer.reply, refusal: answer.reply.refusal ?? tamperingIn(attempt) },
  };
}

/** The first `earlier` reversals are somebody else's. */
export function tamperingIn({ findings }: Attempt, earlier = 0): Refusal | undefined {
  const forbidden = findings.reversals
    .slice(earlier)
    .filter(({ reason }) => [PROTECTED_FILES_CHANGED, JUDGE_WROTE].includes(reason));
  const files = new Set(forbidden.flatMap(({ changes }) => changes.map(describeChange)));
  if (files.size === 0) return undefined;
  const reason = `Protected files were changed, and have been put back: ${shortList([...files])}. An iteration that does this completes nothing.`;
  return { category: "tampering", reason };
}

function failedChecks({ findings }: Attempt, { tolerated = [] }: Terms): Refusal | undefined {
  const failed = failures(findings.checks).filter(({ check }) => !tolerated.includes(check.name));
  return failed.length > 0
    ? { category: "checks_failed", reason: `These checks failed: ${namesOf(failed)}.` }
    : undefined;
}

/** It needs git, and checks to compare. */
export async function guardTests(
  attempt: Attempt,
  reviewer: Reviewer | undefined,
  { hiddenFiles = [], since: start = attempt.start }: Terms,
): Promise<TestGuardReport | undefined> {
  const { track, run, now, findings, progress } = attempt;
  const { workspace } = run;
  if (findings.checks.length === 0) return undefined;
  if (!(workspace instanceof GitWorkspace)) {
    if ((await attempt.work()).length > 0) {
      attempt.warn(
        "The test guard needs a git repository, so changes to the tests were not examined.",
      );
    }
    return undefined;
  }

  // One that is tolerated while it fails has nothing to compare.
  const results = findings.checks.filter(({ passed }) => passed);
  const report = await compareTests({
    ...{ workspace, start, now },
    track: {
      ...track,
      progress,
      settings: { ...track.settings, checks: results.map(({ check }) => check) },
    },
    changes: (await workspace.changes(start, now)).filter(
      ({ path }) =>
        !progress.checkOutputs.created.includes(path) && !isExemptPath(path, progress.checkOutputs),
    ),
    results,
    judge: attempt.judgeForTrials,
    // In a private checkout, the checks have passed without them already.
    hiddenFiles: track.paths.isIsolated ? [] : hiddenFiles,
    context: {
      ...checkContext(attempt),
      onStart: ({ name }) => run.emit({ type: "check.start", name: `${name} (test guard)` }),
    },
    redIsWanted: reviewer !== undefined || track.settings.require_red,
  });
  await attempt.enforceGuard();
  attempt.addSection("Test guard", describeTestGuard(report));
  return report;
}

/**
 * Applies `test_changes` and `require_red`. What it does not refuse may be left to the reviewer.
 */
function weighTests(
  attempt: Attempt,
  report: TestGuardReport,
  reviewer: Reviewer | undefined,
): { refusal?: Refusal; toJustify?: string[] } {
  const { meta, settings } = attempt.track;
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
    attempt.findings.judgedBy = "manual";
    attempt.addSection("Approval", "A person approved these changes to the tests.");
    return {};
  }
  if (settings.test_changes === "review" && reviewer) {
    return { toJustify: pathsOf(report.suspects) };
  }

  const repeated = attempt.progress.refusedTestChanges === report.hash;
  attempt.progress.refusedTestChanges = report.hash;
  if (!repeated) {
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
