// The order in a checklist with phases, as spec-kit and OpenSpec write it.

import type { Outline } from "../syntax/markdown.ts";
import { type Heading, plainText } from "../syntax/structure.ts";
import type { ParsedTask } from "../task.ts";

const PHASE = /^((phase|stage|step|milestone|sprint) \d|\d+\. )/i;
const FOUNDATION = /\b(set ?up|foundation(s|al)?)\b/i;
const MAY_OVERLAP = /\[P\]/;

const TESTS_HEADING =
  /^(phase [\d.]+\W+)?tests? (for|first)\b|\btests first\b|\bmust fail\b|\bTDD\b.*\btests\b/i;
const FAILING_TEST =
  /\b(write|add|create)\b.{0,40}\b(failing|red) (\w+ )?tests?\b|\btests?\b.*\b(must|should|expected to|ensure (it|they)) fails? (first|before|initially|until)|\btests?\b.*\((must fail|should fail|red)\)|^\W*red\W.*\btests?\b/i;

/** Sets the tasks' stages. A phase follows the one before it, and with [P] marks so does a task. */
export function orderByPhases(outline: Outline, found: ParsedTask[]): void {
  const headingsOf = ({ line }: ParsedTask): Heading[] => outline.places.at(line - 1).headings;
  const phaseOf = (task: ParsedTask): Heading | undefined =>
    headingsOf(task).findLast((heading) => PHASE.test(plainText(heading)));
  const hasMarks = found.some(({ title }) => MAY_OVERLAP.test(title));
  const top = found.filter(({ parent }) => !parent);
  linkFailingTests(top, headingsOf, phaseOf);

  let stage = 0;
  for (const [at, task] of top.entries()) {
    const previous = top[at - 1];
    const isLinked = task.leadsTo !== undefined || previous?.leadsTo === task;
    const overlaps = hasMarks
      ? [task, previous].every((each) => MAY_OVERLAP.test(each?.title ?? "")) &&
        headingsOf(task).at(-1) === (previous && headingsOf(previous).at(-1))
      : phaseOf(task) === (previous && phaseOf(previous));
    if (!overlaps || isLinked) stage++;
    task.stage = stage;
    task.isFoundation = hasMarks && FOUNDATION.test(phaseOf(task)?.text ?? "");
  }
}

/** Links each open failing test to the next task, and so on to the end of the code that it is for. */
function linkFailingTests(
  tasks: ParsedTask[],
  headingsOf: (task: ParsedTask) => Heading[],
  phaseOf: (task: ParsedTask) => Heading | undefined,
): void {
  const groupOf = (task: ParsedTask): Heading | undefined =>
    phaseOf(task) ?? headingsOf(task).at(-1);
  const open = tasks.filter(({ done }) => !done);
  let isLinking = false;
  for (const [at, task] of open.entries()) {
    const heading = headingsOf(task).at(-1);
    task.isFailingTest =
      FAILING_TEST.test(task.title) || (!!heading && TESTS_HEADING.test(plainText(heading)));
    const next = open[at + 1];
    isLinking = !!next && (task.isFailingTest || (isLinking && groupOf(next) === groupOf(task)));
    if (isLinking) task.leadsTo = next;
  }
}
