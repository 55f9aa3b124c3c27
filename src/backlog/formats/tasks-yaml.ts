// tasks.yaml: `tasks`, each done when it is `completed`.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { type ParsedTask, saysDone } from "../task.ts";
import { commonFields, entriesAt } from "./entries.ts";

const LIST = ["tasks"];

export const tasksYaml: Format = ({ data: file }) => {
  if (!file) return undefined;
  const found = entriesAt(file, LIST)?.map(
    (listed): ParsedTask => ({
      ...commonFields(file, listed),
      done: saysDone(listed.entry.completed),
      tick: () => [file.set(listed.path, "completed", true)],
    }),
  );
  if (!found) return undefined;
  return {
    format: "tasks-yaml",
    found,
    append: ({ title, description, criteria }) =>
      file.push(LIST, { id: nextId(found), title, description, criteria, completed: false }),
  };
};
