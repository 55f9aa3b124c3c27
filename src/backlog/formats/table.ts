// Markdown tables with a status column. Each row is a task.

import type { Format } from "../format.ts";
import { nextId } from "../ids.ts";
import { doneText, openText, type Status, stateFrom, statusFrom } from "../status.ts";
import { insertion } from "../syntax/data.ts";
import { insertBlock, type Outline } from "../syntax/markdown.ts";
import { replacing } from "../syntax/marks.ts";
import { type Edit, type NewTask, type ParsedTask, priorityFrom } from "../task.ts";

interface Cell {
  text: string;
  /** Where `text` begins in the file. */
  start: number;
}

type Column = "status" | "id" | "title" | "description" | "criteria" | "depends" | "priority";

interface Table {
  headers: string[];
  columns: Partial<Record<Column, number>>;
  rows: { line: number; cells: Cell[] }[];
}

/** For each column, the headers that name it, best first. */
const HEADERS: Record<Column, RegExp[]> = {
  status: [/^status$/, /\bstatus\b/, /^(state|done|completed?|progress|[✅✓✔])\W*$/u],
  id: [/^(\w+ )?(id|#|no\.?|key|number)$/],
  title: [
    /^(task |feature |story )?(title|name)$/,
    /^(task|feature|(user )?story|(work |action )?item|step|summary|action|work|todo|what)\b/,
    /^description$/,
  ],
  description: [/^(description|details?|goal|notes?)$/],
  criteria: [/criteria|acceptance|definition of done|^dod$|done when/],
  depends: [/^(depend|deps|blocked by|requires|after)/],
  priority: [/^(priority|prio|pri)$/],
};

const ID = /^#?([A-Z]{0,10}(?:-[A-Z]+)*[-_]?\d+(?:[.-]\d+)*[a-z]?)\.?$/;

export const table: Format = ({ outline, isChosen }) => {
  if (!outline) return undefined;
  const tables = outline.tables.flatMap((lines) => readTable(outline, lines) ?? []);
  const last = tables.at(-1);
  const rows = tables.flatMap((each) => each.rows.map((row) => ({ ...row, table: each })));
  const boxes = outline.boxes.filter(({ line }) => !outline.places.holdsCriteria(line));
  // Beside a longer checklist, a table is its summary.
  if (!last || (!isChosen && boxes.length >= rows.length)) return undefined;

  const statuses = rows.map(({ cells, table }) => statusIn(cells[table.columns.status ?? 0]));
  const found = rows.map(({ line, cells, table: { headers, columns } }, at): ParsedTask => {
    const text = (column: Column): string => cells[columns[column] ?? -1]?.text ?? "";
    const status = statuses[at] as Status;
    const details = headers.flatMap((header, column) => {
      const isShown = [columns.status, columns.id, columns.title].includes(column);
      return isShown || !cells[column]?.text ? [] : `${header}: ${cells[column].text}`;
    });
    return {
      ownId: idIn(text("id")) ?? (bare(text("id")).replace(/^[-–—]$/, "") || undefined),
      title: text("title"),
      ...stateFrom(status),
      description: details.join("\n"),
      criteria: text("criteria")
        .split(/\s*<br ?\/?>\s*/)
        .filter((each) => /\p{L}/u.test(each)),
      mentions: text("depends").match(/[\w.-]*\d/g) ?? [],
      priority: priorityFrom(text("priority")),
      line: line + 1,
      tick() {
        const done = doneText(status, statuses);
        return [status.text ? replacing(status, done) : insertion(status.start, done)];
      },
    };
  });
  return {
    found,
    append: (task) => appendRow(outline, last, task, nextId(found), openText(statuses, "To do")),
  };
};

function readTable(outline: Outline, [header = 0, ...lines]: number[]): Table | undefined {
  const headers = cellsIn(outline, header).map(({ text }) => bare(text));
  const all = lines.map((line) => ({ line, cells: cellsIn(outline, line) }));
  const holdsIds = (column: number): boolean =>
    all.filter(({ cells }) => idIn(cells[column]?.text ?? "")).length * 2 > all.length;
  const columns: Table["columns"] = {};
  const isFree = (column: number): boolean => !Object.values(columns).includes(column);
  for (const [name, patterns] of Object.entries(HEADERS) as [Column, RegExp[]][]) {
    const named = patterns.flatMap((pattern) =>
      headers.flatMap((text, at) => (pattern.test(text.toLowerCase()) && isFree(at) ? at : [])),
    );
    const others = [...headers.keys()].filter(isFree);
    if (name === "id") columns.id = named[0] ?? others.slice(0, 1).find(holdsIds);
    else columns[name] = named[0] ?? (name === "title" ? others[0] : undefined);
  }
  const { status, title } = columns;
  if (status === undefined || title === undefined) return undefined;

  const rows = all.filter(({ cells }) => {
    const isSubheading =
      /^\*\*/.test(cells[title]?.text ?? "") && cells.filter(({ text }) => text).length === 1;
    return cells[title]?.text && cells[status] && !isSubheading;
  });
  const known = rows.filter(({ cells }) => statusIn(cells[status]).state !== "unknown");
  const isLegend =
    status === 0 &&
    headers.length === 2 &&
    /meaning|description|definition|count/i.test(headers[1] ?? "");
  return known.length * 2 >= rows.length && known.length > 0 && !isLegend
    ? { headers, columns, rows }
    : undefined;
}

function cellsIn(outline: Outline, line: number): Cell[] {
  const text = (outline.lines[line] ?? "").trimEnd();
  const from = /^[\s>]*\|?/.exec(text)?.[0].length ?? 0;
  let start = outline.offsetOf(line) + from;
  return text
    .slice(from)
    .replace(/(?<!\\)\|$/, "")
    .split(/(?<!\\)\|/)
    .map((cell) => {
      const padding = cell.trim() ? cell.search(/\S/) : Math.min(cell.length, 1);
      const read = { text: cell.trim().replaceAll("\\|", "|"), start: start + padding };
      start += cell.length + 1;
      return read;
    });
}

function statusIn(cell: Cell | undefined): Status {
  const status = statusFrom(cell?.text);
  return { ...status, start: (cell?.start ?? 0) + status.start };
}

function bare(text: string): string {
  return text.replace(/^\[([^\]]+)\]\(.*\)$/, "$1").replace(/^[*_`~]+|[*_`~]+$/g, "");
}

function idIn(text: string): string | undefined {
  return ID.exec(bare(text))?.[1];
}

function appendRow(
  outline: Outline,
  { headers, columns, rows }: Table,
  { title, description, criteria = [] }: NewTask,
  id: string | undefined,
  status: string,
): Edit {
  const cells = headers.map(() => "");
  const put = (text: string | undefined, ...wanted: Column[]): void => {
    const column = wanted.map((name) => columns[name]).find((at) => at !== undefined);
    if (!text || column === undefined) return;
    cells[column] = [cells[column], text.replaceAll("|", "\\|")].filter(Boolean).join(". ");
  };
  put(id, "id");
  put(title, "title");
  put(status, "status");
  // A table may have no column for these, and they must not be lost.
  put(description, "description", "title");
  put(criteria.join("<br>"), "criteria", "description", "title");
  return insertBlock(outline, (rows.at(-1)?.line ?? 0) + 1, `| ${cells.join(" | ")} |`, false);
}
