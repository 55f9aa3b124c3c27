import type { AgentStatus } from "../../agents/message.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { blockedQuestion, type Question } from "../../store/approvals.ts";

export const STUCK_AFTER = 2;

export interface Output {
  status: AgentStatus;
  /** The agent wrote a new draft or changed a file, even if the guard then undid that. */
  produced: boolean;
  /** An earlier iteration, or an attempt that failed part of the way, left work behind. */
  hasEarlierWork: boolean;
}

export function isUsable({ status, produced, hasEarlierWork }: Output): boolean {
  return produced || status.said === "blocked" || (status.said === "done" && hasEarlierWork);
}

export interface Facts {
  iteration: number;
  status: AgentStatus;
  /** Why a claim of done was refused. */
  refusal: Refusal | undefined;
  /** What stands behind an accepted claim, such as "2 checks passed". */
  proof: string[];
  /** Iterations in a row without progress, this one included. */
  stalled: number;
}

export interface Decision {
  stop?: Stop;
  question?: Question;
}

export function decide({ iteration, status, refusal, proof, stalled }: Facts): Decision {
  if (status.said === "done" && !refusal) {
    if (proof.length > 0) {
      return { stop: { reason: "completed", detail: `Verified: ${proof.join(", and ")}.` } };
    }
    const detail =
      "This is unverified: the track has no checks and no verifier, so it rests on the agent's word.";
    return { stop: { reason: "completed_unverified", detail } };
  }
  const question: Question | undefined =
    status.said === "blocked" ? blockedQuestion(iteration, status.why) : refusal?.question;
  if (question) return { question, stop: { reason: "needs_person", detail: question.question } };
  if (stalled < STUCK_AFTER) return {};
  return {
    stop: {
      reason: "no_progress",
      detail: `${STUCK_AFTER} iterations in a row left the draft and the workspace as an earlier one had.`,
    },
  };
}
