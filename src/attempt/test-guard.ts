// Puts an agent's work through the gates that need no model, and decides what follows from them.

import { answerFor } from "../store/approvals.ts";
import type { TestGuardState } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { paragraphs, shortList } from "../system/text.ts";
import { describeFailures, describeFindings, describeProof } from "../verify/proof/describe.ts";
import {
  condensed,
  type Finding,
  filesOf,
  findingInWords,
  leadingTo,
} from "../verify/proof/finding.ts";
import { type Proof, prove } from "../verify/proof/prove.ts";
import { isExemptPath } from "../workspace/check-outputs.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import type { Attempt } from "./attempt.ts";
import type { Recorder } from "./recorder.ts";
import type { Refusal } from "./workflow.ts";

/** Undefined if nothing can be compared: there is no git repository, or only a draft with no checks. */
export async function proveWork(
  { track, work, checks, guard, record }: Attempt,
  options: { redIsWanted: boolean; hiddenFiles?: string[] | undefined; since?: string },
): Promise<Proof | undefined> {
  const { redIsWanted, hiddenFiles = [], since: start = work.start } = options;
  if (checks.results.length === 0 && track.settings.workflow === "refine") return undefined;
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
  const comparison = await checks.comparison(results.map(({ check }) => check));
  const proof = await prove({
    ...comparison,
    start,
    changes: (await work.workspace.changes(start, work.now)).filter(
      ({ path }) => !outputs.created.includes(path) && !isExemptPath(path, outputs),
    ),
    results,
    passedAtStart: start === work.start ? comparison.passedAtStart : undefined,
    // In a private checkout, the checks have passed without these files already.
    hiddenFiles: track.paths.isIsolated ? [] : hiddenFiles,
    context: checks.announcing(),
    redIsWanted,
  });
  await guard.enforce();
  record.addSection("Test guard", describeProof(proof));
  return proof;
}

/** Applies the settings `test_changes` and `require_red`. A reviewer must excuse `toExcuse`. */
export function applyTestPolicy(
  { meta, settings }: Track,
  proof: Proof,
  { hasReviewer, record, state }: { hasReviewer: boolean; record: Recorder; state: TestGuardState },
): { refusal?: Refusal; toExcuse?: Finding[] } {
  if (proof.result === "failed") {
    return { refusal: { category: "checks_failed", reason: describeFailures(proof.findings) } };
  }
  if (settings.require_red && proof.red === false) {
    const reason =
      "No test fails on the starting code, and `require_red` is set. Add a test that fails without the change.";
    return { refusal: { category: "not_red", reason } };
  }
  const findings = leadingTo("review", proof.findings);
  if (findings.length === 0) return {};

  const refuse = (advice: string): Refusal => ({
    category: "tests_bent",
    reason: paragraphs(`${summaryOf(findings)} ${advice}`, describeFindings(findings)),
  });
  const fix = "Put the tests back as they were, and make the code pass them.";
  const answer = answerFor(meta, proof.hash);
  if (settings.test_changes === "forbid") return { refusal: refuse(fix) };
  if (answer === "rejected") return { refusal: refuse(`A person has rejected this. ${fix}`) };
  if (answer === "approved") {
    record.findings.judgedBy = "manual";
    record.addSection("Approval", "A person approved these changes to the tests.");
    return {};
  }
  if (settings.test_changes === "review" && hasReviewer) return { toExcuse: findings };

  // A person is asked only if the agent stands by the same changes a second time.
  if (state.refusedTestChanges !== proof.hash) {
    state.refusedTestChanges = proof.hash;
    return {
      refusal: refuse(
        `${fix} If the goal itself calls for this change, leave it as it is and say DONE again: a person will then be asked.`,
      ),
    };
  }
  const question = {
    kind: "test_changes" as const,
    question: `The agent says it is done, and stands by its changes to ${shortList([...new Set(findings.flatMap(filesOf))])}. Accept them?`,
    evidence: [
      ...condensed(findings).map(findingInWords),
      ...proof.removedAssertions.map((line) => `removed: ${line}`),
    ],
    hash: proof.hash,
  };
  return { refusal: { ...refuse("A person has been asked."), question } };
}

export function summaryOf(findings: Finding[]): string {
  return `The test guard found ${condensed(findings).slice(0, 3).map(findingInWords).join(" And ")}`;
}
