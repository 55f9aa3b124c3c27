// Any other JSON or YAML list of tasks: bare, under a name such as `features`, or grouped in phases.

import { isMapping } from "../../store/settings/tidy.ts";
import { paragraphs } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { type Entry, type Path, textIn } from "../syntax/data.ts";
import type { ParsedTask } from "../task.ts";
import {
  CRITERIA_KEYS,
  type DataFile,
  EntryReader,
  entriesAt,
  introductionIn,
  keyIn,
  type ListEntry,
  stateOf,
  TITLE_KEYS,
  valueAt,
} from "./entries.ts";

const TASK_LISTS = [
  "tasks",
  "userStories",
  "user_stories",
  "stories",
  "features",
  "items",
  "todos",
  "issues",
  "tickets",
  "backlog",
  "subtasks",
];
const GROUP_LISTS = ["phases", "stages", "milestones", "sprints", "epics", "categories", "groups"];
const LISTS = [...TASK_LISTS, ...GROUP_LISTS];
const IN_ORDER = /^(phases|stages|milestones|sprints)$/;

/** A short name makes a better title than a description does. */
const SHORT_TITLE_FIRST = [...TITLE_KEYS.filter((key) => key !== "description"), "description"];

interface Found extends ListEntry {
  groups: Entry[];
  stage: number | undefined;
}

export const list: Format = ({ data: file }) => {
  const root = file && rootList(file.value);
  if (!file || !root) return undefined;
  const all = entriesBelow(file, root, [], undefined);
  const last = all.at(-1);
  if (!last) return undefined;

  const reader = new EntryReader(file, all, "status");
  const found = all.map((listed): ParsedTask => {
    const { depends_on = [], mentions = [], ...task } = reader.read(listed, SHORT_TITLE_FIRST);
    const { groups, stage } = listed;
    return {
      ...task,
      ...(task.done || task.dropped || task.held ? {} : stateOfGroups(groups)),
      mentions: [...depends_on, ...mentions], // these may name a phase or a package too
      context: () => paragraphs(...groups.map(introductionIn)),
      stage,
    };
  });
  return {
    found,
    background: introductionIn(valueAt(file.value, root.slice(0, -1))),
    append({ title, description, criteria = [] }) {
      const { entry, path } = last;
      const id = nextId(found);
      return file.push(path.slice(0, -1), {
        id: typeof entry.id === "number" && id ? Number(id) : id,
        description,
        [keyIn(entry, SHORT_TITLE_FIRST) ?? "title"]: title,
        ...(description &&
          keyIn(entry, SHORT_TITLE_FIRST) === "description" && { details: description }),
        ...(criteria.length > 0 && { [keyIn(entry, CRITERIA_KEYS) ?? "criteria"]: criteria }),
        ...reader.openKeys,
      });
    },
  };
};

/** The keys of this object that hold a list of tasks or of groups. */
export function listsIn(value: unknown): string[] {
  const holdsEntries = (each: unknown): boolean => Array.isArray(each) && each.some(isMapping);
  return isMapping(value) ? LISTS.filter((key) => holdsEntries(value[key])) : [];
}

/** The list may lie in one wrapping object, as in `{ "project": { "features": [] } }`. */
function rootList(value: unknown): Path | undefined {
  if (Array.isArray(value)) return [];
  const holders: Path[] = isMapping(value) ? [[], ...Object.keys(value).map((key) => [key])] : [];
  return holders.flatMap((path) => listsIn(valueAt(value, path)).map((key) => [...path, key]))[0];
}

/** An entry that has a list of tasks is a group, and no task itself. */
function entriesBelow(
  file: DataFile,
  path: Path,
  groups: Entry[],
  stage: number | undefined,
): Found[] {
  const items = valueAt(file.value, path) as unknown[];
  const isOrdered = stage === undefined && IN_ORDER.test(String(path.at(-1)));
  const hasGroups = items.some((item) => listsIn(item).length > 0);
  const listed = hasGroups
    ? items.flatMap((entry, at) => (isMapping(entry) ? { entry, path: [...path, at] } : []))
    : (entriesAt(file, path) ?? []);
  return listed.flatMap(({ entry, path: own }, at) => {
    const ownStage = isOrdered ? at : stage;
    const inner = listsIn(entry).flatMap((key) =>
      entriesBelow(file, [...own, key], [...groups, entry], ownStage),
    );
    if (inner.length > 0 || !textIn(entry, ...TITLE_KEYS)) return inner;
    return { entry, path: own, groups, stage: ownStage };
  });
}

function stateOfGroups(groups: Entry[]): Pick<ParsedTask, "dropped" | "held"> {
  for (const group of groups) {
    const { done, dropped, held } = stateOf(group);
    const name = `"${textIn(group, ...SHORT_TITLE_FIRST, "id") ?? "its group"}"`;
    if (done || dropped) return { dropped: `it is under ${name}, which is closed` };
    if (held) return { held: `it is under ${name}, and ${held}` };
  }
  return {};
}
