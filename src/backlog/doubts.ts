// Finds what a reading of a task file may have missed, so that nothing is passed over in silence.

import { counted, oneLine, shortList, withoutControls } from "../system/text.ts";
import type { TaskFile } from "./format.ts";
import { isStepHeading } from "./formats/headings.ts";
import { listsIn } from "./formats/list.ts";
import { openTasks } from "./order.ts";
import { LOOKS_LIKE_A_BOX, type Outline, sectionsOf } from "./syntax/markdown.ts";
import { markIn, statusLineUnder } from "./syntax/marks.ts";
import type { ParsedTask, Task } from "./task.ts";

const LOOKS_LIKE_A_TASK_HEADING = /^\s*#{2,6}\s*Task(?: \d+)? ?:/i;
const PLAIN_ITEM = /^(?:[-*+]|\d+[.)]) +\S/;

/** Another format, and the tasks that it finds in the same file. */
export interface OtherReading {
  format: string;
  found: ParsedTask[];
}

/** Warnings about lines that look like open tasks, but are in none. */
export function unreadTasks({ outline, data }: TaskFile, found: ParsedTask[]): string[] {
  if (outline) return [...strayBoxes(outline, linesOf(found)), ...malformedLines(outline, found)];
  const lines = found.map(({ line }) => line);
  const unread = listsIn(data?.value).filter((key, _at, all) => {
    const start = data?.lineOf([key]) ?? 0;
    const end = Math.min(
      ...all.map((other) => data?.lineOf([other]) ?? 0).filter((line) => line > start),
    );
    return !lines.some((line) => line >= start && line < end);
  });
  return unread.length > 0
    ? [`the entries under ${shortList(unread.map((key) => `\`${key}\``))} are not read as tasks`]
    : [];
}

/** Warnings that the file may have been read in the wrong way altogether. */
export function doubtsAbout(
  { outline }: TaskFile,
  { format, found }: OtherReading,
  others: OtherReading[],
): string[] {
  if (!outline) return [];
  const read = linesOf(found);
  const isUnread = ({ line, done, dropped }: ParsedTask): boolean =>
    !done && !dropped && (format === "headings" || !read.has(line - 1));
  const other = others.find(
    // A table with a row for each task is only their summary.
    (each) =>
      each.found.some(isUnread) && (format === "checklist" || each.found.length !== found.length),
  );
  const steps = unreadSteps(outline, found, read);
  const plain = outline.lines.filter(
    (text, line) => PLAIN_ITEM.test(text) && !read.has(line) && !outline.codeLines.has(line),
  );

  const keep = `\`backlog_format: ${format}\` to keep this reading`;
  if (other) {
    const as = `as ${format}, with ${counted(found.length, "task")}, and can also be read as ${other.format}, with ${other.found.length}`;
    return [`it is read ${as}. Set \`backlog_format: ${other.format}\`, or ${keep}`];
  }
  if (steps.length > 0) {
    return [
      `no task is read in ${shortList(steps, 5)}. Set \`backlog_format: headings\` if such sections are the tasks, or ${keep}`,
    ];
  }
  const isMostlyUnread =
    format === "checklist" &&
    (found.every(({ line }) => outline.places.holdsCriteria(line - 1)) ||
      plain.length > 12 + 4 * found.length);
  return isMostlyUnread
    ? [
        `most of it is not read as tasks, only its ${counted(found.length, "checkbox item")}. \`./loop plan --from FILE\` makes tasks of prose. Set ${keep}`,
      ]
    : [];
}

/** Names the tasks that are not done and will not be worked, grouped by the reason. */
export function passedOver(
  tasks: Task[],
  reasonOf: (task: Task) => string | undefined,
): string | undefined {
  const groups = new Map<string, string[]>();
  for (const task of tasks) {
    const reason = !task.done && reasonOf(task);
    if (!reason) continue;
    if (!groups.has(reason)) groups.set(reason, []);
    groups.get(reason)?.push(task.id);
  }
  const named = [...groups].map(([reason, ids]) => `${shortList(ids, 12)} (${reason})`);
  return named.length > 0
    ? named.slice(0, 12).join("; ") + (named.length > 12 ? "; and more" : "")
    : undefined;
}

/** Gives the reason why a task that is not done is not open either. */
export function whyClosed(tasks: Task[]): (task: Task) => string | undefined {
  const open = new Set(openTasks(tasks));
  return (task) => (open.has(task) ? undefined : (task.dropped ?? "its parent is closed"));
}

/** The lines that belong to a task, counted from 0. */
function linesOf(found: ParsedTask[]): Set<number> {
  const lines = new Set<number>();
  for (const { line, endLine = line } of found) {
    for (let at = line - 1; at < endLine; at++) lines.add(at);
  }
  return lines;
}

function strayBoxes({ boxes }: Outline, read: Set<number>): string[] {
  const open = boxes.filter(({ checked, line }) => !checked && !read.has(line));
  const named = open.map(({ text, line }) => `"${oneLine(text, 60)}" (line ${line + 1})`);
  return open.length > 0
    ? [
        `${counted(open.length, "open item")} outside any task will not be worked: ${shortList(named, 5)}`,
      ]
    : [];
}

function malformedLines(
  { lines, headings, boxes, codeLines }: Outline,
  found: ParsedTask[],
): string[] {
  const real = new Set([
    ...[...headings, ...boxes].map(({ line }) => line),
    ...found.map(({ line }) => line - 1),
  ]);
  const strays = lines.flatMap((text, line) => {
    if (real.has(line) || codeLines.has(line)) return [];
    const seen = withoutControls(text).replace(/\p{Cf}/gu, "");
    const mark = LOOKS_LIKE_A_BOX.exec(seen)?.[1];
    const isOpen = mark === undefined ? LOOKS_LIKE_A_TASK_HEADING.test(seen) : !/x/i.test(mark);
    return isOpen ? String(line + 1) : [];
  });
  if (strays.length === 0) return [];
  return [
    `no task is read at line ${shortList(strays)}: an open task starts with "- [ ] " or "### Task", and needs an empty line between it and any HTML`,
  ];
}

/** Sections such as "Phase 2" that hold no task, and are not marked as done. */
function unreadSteps(outline: Outline, found: ParsedTask[], read: Set<number>): string[] {
  const withTasks = new Set(found.flatMap(({ line }) => outline.places.at(line - 1).headings));
  return sectionsOf(outline, isStepHeading)
    .map(({ heading }) => heading)
    .filter((heading) => {
      const { state = "open" } =
        statusLineUnder(outline, heading) ?? markIn(outline, heading) ?? {};
      const isSetAside =
        state === "done" ||
        state === "dropped" ||
        outline.places.reasonAt(heading.bodyLine, "").dropped;
      return !withTasks.has(heading) && !read.has(heading.line) && !isSetAside;
    })
    .map(({ text, line }) => `"${oneLine(text, 50)}" (line ${line + 1})`);
}
