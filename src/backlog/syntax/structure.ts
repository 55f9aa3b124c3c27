// The parts of a Markdown file that can be tasks, with their places in the text. Lines count from 0.

import type { Entry } from "./data.ts";

export interface Heading {
  /** Its position among the headings. */
  index: number;
  depth: number;
  /** It lies in a list item or a quote. */
  isNested: boolean;
  text: string;
  line: number;
  /** The first line after the heading itself. */
  bodyLine: number;
}

export interface Checkbox {
  checked: boolean;
  /** The character between the brackets. */
  mark: string;
  /** A star follows the brackets. */
  isStarred: boolean;
  /** The item's first paragraph, on one line. */
  text: string;
  line: number;
  /** The first line after the whole item. */
  endLine: number;
  /** The offset of the character between the brackets. */
  offset: number;
  parent: Checkbox | undefined;
}

export interface Structure {
  text: string;
  /** The lines of `text`, with comments and front matter replaced by spaces. */
  lines: string[];
  headings: Heading[];
  /** Lines such as "**Criteria:**", which act as small headings. */
  labels: { text: string; line: number }[];
  /** Standard task-list items: "[ ]" and "[x]". */
  boxes: Checkbox[];
  /** Those, and the marks that some tools add, such as "[-]" and "[ ]*". */
  boxesWithAnyMark: Checkbox[];
  /** Each table's header line, and then the lines of its rows. */
  tables: number[][];
  tableHeaders: Set<number>;
  codeLines: Set<number>;
  frontMatter: Entry | undefined;
  offsetOf(line: number): number;
}

/** For recognising a heading. It lacks markup and any emoji in front. */
export function plainText({ text }: Pick<Heading, "text">): string {
  return text.replace(/\*\*|`|^[^\p{L}\p{N}]+/gu, "").replace(/\s+/g, " ");
}
