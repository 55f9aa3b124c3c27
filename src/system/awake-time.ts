// Timeouts that leave out the time during which the machine slept, or this process was suspended.

const TICK_MS = 500;
/** A longer gap between two ticks means that this process was not running. */
const LONGEST_GAP_MS = 2000;

let lastTick: number | undefined;
let suspendedMs = 0;

/** How long this process has been suspended, since the first call. */
function timeSuspended(): number {
  const now = performance.now();
  if (lastTick === undefined) setInterval(timeSuspended, TICK_MS).unref();
  else if (now - lastTick > LONGEST_GAP_MS) suspendedMs += now - lastTick;
  lastTick = now;
  return suspendedMs;
}

/** Like `performance.now()`, on a clock that stands still during a suspension. */
export function awakeTime(): number {
  return performance.now() - timeSuspended();
}

/** Like `setTimeout`, on that clock. */
export class AwakeTimer {
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly ms: number,
    private readonly onExpiry: () => void,
  ) {
    this.restart();
  }

  restart(): void {
    this.clear();
    this.wait(this.ms);
  }

  clear(): void {
    clearTimeout(this.timer);
  }

  private wait(ms: number): void {
    const [due, suspendedBefore] = [awakeTime() + ms, timeSuspended()];
    this.timer = setTimeout(() => {
      if (timeSuspended() === suspendedBefore) this.onExpiry();
      // At least one tick, so that output which arrived during the suspension is read first.
      else this.wait(Math.max(due - awakeTime(), TICK_MS));
    }, ms);
  }
}
