// Headings with a status line or a mark, such as "## Stage 2: Reports ✅".

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { statusFrom } from "../status.ts";
import { boxesOutside, type Outline, sectionsOf } from "../syntax/markdown.ts";
import { markIn, statusLineUnder } from "../syntax/marks.ts";
import type { Heading } from "../syntax/structure.ts";
import { type Named, SectionTasks, undecorated } from "./sections.ts";

const NUMBERED =
  /^(?:(phase|stage|step|milestone|sprint|part|feature|task|item|slice|week) #?(\d+(?:\.\d+)*[a-z]?|[A-Z]\b)|(\d+(?:\.\d+)+|\d+(?=[.):])|[A-Z]{1,8}-?\d+(?:\.\d+)*))(?:\s*[:.)–—-]\s*|\s+|$)(.*)$/i;

/** Sections that a plan has besides its tasks. */
const NO_TASK =
  /^\W*(overview|summary|introduction|background|context|goals?|notes?|references?|resources|legend|contents|table of contents|status|progress|changelog|log|next steps|open questions|risks|dependencies|architecture|(success|acceptance) criteria|definition of done|checklist|tasks)\W*$/i;

/** Whether the heading reads like "Phase 2: …", and so like a piece of work. */
export function isStepHeading({ text }: Heading): boolean {
  return NUMBERED.exec(undecorated(text))?.[1] !== undefined;
}

export const headings: Format = ({ outline, isChosen }) => {
  if (!outline) return undefined;
  const chosen = new Set(taskHeadings(outline, isChosen));
  const sections = sectionsOf(outline, (heading) => chosen.has(heading));
  if (sections.length === 0) return undefined;

  if (!isChosen) {
    // Checkboxes are the likelier tasks, unless they are criteria, or few and elsewhere.
    const outside = new Set(boxesOutside(outline, sections));
    const boxes = outline.boxes.filter(({ line }) => !outline.places.holdsCriteria(line));
    if (boxes.some((box) => !outside.has(box)) || boxes.length >= sections.length) return undefined;
  }
  const tasks = new SectionTasks(outline, sections, { boxesCount: false, name });
  const { found } = tasks;
  const word = NUMBERED.exec(undecorated(sections.at(-1)?.heading.text ?? ""))?.[1];
  if (isStepHeading(sections[0]?.heading as Heading)) {
    for (const [at, task] of found.entries()) task.stage = at;
  }
  return {
    found,
    append(task) {
      const id = nextId(found);
      const number = id && (word ? `${word} ${id}: ` : /^\d/.test(id) ? `${id}. ` : `${id}: `);
      return tasks.append(`${number ?? ""}${task.title}`, task);
    },
  };
};

function name(text: string): Named {
  const [, , number, id, title] = NUMBERED.exec(undecorated(text)) ?? [];
  return { ownId: number ?? id, title: title || text };
}

/** The headings with a status, at the level where most of them are, and their siblings. */
function taskHeadings(outline: Outline, isChosen: boolean | undefined): Heading[] {
  const titleOf = (heading: Heading): string => markIn(outline, heading)?.title ?? heading.text;
  const isNumbered = (heading: Heading): boolean => NUMBERED.test(undecorated(titleOf(heading)));
  const hasStatusLine = (heading: Heading): boolean => !!statusLineUnder(outline, heading);
  const hasMark = (heading: Heading): boolean => {
    const mark = markIn(outline, heading);
    // In "## 🔄 Workflow" the sign is only decoration.
    return !!mark && (!mark.isLeading || isNumbered(heading) || /[✅✔✓☑⬜☐[]/u.test(mark.text));
  };
  const candidates = outline.headings.filter((heading) => {
    const isTitle = heading.index === 0 && heading.depth === 1 && !isStepHeading(heading);
    // "## ✅ Done" and "## To do" are lists of tasks.
    const { state, text } = statusFrom(titleOf(heading));
    const isList =
      state !== "unknown" &&
      titleOf(heading)
        .replace(text, "")
        .replace(/tasks|items|\W/gi, "") === "";
    return !isTitle && !isList && !heading.isNested && !NO_TASK.test(titleOf(heading));
  });

  const marked = candidates.filter((heading) => hasStatusLine(heading) || hasMark(heading));
  const steps = candidates.filter(isStepHeading);
  const examples = marked.length > 0 || !isChosen ? marked : steps.length > 0 ? steps : candidates;
  const count = (depth: number): number => examples.filter((each) => each.depth === depth).length;
  const depth = [6, 5, 4, 3, 2, 1].reduce((best, each) =>
    count(each) > count(best) ? each : best,
  );
  const atDepth = new Set(examples.filter((heading) => heading.depth === depth));

  const parentOf = (heading: Heading): Heading | undefined =>
    outline.places.at(heading.line).headings.at(-2);
  const parents = new Set([...atDepth].map(parentOf));
  const areNumbered = [...atDepth].some(isNumbered);
  const useLines = [...atDepth].some(hasStatusLine);
  const found = candidates.filter((heading) => {
    if (heading.depth !== depth) return false;
    if (areNumbered) return isNumbered(heading) || hasStatusLine(heading);
    return atDepth.has(heading) || (!useLines && parents.has(parentOf(heading)));
  });
  return atDepth.size > 0 && (found.length > 1 || areNumbered || isChosen) ? found : [];
}
