// The scheduler's I/O: stores its records on disk, and starts its jobs as processes.

import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { appendEvent } from "../store/bus.ts";
import { writeLoopIgnores } from "../store/ignore-files.ts";
import { type Project, userStateFolder } from "../store/project.ts";
import { clock } from "../system/clock.ts";
import { errorMessage } from "../system/errors.ts";
import { makeFolder, move, readJson, writeJson } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { identify, isAlive, type ProcessIdentity } from "../system/process/table.ts";
import { MIB, sizeOf } from "../system/text.ts";
import { dailyBudgetStop } from "./daily-budget.ts";
import { withUserLock } from "./projects/checkpoint.ts";
import { type Job, type JobName, servesAllProjects, type Trigger } from "./schedule/jobs.ts";
import type { JobRecords, Launch, Machine } from "./schedule/scheduler.ts";
import type { ServedProjects } from "./served-projects.ts";
import { spawnSelf } from "./spawn-self.ts";

const LOG_LIMIT = MIB;

interface AboutJob {
  job: JobName;
  project: string;
}

/** The daemon's events. `--json` prints them unchanged. */
export type DaemonEvent =
  | ({ type: "job.start"; trigger: Trigger; pid: number | undefined } & AboutJob)
  | ({ type: "job.end"; exit_code: number | null; signal: string | null; log: string } & AboutJob)
  | ({ type: "job.put_off"; reason: string } & AboutJob)
  | { type: "warning"; message: string };

export type EmitDaemonEvent = (event: DaemonEvent) => void;

/** The folder is per user, so that two daemons do not tick the same projects. */
function jobsFolder(): string {
  return join(userStateFolder(), "jobs");
}

/** A unique name for the job that is safe as a file or service name. */
export function slugOfJob({ name, root }: Job): string {
  const folder = basename(root)
    .replace(/[^\w-]+/g, "-")
    .slice(0, 40);
  return servesAllProjects(name) ? name : `${name}-${folder}-${hashOf(root).slice(0, 8)}`;
}

export function logFileOf(job: Job): string {
  return join(jobsFolder(), `${slugOfJob(job)}.log`);
}

export function realMachine(projects: ServedProjects, emit: EmitDaemonEvent): Machine {
  const recordsFile = join(jobsFolder(), "records.json");
  return {
    readRecords() {
      try {
        return readJson<JobRecords>(recordsFile) ?? {};
      } catch (error) {
        // A corrupt file is treated as empty. Each job then runs once more, which is better than
        // never.
        if (error instanceof SyntaxError) return {};
        throw error;
      }
    },
    writeRecords: (records) => writeJson(recordsFile, records),
    inTurn: withUserLock,
    isAlive,
    canAfford({ name, root }) {
      // Ticks check each project's budget themselves. Skills and radar run days apart, so they are
      // postponed instead of being started only to stop.
      const registry =
        name === "skills" || name === "radar" ? projects.registryOf(root) : undefined;
      const reason = registry && dailyBudgetStop(registry);
      if (reason) emit({ type: "job.put_off", job: name, project: root, reason });
      return !reason;
    },
    launch(launch) {
      try {
        const project = projects.registryOf(launch.job.root)?.project;
        if (project) announce(project, launch);
      } catch (error) {
        const message = `The bus of ${launch.job.root} cannot be written: ${errorMessage(error)}`;
        emit({ type: "warning", message });
      }
      return startJob(launch, emit);
    },
  };
}

function announce(project: Project, { job, trigger }: Launch): void {
  writeLoopIgnores(project);
  appendEvent(project, {
    ts: new Date(clock.now()).toISOString(),
    actor: "orchestrator",
    type: "loop.scheduled",
    task_id: randomUUID(),
    task_type: job.name,
    status: "accepted",
    job: job.name,
    trigger,
  });
}

function startJob(
  { job, trigger, args }: Launch,
  emit: EmitDaemonEvent,
): ProcessIdentity | undefined {
  const log = logFileOf(job);
  if (sizeOf(log) > LOG_LIMIT) move(log, `${log}.old`);
  makeFolder(dirname(log));
  appendFileSync(log, `\n--- ${new Date(clock.now()).toISOString()} ${args.join(" ")}\n`);

  const about = { job: job.name, project: job.root };
  const child = spawnSelf(args, { cwd: job.root, logFile: log });
  child.on("error", ({ message }) =>
    emit({ type: "warning", message: `${job.name} did not start in ${job.root}: ${message}` }),
  );
  child.on("exit", (exit_code, signal) =>
    emit({ type: "job.end", ...about, exit_code, signal, log }),
  );
  emit({ type: "job.start", ...about, trigger, pid: child.pid });
  return child.pid === undefined ? undefined : identify(child.pid);
}
