// The one scheduler: tasks, build steps and tracks all run side by side through it.

/** Runs jobs, at most `width` at once, in the order given. */
export class JobPool {
  private readonly width: number;
  private readonly waiting: (() => void)[] = [];
  private readonly unfinished = new Set<Promise<unknown>>();
  private running = 0;

  constructor(width: number) {
    this.width = width;
  }

  /** The jobs that run or wait. */
  get size(): number {
    return this.running + this.waiting.length;
  }

  add<T>(job: () => Promise<T>): Promise<T> {
    const result = this.run(job);
    const ended: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.unfinished.delete(ended));
    this.unfinished.add(ended);
    return result;
  }

  /** Resolves when any job ends, whether or not it failed. */
  async anyEnded(): Promise<void> {
    if (this.unfinished.size > 0) await Promise.race(this.unfinished);
  }

  async allEnded(): Promise<void> {
    while (this.unfinished.size > 0) await Promise.all(this.unfinished);
  }

  private async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.running < this.width) this.running++;
    else await new Promise<void>((start) => this.waiting.push(start));
    try {
      return await job();
    } finally {
      // A waiting job takes over this one's place.
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}

/** One job for each item. A failure is thrown only once all jobs have ended. */
export async function sideBySide<Item, Result>(
  items: Item[],
  width: number,
  job: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const pool = new JobPool(width);
  const results = items.map((item) => pool.add(() => job(item)));
  await pool.allEnded();
  return Promise.all(results);
}
