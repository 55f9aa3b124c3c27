// Pure functions that choose which candidate to call next, and how long to wait when all are down.

import type { Outage } from "../../store/outages.ts";
import { MINUTE_MS } from "../../system/time-units.ts";

const FIRST_BACK_OFF_MS = 2000;
const LONGEST_BACK_OFF_MS = 5 * MINUTE_MS;
const JITTER = 0.25;
/** A margin after a limit resets, because the provider's clock may be behind this machine's. */
const AFTER_RESET_MS = 1000;

export interface Situation {
  /** The candidates' outages, in the candidates' order. */
  outages: (Outage | undefined)[];
  now: number;
  ttlMs: number;
}

/** An outage lasts until the provider's reset time, or for the TTL if the provider gave none. */
export function outageEnd(outage: Outage | undefined, ttlMs: number): number {
  return outage ? (outage.resetsAt ?? outage.seenAt + ttlMs) : 0;
}

/** The indexes of the candidates to try, in order, before the next wait. */
export function candidateOrder({ outages, now, ttlMs }: Situation, hasWaited: boolean): number[] {
  const all = outages.map((_, position) => position);
  const available = all.filter((position) => outageEnd(outages[position], ttlMs) <= now);
  // After a wait, the back-off replaces the TTL, so only a provider's reset time rules one out.
  if (hasWaited) return all.filter((position) => (outages[position]?.resetsAt ?? 0) <= now);
  // If all seem to be down, try them anyway: the user may have changed plans or accounts.
  return available.length > 0 ? available : all;
}

export interface Wait {
  until: number;
  /** True if the provider gave this time, and false for a back-off. */
  isStated: boolean;
}

/** `random` is from 0 to 1. */
export function nextWait({ outages, now }: Situation, earlierWaits: number, random: number): Wait {
  const backOff = Math.min(FIRST_BACK_OFF_MS * 2 ** earlierWaits, LONGEST_BACK_OFF_MS);
  const jittered = now + Math.round(backOff * (1 + JITTER * random));
  // A reset time in the past gets the ordinary back-off.
  const waits = outages.map((outage): Wait => {
    const resetsAt = outage?.resetsAt ?? 0;
    return resetsAt > now
      ? { until: resetsAt + AFTER_RESET_MS, isStated: true }
      : { until: jittered, isStated: false };
  });
  return waits.reduce((soonest, wait) => (wait.until < soonest.until ? wait : soonest));
}
