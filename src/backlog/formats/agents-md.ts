// AGENTS.md: "### Task: <id>" blocks. What is done is recorded in .checkpoint.json.

import { slugOf } from "../../system/slug.ts";
import { bullets, paragraphs } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { stateFrom, statusFrom } from "../status.ts";
import {
  bodyOf,
  boxesOutside,
  insertBlock,
  type Outline,
  type Section,
  sectionsOf,
} from "../syntax/markdown.ts";
import { type Heading, plainText } from "../syntax/structure.ts";
import { type ParsedTask, priorityFrom } from "../task.ts";
import { FIELD, fieldsOf, itemsIn } from "./fields.ts";

const TASK_HEADING = /^Task(?: \d+)? ?: ?(.+)$/i;
const ID_AND_TITLE = /^(\S+?)(?::| [–—-]| (?=\()) ?\(?(.+?)\)?$/;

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
    fieldsOf(outline, section).names.some((name) => name !== "other"),
  );
  if (!hasFields && strays.length > 0) return undefined;
  return {
    found,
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
  const [, id = name, plainTitle] = ID_AND_TITLE.exec(name) ?? [];
  // A title beside an id stays as typed. Any other is the source of the id, and must not change.
  const typed = ID_AND_TITLE.exec(TASK_HEADING.exec(section.heading.text)?.[1] ?? "")?.[2];
  const title = plainTitle && (typed ?? plainTitle);
  const { get: field, firstLine } = fieldsOf(outline, section);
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
    ...stateFrom(statusFrom(firstLine("status"))),
    criteria: itemsIn([...field("success"), ...field("acceptance")]),
    coachChecks: itemsIn(field("coach")),
    description: paragraphs(
      field("description").join("\n").trim(),
      field("other").join("\n").trim(),
    ),
    priority: priorityFrom(firstLine("priority")),
    depends_on: idsIn("depends"),
    mentions: idsIn("dependencies"), // this field may also list packages
    line: section.heading.line + 1,
    endLine: section.endLine,
    tick: () => [],
  };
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
