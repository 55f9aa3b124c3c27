// Reading an agent's final message: its status line, its sections and its data.
import type * as z from "zod/mini";
import { keyName } from "../store/settings/validate.ts";
import { errorMessage } from "../system/errors.ts";
import { withoutControls } from "../system/text.ts";

export type AgentStatus =
  | { said: "done" }
  | { said: "blocked"; why: string }
  /**
   * `explicit` is false if the agent gave no status. `misplaced` is true if it wrote DONE or
   * BLOCKED somewhere other than the last line.
   */
  | { said: "continue"; explicit: boolean; misplaced: boolean };

interface Line {
  text: string;
  /** In a code fence or a quote, or indented as code. */
  quoted: boolean;
}

const FENCE = /^\s*(?:[-*] +)?(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const STATUS = /^status ?: *(continue|done|blocked)\b(.*)$/i;
const HEADING = /^ {0,3}(?:(#{1,6}) +(.*?)[ #:]*|\*\*([^*]+?):?\*\*:?\s*)$/;

/** Not markdown-it, which would treat a status line right after a quote as part of the quote. */
function linesOf(message: string): Line[] {
  let fence: string | undefined;
  return withoutControls(message)
    .split("\n")
    .map((text) => {
      const [, marks, rest = ""] = FENCE.exec(text) ?? [];
      const quoted = fence !== undefined || marks !== undefined || /^(\s*>| {4}|\t)/.test(text);
      if (fence === undefined) fence = marks;
      else if (marks?.startsWith(fence) && !rest.trim()) fence = undefined;
      return { text, quoted };
    });
}

/** Ignores bold and backticks around the status marker, but keeps them in a BLOCKED reason. */
function statusIn(text: string): RegExpExecArray | null {
  const bare = text
    .trim()
    .replace(/^[*_`]*(status)[*_`]* ?:[*_` ]*([a-z]+)[*_`]*/i, "$1: $2")
    .replace(/\*\*$/, "");
  return STATUS.exec(text.trim().startsWith("`") ? bare.replace(/`$/, "") : bare);
}

/** Only the last non-empty line counts, so merely mentioning "STATUS: DONE" has no effect. */
export function readStatus(message: string): AgentStatus {
  const last = linesOf(message).findLast(({ text }) => text.trim());
  const [, word, rest = ""] = (last && !last.quoted && statusIn(last.text)) || [];
  const said = word?.toLowerCase();
  if (said === "blocked") {
    return { said, why: rest.replace(/^[\s:—–-]+/, "") || "(no reason given)" };
  }
  if (said === "done" && /^[.!*_`]*$/.test(rest)) return { said };
  return {
    said: "continue",
    explicit: said === "continue",
    misplaced: said !== "continue" && /status\W{1,8}(done|blocked)/i.test(message),
  };
}

/** The text under the last heading of this name, without the status line. */
export function readSection(message: string, title: string): string | undefined {
  const lines = linesOf(message);
  const headings = lines.map(({ text, quoted }) => {
    const [, marks, name, boldName] = (!quoted && text.length < 200 && HEADING.exec(text)) || [];
    return {
      depth: marks?.length ?? 7,
      name: (name ?? boldName)?.replace(/[*:]/g, "").toLowerCase(),
    };
  });
  const start = headings.findLastIndex(({ name }) => name === title.toLowerCase());
  const depth = headings[start]?.depth;
  if (depth === undefined) return undefined;
  const end = headings.findIndex(
    (heading, at) => at > start && heading.name && heading.depth <= depth,
  );
  const body = lines
    .slice(start + 1, end < 0 ? undefined : end)
    .filter(({ text, quoted }) => quoted || !statusIn(text));
  return (
    body
      .map(({ text }) => text)
      .join("\n")
      .trim() || undefined
  );
}

/** Removes the prompt, which some CLIs print before their answer. */
export function withoutEcho(message: string, prompt: string): string {
  return message.replaceAll(prompt.trim(), "");
}

export type ReadData<T> = { valid: true; data: T } | { valid: false; errors: string[] };

/** The reply must be bare JSON, or end with one fenced block of it. */
export function readData<T>(message: string, schema: z.ZodMiniType<T>): ReadData<T> {
  const text = message.replace(/\r\n/g, "\n").trim();
  const opening = [...text.matchAll(/^ *`{3,}json *\n/gim)].at(-1);
  const block =
    opening && /^([\s\S]*)\n *`{3,}$/.exec(text.slice(opening.index + opening[0].length));
  let json: unknown;
  try {
    // Models write null for a field that they have nothing to say in.
    json = JSON.parse(block?.[1] ?? text, (_key, value) => value ?? undefined);
  } catch (error) {
    const fault = block
      ? `the json block does not parse: ${errorMessage(error)}`
      : "the reply does not end with a fenced json block";
    return { valid: false, errors: [fault] };
  }
  const result = schema.safeParse(json);
  if (result.success) return { valid: true, data: result.data };
  return { valid: false, errors: result.error.issues.map(describeIssue) };
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const key = keyName(issue.path) || "the reply";
  if (issue.code === "invalid_type") return `${key}: must be of type ${issue.expected}`;
  if (issue.code === "invalid_value") return `${key}: must be one of ${issue.values.join(", ")}`;
  return `${key}: ${issue.message}`;
}
