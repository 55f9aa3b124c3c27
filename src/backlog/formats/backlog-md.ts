// One file of a Backlog.md folder: a single task, with its status in the front matter.

import { basename } from "node:path";
import { InputError } from "../../system/errors.ts";
import type { Format } from "../format.ts";
import { doneText, stateFrom, statusFrom } from "../status.ts";
import { textIn, textsIn } from "../syntax/data.ts";
import { sectionsOf } from "../syntax/markdown.ts";
import { replacing } from "../syntax/marks.ts";
import { priorityFrom } from "../task.ts";

const STATUS_LINE = /^(status:[ \t]*["']?)([^"'#\r\n]*)/m;

export const backlogMd: Format = ({ outline, path, text, isChosen }) => {
  const fields = outline?.frontMatter;
  const line = STATUS_LINE.exec(text);
  if (!outline || !fields || !("status" in fields) || !line) return undefined;
  const name = basename(path, ".md");
  const ownId = textIn(fields, "id") ?? name.split(" - ")[0];
  if (!isChosen && !name.toLowerCase().startsWith(`${ownId?.toLowerCase()} - `)) return undefined;

  const [, key = "", written] = line;
  const status = statusFrom(written?.trimEnd());
  const [section] = sectionsOf(outline, (heading) => /acceptance criteria/i.test(heading.text));
  const criteria = outline.boxes.filter(
    (box) => !section || (box.line > section.heading.line && box.line < section.endLine),
  );
  const done = doneText(status, []);
  const placed = { ...status, start: line.index + key.length + status.start };
  return {
    background: "",
    found: [
      {
        ownId,
        title: textIn(fields, "title") ?? name,
        ...stateFrom(status),
        description: outline.lines
          .map((each) => each.trimEnd())
          .join("\n")
          .replace(/\n{3,}/g, "\n\n")
          .trim(),
        criteria: criteria.map((box) => box.text.replace(/^#\d+ /, "")),
        related: {
          after: textsIn(fields, "dependencies"),
          parent: textIn(fields, "parent_task_id", "parent"),
        },
        priority: priorityFrom(fields.priority),
        line: 1,
        endLine: outline.lines.length,
        tick: () => [replacing(placed, key.endsWith(":") ? ` ${done}` : done)],
      },
    ],
    append() {
      throw new InputError("this file holds a single task", "Name its folder as the backlog.", {
        file: name,
      });
    },
  };
};
