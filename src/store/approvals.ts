import { hashOf } from "../system/hash.ts";
import { oneLine } from "../system/text.ts";
import type { Approval, Meta } from "./settings/schema.ts";

// Approvals are kept in meta.yaml: the guard protects them there, and they travel with a clone.

export type Question = Pick<
  Approval,
  "kind" | "question" | "evidence" | "hash" | "task" | "proposal"
>;

const LINE_LIMIT = 2000;

export function pendingApprovals(meta: Meta): Approval[] {
  return (meta.approvals ?? []).filter((approval) => !approval.answer);
}

/** An answer holds only for the content that it was given for. */
export function answerFor(meta: Meta, hash: string): Approval["answer"] {
  return meta.approvals?.find((approval) => approval.hash === hash)?.answer;
}

export function newApproval(track: string, asked: Question): Approval {
  const line = (text: string): string => oneLine(text, LINE_LIMIT);
  return {
    // The letter keeps YAML from ever reading the id as a number.
    id: `a${hashOf([track, asked.hash]).slice(0, 6)}`,
    kind: asked.kind,
    task: asked.task,
    question: line(asked.question),
    evidence: asked.evidence.map(line).filter(Boolean),
    proposal: asked.proposal,
    hash: asked.hash,
    asked_at: new Date().toISOString(),
  };
}

/** The pending approvals that block the track. Proposals never do. */
export function blockingApprovals(meta: Meta): Approval[] {
  return pendingApprovals(meta).filter(({ kind }) => kind !== "proposal");
}

/**
 * The approvals to keep after an iteration on `task`, which supersedes that task's open questions.
 * Proposals, other tasks' questions, and answers that apply to specific content are kept.
 */
export function approvalsAfter(
  meta: Meta,
  added: Approval[],
  task?: string,
): Approval[] | undefined {
  const kept = (meta.approvals ?? []).filter((approval) => {
    if (added.some(({ id }) => id === approval.id)) return false;
    if (approval.answer) return approval.kind !== "question" && approval.kind !== "commits";
    return approval.kind === "proposal" || approval.task !== task;
  });
  return kept.length + added.length > 0 ? [...kept, ...added] : undefined;
}

/** The question of an agent that said BLOCKED. */
export function blockedQuestion(iteration: number, why: string): Question {
  return { kind: "question", question: why, evidence: [], hash: hashOf([iteration, why]) };
}
