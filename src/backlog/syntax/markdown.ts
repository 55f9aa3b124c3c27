// It uses markdown-it, because mdast took about forty times as long on a long checklist.

import MarkdownIt, { type Token } from "markdown-it";
import { counted, oneLine, shortList, withoutControls } from "../../system/text.ts";
import type { Edit } from "../task.ts";

// What the Markdown formats are built on: headings and task-list items, with their places in the
// text. Lines count from 0.

export interface Heading {
  depth: number;
  text: string;
  line: number;
  /** The first line after the heading itself. */
  bodyLine: number;
}

export interface Checkbox {
  checked: boolean;
  /** The item's first paragraph, on one line. */
  text: string;
  line: number;
  /** The first line after the whole item. */
  endLine: number;
  /** The offset of the character between the brackets. */
  offset: number;
  parent: Checkbox | undefined;
}

export interface Outline {
  text: string;
  /** The lines of `text`, with comments and front matter replaced by spaces. */
  lines: string[];
  headings: Heading[];
  boxes: Checkbox[];
  codeLines: Set<number>;
  offsetOf(line: number): number;
}

const BOX = /^\[([ xX])\]\s+(\S[\s\S]*)$/;
const LOOKS_LIKE_A_BOX = /^[\s>]*(?:[-*+•–—]|\d+[.)])\s*\[([ xX~/!?>]?)\](?![(:[])\s*\S/;
const LOOKS_LIKE_A_TASK_HEADING = /^\s*#{2,6}\s*Task(?: \d+)? ?:/i;
/** Spaces that come with text copied from a web page or a word processor. */
const UNUSUAL_SPACE = /[\u00a0\u2000-\u200a\u202f\u3000]/g;
const FRONT_MATTER = /^---[ \t]*\r?\n(?:[\w-]+:|#)[\s\S]*?\n---[ \t]*(?=\r?\n|$)/;

const parser = new MarkdownIt("commonmark", { maxNesting: 100 }).disable("inline");

function blanked(text: string): string {
  return text.replace(/[^\r\n]/g, " ");
}

function lineStarts(text: string): number[] {
  return [0, ...[...text.matchAll(/\r\n?|\n/g)].map((match) => match.index + match[0].length)];
}

function codeLinesOf(tokens: Token[]): Set<number> {
  const lines = new Set<number>();
  for (const { type, map } of tokens) {
    if (!map || (type !== "fence" && type !== "code_block")) continue;
    for (let line = map[0]; line < map[1]; line++) lines.add(line);
  }
  return lines;
}

/**
 * Blanks HTML comments before parsing. Markdown ends a comment that opens mid-line at the next list
 * item, but the author meant it to run to its `-->`.
 */
function withoutComments(text: string, starts: number[]): string {
  const code = codeLinesOf(parser.parse(text, {}));
  const outsideCode = starts.map((start, line) => {
    const content = text.slice(start, starts[line + 1]);
    return code.has(line) ? blanked(content) : content.replace(/(`+)[^`].*?\1/g, blanked);
  });
  const searched = outsideCode.join("");
  let result = "";
  for (
    let open = searched.indexOf("<!--");
    open >= 0;
    open = searched.indexOf("<!--", result.length)
  ) {
    const close = text.indexOf("-->", open);
    if (close < 0) break;
    // If one task mentions "<!--" and another mentions "-->", the text between is not a comment.
    const span = text.slice(text.lastIndexOf("\n", open) + 1, close).split("\n");
    const isMention =
      span.length > 1 && [span[0], span.at(-1)].every((line = "") => LOOKS_LIKE_A_BOX.test(line));
    const end = isMention ? open + 4 : close + 3;
    result +=
      text.slice(result.length, open) + (isMention ? "<!--" : blanked(text.slice(open, end)));
  }
  return result + text.slice(result.length);
}

export function outlineOf(text: string): Outline {
  const starts = lineStarts(text);
  const plain = text.replace(UNUSUAL_SPACE, " ").replace(FRONT_MATTER, blanked);
  const visible = withoutComments(plain, starts);
  const tokens = parser.parse(visible, {});
  const offsetOf = (line: number): number => starts[line] ?? text.length;
  const headings: Heading[] = [];
  const boxes: Checkbox[] = [];
  const openItems: (Checkbox | undefined)[] = [];

  for (const [at, { type, tag, map }] of tokens.entries()) {
    const [line = 0, endLine = 0] = map ?? [];
    if (type === "heading_open") {
      headings.push({
        depth: Number(tag.slice(1)),
        text: tokens[at + 1]?.content.trim() ?? "",
        line,
        bodyLine: endLine,
      });
    } else if (type === "list_item_close") {
      openItems.pop();
    } else if (type === "list_item_open") {
      const paragraph = tokens[at + 2]?.type === "inline" ? tokens[at + 2] : undefined;
      const [, mark, rest] = BOX.exec(paragraph?.content ?? "") ?? [];
      const offset = visible.indexOf("[", offsetOf(paragraph?.map?.[0] ?? line)) + 1;
      const box = rest
        ? {
            checked: mark !== " ",
            text: rest.replace(/\s+/g, " "),
            line,
            endLine,
            offset,
            parent: openItems.findLast(Boolean),
          }
        : undefined;
      if (box) boxes.push(box);
      openItems.push(box);
    }
  }
  return {
    text,
    lines: visible.split(/\r\n?|\n/),
    headings,
    boxes,
    codeLines: codeLinesOf(tokens),
    offsetOf,
  };
}

/** Warns about lines that look like open tasks, but are not valid Markdown tasks. */
export function malformedTaskWarnings({ lines, headings, boxes, codeLines }: Outline): string[] {
  const real = new Set([...headings, ...boxes].map(({ line }) => line));
  const strays = lines.flatMap((text, line) => {
    if (real.has(line) || codeLines.has(line)) return [];
    const seen = withoutControls(text).replace(/\p{Cf}/gu, "");
    const mark = LOOKS_LIKE_A_BOX.exec(seen)?.[1];
    const isOpen = mark === undefined ? LOOKS_LIKE_A_TASK_HEADING.test(seen) : !/x/i.test(mark);
    return isOpen ? String(line + 1) : [];
  });
  if (strays.length === 0) return [];
  return [
    `no task is read at line ${shortList(strays)}: an open task starts with "- [ ] " or "### Task", and needs an empty line between it and any HTML`,
  ];
}

export function boxesOutside({ boxes }: Outline, sections: Section[]): Checkbox[] {
  let at = 0;
  return boxes.filter(({ line }) => {
    while ((sections[at]?.endLine ?? Number.POSITIVE_INFINITY) <= line) at++;
    return line < (sections[at]?.heading.line ?? Number.POSITIVE_INFINITY);
  });
}

/** Warns about unticked checkboxes that belong to no task. */
export function strayCheckboxWarnings(strays: Checkbox[]): string[] {
  const open = strays.filter(({ checked }) => !checked);
  const named = shortList(
    open.map(({ text, line }) => `"${oneLine(text, 60)}" (line ${line + 1})`),
    5,
  );
  return open.length > 0
    ? [`${counted(open.length, "open item")} outside any task will not be worked: ${named}`]
    : [];
}

export interface Section {
  heading: Heading;
  /** The first line after the section. */
  endLine: number;
}

/**
 * A section begins at each heading that `starts` accepts. It ends at the next such heading, or at a
 * heading of the same or a higher level for which `belongs` is false.
 */
export function sectionsOf(
  { headings, lines }: Outline,
  starts: (heading: Heading) => boolean,
  belongs: (heading: Heading) => boolean = () => false,
): Section[] {
  const sections: Section[] = [];
  let open: Section | undefined;
  for (const heading of headings) {
    const isStart = starts(heading);
    if (open && (isStart || (heading.depth <= open.heading.depth && !belongs(heading)))) {
      open.endLine = heading.line;
      open = undefined;
    }
    if (!isStart) continue;
    open = { heading, endLine: lines.length };
    sections.push(open);
  }
  return sections;
}

export function bodyOf({ lines }: Outline, { heading, endLine }: Section): string {
  return lines
    .slice(heading.bodyLine, endLine)
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

export function plainText(heading: Heading): string {
  return heading.text.replace(/\*\*|`|^[^\p{L}\p{N}]+/gu, "").replace(/\s+/g, " ");
}

export function tickEdits(box: Checkbox): Edit[] {
  return box.checked ? [] : [{ start: box.offset, end: box.offset + 1, text: "x" }];
}

/** Adds a block after the last line of text that lies before `endLine`. */
export function insertBlock(outline: Outline, endLine: number, block: string): Edit {
  const { text } = outline;
  const lastCharacter = text.slice(0, outline.offsetOf(endLine)).trimEnd().length;
  const start = lastCharacter + text.slice(lastCharacter).search(/[\r\n]|$/);
  // Without a blank line, text on the next line would become part of the block.
  const needsBlankLine =
    !block.endsWith("\n") && /^(\r\n?|\n)[ \t]*[^ \t\r\n]/.test(text.slice(start));
  return { start, end: start, text: `\n${block}${needsBlankLine ? "\n" : ""}` };
}
