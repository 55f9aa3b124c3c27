// prd.json: `userStories`, each done when it `passes`.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { type Entry, textIn } from "../syntax/data.ts";
import { type ParsedTask, saysDone } from "../task.ts";
import { commonFields, entriesAt } from "./entries.ts";

const LIST = ["userStories"];

export const prdJson: Format = ({ data: file }) => {
  if (!file) return undefined;
  const found = entriesAt(file, LIST)?.map(
    (listed): ParsedTask => ({
      ...commonFields(file, listed),
      done: saysDone(listed.entry.passes),
      tick: () => [file.set(listed.path, "passes", true)],
    }),
  );
  if (!found) return undefined;
  return {
    format: "prd-json",
    found,
    background: textIn(file.value as Entry, "description"),
    append({ title, description = "", criteria = [] }) {
      const priority =
        1 + found.reduce((lowest, story) => Math.max(lowest, story.priority ?? 0), 0);
      return file.push(LIST, {
        id: nextId(found),
        title,
        description,
        acceptanceCriteria: criteria,
        priority,
        passes: false,
      });
    },
  };
};
