// `./loop serve`: runs the scheduler and the dashboard's server.

import { join } from "node:path";
import { lastRunTime } from "../learn/signals/run-log.ts";
import { countSignalFiles } from "../learn/signals/signal.ts";
import { requireLock } from "../store/lock.ts";
import type { Project } from "../store/project.ts";
import { clock } from "../system/clock.ts";
import { errorMessage } from "../system/errors.ts";
import { BusWatch } from "./bus-watch.ts";
import { startServer } from "./http/server.ts";
import { type EmitDaemonEvent, realMachine } from "./machine.ts";
import { Scheduler } from "./schedule/scheduler.ts";
import { ServedProjects } from "./served-projects.ts";
import { isoOrNull, type JobStatus, jobStatuses } from "./status.ts";

const POLL_MS = 500;

export interface DaemonRequest {
  project: Project;
  port: number;
  signal: AbortSignal;
  emit: EmitDaemonEvent;
  onListening(url: string, jobs: JobStatus[]): void;
}

/** Serves until `signal` aborts, and returns the jobs that are still running. */
export async function runDaemon(request: DaemonRequest): Promise<JobStatus[]> {
  const { project, port, signal, emit } = request;
  const lock = requireLock(
    join(project.stateFolder, "daemon-lock"),
    `the daemon lock of ${project.root}`,
  );
  try {
    const daemon = new Daemon(project, emit);
    await daemon.refresh();
    const server = await startServer({
      project,
      port,
      closedLoopStatus: () => daemon.closedLoopStatus(),
      projects: () => daemon.projects(),
    });
    try {
      request.onListening(server.url, daemon.jobs());
      while (!signal.aborted) {
        await daemon.pass();
        await clock.sleep(POLL_MS);
      }
      return daemon.jobs().filter(({ pid }) => pid !== null);
    } finally {
      await server.close();
    }
  } finally {
    lock.release();
  }
}

class Daemon {
  private readonly project: Project;
  private readonly emit: EmitDaemonEvent;
  private readonly served: ServedProjects;
  private readonly scheduler: Scheduler;
  /** Keyed by the project's root. */
  private readonly watches = new Map<string, BusWatch>();
  /** The last error reported for each component, so that a lasting error is reported only once. */
  private readonly faults = new Map<string, string>();

  constructor(project: Project, emit: EmitDaemonEvent) {
    this.project = project;
    this.emit = emit;
    this.served = new ServedProjects(project, (message) => emit({ type: "warning", message }));
    this.scheduler = new Scheduler(realMachine(this.served, emit));
  }

  async pass(): Promise<void> {
    await this.refresh();
    this.warnOnError("The schedule", () => this.scheduler.pass(this.served.agenda(clock.now())));
  }

  /** Rereads changed settings and new events, without starting any job. */
  async refresh(): Promise<void> {
    await this.served.refresh(clock.now());
    for (const root of this.watches.keys()) {
      if (!this.served.registryOf(root)) this.watches.delete(root);
    }
    for (const project of this.projects()) {
      this.warnOnError(`The bus of ${project.root}`, () => this.watch(project));
    }
  }

  projects(): Project[] {
    return this.served.registries.map(({ project }) => project);
  }

  jobs(): JobStatus[] {
    return jobStatuses(this.scheduler, this.served.agenda(clock.now()));
  }

  /** This is served without a token, so it must not contain any path. */
  closedLoopStatus(): object {
    const { project } = this;
    const watch = this.watches.get(project.root);
    this.warnOnError(`The bus of ${project.root}`, () => watch?.catchUp());
    const signals = this.jobs().find(
      (job) => job.job === "signals" && job.project === project.root,
    );
    return {
      enabled: signals !== undefined,
      last_run_logged_at: isoOrNull(lastRunTime(project)),
      signal_file_count: countSignalFiles(project),
      bus_event_count: watch?.eventCount ?? 0,
      next_run_at: signals?.next_run_at ?? null,
    };
  }

  private watch(project: Project): void {
    const job = { name: "signals", root: project.root } as const;
    const at = clock.now();
    const watch = this.watches.get(project.root);
    if (!watch) {
      this.watches.set(project.root, new BusWatch(project));
      this.scheduler.request(job, { trigger: "start", at, coversFrom: at });
    }
    for (const coversFrom of watch?.takeStreaks() ?? []) {
      this.scheduler.request(job, { trigger: "error_streak", at, coversFrom });
    }
  }

  /** Reports an error and carries on, since a full disk or an unreadable file may be temporary. */
  private warnOnError(part: string, work: () => void): void {
    try {
      work();
      this.faults.delete(part);
    } catch (error) {
      const message = `${part} failed: ${errorMessage(error)}`;
      if (this.faults.get(part) !== message) this.emit({ type: "warning", message });
      this.faults.set(part, message);
    }
  }
}
