// Marks a done task open again. Formats only know how to tick, so this tries the edits that could be
// the reverse of a tick, and has the file's own format confirm one.

import { decodeExactly } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { type Backlog, parseBacklog, type Source } from "./backlog.ts";
import { DONE_MARK } from "./status.ts";
import type { Edit } from "./task.ts";

/** A word says "done" only in a task's first line, in a table, or in a field such as these. */
const HOLDS_STATUS =
  /^\s*\||\b(status|state|done|pass(es|ed|ing)?|complete\w*|finished|implemented)\b[\s"'*_`]*[:=]|^\W*\w+\W*$/i;
const OPPOSITES: Record<string, string> = {
  true: "false",
  yes: "no",
  "100%": "0%",
  "[x]": "[ ]",
  x: " ",
};
const OPEN_WORDS: Record<string, string> = {
  beads: "open",
  taskmaster: "pending",
  "backlog-md": "To Do",
};
const MOST_TRIED_ALONE = 30;

/** The file with this task open, and every other task as it was. */
export function unticked(bytes: Buffer, source: Source, id: string): Buffer {
  const backlog = parseBacklog(bytes, source);
  const task = backlog.tasks.find((each) => each.id === id);
  if (!task?.done) return bytes;
  const { text, encode } = decodeExactly(bytes);
  const marks = marksOf(text, backlog, task.line);
  const signs = marks.filter(({ start, end }) => !/\p{L}{2}/u.test(text.slice(start, end)));
  const choices = [
    marks,
    marks.map((mark) =>
      signs.includes(mark) && mark.text !== "[ ]" ? { ...mark, text: "" } : mark,
    ),
    ...marks.slice(0, MOST_TRIED_ALONE).flatMap((mark) => [[mark], [{ ...mark, text: "" }]]),
    marks.filter(({ text: open }) => open !== "[ ]"),
  ];

  const fitting = choices.flatMap((edits) => {
    const edited = encode(
      edits.reduceRight(
        (all, edit) => all.slice(0, edit.start) + edit.text + all.slice(edit.end),
        text,
      ),
    );
    const reread = readAs(edited, backlog);
    const isRight = (each: (typeof backlog.tasks)[number], at: number): boolean => {
      const { id: was, title, done } = backlog.tasks[at] ?? {};
      return (
        each.id === was &&
        each.title === title &&
        (was === id ? !each.done && !each.held && !each.dropped : each.done === done)
      );
    };
    return reread?.tasks.length === backlog.tasks.length && reread.tasks.every(isRight)
      ? { edited, reread }
      : [];
  });
  // The best edit is one that a tick would undo exactly.
  const best = fitting.find(({ reread }) => reread.ticked([id]).equals(bytes)) ?? fitting[0];
  if (best) return best.edited;
  throw new InputError(
    `task ${id} cannot be marked as open`,
    "Untick it by hand, commit that, and try again.",
    { file: source.name, line: task.line },
  );
}

function readAs(bytes: Buffer, { path, name, format }: Backlog): Backlog | undefined {
  try {
    return parseBacklog(bytes, { path, name, format });
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Each sign or word for "done" between the task's first line and the next task's, with its opposite. */
function marksOf(text: string, { tasks, format }: Backlog, first: number): Edit[] {
  const last = tasks.reduce(
    (least, { line }) => (line > first ? Math.min(least, line - 1) : least),
    Infinity,
  );
  let offset = 0;
  return text.split("\n").flatMap((line, at) => {
    const start = offset;
    offset += line.length + 1;
    if (at + 1 < first || at + 1 > last) return [];
    return [...line.matchAll(DONE_MARK)].flatMap(({ 0: mark, index }) => {
      const isWord = /^\w/.test(mark);
      const isKey = /^[\s"'*_`]*[:=]/.test(line.slice(index + mark.length));
      if (isWord && (isKey || (at + 1 !== first && !HOLDS_STATUS.test(line)))) return [];
      const word = OPEN_WORDS[format] ?? (/^\p{Lu}/u.test(mark) ? "Pending" : "pending");
      return {
        start: start + index,
        end: start + index + mark.length,
        text: OPPOSITES[mark.toLowerCase()] ?? (isWord ? word : "⬜"),
      };
    });
  });
}
