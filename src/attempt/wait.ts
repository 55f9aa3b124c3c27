// Waiting for a usage limit or an outage to pass.

import type { Wait } from "../agents/routing/schedule.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Budget } from "../store/settings/schema.ts";
import { requestedStop } from "../store/stop-request.ts";
import { clock } from "../system/clock.ts";
import { formatDuration, formatTime } from "../system/duration.ts";
import { spentBudget } from "./budget.ts";
import type { Run } from "./run.ts";
import type { Stop } from "./stop.ts";

/** A timer stands still while a laptop sleeps, so the wall clock is read this often. */
const POLL_MS = 250;

export interface Waiting extends Wait {
  /** The last failure, as a sentence. */
  why: string;
  /** How long this role's answer has been waited for already. */
  waitedMs: number;
}

/** The time at which to try again, or a stop if that is further off than `max_wait` allows. */
export function endOfWait(wait: Waiting, maxWaitMs: number, now: number): number | Stop {
  const { why, until, isStated, waitedMs } = wait;
  const latest = now + maxWaitMs - waitedMs;
  const resetsAt = until - 1000; // `until` has a second to spare
  if (isStated && resetsAt <= latest) return until;
  if (!isStated && latest > now) return Math.min(until, latest);

  const limit = `\`max_wait\` (${formatDuration(maxWaitMs)})`;
  const when = isStated
    ? `It resets at ${formatTime(resetsAt)}, which is further off than ${limit}.`
    : `That has outlasted ${limit}.`;
  return { reason: "usage_limit", detail: `${why} ${when}` };
}

/** A stop, if the run's time budget would end before the wait does. */
export function timeRunsOut(
  { why }: Waiting,
  until: number,
  { time }: Budget,
  { startedAt }: Pick<Run, "startedAt">,
): Stop | undefined {
  if (time === undefined || until < startedAt + time) return undefined;
  return spentBudget("time", `it would run out during the wait. ${why}`.replace(/\.$/, ""));
}

/** Returns early if the run is interrupted or asked to stop. */
export async function sleepUntil(
  until: number,
  paths: TrackPaths,
  signal: AbortSignal,
): Promise<void> {
  while (clock.now() < until && !signal.aborted && !requestedStop(paths)) {
    await clock.sleep(Math.min(POLL_MS, until - clock.now()));
  }
}
