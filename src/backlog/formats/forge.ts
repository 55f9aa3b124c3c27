// The tasks that were fetched from a forge. trackloop writes this file itself, and it may be empty.

import type { ForgeTask } from "../../store/forge-tasks.ts";
import { slugOf } from "../../system/slug.ts";
import type { Format } from "../format.ts";
import { entriesAt } from "./entries.ts";

const LIST = ["tasks"];

export const forge: Format = ({ data: file, isChosen }) => {
  const entries = isChosen && file && entriesAt(file, LIST);
  if (!file || !entries) return undefined;
  return {
    mayBeEmpty: true,
    found: entries.map(({ entry, path }) => {
      const { id, depends_on, skipped, ...task } = entry as unknown as ForgeTask;
      return {
        ...task,
        ownId: id,
        done: String(task.done) === "true",
        mentions: depends_on ?? [],
        dropped: skipped,
        line: file.lineOf(path),
        tick: () => [file.set(path, "done", true)],
      };
    }),
    append: ({ title, description, criteria }) =>
      file.push(LIST, { id: slugOf(title), done: false, title, description, criteria }),
  };
};
