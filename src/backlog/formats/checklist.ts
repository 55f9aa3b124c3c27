// fix_plan.md, PRD.md, and the tasks.md of spec-kit and OpenSpec: every checkbox is a task.

import { bullets } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { insertBlock, type Outline, tickEdits } from "../syntax/markdown.ts";
import type { Checkbox } from "../syntax/structure.ts";
import type { Edit, NewTask, ParsedTask } from "../task.ts";
import { orderByPhases } from "./phases.ts";

// "T001", "US-7" and "3.1" are ids. A short one such as "S3" is an id only if a colon follows.
export const OWN_ID =
  /^[*[]{0,3}([A-Z]{1,8}-\d+(?:\.\d+)*|[A-Z]{1,3}\d{3,}[a-z]?|\d+(?:\.\d+)+|[A-Z]{1,3}\d+(?=\**:))[\]*:.)]* +(?:[-–—] +)?(.+)$/;
const DEPENDS_ON = /\bdepends on:? ([^);]+)/i;

export const checklist: Format = ({ outline }) => {
  if (!outline || outline.boxes.length === 0) return undefined;
  const found = tasksFrom(outline, outline.boxes, OWN_ID);
  orderByPhases(outline, found);
  const hasIds = found.every(({ ownId }) => ownId);
  return {
    found,
    append: (task) => appendItem(outline, outline.boxes, task, hasIds ? nextId(found) : undefined),
  };
};

/** `idAndTitle` splits an item's text, if it has an id. */
export function tasksFrom({ lines }: Outline, boxes: Checkbox[], idAndTitle: RegExp): ParsedTask[] {
  const found = new Map<Checkbox, ParsedTask>();
  for (const [at, box] of boxes.entries()) {
    const [, ownId, title = box.text] = idAndTitle.exec(box.text) ?? [];
    const endLine = Math.min(box.endLine, boxes[at + 1]?.line ?? box.endLine);
    const opensInBold = ownId && box.text.startsWith("**") && !/^\*\*\S+\*\*/.test(box.text);
    found.set(box, {
      ownId,
      title: opensInBold ? title.replace("**", "") : title,
      done: box.checked,
      // The item's remaining lines, up to its first child.
      description: lines
        .slice(box.line + 1, endLine)
        .join("\n")
        .replace(/^\s*\n/, "")
        .trimEnd(),
      mentions: DEPENDS_ON.exec(box.text)?.[1]?.match(/[\w.-]*\d/g) ?? [],
      parent: box.parent && found.get(box.parent),
      line: box.line + 1,
      endLine,
      tick: () => tickEdits(box),
    });
  }
  return [...found.values()];
}

/** Adds an item after the last one, but not under a heading such as "Out of scope". */
export function appendItem(
  outline: Outline,
  boxes: Checkbox[],
  { title, description, criteria = [] }: NewTask,
  id: string | undefined,
): Edit {
  const isWorked = ({ line }: Checkbox): boolean =>
    !Object.values(outline.places.reasonAt(line, "")).some(Boolean);
  const last = boxes.findLast((box) => !box.parent && isWorked(box));
  const details = bullets([...(description ? [description] : []), ...criteria]);
  const item =
    `- [ ] ${id ? `${id} ` : ""}${title}\n${details.replace(/^(?=.)/gm, "  ")}`.trimEnd();
  return last
    ? insertBlock(outline, last.endLine, item)
    : insertBlock(outline, outline.lines.length, `\n# Added tasks\n\n${item}`);
}
