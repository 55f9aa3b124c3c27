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
import { appendTask, asQuestion } from "../workflows/tasks/proposed-tasks.ts";
import { answerApproval, reopenTask } from "./answers.ts";
import { metaAfter } from "./stops.ts";
import { withTrackLock } from "./track-lock.ts";

/**
 * Applies a message, such as an answer, to a track. If a run holds the track, the message waits in its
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
    // The file is removed even if the message fails, or it would stop every later run.
    try {
      applyMessage(track, message);
    } finally {
      remove(file);
    }
  }
}

function applyMessage(track: Track, message: Message): void {
  const { paths, meta } = track;
  if ("answer" in message) {
    const { id, given, message: text } = message.answer;
    const approval = pendingApprovals(meta).find((each) => each.id === id);
    if (approval) answerApproval(track, approval, given, text);
  } else if ("proposals" in message) holdProposals(track, message.proposals);
  else if ("reopen" in message) reopenTask(paths, message.reopen);
  else if ("add" in message) {
    appendTask(track, message.add, "for the user");
    updateMeta(paths, metaAfter(undefined));
  } else {
    const [id, added] =
      "skip" in message ? [message.skip.task, [message.skip]] : [message.unskip, []];
    const skipped = [...track.skipped.filter(({ task }) => task !== id), ...added];
    updateMeta(paths, {
      skipped: skipped.length > 0 ? skipped : undefined,
      ...metaAfter(undefined),
    });
  }
}

export function holdProposals({ paths, meta }: Track, questions: Question[]): void {
  const known = meta.approvals ?? [];
  const added = questions
    .map((question) => newApproval(paths.id, question))
    .filter(({ id }) => !known.some((old) => old.id === id));
  if (added.length > 0) updateMeta(paths, { approvals: [...known, ...added] });
}
