// The worker takes jobs from BullMQ. If BullMQ hands out a job twice, the lease on the push makes
// sure that only one result counts.

import { once } from "node:events";
import { join } from "node:path";
import type { Job, Worker } from "bullmq";
import { EXIT } from "../engine/stops.ts";
import { clock } from "../system/clock.ts";
import { formatTime } from "../system/duration.ts";
import { errorCode, errorMessage, InputError } from "../system/errors.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { redactedJson } from "../system/redact.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { transfer } from "../workspace/transfer.ts";
import type { QueueAddress, Remote } from "./address.ts";
import { type JobRun, runJob, type ServedRepository } from "./iteration.ts";
import {
  type FleetEvent,
  type JobProgress,
  jobSchema,
  parseJobProgress,
  type Report,
  type TrackEnding,
} from "./job.ts";
import { loadBullMQ, PREFIX, RECONNECT_MS, TrackQueue, UnreachableError } from "./queue.ts";

export interface WorkerRequest {
  address: QueueAddress;
  remotes: Remote[];
  concurrency: number;
  leaseMs: number;
  report: Report;
  /** On abort, the worker finishes its running iterations and takes no new jobs. */
  signal: AbortSignal;
}

/** The limit for a whole submission. It ends a track that crashes every worker that takes it. */
const MAX_STALLS = 10;
const MAX_FAULTS = 4;
const FAULT_PAUSE_MS = 5000;
/** A paused track is rechecked at least this often, since its settings may have changed. */
const LONGEST_DELAY_MS = 15 * MINUTE_MS;
const REPEAT_WARNING_MS = 60_000;

export async function serve(request: WorkerRequest): Promise<void> {
  const { address, remotes, report, signal } = request;
  const queues: TrackQueue[] = [];
  try {
    const served: ServedRepository[] = [];
    for (const remote of remotes) {
      const queue = await TrackQueue.open(address, remote.name);
      queues.push(queue);
      served.push({ remote, queue, report, objects: await cloneOf(remote) });
    }
    if (signal.aborted) return;

    const running = new Set<Promise<unknown>>();
    const workers = served.map((each) => startWorker(request, each, running));
    const names = remotes.map(({ name }) => name).join(", ");
    report({ type: "ready", message: `Serving ${names} from ${address.display}.` });
    await once(signal, "abort");

    // `close` waits for Redis, which may be gone, so only the running jobs are awaited without a
    // timeout.
    const closed = Promise.all(workers.map((worker) => worker.close()));
    while (running.size > 0) await Promise.allSettled(running);
    await queues[0]?.withTimeout(closed).catch(() => {});
  } finally {
    await Promise.all(queues.map((queue) => queue.close()));
  }
}

/** Job checkouts borrow this clone's objects, and so fetch only newer commits. */
async function cloneOf({ url, name }: Remote): Promise<string> {
  const folder = makeTemporaryFolder("clone");
  try {
    await transfer(["clone", "-q", "--bare", "--no-local", "--", url, "."], folder);
  } catch (error) {
    throw new InputError(
      `${name} cannot be cloned: ${errorMessage(error)}`,
      "Check --repo, and that git on this machine can reach it without asking for a password.",
    );
  }
  return join(folder, "objects");
}

function startWorker(
  { address, concurrency, leaseMs, report }: WorkerRequest,
  served: ServedRepository,
  running: Set<Promise<unknown>>,
): Worker {
  const { Worker, DelayedError, UnrecoverableError } = loadBullMQ();
  const work = async (entry: Job, token: string | undefined): Promise<TrackEnding> => {
    const job = jobSchema.safeParse(entry.data).data;
    if (job?.repository !== served.remote.name) {
      const why = job ? "it is for a repository that this worker was not given" : "it is malformed";
      report({ type: "refused", message: `A job was refused: ${why}.` });
      throw new UnrecoverableError(`a worker refused the job: ${why}`);
    }
    const jobRun = {
      job,
      progress: parseJobProgress(entry.progress),
      submittedAt: entry.timestamp,
    };
    const pending = runAndPlanNext(served, jobRun);
    running.add(pending);
    const next = await pending.finally(() => running.delete(pending));
    report({ ...next.event, track: job.track });
    if ("ending" in next) return JSON.parse(redactedJson(next.ending));

    // The same entry goes to the back of the queue. Finishing it and adding another would be two
    // steps, between which a crash could lose the track.
    await entry.updateProgress(
      JSON.parse(redactedJson({ ...next.progress, news: next.event.message })),
    );
    await entry.moveToDelayed(Date.now() + Math.min(next.delayMs, LONGEST_DELAY_MS), token);
    throw new DelayedError();
  };

  const worker = new Worker(served.queue.jobs.name, work, {
    prefix: PREFIX,
    connection: { url: address.url, retryStrategy: () => RECONNECT_MS },
    concurrency,
    lockDuration: leaseMs,
    stalledInterval: Math.ceil(leaseMs / 2),
    maxStalledCount: MAX_STALLS,
    runRetryDelay: RECONNECT_MS,
  });
  const warnedAt = new Map<string, number>();
  return worker.on("error", (error) => {
    const message = `The queue at ${address.display}: ${errorMessage(error) || errorCode(error)}`;
    if (Date.now() - (warnedAt.get(message) ?? 0) < REPEAT_WARNING_MS) return;
    warnedAt.set(message, Date.now());
    report({ type: "warning", message });
  });
}

type Next = { event: FleetEvent } & (
  | { ending: TrackEnding }
  | { progress: JobProgress; delayMs: number }
);

async function runAndPlanNext(served: ServedRepository, jobRun: JobRun): Promise<Next> {
  const progress = { ...jobRun.progress, faults: 0 };
  try {
    const outcome = await runJob(served, jobRun);
    switch (outcome.type) {
      case "recorded":
        return {
          event: { type: "recorded", message: `iteration ${outcome.iteration} is recorded` },
          progress: { faults: 0, iterations: progress.iterations + 1 },
          delayMs: 0,
        };
      case "superseded": {
        const message = "the branch had moved on, so an iteration was dropped";
        return { event: { type: "superseded", message }, progress, delayMs: 0 };
      }
      case "paused": {
        const message = `no model is available until ${formatTime(outcome.until)}`;
        return {
          event: { type: "paused", message },
          progress: { ...progress, waitingSince: progress.waitingSince ?? clock.now() },
          delayMs: outcome.until - clock.now(),
        };
      }
      case "stopped":
        return endWith(outcome.ending);
    }
  } catch (error) {
    return afterFailure(error, jobRun.progress);
  }
}

function afterFailure(error: unknown, progress: JobProgress): Next {
  const detail = errorMessage(error);
  const failed = { reason: "fault", headline: "a worker could not run it", detail };
  if (error instanceof InputError && !(error instanceof UnreachableError)) {
    return endWith({ ...failed, exit_code: EXIT.badInput, advice: error.remedy });
  }
  const faults = progress.faults + 1;
  if (faults >= MAX_FAULTS) {
    return endWith({ ...failed, exit_code: EXIT.fault, advice: "Fix that, and submit again." });
  }
  return {
    event: { type: "warning", message: `${detail} (it will be tried again)` },
    progress: { ...progress, faults },
    delayMs: FAULT_PAUSE_MS * 2 ** progress.faults,
  };
}

function endWith(ending: TrackEnding): Next {
  const message = `${ending.headline} (exit ${ending.exit_code}). ${ending.detail ?? ""}`.trim();
  return { event: { type: "stopped", message }, ending };
}
