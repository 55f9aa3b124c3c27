// Reads a task file in any supported format, and computes the edits that tick or add a task.

import { readFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { decodeExactly } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import { MIB, oneLine, sizeOf } from "../system/text.ts";
import { checkpointBeside, idOf, readCheckpoint } from "./checkpoint.ts";
import type { Format, TaskFile } from "./format.ts";
import { agentsMd } from "./formats/agents-md.ts";
import { checklist } from "./formats/checklist.ts";
import { markdownPlan } from "./formats/markdown-plan.ts";
import { prdJson } from "./formats/prd-json.ts";
import { taskmaster } from "./formats/taskmaster.ts";
import { tasksYaml } from "./formats/tasks-yaml.ts";
import { withIds } from "./ids.ts";
import { checkDependencies } from "./order.ts";
import { readJsonData } from "./syntax/json.ts";
import { malformedTaskWarnings, outlineOf } from "./syntax/markdown.ts";
import { readYamlData } from "./syntax/yaml.ts";
import type { Edit, NewTask, ParsedFile, Task } from "./task.ts";

/** The first format that recognises a file reads it, so the more specific ones come first. */
const FORMATS: Format[] = [
  agentsMd,
  markdownPlan,
  checklist, // accepts any Markdown file with a checkbox
  prdJson,
  taskmaster,
  tasksYaml,
];

const SIZE_LIMIT = 32 * MIB;

export interface Source {
  path: string;
  /** How messages name the file. */
  name: string;
}

/** A parsed task file. Its editing methods return the new content, and write nothing. */
export interface Backlog extends Source {
  format: string;
  tasks: Task[];
  background: string | undefined;
  warnings: string[];
  /** The file with these tasks marked done. Every other byte stays the same. */
  ticked(ids: string[]): Buffer;
  withTask(task: NewTask): Buffer;
}

/** If `content` is given, it is parsed instead of the file on disk. */
export function readBacklog(source: Source, content?: Buffer): Backlog {
  const place = { file: source.name };
  if (!isFile(source.path)) {
    throw new InputError(
      "the backlog was not found",
      "Name your task file with `backlog:`, or write a template with `trackloop init --workflow tasks`.",
      place,
    );
  }
  if (sizeOf(source.path) > SIZE_LIMIT) {
    throw new InputError("the backlog is larger than 32 MiB", "Split it.", place);
  }
  const backlog = parseBacklog(content ?? readFileSync(source.path), source);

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

export function parseBacklog(bytes: Buffer, source: Source): Backlog {
  const { text, encode } = decodeExactly(bytes);
  const parsed = recognise(parseSyntax(text, source));
  // Finding no task is an error and not "all done", since it usually means an unsupported format.
  if (!parsed || parsed.found.length === 0) {
    const remedy =
      'A task is a "- [ ] …" item, a "### Task: id" or "### Task 1: title" section, or an entry of `userStories` or `tasks`.';
    throw new InputError("no task was found in this file", remedy, { file: source.name });
  }
  const tasks = withIds(parsed.found);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const edited = (edits: Edit[]): Buffer => encode(applyEdits(text, edits, newline));
  return {
    ...source,
    format: parsed.format,
    tasks,
    background: parsed.background,
    warnings: (parsed.warnings ?? []).map((warning) => `${source.name}: ${warning}`),
    ticked(ids) {
      const wanted = new Set(ids);
      return edited(
        parsed.found.flatMap((item, at) =>
          wanted.has(tasks[at]?.id ?? "") && !item.done ? item.tick() : [],
        ),
      );
    },
    withTask(task) {
      const longer = edited([parsed.append(asPlainText(task, parsed.format))]);
      if (parseBacklog(longer, source).tasks.length > tasks.length) return longer;
      throw new InputError(
        "a task that is added after the last one would not be read",
        "Close the code fence, comment or HTML that this task leaves open.",
        { file: source.name, line: tasks.at(-1)?.line },
      );
    },
  };
}

function parseSyntax(text: string, { path, name }: Source): TaskFile {
  const extension = extname(path).toLowerCase();
  const isYaml = extension === ".yaml" || extension === ".yml";
  const isJson = extension.startsWith(".json") || /^\s*\{/.test(text);
  if (!isYaml && !isJson) return { path, text, outline: outlineOf(text) };
  const data = isYaml ? readYamlData(text, name) : readJsonData(text, name);
  return { path, text, data: { ...data, path, name } };
}

function recognise(file: TaskFile): ParsedFile | undefined {
  for (const format of FORMATS) {
    const parsed = format(file);
    if (!parsed) continue;
    const malformed = file.outline ? malformedTaskWarnings(file.outline) : [];
    return { ...parsed, warnings: [...(parsed.warnings ?? []), ...malformed] };
  }
  return undefined;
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

/** Strips Markdown syntax from a model's task, so it cannot add tasks, headings or comments. */
function asPlainText(
  { title, description = "", criteria, coach_checks = [] }: NewTask,
  format: string,
): NewTask {
  const plain = (text: string): string =>
    oneLine(text, 2000)
      .replaceAll("<!--", "<!-")
      .replace(/^([-*+#>`~<\s]|\[[ xX]\]|\d+[.)] )+/, "");
  // Only AGENTS.md has a place for Coach checks.
  const checks = coach_checks.map(plain).filter(Boolean);
  const checksAsText =
    format !== "agents-md" && checks.length > 0 && `Coach checks: ${checks.join("; ")}`;
  return {
    title: plain(title) || "Untitled",
    description: [plain(description), checksAsText].filter(Boolean).join(" ") || undefined,
    coach_checks: checks,
    criteria: criteria?.map(plain).filter(Boolean),
  };
}
