import { openTasks } from "../backlog/order.ts";
import { pendingApprovals } from "../store/approvals.ts";
import type { Message } from "../store/inbox.ts";
import { addNote, readNotes } from "../store/notes.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Approval } from "../store/settings/schema.ts";
import { isComplete, readMeta, type Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { InputError } from "../system/errors.ts";
import { redact } from "../system/redact.ts";
import { paragraphs } from "../system/text.ts";
import { backlogOf } from "../workflows/tasks/backlog-file.ts";
import { appendTask } from "../workflows/tasks/proposed-tasks.ts";
import { requireTasks, taskNamed } from "./history/task-history.ts";
import { metaAfter } from "./stops.ts";

// Applies a person's answers to a track. The caller holds the track's lock.

type Answer = NonNullable<Approval["answer"]>;

/** What the agent is told, for each kind of question and each answer. */
const WORDING: Partial<Record<Approval["kind"], Record<Answer, string>>> = {
  question: { approved: "The answer is yes.", rejected: "The answer is no." },
  test_changes: {
    approved:
      "Your changes to the tests are approved, exactly as they are. Leave them so, and say DONE if nothing else remains.",
    rejected:
      "Your changes to the tests are rejected. Put the tests back, and make the code pass them.",
  },
  unverified: {
    approved: "The work is approved, exactly as it is. Change nothing, and say DONE.",
    rejected: "The work is rejected as it stands. Improve it before you say DONE again.",
  },
};

/** An agent must not answer the questions that were raised about its own work. */
export function refuseInsideAgent(command: string): void {
  if (process.env.TRACKLOOP_ROLE === undefined) return;
  throw new InputError(
    `\`${command}\` is for a person, and was called from inside an agent (TRACKLOOP_ROLE is set)`,
    "Run it from your own terminal. An agent that needs an answer ends with STATUS: BLOCKED <why>.",
  );
}

export function answerApproval(
  track: Track,
  approval: Approval,
  answer: Answer,
  message: string | undefined,
): void {
  const { paths, meta } = track;
  const { kind, task, proposal } = approval;
  const approvals = meta.approvals?.map((each) =>
    each.id === approval.id ? { ...each, answer, message: message && redact(message) } : each,
  );
  if (proposal) {
    if (answer === "approved") appendTask(track, proposal);
    // A track that is blocked on another question stays blocked.
    const reopens = answer === "approved" && meta.status !== "blocked";
    updateMeta(paths, { approvals, ...(reopens && metaAfter(undefined)) });
    return;
  }
  const note = paragraphs(
    kind === "question" && askedBefore(approval),
    WORDING[kind]?.[answer],
    message,
  );
  if (note) addNote(paths, note, task);
  const staysParked = kind === "commits" && answer === "rejected";
  const parked = meta.parked?.filter((entry) => staysParked || entry.task !== task);
  updateMeta(paths, { approvals, parked: unlessEmpty(parked), ...metaAfter(undefined) });
}

/**
 * Makes a stuck or blocked track active, and gives parked tasks a new start. A complete track
 * reopens only if `text` gives the agent a new instruction.
 */
export function reopen(paths: TrackPaths, text: string | undefined, { answers = true } = {}): void {
  const meta = readMeta(paths).value;
  const question = answers
    ? pendingApprovals(meta).find(({ kind }) => kind === "question")
    : undefined;
  if (text) addNote(paths, paragraphs(question && askedBefore(question), text), question?.task);
  if (
    meta.status !== "stuck" &&
    meta.status !== "blocked" &&
    !meta.parked &&
    !(text && isComplete(meta))
  ) {
    return;
  }

  // Resuming answers one question, and approves nothing. Tasks with another question stay parked.
  const approvals = meta.approvals?.filter((approval) => approval !== question);
  const stillWaiting = new Set(approvals?.filter(({ answer }) => !answer).map(({ task }) => task));
  const parked = meta.parked?.filter(({ task }) => stillWaiting.has(task));
  updateMeta(paths, {
    approvals: unlessEmpty(approvals),
    parked: unlessEmpty(parked),
    ...metaAfter(undefined),
  });
}

/** Opens one task again, whether it is parked, skipped or asks a question. All others stay as they are. */
export function reopenTask(
  paths: TrackPaths,
  { task, answer, note }: Extract<Message, { reopen: object }>["reopen"],
): void {
  const meta = readMeta(paths).value;
  const question = pendingApprovals(meta).find(
    (each) => each.kind === "question" && each.task === task,
  );
  const text = paragraphs(answer && question && askedBefore(question), answer, note);
  if (text && !readNotes(paths).some((each) => each.task === task && each.text === text))
    addNote(paths, text, task);
  const others = <T extends { task: string }>(list: T[] | undefined): T[] | undefined =>
    unlessEmpty(list?.filter((each) => each.task !== task));
  updateMeta(paths, {
    approvals: unlessEmpty(meta.approvals?.filter((approval) => approval !== question)),
    parked: others(meta.parked),
    skipped: others(meta.skipped),
    ...metaAfter(undefined),
  });
}

/** Throws unless `resume --task` has something to reopen. */
export function refuseUnlessWaiting(track: Track, id: string): void {
  requireTasks(track);
  const { tasks } = backlogOf(track);
  const task = taskNamed(tasks, id);
  if (task.done)
    throw new InputError(
      `task ${id} is done`,
      `\`./loop redo ${id} "advice"\` takes it back, and opens it again.`,
    );
  if (!openTasks(tasks).includes(task)) {
    throw new InputError(
      `task ${id} is skipped`,
      `\`./loop redo ${id}\` opens it again, and \`./loop tasks\` says why it was set aside.`,
    );
  }
}

function unlessEmpty<T>(list: T[] | undefined): T[] | undefined {
  return list?.length ? list : undefined;
}

function askedBefore({ question }: Approval): string {
  return `You said that you were blocked: ${question}`;
}
