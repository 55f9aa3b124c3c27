// A Markdown plan: "### Task 1: title" sections. A task is done when all its checkboxes are.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import {
  bodyOf,
  boxesOutside,
  type Checkbox,
  insertBlock,
  type Outline,
  plainText,
  type Section,
  sectionsOf,
  strayCheckboxWarnings,
  tickEdits,
} from "../syntax/markdown.ts";
import type { Edit, ParsedTask } from "../task.ts";

const TASK_HEADING = /^(?:Task|Iteration) (\d+(?:\.\d+)*[a-z]?) ?[:.)–—-] ?(.+)$/i;

export const markdownPlan: Format = ({ outline }) => {
  if (!outline) return undefined;
  const sections = sectionsOf(outline, (heading) => TASK_HEADING.test(plainText(heading)));
  const last = sections.at(-1);
  if (!last) return undefined;

  const remaining = outline.boxes.toReversed();
  const takeBefore = (line: number): Checkbox[] => {
    const taken: Checkbox[] = [];
    while ((remaining.at(-1)?.line ?? line) < line) taken.push(remaining.pop() as Checkbox);
    return taken;
  };
  const found = sections.map((section): ParsedTask => {
    const [, ownId, title = ""] = TASK_HEADING.exec(plainText(section.heading)) ?? [];
    takeBefore(section.heading.line);
    const boxes = takeBefore(section.endLine);
    return {
      ownId,
      title,
      done: boxes.length > 0 && boxes.every(({ checked }) => checked),
      criteria: boxes.map(({ text }) => text),
      description: bodyOf(outline, section),
      line: section.heading.line + 1,
      tick: () => (boxes.length > 0 ? boxes.flatMap(tickEdits) : [doneBox(outline, section)]),
    };
  });

  return {
    format: "markdown-plan",
    found,
    warnings: strayCheckboxWarnings(boxesOutside(outline, sections)),
    append({ title, description, criteria }) {
      const heading = `${"#".repeat(last.heading.depth)} Task ${nextId(found) ?? found.length + 1}: ${title}`;
      const boxes = (criteria?.length ? criteria : [title])
        .map((criterion) => `- [ ] ${criterion}`)
        .join("\n");
      return insertBlock(
        outline,
        last.endLine,
        `\n${[heading, description, boxes].filter(Boolean).join("\n\n")}`,
      );
    },
  };
};

/** Adds a ticked checkbox to a section that has none, which could otherwise never be done. */
function doneBox(outline: Outline, { heading, endLine }: Section): Edit {
  // An indented first line would merge into the new list item, so the item then goes last.
  const first = outline.lines.slice(heading.bodyLine, endLine).find((line) => line.trim());
  const isIndented = /^\s/.test(first ?? "");
  return insertBlock(outline, isIndented ? endLine : heading.bodyLine, "\n- [x] Done\n");
}
