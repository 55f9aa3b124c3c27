import parse from "parse-duration";
import prettyMs from "pretty-ms";

const WITH_UNITS =
  /^(\d+(\.\d+)? *(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) *)+$/i;

/** Node fires a longer timer at once, so "never", written as a huge number, is cut to 24 days. */
const LONGEST_MS = 2 ** 31 - 1;

/** Milliseconds, from "90" (seconds), "20m" or "1h 30m". */
export function parseDuration(written: string | number): number | undefined {
  const ms = parseSpan(written);
  return ms && Math.min(ms, LONGEST_MS);
}

/** The same for a time that no timer waits for, which may therefore be of any length. */
export function parseSpan(written: string | number): number | undefined {
  const text = String(written).trim();
  const spelled = /^\d+(\.\d+)?$/.test(text) ? `${text}s` : text;
  // The library skips what it does not know, so the shape is tested first.
  if (!WITH_UNITS.test(spelled)) return undefined;
  return Math.round(parse(spelled) ?? 0);
}

export function formatDuration(ms: number): string {
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  return prettyMs(Math.round(ms / 1000) * 1000, { hideYear: true });
}

/** In UTC, which cannot be misread, and beside it on the user's own clock if that differs. */
export function formatTime(instant: number): string {
  const date = new Date(instant);
  const utc = date.toISOString().replace(/\.\d+Z$/, "Z");
  if (date.getTimezoneOffset() === 0) return utc;
  return `${utc} (${date.toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" })} here)`;
}
