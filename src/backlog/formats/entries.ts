// What the JSON and YAML formats share: an entry's title, criteria and status, by their usual names.

import { isMapping } from "../../store/settings/tidy.ts";
import { InputError } from "../../system/errors.ts";
import { paragraphs } from "../../system/text.ts";
import { doneText, openText, type Status, stateFrom, statusFrom } from "../status.ts";
import { type Data, type Entry, type Path, textIn, textsIn } from "../syntax/data.ts";
import { type Edit, type ParsedTask, priorityFrom } from "../task.ts";

export interface DataFile extends Data {
  name: string;
  path: string;
}

export interface ListEntry {
  entry: Entry;
  path: Path;
}

// A task's id may be a slug of its title, so new names go at the end.
export const TITLE_KEYS = [
  "title",
  "name",
  "description",
  "summary",
  "task",
  "story",
  "feature",
  "subject",
  "content",
  "text",
  "goal",
];
export const CRITERIA_KEYS = [
  "acceptanceCriteria",
  "acceptance_criteria",
  "criteria",
  "acceptance",
  "success_criteria",
  "successCriteria",
  "steps",
];
export const DEPENDENCY_KEYS = ["dependencies", "dependsOn", "depends_on"];
const TEXT_KEYS = ["description", "details", "notes"];
const DONE_KEYS = [
  "passes",
  "completed",
  "done",
  "complete",
  "passed",
  "passing",
  "finished",
  "implemented",
  "isCompleted",
  "is_completed",
  "isDone",
  "checked",
];
const STATUS_KEYS = ["status", "state"];
const READ_KEYS = new Set([
  "id",
  "priority",
  "subtasks",
  "testStrategy",
  ...TEXT_KEYS,
  ...DEPENDENCY_KEYS,
  ...DONE_KEYS,
  ...STATUS_KEYS,
]);

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(
    (inner, key) => (inner as Record<string | number, unknown> | undefined)?.[key],
    value,
  );
}

/** Returns undefined if there is no list at `path`. Throws for an entry that has no title. */
export function entriesAt(file: DataFile, path: Path): ListEntry[] | undefined {
  const list = valueAt(file.value, path);
  if (!Array.isArray(list)) return undefined;
  return list.map((entry, index) => {
    if (isMapping(entry) && textIn(entry, ...TITLE_KEYS)) return { entry, path: [...path, index] };
    const place = { file: file.name, line: file.lineOf([...path, index]) };
    throw new InputError(
      `entry ${index + 1} of ${path.at(-1) ?? "the list"} has no title`,
      "Give each task its own keys, with a `title` among them.",
      place,
    );
  });
}

export function keyIn(entry: Entry, keys: string[]): string | undefined {
  return keys.find((key) => key in entry);
}

/** Reads a list's entries, and ticks them in the way that the list itself uses. */
export class EntryReader {
  private readonly statuses: Status[];
  /** The keys with which these entries say that they are done. */
  private readonly doneKey: string | undefined;
  private readonly statusKey: string | undefined;

  /** `usualKey` marks an entry as done if none in the list has such a key. */
  constructor(
    private readonly file: DataFile,
    all: ListEntry[],
    usualKey: string,
  ) {
    const firstOf = (find: (entry: Entry) => string | undefined): string | undefined =>
      all.map(({ entry }) => find(entry)).find(Boolean);
    this.statusKey = firstOf((entry) => keyIn(entry, STATUS_KEYS));
    this.doneKey = firstOf(doneKeyIn);
    if (!this.statusKey && !this.doneKey) {
      if (STATUS_KEYS.includes(usualKey)) this.statusKey = usualKey;
      else this.doneKey = usualKey;
    }
    this.statuses = all.map(({ entry }) => statusFrom(textIn(entry, ...STATUS_KEYS)));
  }

  /** The keys that mark a new entry as open. */
  get openKeys(): Entry {
    const { doneKey, statusKey, statuses } = this;
    const written = statuses.filter(({ text }) => text);
    return {
      ...(statusKey && { [statusKey]: openText(written, "pending") }),
      ...(doneKey && { [doneKey]: false }),
    };
  }

  read({ entry, path }: ListEntry, titleKeys = TITLE_KEYS): ParsedTask {
    const titleKey = titleKeys.find((key) => textIn(entry, key)) ?? "";
    const criteriaKey = keyIn(entry, CRITERIA_KEYS) ?? "";
    const others = Object.entries(entry)
      .filter(
        ([key]) =>
          (!READ_KEYS.has(key) || isTextList(entry, key)) &&
          key !== titleKey &&
          key !== criteriaKey,
      )
      .map(([key]) => [key, textsIn(entry, key).join("; ")])
      .flatMap(([key, text]) => (text ? `${key}: ${text}` : []));
    return {
      ownId: textIn(entry, "id"),
      title: textIn(entry, titleKey) ?? "",
      ...stateOf(entry),
      description: paragraphs(
        ...TEXT_KEYS.map((key) => textsIn(entry, key).join("\n")),
        others.join("\n"),
      ),
      criteria: textsIn(entry, criteriaKey),
      depends_on: textsIn(entry, ...DEPENDENCY_KEYS),
      mentions: textsIn(entry, "blockedBy", "blocked_by", "deps", "depends", "requires"),
      priority: priorityFrom(entry.priority ?? entry.parallel_group),
      line: this.file.lineOf(path),
      tick: () => this.tick({ entry, path }),
    };
  }

  private tick({ entry, path }: ListEntry): Edit[] {
    const { file, statuses } = this;
    const ownStatusKey = keyIn(entry, STATUS_KEYS);
    const doneKey = doneKeyIn(entry) ?? (ownStatusKey ? undefined : this.doneKey);
    const statusKey = ownStatusKey ?? (doneKey ? undefined : this.statusKey);
    const status = statusFrom(textIn(entry, ...STATUS_KEYS) ?? "pending");
    return [
      ...(doneKey ? [file.set(path, doneKey, true)] : []),
      ...(statusKey ? [file.set(path, statusKey, doneText(status, statuses))] : []),
    ];
  }
}

function isTextList(entry: Entry, key: string): boolean {
  return key === "subtasks" && [entry[key]].flat().every((item) => typeof item === "string");
}

/** Beside a status, `completed` may hold a date. That is no flag. */
function doneKeyIn(entry: Entry): string | undefined {
  const hasStatus = keyIn(entry, STATUS_KEYS) !== undefined;
  return DONE_KEYS.find(
    (key) => key in entry && (!hasStatus || /^(true|false|yes|no)$/i.test(String(entry[key]))),
  );
}

export function stateOf(entry: Entry): Pick<ParsedTask, "done" | "dropped" | "held"> {
  const doneKey = doneKeyIn(entry);
  const flag = stateFrom(statusFrom(doneKey && entry[doneKey]));
  const written = statusFrom(textIn(entry, ...STATUS_KEYS));
  const status = stateFrom(written);
  if (flag.done || flag.held || flag.dropped) return flag;
  if (entry.blocked === true || entry.blocked === "true")
    return { held: "it is marked as blocked" };
  if (!doneKey || !status.done) return status;
  return { held: `its status is "${written.text}", but \`${doneKey}\` is false` };
}

/** What a file or a group says about itself, besides its lists of entries. */
export function introductionIn(value: unknown): string {
  const pairs = isMapping(value) ? Object.entries(value) : [];
  return pairs
    .filter(
      ([key, each]) =>
        key !== "branchName" && [each].flat().every((item) => typeof item === "string"),
    )
    .map(([key, each]) => [key, [each].flat().join("; ")])
    .flatMap(([key, text]) => (text ? (key === "description" ? text : `${key}: ${text}`) : []))
    .join("\n");
}
