// Converts the daemon's jobs into entries for cron, systemd and launchd.

import { dirname } from "node:path";
import { CronPattern } from "croner";
import type { Cadence } from "../../store/settings/schedule.ts";
import { InputError } from "../../system/errors.ts";
import { packageFile } from "../../system/package.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { logFileOf, slugOfJob } from "../machine.ts";
import { nextAfter } from "../schedule/due.ts";
import { argumentsOf, type Job } from "../schedule/jobs.ts";
import { describeCadence } from "../status.ts";

/** Only the daemon can wake up exactly when a review is due, so other schedulers poll. */
const REVIEW_POLL: Cadence = { everyMs: 5 * MINUTE_MS };
const RUNS_SAMPLED = 200;
/** Without USER, Claude Code does not find its login in the macOS keychain. */
const INHERITED_VARIABLES = ["PATH", "USER", "XDG_STATE_HOME"];

export interface Entry {
  /** Safe to use as a file name. */
  id: string;
  title: string;
  cadence: Cadence;
  argv: string[];
  env: Record<string, string>;
  log: string;
}

export interface PrintedFile {
  name: string;
  text: string;
}

export function entryFor(job: Job, now: number): Entry {
  const cadence = job.cadence ?? REVIEW_POLL;
  const log = logFileOf(job);
  const program = [process.execPath, packageFile("dist", "loop.cjs"), "-C", job.root];
  const argv = [...program, ...argumentsOf(job.name, longestGap(cadence, now))];
  // A scheduler's default PATH has neither the agents nor the tools that checks use.
  const env = Object.fromEntries(
    INHERITED_VARIABLES.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
  ) as Record<string, string>;

  const invalid = [...argv, ...Object.values(env), dirname(log)].find((word) =>
    /\p{Cc}/u.test(word),
  );
  if (invalid) {
    throw new InputError(
      `${JSON.stringify(invalid)} holds a control character, which a scheduler's file cannot`,
      "Rename it, or use `./loop serve`.",
    );
  }
  const id = `trackloop-${slugOfJob(job)}`;
  const title = `${id}, ${describeCadence({ ...job, cadence })}`;
  return { id, title, cadence, argv, env, log };
}

/** The longest time between two runs, such as a weekend, which `signals` must cover. */
function longestGap(cadence: Cadence, now: number): number {
  let longest = 0;
  let at = nextAfter(cadence, now);
  for (let run = 0; run < RUNS_SAMPLED; run++) {
    const next = nextAfter(cadence, at);
    if (!Number.isFinite(next)) break;
    longest = Math.max(longest, next - at);
    at = next;
  }
  return longest;
}

/** The times at which all fields match. A missing field matches any value. */
export interface Calendar {
  minute?: number[] | undefined;
  hour?: number[] | undefined;
  day?: number[] | undefined;
  month?: number[] | undefined;
  /** 0 is Sunday. */
  weekday?: number[] | undefined;
}

/** Returns two calendars if both a day and a weekday are given, since cron runs on either. */
export function calendarsOf(cron: string): Calendar[] {
  if (/[#+]|(^|[\s,\d])(L|W|LW)($|[\s,])/i.test(cron)) {
    throw new InputError(
      `only the daemon understands the L, W, # or + in "${cron}"`,
      "Name plain days under `schedule:`, or use `./loop serve`.",
    );
  }
  const pattern = new CronPattern(cron);
  const chosen = (flags: number[], first = 0): number[] | undefined =>
    flags.every(Boolean) ? undefined : flags.flatMap((flag, at) => (flag ? at + first : []));
  const time = {
    minute: chosen(pattern.minute),
    hour: chosen(pattern.hour),
    month: chosen(pattern.month, 1),
  };
  const [day, weekday] = [chosen(pattern.day, 1), chosen(pattern.dayOfWeek)];
  if (pattern.starDOM || pattern.starDOW) return [{ ...time, day, weekday }];
  return [
    { ...time, day },
    { ...time, weekday },
  ];
}
