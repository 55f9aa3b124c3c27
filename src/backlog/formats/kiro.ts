// Kiro's tasks.md: a numbered checklist in which "[-]" is in progress, and "[ ]*" is optional.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { appendItem, tasksFrom } from "./checklist.ts";

const NUMBERED = /^\**(\d+(?:\.\d+)*)\.?\** +(.+)$/;
const KNOWN_MARK = /[ xX~-]/;

export const kiro: Format = ({ outline, path, text, isChosen }) => {
  const boxes = outline?.boxesWithAnyMark ?? [];
  const top = boxes.filter(({ parent }) => !parent);
  const areNumbered = top.filter((box) => /^\d+\. /.test(box.text)).length * 2 > top.length;
  const hasSigns =
    /(^|\/)\.kiro\//.test(path) ||
    /Requirements?:\**\s*\d/.test(text) ||
    boxes.some(({ mark, isStarred }) => mark === "-" || isStarred);
  if (!outline || boxes.length === 0 || !(isChosen || (areNumbered && hasSigns))) return undefined;

  const found = tasksFrom(outline, boxes, NUMBERED);
  for (const [at, task] of found.entries()) {
    const { mark = " ", isStarred } = boxes[at] ?? {};
    if (isStarred && !task.done) task.dropped = "it is marked as optional";
    if (!KNOWN_MARK.test(mark)) task.held = `its mark is [${mark}], which is not known`;
    if (!task.parent) task.stage = at; // each builds on those before it
  }
  return {
    found,
    append: (task) =>
      appendItem(
        outline,
        boxes,
        task,
        `${nextId(found.filter(({ parent }) => !parent)) ?? top.length + 1}.`,
      ),
  };
};
