// Rules on an agent's claim that its work is done.

import type { HeldReply, ProofResult } from "../store/progress.ts";
import { type CheckResult, failures, namesOf } from "../verify/checks.ts";
import { inBrief } from "../verify/proof/describe.ts";
import type { Verdict } from "../verify/verdict.ts";
import type { Answer } from "./agents.ts";
import type { Attempt } from "./attempt.ts";
import { type Reviewer, review } from "./review.ts";
import { applyTestPolicy, proveWork } from "./test-guard.ts";
import type { Refusal } from "./workflow.ts";

export interface Ruling {
  /** Undefined if the claim is accepted. */
  refusal?: Refusal | undefined;
  verdict?: Verdict | undefined;
  /** Undefined if the gates did not run, or refused the claim. */
  proof?: ProofResult | undefined;
}

export interface Claim {
  /** The agent's reply, to be held in case the run stops during the review. */
  reply?: HeldReply;
  reviewer: Reviewer | undefined;
  /** Checks that may fail, by name. */
  tolerated?: string[];
  /** New files that git ignores. The work must pass without them. */
  hiddenFiles?: string[];
  /** A fault that the workflow has found. It counts unless tampering or a check fails first. */
  refusal?: Refusal | undefined;
}

/** Call it after the checks have run. What costs least comes first, and the reviewer last. */
export async function judgeClaim(attempt: Attempt, claim: Claim): Promise<Answer<Ruling>> {
  const { track, guard, checks, agents, record, progress } = attempt;
  const { reply, reviewer, tolerated = [], hiddenFiles } = claim;
  const ruled = (refusal: Refusal | undefined): Answer<Ruling> => ({
    ok: true,
    reply: { refusal: guard.tampering() ?? refusal },
  });
  const fault = guard.tampering() ?? failedChecks(checks.results, tolerated) ?? claim.refusal;
  if (fault) return ruled(fault);

  const hasReviewer = reviewer !== undefined;
  const redIsWanted = hasReviewer || track.settings.require_red;
  const proof = await proveWork(attempt, { hiddenFiles, redIsWanted });
  const { refusal, toExcuse = [] } = proof
    ? applyTestPolicy(track, proof, { hasReviewer, record, state: progress })
    : {};
  if (refusal || !reviewer) return ruled(refusal);

  if (proof) record.notice(`  ${proof.result}: ${inBrief(proof)}`);
  if (reply) agents.hold(reply);
  const answer = await review(attempt, reviewer, proof, toExcuse);
  if (!answer.ok) return answer;
  const { verdict, refusal: byReviewer } = answer.reply;
  return {
    ok: true,
    reply: { verdict, refusal: byReviewer ?? guard.tampering(), proof: proof?.result },
  };
}

function failedChecks(results: CheckResult[], tolerated: string[]): Refusal | undefined {
  const failed = failures(results).filter(({ check }) => !tolerated.includes(check.name));
  return failed.length > 0
    ? { category: "checks_failed", reason: `These checks failed: ${namesOf(failed)}.` }
    : undefined;
}
