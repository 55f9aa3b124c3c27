// Decides which format a task file is in.

import { extname } from "node:path";
import { InputError } from "../system/errors.ts";
import { memo } from "../system/memo.ts";
import { suggestName } from "../system/nearest.ts";
import { doubtsAbout, type OtherReading, unreadTasks } from "./doubts.ts";
import type { Format, Source, TaskFile } from "./format.ts";
import { agentsMd } from "./formats/agents-md.ts";
import { backlogMd } from "./formats/backlog-md.ts";
import { beads } from "./formats/beads.ts";
import { checklist } from "./formats/checklist.ts";
import { forge } from "./formats/forge.ts";
import { headings } from "./formats/headings.ts";
import { kiro } from "./formats/kiro.ts";
import { list } from "./formats/list.ts";
import { markdownPlan } from "./formats/markdown-plan.ts";
import { prdJson } from "./formats/prd-json.ts";
import { storyPrd } from "./formats/story-prd.ts";
import { table } from "./formats/table.ts";
import { taskmaster } from "./formats/taskmaster.ts";
import { tasksYaml } from "./formats/tasks-yaml.ts";
import { readJsonData, readJsonLines } from "./syntax/json.ts";
import { type Outline, outlineOf } from "./syntax/markdown.ts";
import { readYamlData } from "./syntax/yaml.ts";
import type { ParsedFile } from "./task.ts";

/** The first format that recognises a file reads it, so the more specific ones come first. */
const FORMATS: Record<string, Format> = {
  "backlog-md": backlogMd,
  "agents-md": agentsMd,
  "markdown-plan": markdownPlan,
  "story-prd": storyPrd,
  kiro,
  headings,
  table,
  checklist, // accepts any Markdown file with a checkbox
  beads,
  "prd-json": prdJson,
  taskmaster,
  "tasks-yaml": tasksYaml,
  list,
  forge, // only where it is asked for
};

/** The formats of version 0.1, in the order in which it tried them. */
export const FIRST_FORMATS = [
  "agents-md",
  "markdown-plan",
  "checklist",
  "prd-json",
  "taskmaster",
  "tasks-yaml",
];

export interface Reading extends ParsedFile {
  format: string;
  file: TaskFile;
  /** Why some open work may have been missed. */
  doubts: string[];
}

/** Undefined if the file holds no task. */
export function recognise(text: string, source: Source): Reading | undefined {
  const { format: chosen, preferred = [] } = source;
  const names = Object.keys(FORMATS);
  if (chosen && !names.includes(chosen)) {
    throw new InputError(`there is no \`backlog_format\` "${chosen}"`, suggestName(chosen, names));
  }
  const file = parseSyntax(text, source);
  const firstOf = (
    formats: string[],
    isChosen: boolean,
  ): (ParsedFile & OtherReading) | undefined => {
    for (const format of formats) {
      const parsed = FORMATS[format]?.({ ...file, isChosen });
      if (parsed && (parsed.found.length > 0 || parsed.mayBeEmpty)) return { ...parsed, format };
    }
    return undefined;
  };

  const natural = chosen ? undefined : firstOf(names, false);
  const isPreferred = natural && preferred.includes(natural.format);
  const reading = chosen
    ? firstOf([chosen], true)
    : (!isPreferred && firstOf(preferred, true)) || natural;
  if (!reading) return undefined;

  const doubts = reading.mayBeEmpty ? [] : unreadTasks(file, reading.found);
  if (natural && natural.format !== reading.format) {
    doubts.push(
      `it is read as ${reading.format}, as when this track began, so that its tasks keep their ids. A new track would read it as ${natural.format}. Set \`backlog_format\` to either`,
    );
  } else if (!chosen) {
    const others = ["story-prd", "table"]
      .filter((format) => format !== reading.format)
      .flatMap((format) => firstOf([format], format === "table") ?? []);
    doubts.push(...doubtsAbout(file, reading, others));
  }
  return { ...reading, file, doubts };
}

/** Every step of a task reads the backlog again, both the user's version and the committed one. */
const outlines = memo<Outline>(2);

function parseSyntax(text: string, { path, name }: Source): TaskFile {
  const extension = extname(path).toLowerCase();
  const isYaml = extension === ".yaml" || extension === ".yml";
  const isJson = extension.startsWith(".json") || /^\s*(\{|\[\s*\{)/.test(text);
  if (!isYaml && !isJson && extension !== ".ndjson")
    return { path, text, outline: outlines(text, () => outlineOf(text, name)) };
  const read = isYaml
    ? readYamlData
    : /^\.(jsonl|ndjson)$/.test(extension)
      ? readJsonLines
      : readJsonData;
  return { path, text, data: { ...read(text, name), path, name } };
}
