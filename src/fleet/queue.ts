// A repository's queue. BullMQ is not part of the bundle, and is loaded only from here.

import { createRequire } from "node:module";
import type * as BullMQ from "bullmq";
import * as z from "zod/mini";
import type { Outages } from "../store/outages.ts";
import { errorCode, errorMessage, InputError } from "../system/errors.ts";
import { hashOf } from "../system/hash.ts";
import { resolveOptionalPackage } from "../system/package.ts";
import type { QueueAddress } from "./address.ts";
import type { TrackJob } from "./job.ts";

export const PREFIX = "trackloop";
/** Outages are shared by all repositories, since a usage limit applies to the whole account. */
const OUTAGES = `${PREFIX}:outages`;
const REQUEST_TIMEOUT_MS = 4000;
export const RECONNECT_MS = 500;
const KEEP_FINISHED = { age: 7 * 24 * 3600 };

const outageSchema = z.object({
  kind: z.string(),
  seenAt: z.number(),
  resetsAt: z.optional(z.number()),
});

export function loadBullMQ(): typeof BullMQ {
  const file = resolveOptionalPackage(["bullmq"], process.cwd());
  if (file) return createRequire(file)(file);
  throw new InputError(
    "bullmq, which runs the queue, is not installed",
    "Install it beside trackloop: `npm install -g bullmq@5`, or without -g if trackloop is in your project.",
  );
}

export class UnreachableError extends InputError {
  constructor(address: QueueAddress, why: string) {
    super(
      `the queue at ${address.display} cannot be reached: ${why}`,
      "Check that Redis runs there, and the address and password in --queue or TRACKLOOP_QUEUE.",
    );
  }
}

/** The queue of one repository, so that a worker only gets jobs for repositories that it serves. */
export class TrackQueue {
  readonly address: QueueAddress;
  readonly jobs: BullMQ.Queue;
  private hasConnected = false;
  private lastError: string | undefined;

  private constructor(address: QueueAddress, repository: string) {
    this.address = address;
    this.jobs = new (loadBullMQ().Queue)(hashOf(repository), {
      prefix: PREFIX,
      connection: {
        url: address.url,
        retryStrategy: () => (this.hasConnected ? RECONNECT_MS : null),
      },
    });
    this.jobs.on("error", (error) => {
      this.lastError ??= errorMessage(error) || errorCode(error);
    });
  }

  static async open(address: QueueAddress, repository: string): Promise<TrackQueue> {
    const queue = new TrackQueue(address, repository);
    try {
      await queue.withTimeout(queue.jobs.waitUntilReady());
    } catch (error) {
      await queue.close();
      throw error;
    }
    queue.hasConnected = true;
    return queue;
  }

  /** Adds a timeout, since the Redis client would wait forever for a server that is gone. */
  async withTimeout<T>(request: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, REQUEST_TIMEOUT_MS, new Error("it does not answer"));
    });
    try {
      return await Promise.race([request, late]);
    } catch (error) {
      throw new UnreachableError(this.address, this.lastError ?? errorMessage(error));
    } finally {
      clearTimeout(timer);
      this.lastError = undefined;
    }
  }

  find(job: TrackJob): Promise<BullMQ.Job | undefined> {
    return this.withTimeout(this.jobs.getJob(idOf(job)));
  }

  /** Enqueues the track unless it is queued already. Returns its earlier job's state, if any. */
  async add(job: TrackJob): Promise<string | undefined> {
    await this.withTimeout((await this.jobs.client).hdel(this.withdrawals, idOf(job)));
    const earlier = await this.find(job);
    const state = earlier && (await this.withTimeout(earlier.getState()));
    if (state === "completed" || state === "failed") {
      await this.withTimeout(this.jobs.remove(idOf(job)));
    }
    // Promoting fails if a worker has just taken the job, which is what we wanted anyway.
    if (earlier && state === "delayed") await this.withTimeout(earlier.promote().catch(() => {}));
    const options = {
      jobId: idOf(job),
      removeOnComplete: KEEP_FINISHED,
      removeOnFail: KEEP_FINISHED,
    };
    await this.withTimeout(this.jobs.add("iteration", job, options));
    return state;
  }

  /** A running job cannot be removed, so this sets a flag that tells the next worker to stop. */
  async withdraw(job: TrackJob): Promise<boolean> {
    const entry = await this.find(job);
    if (!entry || entry.finishedOn) return false;
    await this.withTimeout((await this.jobs.client).hset(this.withdrawals, { [idOf(job)]: "1" }));
    // Wakes a paused track. Promoting fails for a job in any other state, which is harmless.
    await this.withTimeout(entry.promote().catch(() => {}));
    return true;
  }

  async isWithdrawn(job: TrackJob): Promise<boolean> {
    return (
      (await this.withTimeout((await this.jobs.client).hget(this.withdrawals, idOf(job)))) !== null
    );
  }

  private get withdrawals(): string {
    return this.jobs.toKey("withdrawn");
  }

  async outages(): Promise<Outages> {
    const stored = await this.withTimeout((await this.jobs.client).hgetall(OUTAGES));
    return Object.fromEntries(
      Object.entries(stored).map(([key, text]) => [
        key,
        outageSchema.safeParse(JSON.parse(text)).data,
      ]),
    );
  }

  /** Stores the outages that are newer than those in Redis, for all workers to see. */
  async share(outages: Outages): Promise<void> {
    const known = await this.outages();
    const client = await this.jobs.client;
    for (const [key, outage] of Object.entries(outages)) {
      if (!outage || outage.seenAt <= (known[key]?.seenAt ?? 0)) continue;
      await this.withTimeout(client.hset(OUTAGES, { [key]: JSON.stringify(outage) }));
    }
  }

  async close(): Promise<void> {
    this.hasConnected = false;
    // Closing fails if the server is gone, and then there is nothing to close.
    await this.withTimeout(this.jobs.close()).catch(() => {});
  }
}

function idOf({ root, track }: TrackJob): string {
  return `track-${hashOf([root, track])}`;
}
