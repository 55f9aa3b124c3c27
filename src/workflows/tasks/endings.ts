// The ways in which an iteration ends without landing its task: going on, sent back, or parked.

import type { Recorder } from "../../attempt/recorder.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { CountedResult, Refusal } from "../../attempt/workflow.ts";
import type { Backlog } from "../../backlog/backlog.ts";
import { changeCheckpoint } from "../../backlog/marking.ts";
import type { Task } from "../../backlog/task.ts";
import type { Question } from "../../store/approvals.ts";
import { besideRecord, recordFile } from "../../store/history.ts";
import type { Parked } from "../../store/settings/schema.ts";
import { isFile, writeAtomic } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { MIB, oneLine, shortList } from "../../system/text.ts";
import { type CheckResult, failures, resultsForPrompt } from "../../verify/checks.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { CommitTools } from "../committing/tools.ts";
import { backlogStateOf, stillParked, stopAfterParking } from "./backlog-state.ts";
import type { JoinedTask } from "./joined.ts";
import { curateTask } from "./lessons.ts";

export interface TaskTools extends CommitTools {
  backlog: Backlog;
  task: JoinedTask;
}

/** The part of an iteration's result that depends on how it ends. */
export type Ending = Omit<CountedResult, "counts" | "fingerprint">;

/** The Player said CONTINUE, and made progress. Failing checks are only feedback then. */
export async function goOn(tools: TaskTools): Promise<Ending> {
  const { track, checks, current } = tools;
  const { max_slices } = track.settings;
  if (current.state.slices + 1 >= max_slices) {
    const why = `it was still unfinished after ${max_slices} slices`;
    return { ...(await park(tools, { why })), gaveUp: true };
  }
  const left = max_slices - ++current.state.slices;
  const headline = `You are continuing this task; your work so far is in the working tree. Slices left: ${left}.`;
  return { feedback: [headline, ...outputOfFailed(checks.results)] };
}

/** The checks fail, as a new test should make them. The work stays, and `next` goes on from it. */
export function handOn({ checks, current, record, task }: TaskTools, next: Task): Ending {
  current.state.joined = [...task.joined, next.id];
  record.notice(
    `  The checks fail, as expected after ${task.id}, so ${next.id} goes on from this work.`,
  );
  const headline = `The work of ${[task.id, ...task.joined].join(", ")} is in the working tree, and lands together with yours. Its new tests fail until the code for them is written.`;
  return { feedback: [headline, ...outputOfFailed(checks.results)] };
}

/** A refusal uses up one of the task's attempts. The work is kept for the next, unless `undo`. */
export async function sendBack(
  tools: TaskTools,
  refusal: Refusal,
  { undo }: { undo?: boolean } = {},
): Promise<Ending> {
  const { track, checks, record, editor, task } = tools;
  const { state } = tools.current;
  const told = sendBackForFree(record, refusal);
  const feedback = [...told.feedback, ...outputOfFailed(checks.results)];
  if (refusal.question) {
    const question = { ...refusal.question, task: task.id };
    return {
      refusal,
      feedback,
      question,
      stop: { reason: "needs_person", detail: question.question },
    };
  }
  // Work cannot be undone for a new try if some of it is in commits that must stay on the branch.
  const isLast = state.attempts + 1 >= track.settings.max_attempts;
  if (isLast || (undo && state.staying.length > 0)) {
    return park(tools, { why: refusal.reason, refusal, feedback });
  }

  if (undo) await editor.abandon(`the Coach said REVERT to ${task.id}`, feedback);
  // Counted only now. Undoing saves the progress, and an interruption must not cost an attempt.
  state.attempts++;
  const where = undo
    ? "Its change has been undone. Start again, another way."
    : "Its change is still in the working tree.";
  return { refusal, feedback: [...feedback, where] };
}

/** Tells the Player of a refusal, without using up an attempt. */
export function sendBackForFree(
  record: Recorder,
  refusal: Refusal,
): { refusal: Refusal; feedback: string[] } {
  record.emit({ type: "claim.refused", reason: refusal.reason });
  return { refusal, feedback: [`Your last attempt was refused. ${refusal.reason}`] };
}

/** Saves and undoes the task's work. The run goes on to the tasks that do not depend on it. */
export async function park(
  tools: TaskTools,
  {
    why,
    refusal,
    feedback,
    question: asked,
  }: { why: string } & Pick<Ending, "refusal" | "feedback" | "question">,
): Promise<Ending> {
  const { track, work, record, editor, current, task } = tools;
  const reason = oneLine(why, 400);
  await curateTask(tools, task, `It was given up: ${reason}`);
  const files = await parkedDiff(tools, work.workspace, {
    from: work.start,
    to: work.now,
    changes: await work.changes(),
  });
  const restore = await editor.abandon(`task ${task.id} is parked`, feedback);
  const entry: Parked = { task: task.id, reason, restore };
  const { staying } = current.state;
  const question = staying.length > 0 ? aboutStayingCommits(task, staying) : asked;
  record.emit({ type: "task.parked", ...entry });

  // A parallel job only reports. Its parent track decides what that means for the backlog.
  if (track.paths.isJob) return { refusal, question, files, meta: { parked: [entry] } };
  return { refusal, files, ...noteAsParked(tools, entry, question) };
}

const PARKED_DIFF_LIMIT = 16 * MIB;

/** The work of a task that is being parked, as a file beside the record, for `./loop diff --task`. */
export async function parkedDiff(
  { track, iteration }: TaskTools,
  workspace: Workspace,
  { from, to, changes }: { from: string; to: string; changes: Change[] },
): Promise<{ file: string; text: string }[]> {
  const text = await workspace.diff({
    from,
    to,
    paths: pathsOf(changes),
    limit: PARKED_DIFF_LIMIT,
  });
  return text ? [{ file: besideRecord(recordFile(track.paths, iteration), "diff"), text }] : [];
}

/** Call it once the task's work has been saved and undone. */
export function noteAsParked(
  { track, guard, backlog }: TaskTools,
  entry: Parked,
  question: Question | undefined,
): Ending {
  const parked = [...(stillParked(track, backlog.tasks) ?? []), entry];
  const inARow = (track.progress.parkedInARow ?? 0) + 1;
  const before = backlogStateOf(track, backlog);
  const backlogState = { ...before, parked, waiting: before.waiting.concat(question ?? []) };
  // Later tasks must not be built on commits that were refused.
  const stop: Stop | undefined =
    question?.kind === "commits"
      ? { reason: "needs_person", detail: question.question }
      : stopAfterParking(backlogState, inARow, track.settings.baseline);

  if (backlog.format === "agents-md") {
    guard.lower();
    const blocker = `${entry.task}: ${entry.reason}`;
    const { file, bytes } = changeCheckpoint(backlog, () => ({ blocker }));
    if (isFile(file)) writeAtomic(file, bytes);
  }
  const state = { task: undefined, parkedInARow: stop ? 0 : inARow };
  return { stop, question, feedback: [], state, meta: { parked } };
}

function aboutStayingCommits({ id }: Task, staying: string[]): Question {
  const commits = shortList(staying.map((sha) => sha.slice(0, 10)));
  return {
    kind: "commits",
    task: id,
    question: `Task ${id} was not accepted, but commits made during it are still on the branch: ${commits}. They are pushed, or not provably the agent's. Keep or revert them yourself. Should the task then be tried again?`,
    evidence: [],
    hash: hashOf(staying),
  };
}

function outputOfFailed(results: CheckResult[]): string[] {
  const failed = failures(results);
  return failed.length > 0 ? [resultsForPrompt(failed)] : [];
}
