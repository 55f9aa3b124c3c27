// The ways in which an iteration on a task can end: landed, going on, sent back, or parked.

import type { Attempt } from "../../attempt/attempt.ts";
import type { Freshness } from "../../attempt/check.ts";
import { tamperingIn } from "../../attempt/claim.ts";
import { runGates } from "../../attempt/gates.ts";
import type { AfterLanding } from "../../attempt/land.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { CountedResult, Refusal } from "../../attempt/workflow.ts";
import type { Backlog } from "../../backlog/backlog.ts";
import { changeCheckpoint } from "../../backlog/marking.ts";
import { openTasks } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import { pendingApprovals, type Question } from "../../store/approvals.ts";
import type { HandedIn, Progress, TaskInProgress } from "../../store/progress.ts";
import type { Parked } from "../../store/settings/schema.ts";
import type { Track } from "../../store/track.ts";
import { isFile, writeAtomic } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { oneLine, paragraphs, shortList } from "../../system/text.ts";
import { failures, resultsForPrompt } from "../../verify/checks.ts";
import { lowerGuard } from "../../verify/guard.ts";
import { abandon } from "../committing/abandon.ts";
import { baselineFrom, redChecks } from "../committing/baseline.ts";
import {
  type CommitDraft,
  checkCandidate,
  commitSubject,
  subjectIn,
} from "../committing/candidate.ts";
import { handIn } from "../committing/jobs.ts";
import { failsTogether, landWork } from "../committing/land-work.ts";
import { backlogOf, usersBacklog } from "./backlog-file.ts";
import { curateTask } from "./lessons.ts";

import { MOST_PARKED_IN_A_ROW, type Standing, stopOf, unfinished } from "./standing.ts";

/** One iteration on one task. */
export interface Turn {
  attempt: Attempt;
  backlog: Backlog;
  task: Task;
  state: TaskInProgress;
  /** What its result has, however it ends. */
  common: CountedResult;
}

export function standingOf({ meta, settings, progress }: Track, { tasks }: Backlog): Standing {
  return {
    tasks,
    parked: meta.parked ?? [],
    waiting: pendingApprovals(meta),
    red: progress.baseline?.red.map(({ name }) => name) ?? [],
    isVerified: settings.checks.length > 0,
  };
}

/** Checks that could complete the track never come from the cache. */
export function freshnessFor({ attempt }: Turn): Freshness {
  return openTasks(backlogOf(attempt.track).tasks).length > 1 ? "cached if unchanged" : "afresh";
}

export function draftFor({ attempt, task }: Turn, playersMessage: string): CommitDraft {
  const tick = { backlog: usersBacklog(attempt.track), task: task.id };
  return { message: commitMessage(task, playersMessage), tick };
}

/**
 * Lands work that the Coach has just approved. `addsTasks` says that the backlog is about to grow.
 */
export async function landTask(
  turn: Turn,
  playersMessage: string,
  addsTasks: boolean,
): Promise<CountedResult> {
  const { attempt } = turn;
  await handIn(attempt, playersMessage);
  if (attempt.track.paths.isJob) return turn.common;
  attempt.checkpoint(); // from here on, no crash and no obstacle costs another call
  return backToPlayerIfRefused(
    turn,
    await commitTask(turn, { message: playersMessage }, addsTasks),
  );
}

/** Lands work that was approved in an earlier attempt. */
export async function landApproved(turn: Turn, approved: HandedIn): Promise<CountedResult> {
  const message = "  The Coach has approved this work already, so no agent is called.";
  turn.attempt.run.emit({ type: "notice", message });
  return backToPlayerIfRefused(turn, await commitTask(turn, approved, false));
}

async function backToPlayerIfRefused(
  turn: Turn,
  outcome: CountedResult | Refusal,
): Promise<CountedResult> {
  if ("counts" in outcome) return outcome;
  const { attempt } = turn;
  attempt.progress.handedIn = undefined;
  if (outcome.category !== "conflict") return sendBack(turn, outcome, "keep");

  // A conflict is nobody's fault, so it costs no attempt.
  attempt.run.emit({ type: "claim.refused", reason: outcome.reason });
  attempt.progress.feedback = [`Your last attempt was refused. ${outcome.reason}`];
  return { ...turn.common, refusal: outcome };
}

/** `commit` is given for work that is not the attempt's own yet. */
export async function commitTask(
  turn: Turn,
  { message, commit }: { message: string; commit?: string },
  addsTasks: boolean,
): Promise<CountedResult | Refusal> {
  const { attempt, task } = turn;
  const { track, run, findings } = attempt;
  const draft = draftFor(turn, message);
  // The user may have removed the other tasks since the checks ran, and so made this the last.
  if (findings.checks.some(({ cached }) => cached) && freshnessFor(turn) === "afresh") {
    attempt.candidate = undefined;
  }

  const landed = await landWork(attempt, {
    name: `Task ${task.id}`,
    draft,
    commit,
    async recheck() {
      const refusal = await runGates(attempt, [
        () => checkCandidate(attempt, draft, freshnessFor(turn)),
        tamperingIn,
        redChecks,
      ]);
      findings.judgedBy = refusal ? "execution" : "coach";
      if (refusal) return failsTogether(refusal);
      if (attempt.progress.handedIn) await handIn(attempt, message);
      attempt.checkpoint();
      return undefined;
    },
    outcome: () => afterLanding(turn, addsTasks),
  });
  if ("refusal" in landed) return landed.refusal;

  const { progress, result, sha } = landed;
  Object.assign(attempt.progress, progress, { baseline: { ...progress.baseline, head: sha } });
  const open = openTasks(backlogOf(track).tasks).length;
  run.emit({ type: "task.landed", task: task.id, title: task.title, commit: sha, open });
  return result;
}

function afterLanding({ attempt, backlog, task, common }: Turn, addsTasks: boolean): AfterLanding {
  const { track, findings } = attempt;
  const progress: Progress = {
    ...attempt.progress,
    task: undefined,
    handedIn: undefined,
    feedback: [],
    parkedInARow: 0,
    baseline: baselineFrom(findings.checks),
  };
  // Read afresh: beside a private checkout, the user may have added a task during the review.
  const tasks = backlogOf(track).tasks.map((each) =>
    each.id === task.id ? { ...each, done: true } : each,
  );
  const stop = addsTasks
    ? undefined
    : stopOf({ ...standingOf({ ...track, progress }, backlog), tasks, isVerified: true });
  const meta = { parked: stillParked(track, tasks) };
  return { progress, result: { ...common, stop, acceptedBy: findings.judgedBy, meta } };
}

function commitMessage({ id, title }: Task, playersMessage: string): string {
  const subject = commitSubject(subjectIn(playersMessage) ?? title);
  return paragraphs(
    subject,
    subject !== title && oneLine(title, 2000),
    `Trackloop-Task: ${oneLine(id)}`,
  );
}

/** CONTINUE with progress: red checks are only feedback. */
export function goOn(turn: Turn): Promise<CountedResult> | CountedResult {
  const { attempt, state } = turn;
  const { max_slices } = attempt.track.settings;
  if (state.slices + 1 >= max_slices) {
    turn.common.gaveUp = true;
    return park(turn, { why: `it was still unfinished after ${max_slices} slices` });
  }
  state.slices++;
  attempt.progress.feedback = feedback(
    attempt,
    `You are continuing this task; your work so far is in the working tree. Slices left: ${max_slices - state.slices}.`,
  );
  return turn.common;
}

/** A refusal uses up an attempt. The work is kept for the next one, or saved and undone. */
export async function sendBack(
  turn: Turn,
  refusal: Refusal,
  work: "keep" | "revert",
): Promise<CountedResult> {
  const { attempt, task, state } = turn;
  attempt.run.emit({ type: "claim.refused", reason: refusal.reason });
  attempt.progress.feedback = feedback(attempt, `Your last attempt was refused. ${refusal.reason}`);
  if (refusal.question) {
    const question = { ...refusal.question, task: task.id };
    return {
      ...turn.common,
      refusal,
      question,
      stop: { reason: "needs_person", detail: question.question },
    };
  }
  const isLast = state.attempts + 1 >= attempt.track.settings.max_attempts;
  if (isLast || (work === "revert" && state.staying.length > 0)) {
    return park(turn, { why: refusal.reason, refusal });
  }

  if (work === "revert") await abandon(attempt, `the Coach said REVERT to ${task.id}`);
  // Only now: undoing saves the progress, and an iteration that is cut short must cost no attempt.
  state.attempts++;
  attempt.progress.feedback.push(
    work === "revert"
      ? "Its change has been undone. Start again, another way."
      : "Its change is still in the working tree.",
  );
  return { ...turn.common, refusal };
}

/**
 * Sets the task aside, with its work saved and undone. The loop goes on to tasks that do not depend
 * on it.
 */
export async function park(
  turn: Turn,
  cause: { why: string; refusal?: Refusal; question?: Question },
): Promise<CountedResult> {
  const { attempt, task, state } = turn;
  await curateTask(turn, `It was given up: ${oneLine(cause.why, 400)}`);
  const restore = await abandon(attempt, `task ${task.id} is parked`);
  const entry: Parked = { task: task.id, reason: oneLine(cause.why, 400), restore };
  const question = state.staying.length > 0 ? aboutStayingCommits(turn) : cause.question;
  attempt.run.emit({ type: "task.parked", ...entry });

  // What that means for the backlog is for a job's parent to say.
  const { refusal } = cause;
  if (attempt.track.paths.isJob) {
    return { ...turn.common, refusal, question, meta: { parked: [entry] } };
  }
  return setAside(turn, entry, { refusal, question });
}

/** Notes a task as parked, once its work is saved and undone. */
export function setAside(
  turn: Turn,
  entry: Parked,
  { refusal, question }: Pick<CountedResult, "refusal" | "question">,
): CountedResult {
  const { attempt, backlog, task } = turn;
  const { track, progress } = attempt;
  const parked = [...(stillParked(track, backlog.tasks) ?? []), entry];

  progress.task = undefined;
  progress.feedback = [];
  progress.parkedInARow = (progress.parkedInARow ?? 0) + 1;
  const before = standingOf(track, backlog);
  const standing = {
    ...before,
    parked,
    waiting: [...before.waiting, ...(question ? [question] : [])],
  };
  // What follows would be built on commits that were refused.
  const stop: Stop | undefined =
    question?.kind === "commits"
      ? { reason: "needs_person", detail: question.question }
      : stopAfterParking(attempt, standing);
  if (stop) progress.parkedInARow = 0;

  if (backlog.format === "agents-md") {
    lowerGuard(attempt.journal);
    const { file, bytes } = changeCheckpoint(backlog, () => ({
      blocker: `${task.id}: ${entry.reason}`,
    }));
    if (isFile(file)) writeAtomic(file, bytes);
  }
  return { ...turn.common, stop, refusal, question, meta: { parked } };
}

function stopAfterParking({ track, progress }: Attempt, standing: Standing): Stop | undefined {
  if (track.settings.baseline === "fix" && standing.red.length > 0) {
    return unfinished(
      standing,
      `The checks were red before the first task (${shortList(standing.red)}), and it was parked without fixing them; \`baseline: tolerate\` lets tasks land past them.`,
    );
  }
  const isStreak = (progress.parkedInARow ?? 0) >= MOST_PARKED_IN_A_ROW;
  return isStreak
    ? unfinished(standing, `${MOST_PARKED_IN_A_ROW} tasks in a row were parked.`)
    : stopOf(standing);
}

function aboutStayingCommits({ task, state }: Turn): Question {
  const commits = shortList(state.staying.map((sha) => sha.slice(0, 10)));
  return {
    kind: "commits",
    task: task.id,
    question: `Task ${task.id} was not accepted, but commits made during it are still on the branch: ${commits}. They are pushed, or not provably the agent's. Keep or revert them yourself. Should the task then be tried again?`,
    evidence: [],
    hash: hashOf(state.staying),
  };
}

function stillParked({ meta }: Track, tasks: Task[]): Parked[] | undefined {
  const open = new Set(openTasks(tasks).map(({ id }) => id));
  const parked = meta.parked?.filter(({ task }) => open.has(task));
  return parked?.length ? parked : undefined;
}

function feedback({ findings }: Attempt, headline: string): string[] {
  const failed = failures(findings.checks);
  return [headline, ...(failed.length > 0 ? [resultsForPrompt(failed)] : [])];
}
