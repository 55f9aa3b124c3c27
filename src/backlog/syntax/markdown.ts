// Parses Markdown for the formats. It uses markdown-it, because mdast took about forty times as long on a long checklist.

import MarkdownIt, { type Token } from "markdown-it";
import { isMap, parseDocument } from "yaml";
import type { Edit } from "../task.ts";
import { type Entry, tooDeep } from "./data.ts";
import { Places } from "./places.ts";
import type { Checkbox, Heading, Structure } from "./structure.ts";

export interface Outline extends Structure {
  places: Places;
}

const BOX = /^\[([ xX])\]()\s+(\S[\s\S]*)$/;
const ANY_BOX = /^\[([ xX~/!?>-])\](\\?\*)?\s+(\S[\s\S]*)$/;
const LABEL = /^(\*\*[^*]{1,70}\*\*:?|[^*]{1,50}:)$/;
export const LOOKS_LIKE_A_BOX = /^[\s>]*(?:[-*+•–—]|\d+[.)])\s*\[([ xX~/!?>-]?)\](?![(:[])\s*\S/;
/** Spaces that come with text copied from a web page or a word processor. */
const UNUSUAL_SPACE = /[\u00a0\u2000-\u200a\u202f\u3000]/g;
const FRONT_MATTER = /^---[ \t]*\r?\n([\s\S]{0,100000}?)\n---[ \t]*(?=\r?\n|$)/;

/** The parser skips whatever lies deeper. Each level of a list counts twice. */
const MAX_NESTING = 100;

const parser = new MarkdownIt("commonmark", { maxNesting: MAX_NESTING })
  .enable("table")
  .disable("inline");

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

/** Text between two rules at the top is front matter only if it is a YAML mapping. */
function frontMatterIn(text: string): Entry | undefined {
  const yaml = FRONT_MATTER.exec(text)?.[1];
  if (yaml === undefined) return undefined;
  // Errors are tolerated, because tools write values such as `@name` that YAML does not allow.
  const { contents } = parseDocument(yaml.replace(/\r$/, ""), {
    schema: "failsafe",
    logLevel: "silent",
  });
  const hasTasks = /^[-*+] \[.\]/m.test(yaml);
  return isMap(contents) && !hasTasks ? contents.toJSON() : undefined;
}

/** `name` is for the error about a file that is nested too deeply. */
export function outlineOf(text: string, name?: string): Outline {
  const starts = lineStarts(text);
  const spaced = text.replace(UNUSUAL_SPACE, " ");
  const frontMatter = frontMatterIn(spaced);
  const visible = withoutComments(
    frontMatter ? spaced.replace(FRONT_MATTER, blanked) : spaced,
    starts,
  );
  const tokens = parser.parse(visible, {});
  const deepest = tokens.find(({ level }) => level >= MAX_NESTING - 1);
  if (deepest && name) throw tooDeep({ file: name, line: (deepest.map?.[0] ?? 0) + 1 });

  const offsetOf = (line: number): number => starts[line] ?? text.length;
  const markOffset = (line: number): number => visible.indexOf("[", offsetOf(line)) + 1;
  const headings: Heading[] = [];
  const labels: Outline["labels"] = [];
  const tables: number[][] = [];
  for (const [at, { type, tag, map, level }] of tokens.entries()) {
    const [line = 0, endLine = 0] = map ?? [];
    const content = tokens[at + 1]?.content.trim() ?? "";
    if (type === "heading_open") {
      headings.push({
        index: headings.length,
        depth: Number(tag.slice(1)),
        isNested: level > 0,
        text: content,
        line,
        bodyLine: endLine,
      });
    } else if (type === "paragraph_open" && level === 0) {
      const last = content.slice(content.lastIndexOf("\n") + 1).trim();
      if (LABEL.test(last)) labels.push({ text: last, line: endLine - 1 });
    } else if (type === "table_open") tables.push([]);
    else if (type === "tr_open") tables.at(-1)?.push(line);
  }
  const structure = {
    text,
    lines: visible.split(/\r\n?|\n/),
    ...{ headings, labels, tables, frontMatter, offsetOf },
    tableHeaders: new Set(tables.map(([header = 0]) => header)),
    boxes: boxesIn(tokens, BOX, markOffset),
    boxesWithAnyMark: boxesIn(tokens, ANY_BOX, markOffset),
    codeLines: codeLinesOf(tokens),
  };
  return { ...structure, places: new Places(structure) };
}

function boxesIn(
  tokens: Token[],
  pattern: RegExp,
  markOffset: (line: number) => number,
): Checkbox[] {
  const boxes: Checkbox[] = [];
  const openItems: (Checkbox | undefined)[] = [];
  for (const [at, { type, map }] of tokens.entries()) {
    if (type === "list_item_close") openItems.pop();
    if (type !== "list_item_open") continue;
    const [line = 0, endLine = 0] = map ?? [];
    const paragraph = tokens[at + 2]?.type === "inline" ? tokens[at + 2] : undefined;
    const [, mark = " ", star, rest] = pattern.exec(paragraph?.content ?? "") ?? [];
    const box = rest
      ? {
          ...{ mark, line, endLine },
          checked: /x/i.test(mark),
          isStarred: !!star,
          text: rest.replace(/\s+/g, " "),
          offset: markOffset(paragraph?.map?.[0] ?? line),
          parent: openItems.findLast(Boolean),
        }
      : undefined;
    if (box) boxes.push(box);
    openItems.push(box);
  }
  return boxes;
}

export function boxesOutside({ boxes }: Outline, sections: Section[]): Checkbox[] {
  let at = 0;
  return boxes.filter(({ line }) => {
    while ((sections[at]?.endLine ?? Number.POSITIVE_INFINITY) <= line) at++;
    return line < (sections[at]?.heading.line ?? Number.POSITIVE_INFINITY);
  });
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

export function tickEdits(box: Checkbox): Edit[] {
  return box.checked ? [] : [{ start: box.offset, end: box.offset + 1, text: "x" }];
}

/** Adds a block after the last line of text that lies before `endLine`. */
export function insertBlock(
  outline: Outline,
  endLine: number,
  block: string,
  isSpaced = true,
): Edit {
  const { text } = outline;
  const lastCharacter = text.slice(0, outline.offsetOf(endLine)).trimEnd().length;
  const start = lastCharacter + text.slice(lastCharacter).search(/[\r\n]|$/);
  // Without a blank line, text on the next line would become part of the block.
  const needsBlankLine =
    isSpaced && !block.endsWith("\n") && /^(\r\n?|\n)[ \t]*[^ \t\r\n]/.test(text.slice(start));
  return { start, end: start, text: `\n${block}${needsBlankLine ? "\n" : ""}` };
}
