// The labelled parts of a task's section, such as "**Success criteria:**".

import type { Outline, Section } from "../syntax/markdown.ts";

// Labels vary: "**Description:**", "- **Description**:", "#### Description", or plain text.
const FIELD_NAMES =
  "description|(?:success|acceptance) criteria|coach checks?|priority|status|depends on|dependencies";
export const FIELD = new RegExp(
  `^ {0,3}(?:[-*+] +|#+ +)?[*_]*(${FIELD_NAMES})[*_]*(?: ?\\([^)]*\\))?[*_]* ?(?::[*_]*(.*))?$`,
  "i",
);
const OTHER_FIELD = /^(?:[-*+] +)?\*\*[^*]{1,30}(?::\*\*|\*\*:)|^#+ /;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?(.*)$/;

/** A field is named by the start of its label. Lines outside any known field are under "other". */
export interface Fields {
  names: string[];
  get(start: string): string[];
  firstLine(start: string): string | undefined;
}

export function fieldsOf({ lines, codeLines }: Outline, { heading, endLine }: Section): Fields {
  const fields = new Map<string, string[]>();
  let name = "other";
  for (let at = heading.bodyLine; at < endLine; at++) {
    const line = lines[at]?.trimEnd() ?? "";
    const isProse = !codeLines.has(at);
    const [, label, rest = ""] = (isProse && FIELD.exec(line)) || [];
    // Unless the fields are themselves bullets, "- **Bold**: text" is a list item, not a field.
    const isItem =
      /^[-*+] /.test(line) &&
      !/^[-*+] /.test(lines[heading.bodyLine + 1] || lines[heading.bodyLine] || "");
    if (label) name = label.toLowerCase();
    else if (isProse && OTHER_FIELD.test(line) && !isItem) name = "other";
    if (!fields.has(name)) fields.set(name, []);
    if (!/^(---+|\*\*\*+)$/.test(line)) fields.get(name)?.push(label ? rest : line);
    // A list of dependencies ends with its paragraph.
    if (name.startsWith("depend") && !line && fields.get(name)?.some((text) => text.trim()))
      name = "other";
  }
  const get = (start: string): string[] =>
    [...fields].find(([label]) => label.startsWith(start))?.[1] ?? [];
  return {
    names: [...fields.keys()],
    get,
    firstLine: (start) =>
      get(start)
        .find((line) => line.trim())
        ?.trim(),
  };
}

/** Splits lines into list items. Text without bullets is one item. */
export function itemsIn(lines: string[]): string[] {
  const items: string[] = [];
  for (const line of lines.filter((text) => text.trim())) {
    const item = LIST_ITEM.exec(line)?.[1];
    items.push(item ?? `${items.pop() ?? ""} ${line.trim()}`.trim());
  }
  return items;
}
