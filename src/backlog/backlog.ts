// Reads a backlog in any supported format, and computes the edits that tick or add a task.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { forgeTasksText } from "../store/forge-tasks.ts";
import { decodeExactly } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { isFile, isFolder } from "../system/files.ts";
import { MIB, oneLine, shortList, sizeOf } from "../system/text.ts";
import { checkpointBeside, idOf, readCheckpoint } from "./checkpoint.ts";
import { passedOver, whyClosed } from "./doubts.ts";
import { fileOfTask, linkTasks, newTaskFile, taskFilesIn } from "./folder.ts";
import type { Source } from "./format.ts";
import { withIds } from "./ids.ts";
import { checkDependencies } from "./order.ts";
import { type Reading, recognise } from "./recognise.ts";
import type { Edit, NewTask, ParsedTask, Task } from "./task.ts";

export type { Source };

const SIZE_LIMIT = 8 * MIB;

/** A parsed backlog. Its editing methods return the new content, and write nothing. */
export interface Backlog extends Pick<Source, "path" | "name"> {
  format: string;
  tasks: Task[];
  /** The file's introduction. */
  background: string | undefined;
  /** Why some open work may have been missed. */
  doubts: string[];
  /** The doubts, and the tasks that will not be worked. */
  warnings: string[];
  /** The file with these tasks marked done. Every other byte stays the same. Not for a folder. */
  ticked(ids: string[]): Buffer;
  withTask(task: NewTask): { file: string; bytes: Buffer };
}

/** If `content` is given, it is parsed instead of the file on disk. */
export function readBacklog(source: Source, content?: Buffer): Backlog {
  const backlog = isFolder(source.path)
    ? readFolder(source)
    : parseBacklog(content ?? bytesOf(source), source);

  if (backlog.format === "agents-md") {
    const checkpoint = readCheckpoint(
      checkpointBeside(source.path),
      join(dirname(source.name), ".checkpoint.json"),
    );
    const completed = new Set(checkpoint?.completed.map(idOf));
    for (const task of backlog.tasks) {
      task.done ||= completed.has(task.id) || completed.has(task.title);
    }
  }
  checkDependencies(backlog.tasks, source.name);
  return backlog;
}

/** The files that hold a backlog's tasks and record which are done. */
export function filesOfBacklog(path: string): string[] {
  return isFolder(path)
    ? taskFilesIn(path).map((name) => join(path, name))
    : [path, checkpointBeside(path)];
}

function bytesOf({ path, name: file, format }: Source): Buffer {
  if (format === "forge" && !isFile(path)) return Buffer.from(forgeTasksText([])); // not fetched yet
  if (!isFile(path)) {
    throw new InputError(
      "the backlog was not found",
      "Name your task file with `backlog:`, or write a template with `trackloop init --workflow tasks`.",
      { file },
    );
  }
  if (sizeOf(path) <= SIZE_LIMIT) return readFileSync(path);
  throw new InputError(
    "the backlog is larger than 8 MiB",
    "Split it, or move the finished tasks out.",
    { file },
  );
}

export function parseBacklog(bytes: Buffer, source: Source): Backlog {
  const { text, encode } = decodeExactly(bytes);
  const reading = recognise(text, source);
  // Finding no task is an error and not "all done", since it usually means an unsupported format.
  if (!reading) throw noTaskIn(source);
  const { format, found } = reading;
  const tasks = withIds(inTheirPlaces(reading));
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const edited = (edits: Edit[]): Buffer => encode(applyEdits(text, edits, newline));
  return {
    ...described(source, tasks, reading.doubts),
    format,
    background: reading.background ?? introductionOf(reading),
    ticked(ids) {
      const wanted = new Set(ids);
      return edited(
        found.flatMap((item, at) =>
          wanted.has(tasks[at]?.id ?? "") && !item.done ? item.tick() : [],
        ),
      );
    },
    withTask(task) {
      const longer = edited([
        reading.append(asPlainText(task, { format, isMarkdown: !!reading.file.outline })),
      ]);
      const now = parseBacklog(longer, { ...source, format }).tasks;
      const known = new Set(tasks.map(({ id }) => id));
      const misread = now.find(({ id, done, held }) => !known.has(id) && (done || held));
      if (misread) {
        throw new InputError(
          `the title "${oneLine(task.title)}" would be read as a status`,
          "Word it differently.",
          { file: source.name },
        );
      }
      if (now.length > tasks.length) return { file: source.path, bytes: longer };
      throw new InputError(
        "a task that is added after the last one would not be read",
        "Close the code fence, comment or HTML that this task leaves open.",
        { file: source.name, line: tasks.at(-1)?.line },
      );
    },
  };
}

function readFolder(source: Source): Backlog {
  const unread: string[] = [];
  const found = taskFilesIn(source.path).flatMap((file) => {
    const own = fileOfTask(source, { file });
    const [task] = recognise(decodeExactly(bytesOf(own)).text, own)?.found ?? [];
    if (!task) unread.push(file);
    return task ? { ...task, file } : [];
  });
  if (found.length === 0) {
    const remedy =
      "A folder is read as Backlog.md's: one Markdown file for each task, with a `status` in its front matter. Otherwise name the task file itself.";
    throw new InputError("no task was found in this folder", remedy, { file: source.name });
  }
  linkTasks(found);
  const doubts =
    unread.length > 0
      ? [
          `these files have no \`status\` in their front matter, and are not read: ${shortList(unread)}`,
        ]
      : [];
  return {
    ...described(source, withIds(found), doubts),
    format: "backlog-md",
    background: undefined,
    ticked() {
      throw new Error("a folder's tasks are ticked in their own files");
    },
    withTask: (task) => newTaskFile(source.path, found, asPlainText(task, { isMarkdown: true })),
  };
}

function described(
  { path, name }: Source,
  tasks: Task[],
  given: string[],
): Pick<Backlog, "path" | "name" | "tasks" | "doubts" | "warnings"> {
  const closed = whyClosed(tasks);
  const unworked = passedOver(tasks, (task) => closed(task) ?? task.held);
  const doubts = given.map((doubt) => `${name}: ${doubt}`);
  const warnings = [
    ...doubts,
    ...(unworked ? [`${name}: these will not be worked: ${unworked}`] : []),
  ];
  return { path, name, tasks, doubts, warnings };
}

function noTaskIn({ name, format }: Source): InputError {
  const remedy = format
    ? "Change or remove `backlog_format`."
    : `A task is a "- [ ] …" item, a "### Task 1: title" or "### US-001: title" section, a heading or table row with a status, or an entry of a JSON or YAML list. \`./loop plan --from ${name}\` turns prose into tasks.`;
  return new InputError(
    `no task was found in this file${format ? `, read as ${format}` : ""}`,
    remedy,
    { file: name },
  );
}

/** Applies what the headings above each Markdown task say. */
function inTheirPlaces({ file: { outline }, found, format }: Reading): ParsedTask[] {
  if (!outline || format === "backlog-md") return found;
  const { places } = outline;
  const nextTaskAfter = (line: number): number =>
    (found.find((task) => task.line > line)?.line ?? 1) - 1;
  for (const task of found) {
    task.context = () => places.contextAt(task.line - 1, nextTaskAfter);
    if (!task.done && !task.dropped && !task.held)
      Object.assign(task, places.reasonAt(task.line - 1, task.title));
  }
  return found;
}

/** AGENTS.md has its own way into the prompts. */
function introductionOf({
  file: { outline },
  found: [first],
  format,
}: Reading): string | undefined {
  if (!outline || !first || format === "agents-md") return undefined;
  const lines = outline.lines.slice(0, first.line - 1).map((line) => line.trimEnd());
  return lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function applyEdits(text: string, edits: Edit[], newline: string): string {
  let result = "";
  let copied = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(copied, edit.start) + edit.text.replaceAll("\n", newline);
    copied = edit.end;
  }
  return result + text.slice(copied);
}

/** What would make a line a task, a heading or the start of a code block, also within a quote. */
const BLOCK_MARKS = /^((> *)*([-*+] |#+ |\d+[.)] |\[[ xX]\] |`{3,}|~{3,})|\s)+/;

/** In Markdown, keeps a new task's text from adding further tasks, headings or comments. */
export function asPlainText(
  { title, description = "", criteria, coach_checks = [] }: NewTask,
  { format, isMarkdown }: { format?: string; isMarkdown: boolean },
): NewTask {
  const line = (text: string): string => oneLine(text, Infinity);
  const plain = (text: string): string =>
    isMarkdown ? line(text).replaceAll("<!--", "<!-").replace(BLOCK_MARKS, "") : line(text);
  // A paragraph that opens with a tag would be HTML, and could take in the lines after it.
  const body = isMarkdown ? plain(description).replace(/^</, "\\<") : description.trim();
  // Only AGENTS.md has a place for Coach checks.
  const checks = coach_checks.map(plain).filter(Boolean);
  const checksAsText =
    format !== "agents-md" && checks.length > 0 && `Coach checks: ${checks.join("; ")}`;
  return {
    title: plain(title) || "Untitled",
    description: [body, checksAsText].filter(Boolean).join(" ") || undefined,
    coach_checks: checks,
    criteria: criteria?.map(plain).filter(Boolean),
  };
}
