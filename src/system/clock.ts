import { setTimeout as sleep } from "node:timers/promises";

/**
 * The clock for rate limits, outages and budgets. Tests replace both functions to skip long waits.
 * Timeouts and file times always use the real clock.
 */
export const clock = {
  now: (): number => Date.now(),
  sleep: (ms: number): Promise<void> => sleep(ms),
};
