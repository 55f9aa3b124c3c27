// What the JSON and YAML formats share.
import { isMapping } from "../../store/settings/tidy.ts";
import { InputError } from "../../system/errors.ts";
import { paragraphs } from "../../system/text.ts";
import { type Data, type Entry, type Path, textIn, textsIn } from "../syntax/data.ts";
import { type ParsedTask, priorityFrom } from "../task.ts";

export interface DataFile extends Data {
  name: string;
  path: string;
}

export interface ListEntry {
  entry: Entry;
  path: Path;
}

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
    if (isMapping(entry) && titleOf(entry)) return { entry, path: [...path, index] };
    const place = { file: file.name, line: file.lineOf([...path, index]) };
    throw new InputError(
      `entry ${index + 1} of ${path.at(-1)} has no title`,
      "Give each task its own keys, with a `title` among them.",
      place,
    );
  });
}

function titleOf(entry: Entry): string | undefined {
  return textIn(entry, "title", "name", "description");
}

export function commonFields(file: DataFile, { entry, path }: ListEntry): Omit<ParsedTask, "tick"> {
  return {
    ownId: textIn(entry, "id"),
    title: titleOf(entry) ?? "",
    description: paragraphs(
      ...["description", "details", "notes"].map((key) => textIn(entry, key)),
    ),
    criteria: textsIn(entry, "acceptanceCriteria", "acceptance_criteria", "criteria"),
    depends_on: textsIn(entry, "dependencies", "dependsOn", "depends_on"),
    priority: priorityFrom(entry.priority ?? entry.parallel_group),
    line: file.lineOf(path),
  };
}
