// Pure functions that decide when a job is due.

import { Cron } from "croner";
import type { Cadence } from "../../store/settings/schedule.ts";
import type { ProcessIdentity } from "../../system/process/table.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import type { Job, Trigger } from "./jobs.ts";

/** What is stored about a job across restarts. */
export interface JobRecord {
  /** The time of the last scheduled run, or if there was none, when the job was first seen. */
  countsFrom: number;
  hasRun: boolean;
  /** The latest run, whatever triggered it. `lane` is the stored name of its concurrency group. */
  last?: { at: number; lane: string; process?: ProcessIdentity | undefined };
}

/** A reason to run a job at a given time. */
export interface RunRequest {
  trigger: Trigger;
  at: number;
  /** The time of the oldest events that a `signals` run must cover. */
  coversFrom: number;
}

/** A duration is elapsed time. A cron expression goes by this machine's wall clock. */
export function nextAfter(cadence: Cadence, instant: number): number {
  if ("everyMs" in cadence) return instant + cadence.everyMs;
  return new Cron(cadence.cron).nextRun(new Date(instant))?.getTime() ?? Number.POSITIVE_INFINITY;
}

/** Counts from the last actual run, so that any number of missed runs is made up by one. */
export function scheduledRequest(
  { name, cadence }: Job,
  record: JobRecord,
): RunRequest | undefined {
  if (!cadence) return undefined;
  const { countsFrom, hasRun } = record;
  // `signals` is requested separately when the daemon starts.
  const beginsAtOnce = !hasRun && "everyMs" in cadence && name !== "signals";
  const at = beginsAtOnce ? countsFrom : nextAfter(cadence, countsFrom);
  return { trigger: "schedule", at, coversFrom: countsFrom };
}

/** A review that is still pending after its job ran is retried a minute later. */
export function reviewRequest(dueAt: number, { last }: JobRecord): RunRequest {
  const at = last && last.at >= dueAt ? last.at + MINUTE_MS : dueAt;
  return { trigger: "coach_delay", at, coversFrom: at };
}

/** Merges all requests that are due into one, since a single run satisfies them all. */
export function mergeDue(requests: RunRequest[], now: number): RunRequest | undefined {
  const due = requests.filter(({ at }) => at <= now);
  const lead = due.find(({ trigger }) => trigger === "schedule") ?? due[0];
  return lead && { ...lead, coversFrom: Math.min(...due.map(({ coversFrom }) => coversFrom)) };
}

/**
 * Creates a missing record, and resets one from the future, which would block its job after the
 * clock was set back.
 */
export function normalizeRecord(now: number, record: JobRecord | undefined): JobRecord {
  if (!record) return { countsFrom: now, hasRun: false };
  if (Math.max(record.countsFrom, record.last?.at ?? 0) <= now + MINUTE_MS) return record;
  return { ...record, countsFrom: now, last: record.last && { ...record.last, at: now } };
}

/** Only scheduled runs advance the schedule, since other runs cover too few of the bus's events. */
export function recordStart(
  record: JobRecord,
  request: RunRequest,
  concurrencyGroup: string,
  now: number,
): JobRecord {
  const moved = request.trigger === "schedule" ? { countsFrom: now, hasRun: true } : record;
  return { ...moved, last: { at: now, lane: concurrencyGroup } };
}
