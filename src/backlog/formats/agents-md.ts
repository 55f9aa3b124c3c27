// AGENTS.md: "### Task: <id>" blocks. What is done is recorded in .checkpoint.json.

import { slugOf } from "../../system/slug.ts";
import { bullets, paragraphs } from "../../system/text.ts";
import type { Format } from "../format.ts";
import {
  bodyOf,
  boxesOutside,
  type Heading,
  insertBlock,
  type Outline,
  plainText,
  type Section,
  sectionsOf,
  strayCheckboxWarnings,
} from "../syntax/markdown.ts";
import { type ParsedTask, priorityFrom, saysDone, saysDropped } from "../task.ts";

const TASK_HEADING = /^Task(?: \d+)? ?: ?(.+)$/i;
const ID_AND_TITLE = /^(\S+?)(?::| [–—-]| (?=\()) ?\(?(.+?)\)?$/;

// Field labels vary: "**Description:**", "- **Description**:", "#### Description", or plain text.
const FIELD_NAMES =
  "description|(?:success|acceptance) criteria|coach checks?|priority|status|depends on|dependencies";
const FIELD = new RegExp(
  `^ {0,3}(?:[-*+] +|#+ +)?[*_]*(${FIELD_NAMES})[*_]*(?: ?\\([^)]*\\))?[*_]* ?(?::[*_]*(.*))?$`,
  "i",
);
const OTHER_FIELD = /^(?:[-*+] +)?\*\*[^*]{1,30}(?::\*\*|\*\*:)|^#+ /;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)]) +(?:\[[ xX]\] +)?(.*)$/;

const isTaskHeading = (heading: Heading): boolean => TASK_HEADING.test(plainText(heading));

export const agentsMd: Format = ({ outline }) => {
  if (!outline) return undefined;
  const isField = (heading: Heading): boolean => heading.depth > 2 && FIELD.test(heading.text);
  const sections = sectionsOf(outline, isTaskHeading, isField);
  const last = sections.at(-1);
  // If every task heading is numbered, the file is a Markdown plan instead.
  if (!last || !sections.some(({ heading }) => /^Task ?:/i.test(plainText(heading)))) {
    return undefined;
  }
  const found = sections.map((section) => readTask(outline, section));
  const strays = boxesOutside(outline, sections);
  // A checklist may also have a "Task:" heading, but has no fields under it.
  const hasFields = sections.some((section) =>
    [...fieldsOf(outline, section).keys()].some((name) => name !== "other"),
  );
  if (!hasFields && strays.length > 0) return undefined;
  return {
    format: "agents-md",
    found,
    warnings: strayCheckboxWarnings(strays),
    append({ title, description = title, criteria, coach_checks = [] }) {
      const block = paragraphs(
        `${"#".repeat(last.heading.depth)} Task: ${slugOf(title)}`,
        `**Description:** ${description === title ? title : `${title}\n${description}`}`,
        `**Success criteria:**\n${bullets(criteria?.length ? criteria : [title])}`,
        coach_checks.length > 0 && `**Coach checks:**\n${bullets(coach_checks)}`,
      );
      return insertBlock(outline, last.endLine, `\n${block}`);
    },
  };
};

function readTask(outline: Outline, section: Section): ParsedTask {
  const name = TASK_HEADING.exec(plainText(section.heading))?.[1] ?? "";
  const [, id = name, title] = ID_AND_TITLE.exec(name) ?? [];
  const fields = fieldsOf(outline, section);
  const field = (start: string): string[] =>
    [...fields].find(([label]) => label.startsWith(start))?.[1] ?? [];
  const firstLine = (start: string): string | undefined =>
    field(start)
      .find((line) => line.trim())
      ?.trim();
  const hasOwnId = !id.includes(" ");
  const idsIn = (start: string): string[] =>
    field(start)
      .join(",")
      .replace(/\([^)]*\)/g, "")
      .split(/[,;]| and /)
      .map((word) => word.replace(/^[\s`*-]+|[\s`*.]+$/g, ""))
      .filter((word) => word && !word.includes(" ") && !/^(none|n\/a|—)$/i.test(word));
  return {
    ownId: hasOwnId ? id : undefined,
    title: title ?? (hasOwnId ? (firstLine("description") ?? id) : name),
    done: saysDone(firstLine("status")),
    dropped: saysDropped(firstLine("status")),
    criteria: itemsIn([...field("success"), ...field("acceptance")]),
    coachChecks: itemsIn(field("coach")),
    description: paragraphs(
      field("description").join("\n").trim(),
      fields.get("other")?.join("\n").trim(),
    ),
    priority: priorityFrom(firstLine("priority")),
    depends_on: idsIn("depends"),
    mentions: idsIn("dependencies"), // this field may also list packages
    line: section.heading.line + 1,
    tick: () => [],
  };
}

/** Groups a task's lines by field name. Lines outside any known field go under "other". */
function fieldsOf(
  { lines, codeLines }: Outline,
  { heading, endLine }: Section,
): Map<string, string[]> {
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
  }
  return fields;
}

/** Splits lines into list items. Text without bullets is one item. */
function itemsIn(lines: string[]): string[] {
  const items: string[] = [];
  for (const line of lines.filter((text) => text.trim())) {
    const item = LIST_ITEM.exec(line)?.[1];
    items.push(item ?? `${items.pop() ?? ""} ${line.trim()}`.trim());
  }
  return items;
}

/** What AGENTS.md says about the project, for prompts. */
export interface Guidance {
  /** About, Architecture, Conventions and Skills. */
  conventions: string;
  coachConfiguration: string;
}

export function guidanceIn(outline: Outline): Guidance {
  const under = (title: RegExp): string => {
    // Task headings end a section, so that a task is never quoted as a convention.
    const sections = sectionsOf(
      outline,
      (heading) => isTaskHeading(heading) || (heading.depth <= 2 && title.test(heading.text)),
    );
    const wanted = sections.filter(
      (section) => !isTaskHeading(section.heading) && bodyOf(outline, section),
    );
    return paragraphs(
      ...wanted.map(
        (section) => `### ${plainText(section.heading)}\n\n${bodyOf(outline, section)}`,
      ),
    );
  };
  return {
    conventions: under(/^\W*(about|architecture|conventions|skills)\b/i),
    coachConfiguration: under(/^\W*coach config/i),
  };
}
