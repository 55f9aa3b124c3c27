import parse from "parse-duration";
import prettyMs from "pretty-ms";

const WITH_UNITS =
  /^(\d+(\.\d+)? *(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) *)+$/i;

/** Node fires longer timers immediately, so durations are capped at about 24 days. */
const LONGEST_MS = 2 ** 31 - 1;

/** Milliseconds, from "90" (seconds), "20m" or "1h 30m". */
export function parseDuration(written: string | number): number | undefined {
  const ms = parseSpan(written);
  return ms && Math.min(ms, LONGEST_MS);
}

/** Like `parseDuration`, but with no cap. Do not pass the result to a timer. */
export function parseSpan(written: string | number): number | undefined {
  const text = String(written).trim();
  const spelled = /^\d+(\.\d+)?$/.test(text) ? `${text}s` : text;
  // parse-duration ignores words that it does not know, so the format is checked first.
  if (!WITH_UNITS.test(spelled)) return undefined;
  return Math.round(parse(spelled) ?? 0);
}

export function formatDuration(ms: number): string {
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))}s`;
  return prettyMs(Math.round(ms / 1000) * 1000, { hideYear: true });
}

/** Formats the time in UTC, followed by the local time if that differs. */
export function formatTime(instant: number): string {
  const date = new Date(instant);
  const utc = date.toISOString().replace(/\.\d+Z$/, "Z");
  if (date.getTimezoneOffset() === 0) return utc;
  return `${utc} (${date.toLocaleString("en-GB", { weekday: "short", hour: "2-digit", minute: "2-digit" })} here)`;
}
