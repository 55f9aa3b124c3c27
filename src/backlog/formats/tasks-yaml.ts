// tasks.yaml: `tasks`, each done when it is `completed`.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { EntryReader, entriesAt, introductionIn } from "./entries.ts";

const LIST = ["tasks"];

export const tasksYaml: Format = ({ data: file }) => {
  const entries = file && entriesAt(file, LIST);
  if (!file || !entries) return undefined;
  const reader = new EntryReader(file, entries, "completed");
  const found = entries.map((listed) => reader.read(listed));
  return {
    found,
    background: introductionIn(file.value),
    append: ({ title, description, criteria }) =>
      file.push(LIST, { id: nextId(found), title, description, criteria, ...reader.openKeys }),
  };
};
