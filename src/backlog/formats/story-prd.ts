// A PRD of "### US-001: title" stories, whose checkboxes are their criteria.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { boxesOutside, sectionsOf } from "../syntax/markdown.ts";
import { markIn } from "../syntax/marks.ts";
import type { Heading } from "../syntax/structure.ts";
import { OWN_ID } from "./checklist.ts";
import { type Named, SectionTasks, undecorated } from "./sections.ts";

/** "US-001", "US1", "Story 2.1" or "TASK-7", but not "P0" or "M1", which name groups of tasks. */
const STORY =
  /^(?:(?:[Uu]ser |USER )?(?:[Ss]tory|STORY) #?(\d+(?:\.\d+)*)|((?:US ?|[A-Z]{1,10}(?:-[A-Z]{1,10})*-[A-Z]?|[A-Z]{1,3}(?=\d{3}))\d+(?:[.-]\d+)*[a-z]?))(?:\s*[:.)–—|-]\s*|\s+)(.+)$/;
const SURELY_A_STORY = /^(US|(user )?story)\b|^US\d/i;

export const storyPrd: Format = ({ outline, isChosen }) => {
  if (!outline) return undefined;
  const textOf = (heading: Heading): string =>
    undecorated(markIn(outline, heading)?.title ?? heading.text);
  const hasId = outline.headings.filter(
    (heading) => !heading.isNested && STORY.test(textOf(heading)),
  );
  // Beside stories, "FR-1" is a requirement, and an epic or the document may have an id too.
  const stories = hasId.filter((heading) => SURELY_A_STORY.test(textOf(heading)));
  const innermost = hasId.filter(
    ({ depth }, at) => depth > 1 && (hasId[at + 1]?.depth ?? 0) <= depth,
  );
  const headings = new Set(stories.length > 0 ? stories : innermost);
  const sections = sectionsOf(outline, (heading) => headings.has(heading));
  if (sections.length === 0) return undefined;

  const tasks = new SectionTasks(outline, sections, { boxesCount: true, name });
  const { found } = tasks;
  if (!isChosen) {
    const outside = new Set(boxesOutside(outline, sections));
    const inside = outline.boxes.filter((box) => !outside.has(box));
    // Boxes with ids of their own are tasks, listed by story. So are those in a plan further down.
    const areTasks = inside.filter(({ text }) => OWN_ID.test(text) && !/^AC/.test(text));
    if (areTasks.length * 2 > inside.length) return undefined;
    if (inside.length === 0 && !tasks.hasStatuses && (outside.size > 0 || stories.length === 0))
      return undefined;
  }
  return {
    found,
    append(task) {
      const id = nextId(found) ?? String(found.length + 1);
      return tasks.append(`${/^\d/.test(id) ? "Story " : ""}${id}: ${task.title}`, task);
    },
  };
};

function name(text: string): Named {
  const [, number, id, title = ""] = STORY.exec(undecorated(text)) ?? [];
  return { ownId: number ?? id, title };
}
