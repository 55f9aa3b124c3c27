// `add`, `skip`, `drop` and `redo`.

import type { Run } from "../../attempt/run.ts";
import * as steer from "../../engine/steer.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import type { Track } from "../../store/track.ts";
import { unlessAborted } from "../../system/errors.ts";
import { type CommonOptions, projectToChange } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";
import { abortOnSignals } from "../signals.ts";

export function addTask(
  options: CommonOptions & { criterion?: string[] },
  title: string,
): Promise<number> {
  return perform(options, (track, run) => steer.addTask(track, title, options.criterion, run));
}

export function skipTask(
  options: CommonOptions & { message?: string; undo?: boolean },
  id: string,
): Promise<number> {
  return perform(options, (track, run) =>
    options.undo
      ? steer.unskipTask(track, id, run)
      : steer.skipTask(track, id, options.message, run),
  );
}

export function dropTask(options: CommonOptions, id: string): Promise<number> {
  return perform(options, (track, run) => steer.drop(track, id, run));
}

export function redoTask(
  options: CommonOptions,
  id: string,
  advice: string | undefined,
): Promise<number> {
  return perform(options, (track, run) => steer.redo(track, id, advice?.trim(), run));
}

async function perform(
  options: CommonOptions,
  change: (track: Track, run: Pick<Run, "emit" | "signal">) => Promise<steer.Steered>,
): Promise<number> {
  const track = chosenTrack(await projectToChange(options), options);
  const { signal } = abortOnSignals();
  const steered = await unlessAborted(signal, change(track, { emit: reportPlainly, signal }));
  if (!steered) return interruptedExitCode(signal);
  const { said, facts, exitCode = EXIT.ok } = steered;
  if (options.json) printJson({ track: track.id, ...facts });
  else printResult(said, exitCode === EXIT.ok ? "plain" : "bad");
  return exitCode;
}
