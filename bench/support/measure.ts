// What the benchmarks share.

const cleanUps: (() => void)[] = [];
process.on("exit", removeSandboxes);

/** Removes the sandboxes and ends their processes, which would keep the benchmark from exiting. */
export function removeSandboxes(): void {
  for (const cleanUp of cleanUps.splice(0)) cleanUp();
}

/** Stands in for a test's context: its sandboxes are removed when the benchmark ends. */
export const untilExit = { after: (cleanUp: () => void) => cleanUps.push(cleanUp) };

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? 0;
}

export function rounded(value: number, digits = 2): number {
  return Number(value.toFixed(digits));
}

export async function timeOf(work: () => unknown): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The median of each measure. The measures alternate, so that machine load affects all alike. */
export async function medians(
  rounds: number,
  measures: Record<string, () => Promise<number>>,
): Promise<Record<string, number>> {
  const taken = Object.entries(measures).map(([name, measure]) => ({ name, measure, all: [] }));
  for (let round = 0; round < rounds; round++) {
    for (const { measure, all } of taken) all.push(await measure());
  }
  return Object.fromEntries(taken.map(({ name, all }) => [name, median(all)]));
}

/** Prints the times, each with its ratio to the first. */
export function printBesideFirst(title: string, times: Record<string, number>): void {
  const [first = 0] = Object.values(times);
  const rows = Object.entries(times).map(([name, ms]) => [
    name,
    { ms: rounded(ms, 1), ratio: rounded(ms / first) },
  ]);
  console.log(title);
  console.table(Object.fromEntries(rows));
}
