// Pure functions that list the scheduled jobs and their command lines.

import type { Cadence, ScheduleSettings } from "../../store/settings/schedule.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../system/time-units.ts";

export type JobName = keyof ScheduleSettings | "coach";
export type Trigger = "schedule" | "start" | "error_streak" | "coach_delay";

const DEFAULT_EVERY_MS: Record<keyof ScheduleSettings, number> = {
  signals: 6 * HOUR_MS,
  tick: 30 * MINUTE_MS,
  skills: 48 * HOUR_MS,
  radar: 7 * DAY_MS,
};

export interface Job {
  name: JobName;
  /** The root of the project that the job runs in. */
  root: string;
  /** Undefined for a job that runs only on request. */
  cadence: Cadence | undefined;
}

export interface ServedProject {
  root: string;
  isRegistered: boolean;
  hasRadar: boolean;
}

export interface ScheduleInputs {
  /** The root of the daemon's own project, whose `schedule:` applies to all projects. */
  root: string;
  schedule: ScheduleSettings;
  makesSignals: boolean;
  projects: ServedProject[];
}

export function jobsOf({ root, schedule, makesSignals, projects }: ScheduleInputs): Job[] {
  const inEach = (name: keyof ScheduleSettings, where: { root: string }[]): Job[] => {
    const cadence = schedule[name] ?? { everyMs: DEFAULT_EVERY_MS[name] };
    return cadence === "off" ? [] : where.map((each) => ({ name, root: each.root, cadence }));
  };
  const registered = projects.filter(({ isRegistered }) => isRegistered);
  const ticks = inEach("tick", registered.length > 0 ? [{ root }] : []);
  return [
    ...inEach("signals", makesSignals ? projects : []),
    ...ticks,
    ...ticks.map((): Job => ({ name: "coach", root, cadence: undefined })),
    ...inEach("skills", registered),
    ...inEach(
      "radar",
      registered.filter(({ hasRadar }) => hasRadar),
    ),
  ];
}

/** Ticks serve every project, so they are one job whichever daemon starts them. */
export function servesAllProjects(name: JobName): boolean {
  return name === "tick" || name === "coach";
}

export function keyOf({ name, root }: Pick<Job, "name" | "root">): string {
  return servesAllProjects(name) ? name : `${name} ${root}`;
}

/** Jobs in one group never overlap. Jobs that call a model share a group, so budgets hold. */
export function concurrencyGroupOf(job: Pick<Job, "name" | "root">): string {
  return job.name === "signals" ? keyOf(job) : "model";
}

/** `gapMs` is the time that a run of `signals` must cover. */
export function argumentsOf(name: JobName, gapMs: number): string[] {
  // Twice the gap, so that the next run makes up for one that crashed.
  const window = `${Math.ceil(Math.max(HOUR_MS, 2 * gapMs) / HOUR_MS)}h`;
  return {
    signals: ["signals", "--since", window],
    tick: ["tick", "--all"],
    coach: ["tick", "--reviews"],
    skills: ["skills", "learn", "--scheduled"],
    radar: ["radar", "--scheduled"],
  }[name];
}

export function closedLoopIsOn(env: NodeJS.ProcessEnv): boolean {
  return !/^(false|0|no|off)$/i.test(env.TRACKLOOP_CLOSED_LOOP?.trim() ?? "");
}
