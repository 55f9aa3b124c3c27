import { stripVTControlCharacters } from "node:util";
import { readRange, statIfPresent } from "./files.ts";
import { redact } from "./redact.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** What a prompt says in place of an empty part. */
export const NONE = "(none)";

/** Keeps the head and the tail: a tool names its first error at the top and sums up at the end. */
export function clip(whole: string, limit: number): string {
  const text = redact(whole); // first, since half a secret would no longer be recognised
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return joinEnds(text.slice(0, half), `${text.length - 2 * half} characters`, text.slice(-half));
}

/** Like `clip`, for a file of any size. A missing file reads as empty. */
export function readClipped(file: string, limit: number): string {
  const size = sizeOf(file);
  if (size <= limit) return readTail(file, limit);
  const half = Math.floor(limit / 2);
  const head = readRange(file, 0, half).toString();
  return joinEnds(head, `${size - 2 * half} bytes`, readTail(file, half));
}

export function readTail(file: string, limit: number): string {
  const size = sizeOf(file);
  const length = Math.min(size, limit);
  return length === 0 ? "" : readRange(file, size - length, length).toString();
}

export function sizeOf(file: string): number {
  const stats = statIfPresent(file);
  return stats?.isFile() ? stats.size : 0;
}

function joinEnds(head: string, amount: string, tail: string): string {
  return `${head}\n[… ${amount} left out …]\n${tail}`;
}

/** Removes whatever a terminal would obey rather than show. Tabs and newlines stay. */
export function withoutControls(text: string): string {
  return stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu, "");
}

/** Makes text fit for a message: one short line, redacted, with no terminal control codes. */
export function oneLine(text: string, limit = 200): string {
  const line = withoutControls(redact(text)).replace(/\s+/g, " ").trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1)}…`;
}

/** A Markdown code block whose fence is longer than any that the text could close it with. */
export function fenced(text: string, language = "text"): string {
  let length = 3;
  for (const [run] of text.matchAll(/`{3,}/g)) length = Math.max(length, run.length + 1);
  const fence = "`".repeat(length);
  return `${fence}${language}\n${text}${text.endsWith("\n") ? "" : "\n"}${fence}`;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function numbered(items: string[]): string {
  return items.map((item, index) => `${index + 1}. ${item}`).join("\n");
}

/** Joins the non-empty parts with blank lines. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** "a, b, c and 40 more": a list that stays short however many items there are. */
export function shortList(items: string[], most = 8): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function counted(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** For text with Markdown's code fences in it that is to be shown as plain words. */
export function withoutFences(text: string): string {
  return text.replace(/\s*`{3,}(?:(?:text|json|sh|diff|yaml)\b)?\s*/g, " ").trim();
}
