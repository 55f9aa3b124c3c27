import { formatDuration } from "../system/duration.ts";
import { isAlive } from "../system/process/table.ts";
import { logFileOf } from "./machine.ts";
import type { Job, JobName } from "./schedule/jobs.ts";
import type { Agenda, Scheduler } from "./schedule/scheduler.ts";

export interface JobStatus {
  job: JobName;
  project: string;
  schedule: string;
  last_run_at: string | null;
  next_run_at: string | null;
  /** Null unless the job is running. */
  pid: number | null;
  log: string;
}

export function jobStatuses(scheduler: Scheduler, agenda: Agenda): JobStatus[] {
  return scheduler.nextRuns(agenda).map(({ job, nextAt, record: { last } }) => ({
    job: job.name,
    project: job.root,
    schedule: describeCadence(job),
    last_run_at: isoOrNull(last?.at),
    next_run_at: isoOrNull(nextAt),
    pid: last?.process && isAlive(last.process) ? last.process.pid : null,
    log: logFileOf(job),
  }));
}

export function describeCadence({ cadence }: Job): string {
  if (!cadence) return "after coach_delay";
  return "cron" in cadence ? cadence.cron : `every ${formatDuration(cadence.everyMs)}`;
}

export function isoOrNull(instant: number | undefined): string | null {
  const date = new Date(instant ?? Number.NaN);
  return Number.isNaN(date.getTime()) ? null : date.toISOString();
}
