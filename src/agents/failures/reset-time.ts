// Reads when a limit ends, from a vendor's notice.

import type { Component, ParsedComponents } from "chrono-node";
import { parse } from "chrono-node/en";
import { DateTime, FixedOffsetZone, IANAZone, Info } from "luxon";
import { parseDuration } from "../../system/duration.ts";
import { DAY_MS, MINUTE_MS } from "../../system/time-units.ts";

/**
 * "resets 5pm", printed at 5:02, means that the clocks differ slightly. It does not mean tomorrow.
 */
const JUST_PAST_MS = 10 * MINUTE_MS;

const EPOCH = /(?:\||resets?_?at\\?"?\s*[:=]\s*)(\d{10})(?:\d{3})?\b/i;
const SECONDS_FIELD = /(?:resets?_in_seconds|retry[-_]after)\\?"?\s*[:=]\s*"?(\d+)\b/i;
const AMOUNT = String.raw`\d+(?:\.\d+)? *(?:milliseconds?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?)(?![a-z])`;
const SPAN = new RegExp(
  String.raw`\b(?:(?:again|reset|retry|renew|refresh|available|resume|back)\w*[^.\d\n]{0,20}? (?:in|after)|wait(?: for)?|retryDelay\W+) ?(?:about |approximately |under |less than |~)?(${AMOUNT}(?:,? *(?:and )?${AMOUNT})*)`,
  "i",
);
const COUNTDOWN = /\bin (\d+):(\d\d):(\d\d)\b/i;
const LEAD_IN = /\b(reset|again|regain|until|available|renew|refresh|resume)/i;
const DAY_MONTH_YEAR =
  /\b(\d{1,2})\.? (?:de )?(\p{L}{3,})\.? (?:de )?(\d{4}),?(?: (?:às|à|um|a las|alle))?/u;
const MONTH_LANGUAGES = ["en", "pt", "es", "fr", "de", "it", "nl"];

/** Returns undefined if the text names no time. A time without a zone is read in `zone`. */
export function resetTimeIn(text: string, now: number, zone = "system"): number | undefined {
  const epoch = EPOCH.exec(text)?.[1];
  if (epoch) return Number(epoch) * 1000;
  const span =
    SECONDS_FIELD.exec(text)?.[1] ??
    SPAN.exec(text.replace(/\ban? (?=minute|hour|day|week)/gi, "1 "))?.[1]
      ?.replace(/,|and/g, " ")
      .replace(/milliseconds?/i, "ms");
  if (span) return now + (parseDuration(span) ?? 0);

  const [, hours, minutes, seconds] = COUNTDOWN.exec(text) ?? [];
  if (hours) return now + (parseDuration(`${hours}h ${minutes}m ${seconds}s`) ?? 0);

  const from = text.search(LEAD_IN);
  if (from < 0) return undefined;
  const phrase = text.slice(from).replace(DAY_MONTH_YEAR, inEnglish);
  const named = phrase
    .match(/\b[A-Z][a-z]+(?:\/[\w+-]+)+|(?<=\()UTC(?=\))/g)
    ?.find(IANAZone.isValidZone);
  return readCalendarTime(phrase, now, named ?? zone);
}

/** chrono reads the words, but knows no IANA zone, so Luxon works out the instant. */
function readCalendarTime(phrase: string, now: number, defaultZone: string): number | undefined {
  const reference = DateTime.fromMillis(now, { zone: defaultZone })
    .setZone("system", { keepLocalTime: true })
    .toJSDate();
  const said = parse(phrase, reference).find(
    ({ start }) => namesTime(start) || namesDay(start),
  )?.start;
  if (!said) return undefined;

  const part = (name: Component): number => said.get(name) ?? 0;
  const zone = said.isCertain("timezoneOffset")
    ? FixedOffsetZone.instance(part("timezoneOffset"))
    : defaultZone;
  const time = namesTime(said) ? { hour: part("hour"), minute: part("minute") } : {};
  const today = DateTime.fromMillis(now, { zone });
  const date = DateTime.utc(part("year"), part("month"), part("day"));

  // A notice may leave out the day or the year. Take the first choice that is not long past.
  let dates = [-1, 0, 1].map((days) => today.plus({ days }));
  if (said.isCertain("year")) dates = [date];
  else if (said.isCertain("day"))
    dates = [-1, 0, 1].map((years) => date.set({ year: today.year + years }));
  else if (said.isCertain("weekday")) dates = [date, date.plus({ weeks: 1 })];

  // When summer time ends, one clock time stands for two instants.
  const instants = dates
    .flatMap(({ year, month, day }): DateTime[] =>
      DateTime.fromObject({ year, month, day, ...time }, { zone }).getPossibleOffsets(),
    )
    .map((instant) => instant.toMillis())
    .sort((a, b) => a - b);
  const slack = said.isCertain("day") ? 30 * DAY_MS : JUST_PAST_MS;
  return instants.find((instant) => instant > now - slack) ?? instants.at(-1);
}

function namesTime(said: ParsedComponents): boolean {
  return said.isCertain("hour");
}

function namesDay(said: ParsedComponents): boolean {
  return said.isCertain("day") || said.isCertain("weekday");
}

/** "10 de jul. de 2026," becomes "2026-07-10 at". */
function inEnglish(whole: string, day: string, name: string, year: string): string {
  const month = MONTH_LANGUAGES.map((locale) =>
    Info.months("long", { locale }).findIndex((full) =>
      full.toLowerCase().startsWith(name.toLowerCase()),
    ),
  ).find((index) => index >= 0);
  if (month === undefined) return whole;
  return `${year}-${String(month + 1).padStart(2, "0")}-${day.padStart(2, "0")} at`;
}
