import type { TrackSummary } from "./types.ts";

/**
 * How many things in this track wait for a person. A track that is blocked without a question, such
 * as by a missing login, counts as one.
 */
export function needsOf({ waiting, condition }: TrackSummary): number {
  return waiting.length || Number(condition === "waiting");
}

export function isHalted({ condition }: TrackSummary): boolean {
  return condition === "stuck" || condition === "paused";
}

export function isFinished({ condition }: TrackSummary): boolean {
  return condition === "verified" || condition === "unverified";
}
