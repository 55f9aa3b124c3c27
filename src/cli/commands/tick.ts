import { runHook } from "../../engine/hooks.ts";
import type { RunEnding } from "../../engine/run-track.ts";
import { EXIT, STOPS } from "../../engine/stops.ts";
import { interruptedExitCode, summarise } from "../../library/summary.ts";
import { readCheckpoint, type TickOutcome } from "../../serve/projects/checkpoint.ts";
import { serveProjects } from "../../serve/projects/tick.ts";
import { InputError } from "../../system/errors.ts";
import type { CommonOptions } from "../context.ts";
import { printJson, printResult, type Tone } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { abortOnSignals } from "../signals.ts";

interface TickOptions extends CommonOptions {
  all?: boolean;
  reviews?: boolean;
  quiet?: boolean;
}

const TONES: Record<TickOutcome, Tone> = {
  worked: "good",
  idle: "plain",
  paused: "warn",
  busy: "warn",
  broken: "bad",
};

export async function tick(options: TickOptions): Promise<number> {
  if (options.track) {
    throw new InputError(
      "a tick chooses its own project and track",
      `For one iteration of this track, run \`./loop step --worktree --track ${options.track}\`.`,
    );
  }
  if (readCheckpoint().projects.length === 0) {
    throw new InputError(
      "no project is registered",
      "Register one with `./loop projects add DIR`.",
    );
  }
  const emit = reporter(options);
  const { signal } = abortOnSignals();
  const afterRun = async ({ track, outcome }: RunEnding): Promise<void> => {
    if (!outcome.stop) return;
    const summary = summarise(track, outcome, STOPS[outcome.stop.reason].exitCode);
    await runHook(track, "stop", summary, emit);
  };

  const round = options.reviews ? "reviews" : options.all ? "all" : "next";
  const outcomes = new Set<TickOutcome>();
  for await (const { path, outcome, detail } of serveProjects(round, { emit, signal, afterRun })) {
    outcomes.add(outcome);
    if (options.json) printJson({ type: "tick", project: path, outcome, detail });
    else printResult(`${path}: ${outcome}. ${detail}`, TONES[outcome]);
  }
  if (signal.aborted) return interruptedExitCode(signal);
  if (outcomes.size === 0 && !options.json && !options.quiet) printResult("No review is due.");
  return outcomes.has("broken") && !outcomes.has("worked") ? EXIT.badInput : EXIT.ok;
}
