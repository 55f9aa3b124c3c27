import type { Answer } from "../../../attempt/agents.ts";
import { judgeClaim, type Ruling } from "../../../attempt/claim.ts";
import { type Reviewer, review } from "../../../attempt/review.ts";
import { counted, oneLine } from "../../../system/text.ts";
import { pathsOf } from "../../../workspace/change.ts";
import { redChecks, toleratedChecks } from "../../committing/baseline.ts";
import { newlyIgnored } from "../../committing/users-files.ts";
import { ownerTest } from "../ownership.ts";
import { criticPrompt } from "../prompts.ts";
import { failReview, type Reviewing } from "./reviewing.ts";

/** The critic reviews the diff, after the same gates as any other claim of done. */
export async function criticise(reviewing: Reviewing): Promise<Answer<string>> {
  const { track, work, checks, current, state, plan, validator } = reviewing;
  const unfit = await validator.runChecks();
  if (unfit) return { ok: true, reply: failReview(reviewing, "Critic", unfit) };

  const isPlanned = ownerTest(plan.steps.flatMap(({ owns }) => owns));
  const unplanned = pathsOf(await work.changes()).filter((path) => !isPlanned(path));
  const critic: Reviewer = {
    role: "critic",
    criteria: plan.criteria.map(({ text }) => text),
    prompt: (evidence) => criticPrompt(track, state, evidence, unplanned),
    once: `critic ${await work.hash()}`,
  };

  // If checks fail, the Validate step reports that. The critic reviews anyway, so that Iterate can
  // fix everything at once.
  const answer: Answer<Ruling> = redChecks(track, checks.results)
    ? await review(reviewing, critic, undefined, [])
    : await judgeClaim(reviewing, {
        reviewer: critic,
        tolerated: toleratedChecks(track),
        hiddenFiles: await newlyIgnored(track, work),
      });
  if (!answer.ok) return answer;

  const { verdict, refusal, proof } = answer.reply;
  current.state.proof = proof;
  state.observations = verdict?.observations;
  reviewing.question = refusal?.question;
  Object.assign(reviewing.review, {
    findings: (verdict?.findings ?? []).map(({ text, safe }) => ({
      text: oneLine(text, 1000),
      safe,
    })),
    unmet: (verdict?.criteria ?? []).filter(({ met }) => !met).map(({ id }) => id),
    claims: verdict?.claims,
    wasAlreadyDone: verdict?.already_done,
    isWrongApproach: verdict?.decision === "REVERT",
  });
  const outcome = refusal
    ? failReview(reviewing, "Critic", refusal)
    : `approved, with ${counted(reviewing.review.findings.length, "finding")}`;
  return { ok: true, reply: outcome };
}
