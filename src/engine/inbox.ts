import type { Emit } from "../attempt/events.ts";
import type { Proposal } from "../backlog/proposals.ts";
import { newApproval, pendingApprovals, type Question } from "../store/approvals.ts";
import { leaveMessage, type Message, readMessages } from "../store/inbox.ts";
import { LockHeldError } from "../store/lock.ts";
import type { TrackPaths } from "../store/paths.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { remove } from "../system/files.ts";
import { asQuestion } from "../workflows/tasks/proposed-tasks.ts";
import { answerApproval } from "./answers.ts";
import { withTrackLock } from "./track-lock.ts";

/**
 * Applies an answer or a proposal to a track. If a run holds the track, the message waits in its
 * inbox until the current iteration ends.
 */
export async function deliver(
  paths: TrackPaths,
  message: Message,
  emit: Emit,
): Promise<"applied" | "queued"> {
  leaveMessage(paths, message);
  try {
    await withTrackLock(paths, emit, () => takeMessages(paths));
    return "applied";
  } catch (error) {
    if (error instanceof LockHeldError) return "queued";
    throw error;
  }
}

/** Holds tasks for a person's `approve`. What was proposed before is not proposed again. */
export function proposeTasks(
  paths: TrackPaths,
  proposals: Proposal[],
  by: string,
  emit: Emit,
): Promise<"applied" | "queued"> {
  return deliver(paths, { proposals: proposals.map((proposal) => asQuestion(proposal, by)) }, emit);
}

/**
 * Applies the messages in the track's inbox. The caller holds the track's lock, and no attempt is
 * open. Applying a message twice is harmless.
 */
export function takeMessages(paths: TrackPaths): void {
  for (const { file, message } of readMessages(paths)) {
    const track = loadTrack(readRegistry(paths.project), paths.id);
    if ("answer" in message) {
      const { id, given, message: text } = message.answer;
      const approval = pendingApprovals(track.meta).find((each) => each.id === id);
      // The file is removed even if the answer fails, or it would stop every later run.
      try {
        if (approval) answerApproval(track, approval, given, text);
      } finally {
        remove(file);
      }
    } else {
      holdProposals(track, message.proposals);
      remove(file);
    }
  }
}

export function holdProposals({ paths, meta }: Track, questions: Question[]): void {
  const known = meta.approvals ?? [];
  const added = questions
    .map((question) => newApproval(paths.id, question))
    .filter(({ id }) => !known.some((old) => old.id === id));
  if (added.length > 0) updateMeta(paths, { approvals: [...known, ...added] });
}
