// A Markdown plan: "### Task 1: title" sections, whose checkboxes are their criteria.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { sectionsOf } from "../syntax/markdown.ts";
import { markIn } from "../syntax/marks.ts";
import { type Heading, plainText } from "../syntax/structure.ts";
import { SectionTasks, undecorated } from "./sections.ts";

const TASK_HEADING = /^(?:Task|Iteration) (\d+(?:\.\d+)*[a-z]?) ?[:.)–—-] ?(.+)$/i;

export const markdownPlan: Format = ({ outline }) => {
  if (!outline) return undefined;
  const isTask = (heading: Heading): boolean =>
    TASK_HEADING.test(plainText({ text: markIn(outline, heading)?.title ?? heading.text }));
  const sections = sectionsOf(outline, isTask);
  if (sections.length === 0) return undefined;

  const tasks = new SectionTasks(outline, sections, {
    boxesCount: true,
    name(text) {
      const [, ownId, title = ""] =
        TASK_HEADING.exec(undecorated(text)) ?? TASK_HEADING.exec(plainText({ text })) ?? [];
      return { ownId, title };
    },
  });
  const { found } = tasks;
  return {
    found,
    append: (task) =>
      tasks.append(`Task ${nextId(found) ?? found.length + 1}: ${task.title}`, task),
  };
};
