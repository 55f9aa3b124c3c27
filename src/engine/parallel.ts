// Works a backlog's independent tasks in parallel, each in a job, and lands them one at a time.

import { readFileSync } from "node:fs";
import { sumSpent } from "../attempt/budget.ts";
import { announceReversal, PROTECTED_FILES_CHANGED } from "../attempt/findings.ts";
import { jobRun, type Run } from "../attempt/run.ts";
import { STOPPED, type Stop } from "../attempt/stop.ts";
import { nextTask, openTasks } from "../backlog/order.ts";
import type { Task } from "../backlog/task.ts";
import { readMessages } from "../store/inbox.ts";
import { jobPaths, jobsOf, loadJob } from "../store/jobs.ts";
import { Journal } from "../store/journal.ts";
import type { TrackPaths } from "../store/paths.ts";
import { displayPath } from "../store/project.ts";
import { requestedStop } from "../store/stop-request.ts";
import { isComplete, readMeta, type Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { isFile, writeAtomic } from "../system/files.ts";
import { JobPool } from "../system/job-pool.ts";
import { closeJob, closeOtherJobs, openJob, removeJob } from "../workflows/committing/jobs.ts";
import { branchTip } from "../workflows/committing/repository.ts";
import { capOf } from "../workflows/index.ts";
import { backlogOf } from "../workflows/tasks/backlog-file.ts";
import { landJob, openLanding } from "../workflows/tasks/land-job.ts";
import { tasks } from "../workflows/tasks/tasks.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { undo } from "../workspace/undo.ts";
import { afterIteration } from "./hooks.ts";
import { takeMessages } from "./inbox.ts";
import {
  type Outcome,
  runAttempt,
  stopBeforeIteration,
  stopWithoutAttempt,
  withRetries,
} from "./iteration.ts";
import { earlierStop } from "./reason-to-stop.ts";

/**
 * Jobs that start together compete for the processor at every step, and all finish late. Started in
 * turn, the first ones land while the others still work.
 */
const START_GAP_MS = 250;

interface Finished {
  task: Task;
  paths: TrackPaths;
  /** Set if the job stopped before it had a result for its parent track. */
  stop?: Stop | undefined;
}

/**
 * Whether the next tasks run as parallel jobs. A task that was begun in the track's own checkout is
 * finished there first. Jobs that an earlier run left are finished even without `parallel`.
 */
export function needsJobs({ settings, progress, paths }: Track): boolean {
  if (settings.workflow !== "tasks" || progress.task || !paths.isIsolated) return false;
  return settings.parallel > 1 || jobsOf(paths).length > 0;
}

/** Goes on until the track stops, or until `most` of its iterations have begun. */
export async function workInJobs(load: () => Track, run: Run, most: number): Promise<Outcome> {
  const queue = new LandingQueue(load, run, most);
  try {
    return await queue.work();
  } finally {
    await queue.close();
  }
}

function isEndOfBacklog(stop: Stop | undefined): boolean {
  return /^(completed|no_progress)/.test(stop?.reason ?? "");
}

/** The user may tick or remove a task while it is being worked. */
function isOpen(track: Track, task: Task): boolean {
  return openTasks(backlogOf(track).tasks).some(({ id }) => id === task.id);
}

class LandingQueue {
  private readonly load: () => Track;
  private readonly run: Run;
  /** Stops the jobs after an internal error. */
  private readonly stopJobs = new AbortController();
  private readonly pool: JobPool;
  /** The tasks that the pool is working on. */
  private readonly running = new Set<string>();
  private readonly finished: Finished[] = [];
  private readonly parent: TrackPaths;
  /** The track as it was last read, just after its meta.yaml was verified. */
  private track: Track;
  private landing: Finished | undefined;
  private left: number;
  private outcome: Outcome = {};
  private fault: unknown;
  /** What meta.yaml should hold. */
  private meta: Buffer;

  constructor(load: () => Track, run: Run, most: number) {
    this.load = load;
    this.run = run;
    this.left = most;
    this.track = load();
    this.parent = this.track.paths;
    this.pool = new JobPool(this.track.settings.parallel, START_GAP_MS);
    this.meta = readFileSync(this.parent.meta);
  }

  async work(): Promise<Outcome> {
    const { load, run } = this;
    const first = load();
    if (!earlierStop(first)) {
      const open = new Set(openTasks(backlogOf(first).tasks).map(({ id }) => id));
      await closeOtherJobs(
        first,
        (id) => open.has(id) && !first.meta.parked?.some(({ task }) => task === id),
        run.emit,
      );
    }

    for (;;) {
      if (this.fault) throw this.fault;
      await this.protectMeta();
      const hasNews = readMessages(this.parent).length > 0;
      takeMessages(this.parent);
      this.track = load();
      // An answer or a new task may have reopened the track.
      if (
        hasNews &&
        this.track.meta.termination_reason === "" &&
        isEndOfBacklog(this.outcome.stop)
      ) {
        this.outcome.stop = undefined;
      }
      this.startJobs();
      this.meta = readFileSync(this.parent.meta);

      this.landing = this.finished.shift();
      if (this.landing) {
        await this.land(this.landing).finally(() => {
          this.landing = undefined;
        });
      } else if (this.running.size > 0) await this.pool.anyEnded();
      else break;
    }

    const track = load();
    const stop = this.outcome.stop ?? stopBeforeIteration(track, run);
    return stop ? { ...this.outcome, ...stopWithoutAttempt(track, stop) } : this.outcome;
  }

  async close(): Promise<void> {
    this.stopJobs.abort(STOPPED);
    await this.pool.allEnded();
    if (Journal.find(this.parent)) return;

    // What unfinished jobs have spent counts too.
    for (const paths of jobsOf(this.parent).filter(
      (job) => isFile(job.meta) && !Journal.find(job),
    )) {
      const { spent } = readMeta(paths).value;
      if (!spent) continue;
      updateMeta(this.parent, { spent: sumSpent([readMeta(this.parent).value.spent, spent]) });
      updateMeta(paths, { spent: undefined });
    }
  }

  private startJobs(): void {
    const { track } = this;
    const { settings, meta, progress } = track;
    if (this.outcome.stop || stopBeforeIteration(track, this.run)) return;

    const busy = new Set([
      ...this.running,
      ...[...this.finished, this.landing].flatMap((each) => each?.task.id ?? []),
    ]);
    // If checks fail before any work, one task runs alone to fix them.
    const width =
      settings.baseline === "fix" && progress.baseline?.red.length
        ? Number(busy.size === 0)
        : settings.parallel;
    const iterationsLeft = Math.min(
      (capOf(track) ?? Infinity) - meta.iteration,
      (settings.budget.iterations ?? Infinity) - this.run.iterations,
    );
    const all = backlogOf(track).tasks;
    const parked = new Set(meta.parked?.map(({ task }) => task));
    const begun = jobsOf(this.parent).map(({ id }) => id);

    while (this.running.size < width && busy.size < iterationsLeft && this.left > 0) {
      const resumable =
        begun.length > busy.size
          ? openTasks(all).find(
              ({ id }) =>
                !busy.has(id) && !parked.has(id) && begun.includes(jobPaths(this.parent, id).id),
            )
          : undefined;
      const task = resumable ?? nextTask(all, parked, busy);
      if (!task) return;

      busy.add(task.id);
      this.left--;
      this.running.add(task.id);
      void this.pool.add(async () => {
        try {
          this.finished.push(await this.workJob(track, task));
        } catch (error) {
          if (error !== this.run.signal.reason && error !== STOPPED) this.fault ??= error;
        }
        this.afterJob(task);
      });
    }
  }

  /** Starts the next job at once, also during a landing, whose checks may take minutes. */
  private afterJob({ id }: Task): void {
    this.running.delete(id);
    if (
      !this.landing ||
      readMessages(this.parent).length > 0 ||
      this.fault ||
      this.stopJobs.signal.aborted ||
      this.finished.some(({ stop }) => stop)
    ) {
      return;
    }
    try {
      this.startJobs();
    } catch (error) {
      this.fault = error;
    }
  }

  /** Runs the tasks workflow in the job, until the task is approved or parked, or the run stops. */
  private async workJob(parent: Track, task: Task): Promise<Finished> {
    await this.run.claim?.(task.id); // if another run has it, it is no longer open below
    const paths = await openJob(parent, task.id, () => branchTip(parent), this.run);
    const load = (): Track => loadJob(parent, paths);
    const run = jobRun(
      { ...this.run, signal: AbortSignal.any([this.run.signal, this.stopJobs.signal]) },
      paths,
      task.id,
      () => tasks.open(load()),
    );

    for (;;) {
      const { progress, meta } = load();
      if (progress.handedIn || meta.parked || !isOpen(parent, task)) return { task, paths };
      if (this.outcome.stop || requestedStop(paths)) {
        return { task, paths, stop: this.outcome.stop ?? STOPPED };
      }

      const { stop, counted, record } = await withRetries(parent, run, () =>
        runAttempt(load(), run, tasks.open(load()), tasks.iterate),
      );
      if (stop && !counted) this.outcome.record = record;
      if (stop) return { task, paths, stop: counted || !isOpen(parent, task) ? undefined : stop };
    }
  }

  private async land({ task, paths, stop }: Finished): Promise<void> {
    const { load, run, outcome } = this;
    if (stop || run.signal.aborted) {
      outcome.stop ??= stop;
      return;
    }
    const track = load();
    if (!isOpen(track, task)) return closeJob(track, paths, run.emit);

    const landed = await runAttempt(track, run, openLanding(task), (attempt) =>
      landJob(attempt, paths, task),
    );
    if (landed.counted && track.settings.on.iteration) {
      await afterIteration(load(), run, landed.record);
    }
    this.meta = readFileSync(this.parent.meta);
    this.outcome = {
      ...landed,
      stop: outcome.stop && !isComplete(load().meta) ? outcome.stop : landed.stop,
    };

    const after = load();
    const isOver =
      after.meta.parked?.some((entry) => entry.task === task.id) || !isOpen(after, task);
    if (isOver) await removeJob(after, paths, run.emit);
  }

  /**
   * Puts back the parent's meta.yaml if an agent changed it. The jobs' own guards cannot cover that
   * file, because every landing changes it.
   */
  private async protectMeta(): Promise<void> {
    const { project, meta: file } = this.parent;
    if (isFile(file) && readFileSync(file).equals(this.meta)) return;
    const changes = [{ path: displayPath(project, file), before: "ours", after: versionOf(file) }];
    const undone = await undo({
      project,
      changes,
      reason: PROTECTED_FILES_CHANGED,
      putBack: () => writeAtomic(file, this.meta),
    });
    if (undone) announceReversal(this.run.emit, { ...undone, reason: PROTECTED_FILES_CHANGED });
  }
}
