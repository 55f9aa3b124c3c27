// A repository's queue. BullMQ is not part of the bundle, and is loaded only from here.

import { createRequire } from "node:module";
import { join } from "node:path";
import type * as BullMQ from "bullmq";
import * as z from "zod/mini";
import type { Outages } from "../store/outages.ts";
import { errorCode, errorMessage, InputError } from "../system/errors.ts";
import { hashOf } from "../system/hash.ts";
import { packageFile } from "../system/package.ts";
import type { QueueAddress } from "./address.ts";
import type { TrackJob } from "./job.ts";

export const PREFIX = "trackloop";
/** One for all repositories, since a limit is the account's. */
const OUTAGES = `${PREFIX}:outages`;
const PATIENCE_MS = 4000;
export const RECONNECT_MS = 500;
const KEEP_FINISHED = { age: 7 * 24 * 3600 };

const outageSchema = z.object({
  kind: z.string(),
  seenAt: z.number(),
  resetsAt: z.optional(z.number()),
});

export function loadBullMQ(): typeof BullMQ {
  for (const manifest of [packageFile("package.json"), join(process.cwd(), "package.json")]) {
    try {
      return createRequire(manifest)("bullmq");
    } catch (error) {
      if (errorCode(error) !== "MODULE_NOT_FOUND") throw error;
    }
  }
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

/** Each repository has its own, so that no worker is offered what it cannot serve. */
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
      await queue.promptly(queue.jobs.waitUntilReady());
    } catch (error) {
      await queue.close();
      throw error;
    }
    queue.hasConnected = true;
    return queue;
  }

  /** Left alone, the client would wait for a lost server for ever. */
  async promptly<T>(request: Promise<T>): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(reject, PATIENCE_MS, new Error("it does not answer"));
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
    return this.promptly(this.jobs.getJob(idOf(job)));
  }

  /** A track has one entry, so adding it twice does nothing. Returns the state that it was in. */
  async add(job: TrackJob): Promise<string | undefined> {
    await this.promptly((await this.jobs.client).hdel(this.withdrawals, idOf(job)));
    const earlier = await this.find(job);
    const state = earlier && (await this.promptly(earlier.getState()));
    if (state === "completed" || state === "failed") {
      await this.promptly(this.jobs.remove(idOf(job)));
    }
    // It fails if a worker has just taken the job, which is as good.
    if (earlier && state === "delayed") await this.promptly(earlier.promote().catch(() => {}));
    const options = {
      jobId: idOf(job),
      removeOnComplete: KEEP_FINISHED,
      removeOnFail: KEEP_FINISHED,
    };
    await this.promptly(this.jobs.add("iteration", job, options));
    return state;
  }

  /** A job that a worker holds cannot be removed, so its next worker is told to end it. */
  async withdraw(job: TrackJob): Promise<boolean> {
    const entry = await this.find(job);
    if (!entry || entry.finishedOn) return false;
    await this.promptly((await this.jobs.client).hset(this.withdrawals, { [idOf(job)]: "1" }));
    await this.promptly(entry.promote().catch(() => {})); // it fails unless the track is paused
    return true;
  }

  async isWithdrawn(job: TrackJob): Promise<boolean> {
    return (
      (await this.promptly((await this.jobs.client).hget(this.withdrawals, idOf(job)))) !== null
    );
  }

  private get withdrawals(): string {
    return this.jobs.toKey("withdrawn");
  }

  async outages(): Promise<Outages> {
    const stored = await this.promptly((await this.jobs.client).hgetall(OUTAGES));
    return Object.fromEntries(
      Object.entries(stored).map(([key, text]) => [
        key,
        outageSchema.safeParse(JSON.parse(text)).data,
      ]),
    );
  }

  /** Tells all workers of those that are news. */
  async share(outages: Outages): Promise<void> {
    const known = await this.outages();
    const client = await this.jobs.client;
    for (const [key, outage] of Object.entries(outages)) {
      if (!outage || outage.seenAt <= (known[key]?.seenAt ?? 0)) continue;
      await this.promptly(client.hset(OUTAGES, { [key]: JSON.stringify(outage) }));
    }
  }

  async close(): Promise<void> {
    this.hasConnected = false;
    await this.promptly(this.jobs.close()).catch(() => {}); // a lost server needs no goodbye
  }
}

function idOf({ root, track }: TrackJob): string {
  return `track-${hashOf([root, track])}`;
}
