import { AwakeTimer } from "../system/awake-time.ts";
import type { AgentError, AgentEvent } from "./adapter.ts";

const MAX_FAILURES_IN_A_ROW = 3;
const LONGEST_SILENT_WAIT_MS = 30_000;

/**
 * Aborts a call whose CLI keeps retrying, or waits silently for a rate limit. Several CLIs have no
 * flag to prevent this, and would use up the `timeout` while another model could be tried.
 */
export class RetryWatch {
  /** The error that made the watch abort the call. */
  gaveUpOn: AgentError | undefined;
  private readonly controller = new AbortController();
  /** Aborted when the caller's signal is, or when the call is given up. */
  readonly signal: AbortSignal;
  private failures = 0;
  private silence: AwakeTimer | undefined;

  constructor(outer: AbortSignal) {
    this.signal = AbortSignal.any([outer, this.controller.signal]);
  }

  onEvent(event: AgentEvent): void {
    this.clearSilenceTimer();
    if (event.type !== "retry") {
      this.failures = 0;
      return;
    }
    if (event.hasFallback) return;
    const giveUp = (): void => {
      this.gaveUpOn = { ...event.error, retried: true };
      this.controller.abort();
    };
    if (++this.failures >= MAX_FAILURES_IN_A_ROW) giveUp();
    else if (event.mayWaitLong) this.silence = new AwakeTimer(LONGEST_SILENT_WAIT_MS, giveUp);
  }

  /** Call this when the CLI prints anything, and when the call ends. */
  clearSilenceTimer(): void {
    this.silence?.clear();
  }
}
