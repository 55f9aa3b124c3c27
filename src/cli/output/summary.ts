import { factsOf, type TrackFacts } from "../../engine/facts.ts";
import type { Outcome } from "../../engine/iteration.ts";
import { STOPS } from "../../engine/stops.ts";
import { latestDraft } from "../../store/history.ts";
import { displayPath } from "../../store/project.ts";
import { isComplete, type Track } from "../../store/track.ts";
import { counted } from "../../system/text.ts";
import { nextCommand, trackCommand } from "./next-command.ts";
import { printResult, type Tone } from "./print.ts";

/** How a run ended. */
export interface Summary extends TrackFacts {
  type: "summary";
  track: string;
  exit_code: number;
  /** Why this run stopped; null if the runner's iteration simply finished. */
  reason: string | null;
  headline: string;
  detail?: string;
  advice?: string;
  draft?: string;
  record?: string;
  next: string;
}

export function summarise(
  track: Track,
  { stop, record }: Outcome,
  exitCode: number,
  requireVerified = false,
): Summary {
  const draft = latestDraft(track.paths, track.meta.iteration);
  return {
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
        ? trackCommand(track, "resume", "Make the new checks pass.")
        : nextCommand(track, stop, requireVerified),
  };
}

export function printSummary(summary: Summary, spent: string | undefined): void {
  const { track, headline, iteration, exit_code, detail, advice, draft, record, next } = summary;
  printResult(
    `\n${track}: ${headline}, after ${counted(iteration, "iteration")} (exit ${exit_code})`,
    toneOf(summary),
  );
  for (const line of [
    detail,
    advice,
    spent && `Spent:  ${spent}`,
    draft && `Draft:  ${draft}`,
    record && `Record: ${record}`,
  ]) {
    if (line) printResult(line);
  }
  printResult(`Next:   ${next}`, "strong");
}

function toneOf({ complete, exit_code, status }: Summary): Tone {
  if (complete) return "good";
  if (exit_code === 0) return "plain";
  return status === "error" ? "bad" : "warn";
}
