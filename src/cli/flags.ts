// The flags and value parsers that only the command line has, beside those it shares with the library.

import { type Command, InvalidArgumentError } from "commander";
import { type RunFlags, someText } from "../library/flags.ts";
import { DURATION_WANTED } from "../store/settings/fields.ts";
import { parseSpan } from "../system/duration.ts";
import { InputError } from "../system/errors.ts";
import type { OutputOptions } from "./output/progress.ts";

export * from "../library/flags.ts";

export interface RunOptions extends RunFlags, OutputOptions {
  dryRun?: boolean;
  all?: boolean;
}

export function withChecks(command: Command): Command {
  return command.option("--check <command>", "a command that must pass; may be repeated", collect);
}

export function iterationNumber(written: string): number {
  if (/^\d+$/.test(written)) return Number(written);
  throw new InputError(
    `"${written}" is not an iteration`,
    "Give its number; `./loop status` shows the latest.",
  );
}

export function port(written: string): number {
  if (/^\d+$/.test(written) && Number(written) <= 65_535) return Number(written);
  throw new InvalidArgumentError("Write a number from 0 to 65535.");
}

export function span(written: string): number {
  const ms = parseSpan(written);
  if (ms !== undefined) return ms;
  throw new InvalidArgumentError(`Write ${DURATION_WANTED}.`);
}

export function collect(written: string, earlier: string[] = []): string[] {
  return [...earlier, someText(written)];
}

/** A span back from now, or a date with or without its time. */
export function instant(written: string): number {
  const span = parseSpan(written);
  if (span !== undefined) return Date.now() - span;
  // Without a time, JavaScript would take midnight in UTC.
  const date =
    /^\d{4}-\d\d-\d\d/.test(written) &&
    Date.parse(written.length === 10 ? `${written}T00:00` : written);
  if (date) return date;
  throw new InvalidArgumentError("Write a span such as 12h or 3d, or a date such as 2026-03-01.");
}
