import type { Attempt } from "../../attempt/attempt.ts";
import type { Run } from "../../attempt/run.ts";
import type { Stop } from "../../attempt/stop.ts";
import {
  type CountedResult,
  firstRefusal,
  type IterationResult,
  type Opening,
  type Refusal,
  type Workflow,
} from "../../attempt/workflow.ts";
import type { Optimizing } from "../../store/build-state.ts";
import { readNotes } from "../../store/notes.ts";
import { saveProgress } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import type { Optimize } from "../../store/settings/schema.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { hashOf } from "../../system/hash.ts";
import { oneLine, paragraphs, shortList } from "../../system/text.ts";
import { adoptTestCommand, redChecks, withBaseline } from "../committing/baseline.ts";
import { failsTogether, type Landed } from "../committing/branch.ts";
import {
  beforeIteration,
  guardedInCheckout,
  openWorkingCheckout,
} from "../committing/checkout/choose.ts";
import { commitSubject, subjectIn } from "../committing/commit-message.ts";
import { type CommitTools, commitTools } from "../committing/tools.ts";
import {
  afterRound,
  dropRound,
  gainInWords,
  measure,
  optimizerPrompt,
  type Round,
  runRound,
} from "./round.ts";

/** Improves a metric, one round per iteration. Each round that improves it becomes a commit. */
export const optimize: Workflow = {
  defaultCap: undefined,
  commits: true,
  roles: () => ["optimizer"],
  prepare,
  beforeIteration: (track, run) => beforeIteration(track, run, []),
  open,
  iterate,
};

function settingsOf({ settings, project, paths }: Track): Optimize {
  if (settings.optimize) return settings.optimize;
  throw new InputError(
    "there is no metric to optimize",
    "Add `optimize: { metric: COMMAND, goal: min }`.",
    { file: displayPath(project, paths.meta) },
  );
}

async function prepare(given: Track, run: Run): Promise<void> {
  let progress = structuredClone(given.progress);
  await openWorkingCheckout(given, run, progress, []);
  const track = adoptTestCommand(given, run.emit);
  if (track.settings.checks.length === 0) {
    throw new InputError(
      "there are no checks, so a round that breaks the program would stay",
      "Give one with `--check COMMAND`, or under `checks:`.",
    );
  }
  if (!progress.task) {
    progress = await withBaseline(track, run, progress);
    const red = progress.baseline?.red.map(({ name }) => name) ?? [];
    if (red.length > 0 && track.settings.baseline === "fix") {
      throw new InputError(
        `these checks fail before any round: ${shortList(red)}`,
        "Fix them first, or set `baseline: tolerate`.",
      );
    }
  }
  saveProgress(track.paths, progress);
}

function open(track: Track): Opening {
  const { optimizing, task } = track.progress;
  const notes = readNotes(track.paths);
  const round = (optimizing?.rounds.length ?? 0) + 1;
  return {
    role: "optimizer",
    prompt: optimizerPrompt(
      track,
      settingsOf(track),
      optimizing,
      notes.map(({ text }) => text),
    ),
    notes,
    task: { id: `round-${round}`, title: "Optimize", isNew: !task },
    guarded: guardedInCheckout(track),
  };
}

async function iterate(attempt: Attempt): Promise<IterationResult> {
  const tools = commitTools(attempt);
  const { track, run, agents, checks, current, progress } = tools;
  const settings = settingsOf(track);

  // Each run measures again first, since the code or the machine may have changed.
  if (!progress.optimizing || (run.iterations === 0 && !current.isOpen)) {
    const best = await measure(checks, settings);
    if (typeof best === "string") {
      return {
        counts: false,
        stop: {
          reason: "no_output",
          detail: best,
          remedy: "Make the metric exit 0, with its number at the end of its output.",
          isFinal: true,
        },
      };
    }
    progress.optimizing = { first: best, rounds: [], ...progress.optimizing, best };
  }

  const state = progress.optimizing;
  const notes = agents.opening.notes.map(({ text }) => text);
  const answer = await runRound(tools, {
    settings,
    state,
    notes,
    validate: () => faultOfChecks(tools),
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };

  const round = answer.reply;
  if (round.value === undefined) return endOfRound(tools, state, round);
  const landed = await commitRound(tools, state, round);
  if ("result" in landed) return landed.result;
  return endOfRound(tools, state, await dropRound(tools, state, round.message, landed.refusal));
}

function faultOfChecks({ track, candidates, checks }: CommitTools): Promise<Refusal | undefined> {
  return firstRefusal(
    () => candidates.check({}),
    () => redChecks(track, checks.results),
  );
}

function endOfRound(
  { track, work, record }: CommitTools,
  before: Optimizing,
  round: Round,
): CountedResult {
  const state = afterRound(before, round);
  const isLast = state.rounds.length >= settingsOf(track).rounds;
  const stop: Stop | undefined = isLast
    ? { reason: "completed", detail: gainInWords(state) }
    : undefined;
  return {
    counts: true,
    stop,
    refusal: round.refusal,
    acceptedBy: round.refusal ? undefined : record.findings.judgedBy,
    fingerprint: hashOf(work.now),
    state: { task: undefined, editing: undefined, optimizing: isLast ? undefined : state },
  };
}

async function commitRound(tools: CommitTools, state: Optimizing, round: Round): Promise<Landed> {
  const { track, record, branch } = tools;
  const message = paragraphs(
    commitSubject(subjectIn(round.message) ?? "Optimize"),
    `${oneLine(settingsOf(track).metric)}: ${state.best} → ${round.value}`,
  );
  const landed = await branch.land({
    name: `Round ${state.rounds.length + 1}`,
    draft: { message },
    async recheck() {
      const refusal = await faultOfChecks(tools);
      return refusal && failsTogether(refusal);
    },
    result: () => endOfRound(tools, state, round),
  });
  if ("sha" in landed) record.emit({ type: "commit", commit: landed.sha });
  return landed;
}
