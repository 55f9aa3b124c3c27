// What the formats share in which a task is a heading with the text below it.

import { bullets, paragraphs } from "../../system/text.ts";
import { doneText, openText, stateFrom } from "../status.ts";
import { insertion } from "../syntax/data.ts";
import { bodyOf, insertBlock, type Outline, type Section, tickEdits } from "../syntax/markdown.ts";
import {
  type Mark,
  markIn,
  type PlacedStatus,
  replacing,
  statusLineUnder,
} from "../syntax/marks.ts";
import type { Checkbox, Heading } from "../syntax/structure.ts";
import { type Edit, type NewTask, type ParsedTask, priorityFrom } from "../task.ts";
import { fieldsOf, itemsIn } from "./fields.ts";

export interface Named {
  ownId: string | undefined;
  title: string;
}

export interface SectionStyle {
  /** Splits a heading's text, which is given without its status mark. */
  name(text: string): Named;
  /** If so, a section is also done once all its boxes are ticked, and ticking it ticks them. */
  boxesCount: boolean;
}

interface Marked {
  section: Section;
  mark: Mark | undefined;
  statusLine: PlacedStatus | undefined;
  boxes: Checkbox[];
}

export class SectionTasks {
  readonly found: ParsedTask[];
  private readonly all: Marked[];
  private readonly marks: Mark[];
  private readonly statusLines: PlacedStatus[];

  constructor(
    private readonly outline: Outline,
    sections: Section[],
    private readonly style: SectionStyle,
  ) {
    const remaining = outline.boxes.toReversed();
    const takeBefore = (line: number): Checkbox[] => {
      const taken: Checkbox[] = [];
      while ((remaining.at(-1)?.line ?? line) < line) taken.push(remaining.pop() as Checkbox);
      return taken;
    };
    this.all = sections.map((section) => {
      const { heading, endLine } = section;
      takeBefore(heading.line);
      const [mark, statusLine] = [markIn(outline, heading), statusLineUnder(outline, heading)];
      return { section, mark, statusLine, boxes: takeBefore(endLine) };
    });
    this.marks = this.all.flatMap(({ mark }) => mark ?? []);
    this.statusLines = this.all.flatMap(({ statusLine }) => statusLine ?? []);
    this.found = this.all.map((marked) => this.read(marked));
  }

  get hasStatuses(): boolean {
    return this.marks.length + this.statusLines.length > 0;
  }

  /** Adds a section after the last one. */
  append(title: string, { title: fallback, description, criteria = [] }: NewTask): Edit {
    const { outline, statusLines } = this;
    const { heading, endLine } = (this.all.at(-1) as Marked).section;
    const boxes = (criteria.length > 0 ? criteria : [fallback]).map((text) => `[ ] ${text}`);
    const block = paragraphs(
      `${"#".repeat(heading.depth)} ${title}`,
      statusLines.length > 0 && `**Status:** ${openText(statusLines, "Not started")}`,
      description,
      this.style.boxesCount
        ? bullets(boxes)
        : criteria.length > 0 && `**Success criteria:**\n${bullets(criteria)}`,
    );
    return insertBlock(outline, endLine, `\n${block}`);
  }

  private read(marked: Marked): ParsedTask {
    const { outline, style } = this;
    const { section, mark, statusLine, boxes } = marked;
    const { heading } = section;
    const fields = fieldsOf(outline, section);
    const status = statusLine ?? mark;
    const text = mark?.title ?? heading.text;
    const isTicked = style.boxesCount && boxes.length > 0 && boxes.every(({ checked }) => checked);
    const state = status && stateFrom(status);
    const isStruck = /^~~.*~~$/.test(text) || /[:.] ~~.*~~$/.test(text);
    return {
      ...style.name(text),
      ...(isTicked || state?.done ? { done: true } : state),
      ...(isStruck && { dropped: "it is struck through" }),
      criteria:
        boxes.length > 0
          ? boxes.map((box) => box.text)
          : itemsIn([...fields.get("success"), ...fields.get("acceptance")]),
      description: bodyOf(outline, section),
      priority: style.boxesCount ? undefined : priorityFrom(fields.firstLine("priority")),
      follows:
        [...fields.get("depends"), ...fields.get("dependencies")].join(" ").match(/[\w.-]*\d/g) ??
        [],
      line: heading.line + 1,
      endLine: section.endLine,
      tick: () => this.tick(marked),
    };
  }

  private tick({ section, mark, statusLine, boxes }: Marked): Edit[] {
    const { outline, marks, statusLines, style } = this;
    const edits = [
      ...(mark && mark.state !== "done" ? [replacing(mark, doneText(mark, marks))] : []),
      ...(statusLine ? [replacing(statusLine, doneText(statusLine, statusLines))] : []),
      ...(style.boxesCount ? boxes.flatMap(tickEdits) : []),
    ];
    if (edits.length > 0) return edits;
    const example = marks.find(({ state }) => state === "done");
    return [
      style.boxesCount && !example
        ? doneBox(outline, section)
        : doneMark(outline, section.heading, example),
    ];
  }
}

/** Adds a ticked checkbox to a section that has none, which could otherwise never be done. */
function doneBox(outline: Outline, { heading, endLine }: Section): Edit {
  // An indented first line would merge into the new list item, so the item then goes last.
  const first = outline.lines.slice(heading.bodyLine, endLine).find((line) => line.trim());
  const isIndented = /^\s/.test(first ?? "");
  return insertBlock(outline, isIndented ? endLine : heading.bodyLine, "\n- [x] Done\n");
}

/** Marks a heading in the way of the `example`. */
function doneMark(
  outline: Outline,
  { line, bodyLine, text }: Heading,
  example: Mark | undefined,
): Edit {
  const fallback = outline.text.includes("✅") || isAscii(outline.text) ? "✅" : "DONE";
  const sign = example?.text ?? fallback;
  const written = /^\p{L}/u.test(sign) ? `[${sign}]` : sign;
  const source = outline.lines[line] ?? "";
  const start = outline.offsetOf(line) + Math.max(0, source.indexOf(text));
  const isOneLine = bodyLine - line <= 2 && source.includes(text);
  return (example?.isLeading && !/\s/.test(sign)) || !isOneLine
    ? insertion(start, `${written} `)
    : insertion(start + text.length, ` ${written}`);
}

/** Any other file may be in Windows-1252, which has no ✅. */
function isAscii(text: string): boolean {
  return !/[^\p{ASCII}]/u.test(text);
}

/** A heading's text without the bold or the emoji around its id. The title stays as typed. */
export function undecorated(text: string): string {
  return text
    .replace(/^[^\p{L}\p{N}*`[~]+/u, "")
    .replace(/^~~(.*)~~$/, "$1")
    .replace(/^\*\*(.+?)\*\*/, "$1")
    .replace(/^(?:`([^`\s]+)`|\[([^\]\s]+)\](?!\())(?=[: ])/, "$1$2")
    .replace(/\s+/g, " ");
}
