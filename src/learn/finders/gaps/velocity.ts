import { basename, join } from "node:path";
import { awaitsReview, type BusEvent, isClosing, walkEvents } from "../../../store/bus.ts";
import { isFile } from "../../../system/files.ts";
import { shortList } from "../../../system/text.ts";
import { DAY_MS } from "../../../system/time-units.ts";
import { testMatcher } from "../../../verify/test-guard/conventions.ts";
import { isInfrastructure } from "../../failure-kind.ts";
import type { Find, Finder, Search } from "../finder.ts";
import { isSource } from "./evidence/code.ts";
import { type Commit, commitsSince } from "./evidence/commits.ts";
import { tasksOf } from "./evidence/spec.ts";
import { CONFIDENCE, WEIGHT } from "./scores.ts";

const WINDOW_MS = 30 * DAY_MS;
const TOO_OFTEN = 3;
const FIX = /^(fix(es|ed)?|hotfix|bugfix|revert|rework|redo)\b(?!.*\b(typos?|lint|format\w*)\b)/i;
/** Larger commits are ignored, since a sweeping change says nothing about any one file. */
const MAX_FILES = 10;

const FRAGILE = { isOutside: false, weight: WEIGHT.fragile };

/** Finds tasks, checks and files that keep failing or being reworked. */
export const velocity: Finder = {
  name: "velocity",
  targetMs: 5000,
  limitMs: 30_000,
  async *find(search) {
    const since = Date.now() - WINDOW_MS;
    const closingEvents: BusEvent[] = [];
    walkEvents(search.project, since, (event) => {
      const isThisTrack = !search.track || !event.track || event.track === search.track.id;
      // An outage or a usage limit says nothing about the work.
      const reflectsWork = isClosing(event) && !isInfrastructure(event.failure_class ?? "");
      if (isThisTrack && reflectsWork && !awaitsReview(event)) closingEvents.push(event);
    });
    yield* refusedTasks(search, closingEvents);
    yield* failingChecks(closingEvents);
    yield* reworkedFiles(search, await commitsSince(search, since));
  },
};

function* refusedTasks(search: Search, closingEvents: BusEvent[]): Iterable<Find> {
  const tasks = tasksOf(search);
  for (const id of new Set(closingEvents.flatMap(({ task }) => task || []))) {
    const attempts = closingEvents.filter(({ task }) => task === id);
    const refusals = attempts.filter(({ type }) => type === "task.error");
    const task = tasks?.find((each) => each.id === id);
    const isOpen = tasks
      ? task && !task.done && !task.dropped
      : attempts.at(-1)?.type === "task.error";
    if (refusals.length < TOO_OFTEN || !isOpen) continue;
    const reasons = new Set(refusals.flatMap(({ error, category }) => error ?? category ?? []));
    yield {
      ...FRAGILE,
      key: `reworked-task:${id}`,
      title: `Find and remove what keeps "${task?.title ?? id}" from being accepted`,
      detail: `It was sent back ${refusals.length} times: ${shortList([...reasons], 3)}`,
      where: [task ? `${search.settings.backlog}:${task.line}` : ".loop/state.jsonl"],
      confidence: CONFIDENCE.seen,
    };
  }
}

/** Only counts checks that fail on several tasks. Otherwise the one task is the problem. */
function* failingChecks(closingEvents: BusEvent[]): Iterable<Find> {
  for (const name of new Set(
    closingEvents.flatMap(({ evidence }) => Object.keys(evidence?.checks ?? {})),
  )) {
    const runs = closingEvents.filter(({ evidence }) => evidence?.checks?.[name] !== undefined);
    const red = runs.slice(runs.findLastIndex(({ evidence }) => evidence?.checks[name]) + 1);
    const tasks = [...new Set(red.flatMap(({ task }) => task || []))];
    if (red.length < TOO_OFTEN || tasks.length < 2) continue;
    yield {
      ...FRAGILE,
      key: `red-check:${name}`,
      title: `Make the check "${name}" pass`,
      detail: `It failed the last ${red.length} times, on the tasks ${shortList(tasks)}.`,
      where: [".loop/state.jsonl"],
      confidence: CONFIDENCE.seen,
    };
  }
}

/** Rework is a fix, a revert, or a task committed again. Testing the file resets its count. */
function* reworkedFiles(search: Search, commits: Commit[]): Iterable<Find> {
  const isTest = testMatcher(search.settings.tests);
  const reworks = new Map<string, string[]>();
  const landed = new Set<string>();

  for (const { subject, task, files } of commits.filter(({ files }) => files.length <= MAX_FILES)) {
    const tests = files.filter(isTest);
    for (const file of files.filter((path) => isSource(path) && !isTest(path))) {
      const isRework = FIX.test(subject) || landed.has(`${task}\0${file}`);
      if (isRework) reworks.set(file, [...(reworks.get(file) ?? []), subject]);
      if (task) landed.add(`${task}\0${file}`);
    }
    for (const file of tests.length > 0 ? reworks.keys() : []) {
      const stem = basename(file).split(".")[0] ?? file;
      if (files.includes(file) || tests.some((test) => test.includes(stem))) reworks.delete(file);
    }
  }
  for (const [file, subjects] of reworks) {
    if (subjects.length < TOO_OFTEN || !isFile(join(search.root, file))) continue;
    yield {
      ...FRAGILE,
      key: `reworked-file:${file}`,
      title: `Test ${file} against regressions`,
      detail: `It was reworked ${subjects.length} times with no test: ${shortList(subjects, 5)}`,
      where: [file],
      confidence: CONFIDENCE.strong,
    };
  }
}
