// prd.json: `userStories`, each done when it `passes`.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { EntryReader, entriesAt, introductionIn } from "./entries.ts";

const LIST = ["userStories"];

export const prdJson: Format = ({ data: file }) => {
  const entries = file && entriesAt(file, LIST);
  if (!file || !entries) return undefined;
  const reader = new EntryReader(file, entries, "passes");
  const found = entries.map((listed) => reader.read(listed));
  return {
    found,
    background: introductionIn(file.value),
    append({ title, description = "", criteria = [] }) {
      const priority =
        1 + found.reduce((lowest, story) => Math.max(lowest, story.priority ?? 0), 0);
      return file.push(LIST, {
        id: nextId(found),
        title,
        description,
        acceptanceCriteria: criteria,
        priority,
        ...reader.openKeys,
      });
    },
  };
};
