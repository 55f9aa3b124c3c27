// Sums up the last 14 days of the bus: attempts, cost, checks, and the most recent tasks.

import { roundUsd } from "../../agents/usage.ts";
import { type BusEvent, isClosing, walkEvents } from "../../store/bus.ts";
import type { Project } from "../../store/project.ts";
import { DAY_MS, MINUTE_MS } from "../../system/time-units.ts";
import type { Overview, Tally } from "./types.ts";

/** Totals are kept per quarter of an hour, since midnight falls on one in every time zone. */
const SLOT_MS = 15 * MINUTE_MS;
const DAYS = 14;
const MAX_TASKS = 100;
const STALE_AFTER_MS = 10 * MINUTE_MS;

export interface TaskEvent {
  track: string;
  task: string;
  iteration: number;
  at: string;
}

interface Digest {
  /** Keyed by the slot's start time. */
  slots: Map<number, Tally>;
  /** Each task's last attempt that was not refused, by track and task. The latest is last. */
  tasks: Map<string, TaskEvent>;
}

/**
 * The dashboard polls every 1.5 seconds, so older events are summed up once and each read adds only
 * the newer ones. The sum is rebuilt every ten minutes, since an event can be written late.
 */
export class Activity {
  private readonly project: Project;
  private past: { digest: Digest; untilMs: number } | undefined;

  constructor(project: Project) {
    this.project = project;
  }

  read(): Pick<Overview, "days" | "lastDay"> & { tasks: TaskEvent[] } {
    if (!this.past || Date.now() - this.past.untilMs > STALE_AFTER_MS) this.past = this.sumUpPast();
    const { digest, untilMs } = this.past;
    const recent = digestOf(this.project, untilMs, Number.POSITIVE_INFINITY);

    const days = new Map(lastDates().map((date) => [date, emptyTally()]));
    const lastDay = emptyTally();
    for (const [startMs, tally] of [...digest.slots, ...recent.slots]) {
      const day = days.get(dateOf(new Date(startMs)));
      if (day) add(day, tally);
      if (startMs + SLOT_MS > Date.now() - DAY_MS) add(lastDay, tally);
    }
    return {
      days: [...days].map(([date, tally]) => ({ date, ...tally })),
      lastDay,
      tasks: [...new Map([...digest.tasks, ...recent.tasks]).values()],
    };
  }

  private sumUpPast(): { digest: Digest; untilMs: number } {
    const untilMs = Date.now() - MINUTE_MS;
    return { digest: digestOf(this.project, untilMs - DAYS * DAY_MS, untilMs), untilMs };
  }
}

function digestOf(project: Project, sinceMs: number, untilMs: number): Digest {
  const { slots, tasks }: Digest = { slots: new Map(), tasks: new Map() };
  walkEvents(project, sinceMs, (event) => {
    const ms = Date.parse(event.ts);
    if (!isClosing(event) || ms >= untilMs) return;
    const startMs = ms - (ms % SLOT_MS);
    slots.set(startMs, add(slots.get(startMs) ?? emptyTally(), tallyOf(event)));

    const { track, task, iteration, ts: at } = event;
    if (event.status !== "done" || !track || !task || !Number.isInteger(iteration)) return;
    const key = `${track}/${task}`;
    tasks.delete(key);
    tasks.set(key, { track, task, iteration: Number(iteration), at });
    const [oldest = ""] = tasks.keys();
    if (tasks.size > MAX_TASKS) tasks.delete(oldest);
  });
  return { slots, tasks };
}

/** Other programs append to the bus too, so the fields' types are checked. */
function tallyOf({ cost_usd, evidence }: BusEvent): Tally {
  const usd = typeof cost_usd === "number" ? cost_usd : null;
  const results = Object.values(evidence?.checks ?? {});
  const good = results.filter((passed) => passed === true).length;
  return { attempts: 1, usd, unpriced: Number(usd === null), checks: { good, of: results.length } };
}

function emptyTally(): Tally {
  return { attempts: 0, usd: null, unpriced: 0, checks: { good: 0, of: 0 } };
}

function add(sum: Tally, more: Tally): Tally {
  sum.attempts += more.attempts;
  if (more.usd !== null) sum.usd = roundUsd((sum.usd ?? 0) + more.usd);
  sum.unpriced += more.unpriced;
  sum.checks.good += more.checks.good;
  sum.checks.of += more.checks.of;
  return sum;
}

function lastDates(): string[] {
  return Array.from({ length: DAYS }, (_, at) => {
    const day = new Date();
    day.setDate(day.getDate() - (DAYS - 1 - at));
    return dateOf(day);
  });
}

function dateOf(date: Date): string {
  const local = new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS);
  return local.toISOString().slice(0, "YYYY-MM-DD".length);
}
