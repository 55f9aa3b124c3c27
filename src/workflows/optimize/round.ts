// One round of optimizing. A build's Review and the optimize workflow both use it.

import type { Answer } from "../../attempt/agents.ts";
import type { Checks } from "../../attempt/checks.ts";
import { firstRefusal, type Refusal } from "../../attempt/workflow.ts";
import { describeWorkplace } from "../../attempt/workplace.ts";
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
import { subjectIn } from "../committing/commit-message.ts";
import type { CurrentTask } from "../committing/current-task.ts";
import type { Edited } from "../committing/edits.ts";
import { conventionsOf } from "../committing/guidance.ts";
import type { CommitTools } from "../committing/tools.ts";
import { faultOfUnreviewedEdit } from "../committing/unreviewed-edit.ts";
import { asAdditions, ignoredPaths, newlyIgnored } from "../committing/users-files.ts";

const NUMBER = /(?<![\w.])[-+]?(\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?/gi;

/** The last number in the output. */
export function numberIn(output: string): number | undefined {
  const written = withoutControls(output).match(NUMBER)?.at(-1);
  return written === undefined ? undefined : Number(written.replaceAll(",", ""));
}

function isBetter(value: number, best: number, goal: Optimize["goal"]): boolean {
  return goal === "min" ? value < best : value > best;
}

/** Runs the metric. Returns its number, or a sentence that says why there is none. */
export async function measure(checks: Checks, { metric }: Optimize): Promise<number | string> {
  const [result] = (await checks.runCommands([plainCheck(metric, "metric")])) as [CheckResult];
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
    workplace: describeWorkplace(track),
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
  /** The new best value. Undefined if the round was undone. */
  value?: number;
  refusal?: Refusal;
}

export interface RoundRequest {
  settings: Optimize;
  state: Optimizing;
  notes: string[];
  validate(): Promise<Refusal | undefined>;
}

export async function runRound(tools: CommitTools, request: RoundRequest): Promise<Answer<Round>> {
  const { track, work, edits, record } = tools;
  const { settings, state, notes } = request;
  const number = state.rounds.length + 1;
  const prompt = optimizerPrompt(track, settings, state, notes);
  const ignored = await ignoredPaths(track, work.workspace);
  const answer = await edits.make({ role: "optimizer", prompt, once: `optimizer ${number}` });
  if (!answer.ok) return answer;

  await undoIgnoredSince(tools, ignored);
  const { message } = answer.reply;

  const outcome = await judgeRound(tools, answer.reply, request);
  if (typeof outcome === "number") {
    record.notice(`  ✓ round ${number} stays: ${state.best} → ${outcome}`);
    return {
      ok: true,
      reply: {
        message,
        value: outcome,
        summary: `${ideaIn(message)}: kept, ${state.best} → ${outcome}`,
      },
    };
  }
  return { ok: true, reply: await dropRound(tools, state, message, outcome) };
}

export async function dropRound(
  { record, edits }: CommitTools,
  state: Optimizing,
  message: string,
  refusal: Refusal,
): Promise<Round> {
  const name = `round ${state.rounds.length + 1}`;
  record.emit({ type: "sent_back", what: name, reason: oneLine(refusal.reason, 400) });
  await edits.undo(`optimize ${name} did not stay`);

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
  tools: CommitTools,
  edited: Edited,
  { settings, state, validate }: RoundRequest,
): Promise<number | Refusal> {
  const { edits, checks, current } = tools;
  const changes = await edits.changes();
  if (changes.length === 0) {
    return edited.refusal ?? { category: "no_output", reason: "Nothing was changed." };
  }

  const fault = await firstRefusal(
    () => weakenedMetric(tools, settings, changes),
    () => untrackedEdits(current, changes),
    () => faultOfUnreviewedEdit(tools, edited, validate),
  );
  if (fault) return fault;

  const value = await measure(checks, settings);
  if (typeof value === "string") return { category: "not_better", reason: value };
  if (isBetter(value, state.best, settings.goal)) return value;
  return {
    category: "not_better",
    reason: `The metric is ${value}, which is no better than ${state.best}.`,
  };
}

/** No commit could hold a new file that git ignores, so the metric must not profit from one. */
async function undoIgnoredSince(
  { track, work, record }: CommitTools,
  before: string[],
): Promise<void> {
  const ignored = await newlyIgnored(track, work);
  const changes = asAdditions(
    track,
    ignored.filter((path) => !before.includes(path)),
  );
  const reason = "git ignores these new files, so no commit would hold them";
  const request = { project: track.paths.checkout, changes, reason };
  record.reportUndone(reason, await undoToSnapshot(work.workspace, work.now, request));
}

/**
 * Refuses edits to untracked files. The commit would otherwise claim a gain that it does not hold.
 */
async function untrackedEdits(
  current: CurrentTask,
  changes: Change[],
): Promise<Refusal | undefined> {
  const untracked = await current.untrackedFiles();
  const edited = pathsOf(changes).filter((path) => untracked.has(path));
  if (edited.length === 0) return undefined;
  return {
    category: "commit_refused",
    reason: `It changed files that git does not track, so no commit would hold them: ${shortList(edited)}.`,
  };
}

/** The easiest way to a better number is to change how it is measured. */
async function weakenedMetric(
  { checks, edits }: CommitTools,
  { metric }: Optimize,
  changes: Change[],
): Promise<Refusal | undefined> {
  const { harness } = await sortChanges({
    ...(await checks.comparison([plainCheck(metric)])),
    start: await edits.before(),
    changes,
  });
  if (harness.length === 0) return undefined;
  return {
    category: "tests_bent",
    reason: `It changed the tests, or how the metric is measured: ${shortList(pathsOf(harness))}.`,
  };
}
