// A circuit breaker that turns memory off if it makes runs fail more often. Every fifth run goes
// without memory, as a baseline. If memory looks worse, an alarm is raised and runs alternate in
// pairs until memory catches up or falls `TRIPS_AT` failures behind. A run is the work from one
// prompt to its verdict, and counts only if memory had hints for it.

import { join } from "node:path";
import type { Project } from "../../store/project.ts";
import { withStateLock } from "../../store/state-lock.ts";
import { readJson, writeJson } from "../../system/files.ts";

export interface Trial {
  withMemory: boolean;
  failed: boolean;
}

export interface Breaker {
  runs: number;
  recent: Trial[];
  /** `behind` is failures with memory minus failures without. `unpaired` runs await a partner. */
  alarm?: { behind: number; unpaired: Trial[] } | undefined;
  tripped?: boolean;
}

const BASELINE_EVERY = 5;
const WINDOW = 20;
const MIN_ON_EACH_SIDE = 3;
const ALARM_GAP = 0.15;
export const TRIPS_AT = 8;
const CLEARS_AT = -1;

export const FRESH_BREAKER: Breaker = { runs: 0, recent: [] };

export function nextGetsMemory({ runs, alarm, tripped }: Breaker): boolean {
  if (tripped) return false;
  return alarm ? !alarm.unpaired[0]?.withMemory : (runs + 1) % BASELINE_EVERY !== 0;
}

export function afterTrial(breaker: Breaker, trial: Trial): Breaker {
  if (breaker.tripped) return breaker;
  const next = { runs: breaker.runs + 1, recent: [...breaker.recent, trial].slice(-WINDOW) };
  if (!breaker.alarm) {
    return looksHarmful(next.recent) ? { ...next, alarm: { behind: 0, unpaired: [] } } : next;
  }

  // Parallel runs end in any order, so several of one kind can be waiting for a partner.
  const { behind, unpaired } = breaker.alarm;
  const [partner, ...rest] = unpaired;
  if (!partner || partner.withMemory === trial.withMemory) {
    return { ...next, alarm: { behind, unpaired: [...unpaired, trial] } };
  }

  const [memory, baseline] = trial.withMemory ? [trial, partner] : [partner, trial];
  const now = behind + Number(memory.failed) - Number(baseline.failed);
  if (now <= CLEARS_AT) return next;
  return { ...next, alarm: { behind: now, unpaired: rest }, tripped: now >= TRIPS_AT };
}

export function tallyTrials(
  trials: Trial[],
  withMemory: boolean,
): { runs: number; failed: number } {
  const side = trials.filter((trial) => trial.withMemory === withMemory);
  return { runs: side.length, failed: side.filter(({ failed }) => failed).length };
}

function looksHarmful(recent: Trial[]): boolean {
  const [memory, baseline] = [tallyTrials(recent, true), tallyTrials(recent, false)];
  if (Math.min(memory.runs, baseline.runs) < MIN_ON_EACH_SIDE) return false;
  return memory.failed / memory.runs - baseline.failed / baseline.runs > ALARM_GAP;
}

function breakerFile(project: Project): string {
  return join(project.stateFolder, "breaker.json");
}

export function readBreaker(project: Project): Breaker {
  return readJson<Breaker>(breakerFile(project)) ?? FRESH_BREAKER;
}

export function changeBreaker(project: Project, change: (breaker: Breaker) => Breaker): Breaker {
  return withStateLock(project, () => {
    const changed = change(readBreaker(project));
    writeJson(breakerFile(project), changed);
    return changed;
  });
}
