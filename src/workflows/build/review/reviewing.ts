import { headlineOf, type Refusal } from "../../../attempt/workflow.ts";
import type { Question } from "../../../store/approvals.ts";
import type { ReviewState } from "../../../store/build-state.ts";
import { redact } from "../../../system/redact.ts";
import type { Plan } from "../plan.ts";
import { type Building, reportSentBack } from "../state.ts";
import type { Validator } from "./validate.ts";

/** What Review's sub-steps share. */
export interface Reviewing extends Building {
  plan: Plan;
  review: ReviewState;
  validator: Validator;
  /** Set where Review cannot go on without a person. */
  question?: Question | undefined;
}

/** Fails this Review. A fault that is known already is not repeated. */
export function failReview(
  reviewing: Reviewing,
  what: string,
  { category, reason }: Refusal,
): string {
  const { faults } = reviewing.review;
  if (!faults.some((fault) => headlineOf(fault.reason) === headlineOf(reason))) {
    faults.push({ category, reason: redact(reason) });
    reportSentBack(reviewing, what, reason);
  }
  return `failed. ${headlineOf(reason)}`;
}
