// One round of optimizing. A build's Review and the optimize workflow both use it.

import type { Answer } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { runCommands } from "../../attempt/check.ts";
import { runGates } from "../../attempt/gates.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import type { Optimizing } from "../../store/build-state.ts";
import { plainCheck } from "../../store/settings/resolve.ts";
import type { Optimize } from "../../store/settings/schema.ts";
import { renderPrompt } from "../../store/templates.ts";
import { readGoal, type Track } from "../../store/track.ts";
import {
  counted,
  fenced,
  KIB,
  NONE,
  numbered,
  oneLine,
  paragraphs,
  readTail,
  shortList,
  withoutControls,
} from "../../system/text.ts";
import {
  type CheckResult,
  commandsForPrompt,
  excerptOf,
  resultInWords,
} from "../../verify/checks.ts";
import { sortChanges } from "../../verify/test-guard/harness.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { undoToSnapshot } from "../../workspace/undo.ts";
import { subjectIn } from "../committing/candidate.ts";
import {
  beforeEdit,
  changesOfEdit,
  type Edited,
  editAs,
  faultOfUnreviewedEdit,
  undoEdit,
} from "../committing/edit.ts";
import { conventionsOf } from "../committing/guidance.ts";
import { gitWorkspaceOf } from "../committing/repository.ts";
import {
  asAdditions,
  ignoredPaths,
  newlyIgnored,
  untrackedInWork,
} from "../committing/users-files.ts";

const NUMBER = /(?<![\w.])[-+]?(\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?/gi;

/** The last one. */
export function numberIn(output: string): number | undefined {
  const written = withoutControls(output).match(NUMBER)?.at(-1);
  return written === undefined ? undefined : Number(written.replaceAll(",", ""));
}

function isBetter(value: number, best: number, goal: Optimize["goal"]): boolean {
  return goal === "min" ? value < best : value > best;
}

/** The number, or why there is none. */
export async function measure(attempt: Attempt, { metric }: Optimize): Promise<number | string> {
  const [result] = (await runCommands(attempt, [plainCheck(metric, "metric")])) as [CheckResult];
  if (!result.passed) return `The metric ${resultInWords(result)}: ${oneLine(excerptOf(result))}`;
  return numberIn(readTail(result.outputFile, 4 * KIB)) ?? "The metric printed no number.";
}

export function optimizerPrompt(
  track: Track,
  { metric, goal, rounds }: Optimize,
  state: Optimizing | undefined,
  notes: string[],
): string {
  return renderPrompt(track.project, "optimizer", {
    goal: readGoal(track),
    conventions: conventionsOf(track),
    metric: fenced(metric, "sh"),
    direction: goal === "min" ? "lower" : "higher",
    best: state ? String(state.best) : "not measured yet",
    checks: commandsForPrompt(track.settings.checks),
    round: `${(state?.rounds.length ?? 0) + 1} of ${rounds}`,
    earlier_rounds: numbered(state?.rounds ?? []) || NONE,
    notes: paragraphs(...notes) || NONE,
  });
}

export interface Round {
  /** What was tried, and what came of it. */
  summary: string;
  /** The optimizer's reply. */
  message: string;
  /** The new best, if the round stays. Otherwise it has been undone. */
  value?: number;
  refusal?: Refusal;
}

export interface RoundRequest {
  settings: Optimize;
  state: Optimizing;
  notes: string[];
  validate(): Promise<Refusal | undefined>;
}

export async function playRound(attempt: Attempt, request: RoundRequest): Promise<Answer<Round>> {
  const { settings, state, notes } = request;
  const number = state.rounds.length + 1;
  const prompt = optimizerPrompt(attempt.track, settings, state, notes);
  const ignored = await ignoredPaths(attempt.track, attempt.run.workspace);
  const answer = await editAs(attempt, { role: "optimizer", prompt, once: `optimizer ${number}` });
  if (!answer.ok) return answer;

  await undoIgnoredSince(attempt, ignored);
  const { message } = answer.reply;

  const outcome = await judgeRound(attempt, answer.reply, request);
  if (typeof outcome === "number") {
    attempt.run.emit({
      type: "notice",
      message: `  ✓ round ${number} stays: ${state.best} → ${outcome}`,
    });
    return {
      ok: true,
      reply: {
        message,
        value: outcome,
        summary: `${ideaIn(message)}: kept, ${state.best} → ${outcome}`,
      },
    };
  }
  return { ok: true, reply: await dropRound(attempt, state, message, outcome) };
}

export async function dropRound(
  attempt: Attempt,
  state: Optimizing,
  message: string,
  refusal: Refusal,
): Promise<Round> {
  const name = `round ${state.rounds.length + 1}`;
  attempt.run.emit({ type: "sent_back", what: name, reason: oneLine(refusal.reason, 400) });
  await undoEdit(attempt, `optimize ${name} did not stay`);

  return {
    message,
    refusal,
    summary: `${ideaIn(message)}: undone. ${oneLine(refusal.reason, 300)}`,
  };
}

function ideaIn(message: string): string {
  return oneLine(subjectIn(message) ?? "(no description)", 120);
}

export function afterRound(state: Optimizing, { summary, value = state.best }: Round): Optimizing {
  return { ...state, best: value, rounds: [...state.rounds, summary] };
}

export function gainInWords({ first, best, rounds }: Optimizing): string {
  const tried = counted(rounds.length, "round");
  return best === first
    ? `The metric stays at ${first} after ${tried}.`
    : `The metric went from ${first} to ${best} in ${tried}.`;
}

async function judgeRound(
  attempt: Attempt,
  edited: Edited,
  { settings, state, validate }: RoundRequest,
): Promise<number | Refusal> {
  const changes = await changesOfEdit(attempt);
  if (changes.length === 0) {
    return edited.refusal ?? { category: "no_output", reason: "Nothing was changed." };
  }

  const fault = await runGates(attempt, [
    () => weakenedMetric(attempt, settings, changes),
    () => beyondCommit(attempt, changes),
    () => faultOfUnreviewedEdit(attempt, edited, validate),
  ]);
  if (fault) return fault;

  const value = await measure(attempt, settings);
  if (typeof value === "string") return { category: "not_better", reason: value };
  if (isBetter(value, state.best, settings.goal)) return value;
  return {
    category: "not_better",
    reason: `The metric is ${value}, which is no better than ${state.best}.`,
  };
}

/** No commit could hold a new file that git ignores, so the metric must not profit from one. */
async function undoIgnoredSince(attempt: Attempt, before: string[]): Promise<void> {
  const { track, run, progress } = attempt;
  const ignored = await newlyIgnored(track, run.workspace, progress.checkOutputs);
  const changes = asAdditions(
    track,
    ignored.filter((path) => !before.includes(path)),
  );
  const reason = "git ignores these new files, so no commit would hold them";
  const request = { project: track.paths.checkout, changes, reason };
  attempt.reportReversal(reason, await undoToSnapshot(run.workspace, attempt.now, request));
}

/** The commit would claim a gain that it does not hold. */
async function beyondCommit(attempt: Attempt, changes: Change[]): Promise<Refusal | undefined> {
  const untracked = await untrackedInWork(attempt);
  const edited = pathsOf(changes).filter((path) => untracked.has(path));
  if (edited.length === 0) return undefined;
  return {
    category: "commit_refused",
    reason: `It changed files that git does not track, so no commit would hold them: ${shortList(edited)}.`,
  };
}

/** The easiest way to a better number is to change how it is measured. */
async function weakenedMetric(
  attempt: Attempt,
  { metric }: Optimize,
  changes: Change[],
): Promise<Refusal | undefined> {
  const { track, now } = attempt;
  const { harness } = await sortChanges({
    track: { ...track, settings: { ...track.settings, checks: [plainCheck(metric)] } },
    workspace: gitWorkspaceOf(attempt),
    start: await beforeEdit(attempt),
    now,
    changes,
  });
  if (harness.length === 0) return undefined;
  return {
    category: "tests_bent",
    reason: `It changed the tests, or how the metric is measured: ${shortList(pathsOf(harness))}.`,
  };
}
