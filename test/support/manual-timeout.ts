// Timeouts that expire when a script says so, so that no outcome depends on the machine's speed.
import { join } from "node:path";
import { CHECKOUT } from "./sandbox.ts";

/** The setting to use. The program has no timer of its own with this length. */
export const MANUAL_TIMEOUT = "13m";

/** Shell lines that make the current timeout expire, and then hang. */
export const TIMES_OUT = 'touch "$OUT/time-is-up"; sleep 300';

export function useManualTimeout(p) {
  p.env.MANUAL_TIMEOUT_MS = String(13 * 60_000);
  p.env.NODE_OPTIONS = `--require "${join(CHECKOUT, "test/support/manual-timeout.cjs")}"`;
}
