import { formatUsd } from "../../agents/usage.ts";
import type { Entry, Score } from "../../engine/history/types.ts";
import type { Condition, TrackSummary } from "../views/types.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "plain";

export const CONDITION_TONES: Record<Condition, Tone> = {
  running: "busy",
  waiting: "warn",
  stuck: "bad",
  paused: "warn",
  verified: "good",
  unverified: "warn",
  ready: "plain",
};

export const RESULT_TONES: Record<Entry["result"], Tone> = {
  accepted: "good",
  refused: "warn",
  asked: "warn",
  stopped: "plain",
  failed: "bad",
  worked: "plain",
};

export function counted(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

/** A cost that nobody reported is unknown. It is never shown as zero. */
export function cost(usd: number | null, hasMore = false): string {
  return usd === null ? "unknown" : `${formatUsd(usd)}${hasMore ? "+" : ""}`;
}

export function costOf({ facts }: TrackSummary): string | undefined {
  if (!facts || (facts.spent.usd === null && facts.iteration === 0)) return undefined;
  return cost(facts.spent.usd, Boolean(facts.spent.unpriced_calls));
}

export function scoreOf(score: Score | undefined, noun = ""): string | undefined {
  return score?.of ? `${score.good}/${score.of} ${noun}`.trim() : undefined;
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  if (seconds < 36 * 3600) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86_400)} days`;
}

/** Joins the non-empty parts into one line. */
export function line(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
