// Task Master's tasks.json: `tasks` with a `status`, at the top or under a tag.
import { dirname, join } from "node:path";
import { isMapping } from "../../store/settings/tidy.ts";
import { KIB, readClipped } from "../../system/text.ts";
import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { type Path, textIn } from "../syntax/data.ts";
import { type ParsedTask, saysDone, saysDropped } from "../task.ts";
import { commonFields, type DataFile, entriesAt, type ListEntry, valueAt } from "./entries.ts";

export const taskmaster: Format = ({ data: file }) => {
  if (!file) return undefined;
  const list = listPath(file);
  const entries = list && entriesAt(file, list);
  const hasTaskmasterFields = entries?.some(
    ({ entry }) => ("status" in entry || "subtasks" in entry) && !("completed" in entry),
  );
  if (!list || !entries || (list.length === 1 && !hasTaskmasterFields)) return undefined;

  const found = entries.flatMap((listed) => {
    const task = readTask(file, listed);
    const subtasks = (entriesAt(file, [...listed.path, "subtasks"]) ?? []).map((sub) =>
      readTask(file, sub),
    );
    return [task, ...subtasks.map((subtask) => asSubtaskOf(task, subtask, subtasks))];
  });
  return {
    format: "taskmaster",
    found,
    append({ title, description = "", criteria = [] }) {
      const id = Number(nextId(found)) || entries.length + 1;
      return file.push(list, {
        id,
        title,
        description,
        testStrategy: criteria.join(" "),
        priority: "medium",
        dependencies: [],
        status: "pending",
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

function readTask(file: DataFile, listed: ListEntry): ParsedTask {
  const { entry, path } = listed;
  const fields = commonFields(file, listed);
  const strategy = textIn(entry, "testStrategy");
  return {
    ...fields,
    coachChecks: strategy ? [strategy] : [],
    done: saysDone(entry.status),
    dropped: saysDropped(entry.status),
    tick: () => [file.set(path, "status", "done")],
  };
}

/** Prefixes the parent's id to a subtask's id, and to its dependencies on sibling subtasks. */
function asSubtaskOf(parent: ParsedTask, subtask: ParsedTask, siblings: ParsedTask[]): ParsedTask {
  const full = (id: string): string => (id.includes(".") ? id : `${parent.ownId}.${id}`);
  const depends_on = subtask.depends_on?.map((id) =>
    siblings.some(({ ownId }) => ownId === id) ? full(id) : id,
  );
  return { ...subtask, parent, ownId: subtask.ownId && full(subtask.ownId), depends_on };
}
