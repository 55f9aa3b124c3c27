import { constants } from "node:os";
import { factsOf } from "../engine/facts.ts";
import type { Outcome } from "../engine/iteration.ts";
import { type NextCommandOptions, nextCommand, trackCommandIn } from "../engine/next-command.ts";
import { STOPS } from "../engine/stops.ts";
import { latestDraft } from "../store/history.ts";
import { displayPath } from "../store/project.ts";
import { isComplete, type Track } from "../store/track.ts";
import { JSON_VERSION } from "./json.ts";
import type { Summary } from "./types.ts";

/** 128 plus the number of the signal that aborted the run. Any other abort counts as Ctrl-C. */
export function interruptedExitCode({ reason }: AbortSignal): number {
  const number: number | undefined = constants.signals[reason as NodeJS.Signals];
  return number ? 128 + number : STOPS.interrupted.exitCode;
}

export function summarise(
  track: Track,
  { stop, record }: Outcome,
  exitCode: number,
  { cwd = process.cwd(), requireVerified }: NextCommandOptions = {},
): Summary {
  const draft = latestDraft(track.paths, track.meta.iteration);
  return {
    version: JSON_VERSION,
    type: "summary",
    track: track.id,
    ...factsOf(track),
    exit_code: exitCode,
    reason: stop?.reason ?? null,
    headline: stop ? STOPS[stop.reason].headline : "not done yet",
    detail: stop?.detail,
    advice: stop && (stop.remedy ?? STOPS[stop.reason].advice),
    draft: draft && displayPath(track.project, draft),
    record,
    // Only --require-verified makes a complete track fail.
    next:
      isComplete(track.meta) && exitCode === STOPS.needs_person.exitCode
        ? trackCommandIn(cwd, track, ["resume", "Make the new checks pass."])
        : nextCommand(track, stop, { cwd, requireVerified }),
  };
}
