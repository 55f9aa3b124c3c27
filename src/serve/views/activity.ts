// Sums up the last 14 days of the bus: attempts, cost and checks.

import { roundUsd } from "../../agents/usage.ts";
import { type BusEvent, isClosing, walkEvents } from "../../store/bus.ts";
import type { Project } from "../../store/project.ts";
import { DAY_MS, MINUTE_MS } from "../../system/time-units.ts";
import type { Overview, Tally } from "./types.ts";

/** Totals are kept per quarter of an hour, since midnight falls on one in every time zone. */
const SLOT_MS = 15 * MINUTE_MS;
const DAYS = 14;
const STALE_AFTER_MS = 10 * MINUTE_MS;

/** The totals, by the start time of their slot. */
type Slots = Map<number, Tally>;

/**
 * The dashboard polls every 1.5 seconds, so older events are summed up once and each read adds only
 * the newer ones. The sum is rebuilt every ten minutes, since an event can be written late.
 */
export class Activity {
  private readonly project: Project;
  private past: { slots: Slots; untilMs: number } | undefined;

  constructor(project: Project) {
    this.project = project;
  }

  read(): Pick<Overview, "days" | "lastDay"> {
    if (!this.past || Date.now() - this.past.untilMs > STALE_AFTER_MS) this.past = this.sumUpPast();
    const { slots, untilMs } = this.past;
    const recent = slotsOf(this.project, untilMs, Number.POSITIVE_INFINITY);

    const days = new Map(lastDates().map((date) => [date, emptyTally()]));
    const lastDay = emptyTally();
    for (const [startMs, tally] of [...slots, ...recent]) {
      const day = days.get(dateOf(new Date(startMs)));
      if (day) add(day, tally);
      if (startMs + SLOT_MS > Date.now() - DAY_MS) add(lastDay, tally);
    }
    return {
      days: [...days].map(([date, tally]) => ({ date, ...tally })),
      lastDay,
    };
  }

  private sumUpPast(): { slots: Slots; untilMs: number } {
    const untilMs = Date.now() - MINUTE_MS;
    return { slots: slotsOf(this.project, untilMs - DAYS * DAY_MS, untilMs), untilMs };
  }
}

function slotsOf(project: Project, sinceMs: number, untilMs: number): Slots {
  const slots: Slots = new Map();
  walkEvents(project, sinceMs, (event) => {
    const ms = Date.parse(event.ts);
    // Landing a parallel job's work calls no agent, and the job's own attempts are counted.
    const isLanding =
      event.actor === "agent-loop" &&
      event.task !== undefined &&
      !event.role &&
      event.cost_usd === undefined;
    if (!isClosing(event) || ms >= untilMs || isLanding) return;
    const startMs = ms - (ms % SLOT_MS);
    slots.set(startMs, add(slots.get(startMs) ?? emptyTally(), tallyOf(event)));
  });
  return slots;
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
