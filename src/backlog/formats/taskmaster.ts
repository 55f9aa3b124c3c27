// Task Master's tasks.json: `tasks` with a `status`, at the top or under a tag.
import { dirname, join } from "node:path";
import { isMapping } from "../../store/settings/tidy.ts";
import { KIB, readClipped } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { type Path, textsIn } from "../syntax/data.ts";
import type { ParsedTask } from "../task.ts";
import {
  type DataFile,
  EntryReader,
  entriesAt,
  introductionIn,
  type ListEntry,
  valueAt,
} from "./entries.ts";

export const taskmaster: Format = ({ data: file }) => {
  if (!file) return undefined;
  const list = listPath(file);
  const entries = list && entriesAt(file, list);
  const hasTaskmasterFields = entries?.some(
    ({ entry }) => ("status" in entry || "subtasks" in entry) && !("completed" in entry),
  );
  if (!list || !entries || (list.length === 1 && !hasTaskmasterFields)) return undefined;

  const subtasksOf = ({ path }: ListEntry): ListEntry[] => subtasksAt(file, [...path, "subtasks"]);
  const reader = new EntryReader(
    file,
    entries.flatMap((listed) => [listed, ...subtasksOf(listed)]),
    "status",
  );
  const readTask = (listed: ListEntry): ParsedTask => ({
    ...reader.read(listed),
    coachChecks: textsIn(listed.entry, "testStrategy"),
  });
  const found = entries.flatMap((listed) => {
    const task = readTask(listed);
    const subtasks = subtasksOf(listed).map(readTask);
    return [task, ...subtasks.map((subtask) => asSubtaskOf(task, subtask, subtasks))];
  });
  return {
    found,
    background: introductionIn(valueAt(file.value, list.slice(0, -1))),
    append({ title, description = "", criteria = [] }) {
      const next = nextId(found.filter(({ parent }) => !parent)) ?? String(entries.length + 1);
      const id = Number(next) || next;
      return file.push(list, {
        id,
        title,
        description,
        testStrategy: criteria.join(" "),
        priority: "medium",
        dependencies: [],
        ...reader.openKeys,
        subtasks: [],
      });
    },
  };
};

/**
 * Finds the task list: under the tag selected in Task Master, else `master`, else the first tag.
 */
function listPath({ value, path }: DataFile): Path | undefined {
  if (!isMapping(value)) return undefined;
  if (Array.isArray(value.tasks)) return ["tasks"];
  const state = readClipped(join(dirname(path), "..", "state.json"), 64 * KIB);
  const selected = /"currentTag"\s*:\s*"([^"]+)"/.exec(state)?.[1] ?? "master";
  const tag = [selected, "master", ...Object.keys(value)].find((name) =>
    Array.isArray(valueAt(value, [name, "tasks"])),
  );
  return tag === undefined ? undefined : [tag, "tasks"];
}

/** Subtasks that are only strings have no status of their own, and so are part of their task. */
function subtasksAt(file: DataFile, path: Path): ListEntry[] {
  const value = valueAt(file.value, path);
  return (Array.isArray(value) && value.some(isMapping) && entriesAt(file, path)) || [];
}

/** Prefixes the parent's id to a subtask's id, and to its dependencies on sibling subtasks. */
function asSubtaskOf(parent: ParsedTask, subtask: ParsedTask, siblings: ParsedTask[]): ParsedTask {
  const full = (id: string): string => (id.includes(".") ? id : `${parent.ownId}.${id}`);
  const depends_on = subtask.depends_on?.map((id) =>
    siblings.some(({ ownId }) => ownId === id) ? full(id) : id,
  );
  return { ...subtask, parent, ownId: subtask.ownId && full(subtask.ownId), depends_on };
}
