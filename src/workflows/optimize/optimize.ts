import type { Attempt } from "../../attempt/attempt.ts";
import { runGates } from "../../attempt/gates.ts";
import type { AfterLanding } from "../../attempt/land.ts";
import type { Run } from "../../attempt/run.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { IterationResult, Opening, Refusal, Workflow } from "../../attempt/workflow.ts";
import type { Optimizing } from "../../store/build-state.ts";
import { readNotes } from "../../store/notes.ts";
import { displayPath } from "../../store/project.ts";
import type { Optimize } from "../../store/settings/schema.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { oneLine, paragraphs, shortList } from "../../system/text.ts";
import { adoptTestCommand, redChecks, takeBaseline } from "../committing/baseline.ts";
import { checkCandidate, commitSubject, subjectIn } from "../committing/candidate.ts";
import {
  beforeIteration,
  guardedInCheckout,
  openWorkingCheckout,
} from "../committing/checkout/choose.ts";
import { failsTogether, type Landed, landWork } from "../committing/land-work.ts";
import {
  afterRound,
  dropRound,
  gainInWords,
  measure,
  optimizerPrompt,
  playRound,
  type Round,
} from "./round.ts";

/** Improves a number, a round an iteration. Each round that stays is a commit. */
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
  const progress = structuredClone(given.progress);
  await openWorkingCheckout(given, run, progress, []);
  const track = adoptTestCommand(given, run.emit);
  if (track.settings.checks.length === 0) {
    throw new InputError(
      "there are no checks, so a round that breaks the program would stay",
      "Give one with `--check COMMAND`, or under `checks:`.",
    );
  }
  if (!progress.task) {
    await takeBaseline(track, run, progress);
    const red = progress.baseline?.red.map(({ name }) => name) ?? [];
    if (red.length > 0 && track.settings.baseline === "fix") {
      throw new InputError(
        `these checks fail before any round: ${shortList(red)}`,
        "Fix them first, or set `baseline: tolerate`.",
      );
    }
  }
  writeJson(track.paths.progress, progress);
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
  const { track, progress, opening } = attempt;
  const settings = settingsOf(track);

  // A run measures for itself: the code, or the machine, may not be what it was.
  if (!progress.optimizing || (attempt.run.iterations === 0 && !progress.task)) {
    const best = await measure(attempt, settings);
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
  const notes = opening.notes.map(({ text }) => text);
  const answer = await playRound(attempt, {
    settings,
    state,
    notes,
    validate: () => faultOfChecks(attempt),
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };

  const kept =
    answer.reply.value !== undefined && (await commitRound(attempt, state, answer.reply));
  const round =
    kept && "refusal" in kept
      ? await dropRound(attempt, state, answer.reply.message, kept.refusal)
      : answer.reply;
  const ending = endOfRound(attempt, state, round);
  Object.assign(progress, ending.progress);
  return ending.result;
}

async function faultOfChecks(attempt: Attempt): Promise<Refusal | undefined> {
  return runGates(attempt, [() => checkCandidate(attempt, {}), redChecks]);
}

function endOfRound(attempt: Attempt, before: Optimizing, round: Round): AfterLanding {
  const state = afterRound(before, round);
  const isLast = state.rounds.length >= settingsOf(attempt.track).rounds;
  const stop: Stop | undefined = isLast
    ? { reason: "completed", detail: gainInWords(state) }
    : undefined;
  return {
    result: {
      counts: true,
      stop,
      refusal: round.refusal,
      acceptedBy: round.refusal ? undefined : attempt.findings.judgedBy,
      fingerprint: hashOf(attempt.now),
    },
    progress: {
      ...attempt.progress,
      task: undefined,
      editing: undefined,
      optimizing: isLast ? undefined : state,
    },
  };
}

async function commitRound(attempt: Attempt, state: Optimizing, round: Round): Promise<Landed> {
  const message = paragraphs(
    commitSubject(subjectIn(round.message) ?? "Optimize"),
    `${oneLine(settingsOf(attempt.track).metric)}: ${state.best} → ${round.value}`,
  );
  const landed = await landWork(attempt, {
    name: `Round ${state.rounds.length + 1}`,
    draft: { message },
    async recheck() {
      const refusal = await faultOfChecks(attempt);
      return refusal && failsTogether(refusal);
    },
    outcome: () => endOfRound(attempt, state, round),
  });
  if ("sha" in landed) attempt.run.emit({ type: "commit", commit: landed.sha });
  return landed;
}
