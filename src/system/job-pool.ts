import PQueue from "p-queue";

/** Runs jobs in the order given, at most `width` at once, and starts them at least `gapMs` apart. */
export class JobPool {
  private readonly queue: PQueue;

  constructor(width: number, gapMs = 0) {
    this.queue = new PQueue({
      concurrency: width,
      ...(gapMs > 0 && { interval: gapMs, intervalCap: 1, strict: true }),
    });
  }

  add<T>(job: () => Promise<T>): Promise<T> {
    const result = this.queue.add(job);
    result.catch(() => {}); // the caller may look at a failure only after other jobs have ended
    return result;
  }

  /** Resolves when any job ends, whether or not it failed. */
  async anyEnded(): Promise<void> {
    if (this.queue.pending + this.queue.size > 0)
      await new Promise<void>((ended) => this.queue.once("next", ended));
  }

  allEnded(): Promise<void> {
    return this.queue.onIdle();
  }
}

/** Runs `job` for each item, `width` at a time. A failure is thrown only after all jobs end. */
export async function mapConcurrently<Item, Result>(
  items: Item[],
  width: number,
  job: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const pool = new JobPool(width);
  const results = items.map((item) => pool.add(() => job(item)));
  await pool.allEnded();
  return Promise.all(results);
}
