// All output goes through this file, which removes secrets and terminal control sequences.
// Progress goes to stderr, and results go to stdout.
import * as colours from "kleur/colors";
import { JSON_VERSION } from "../../library/json.ts";
import { redact, redactedJson } from "../../system/redact.ts";
import { withoutControls } from "../../system/text.ts";

export type Tone = "plain" | "good" | "bad" | "warn" | "faint" | "strong";

const PAINTS: Record<Tone, (text: string) => string> = {
  plain: (text) => text,
  good: colours.green,
  bad: colours.red,
  warn: colours.yellow,
  faint: colours.dim,
  strong: colours.bold,
};

// `hasColour` decides for each stream. By itself, kleur would look only at stdout.
colours.$.enabled = true;

function hasColour(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

function styled(stream: NodeJS.WriteStream, text: string, tone: Tone): string {
  const plain = withoutControls(redact(text));
  // To GitHub Actions, a line that starts with two colons is a command.
  const safe = process.env.GITHUB_ACTIONS
    ? plain.replace(/^(\s*):(?=:)/gm, "$1: ").replaceAll("##[", "## [")
    : plain;
  return hasColour(stream) ? PAINTS[tone](safe) : safe;
}

const ERASE_DOWN = "\r\x1b[J";
const withoutWrapping = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

let statusLine: string | undefined;

/**
 * Shows a line below all other output; undefined removes it. The cursor stays at the line's start,
 * so erasing downwards clears the whole line even after a resize has wrapped it.
 */
export function setStatusLine(text: string | undefined): void {
  if (text === undefined && statusLine === undefined) return;
  statusLine = text;
  process.stderr.write(
    `${ERASE_DOWN}${text === undefined ? "" : `${withoutWrapping(styled(process.stderr, text, "faint"))}\r`}`,
  );
}

function writeAboveStatus(stream: NodeJS.WriteStream, text: string): void {
  const shown = statusLine;
  setStatusLine(undefined);
  stream.write(text);
  setStatusLine(shown);
}

export function printResult(text: string, tone: Tone = "plain"): void {
  writeAboveStatus(process.stdout, `${styled(process.stdout, text, tone)}\n`);
}

export function printProgress(text: string, tone: Tone = "plain"): void {
  writeAboveStatus(process.stderr, `${styled(process.stderr, text, tone)}\n`);
}

export function printJson(value: object): void {
  // JSON escapes the C0 controls itself, but not the C1 controls, which terminals also obey.
  const escaped = (control: string): string => `\\u00${control.charCodeAt(0).toString(16)}`;
  process.stdout.write(
    `${redactedJson({ version: JSON_VERSION, ...value }).replace(/\p{Cc}/gu, escaped)}\n`,
  );
}

export function printEvent(event: object): void {
  printJson({ ts: new Date().toISOString(), ...event });
}

/** Suggests the command to type next. */
export function printNext(command: string): void {
  printResult(`Next: ${command}`, "strong");
}

/** Prints a document such as a prompt. Control characters are removed only for a terminal. */
export function printDocument(text: string): void {
  process.stdout.write(process.stdout.isTTY ? withoutControls(redact(text)) : redact(text));
}

export function indented(text: string, by = "  "): string {
  return text.replace(/^(?=.)/gm, by);
}

/** Rows of cells as aligned lines. */
export function table(rows: string[][]): string {
  const widths =
    rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

/** Keeps the run going when its output is closed, for example by `head` or a closed terminal. */
export function ignoreClosedOutput(): void {
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}
