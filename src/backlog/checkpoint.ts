// .checkpoint.json, which lies beside AGENTS.md and records which of its tasks are done.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isMapping } from "../store/settings/tidy.ts";
import { decodeText, encodeText } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import { readJsonData } from "./syntax/json.ts";

export interface Completion {
  task: string;
  /** Null in the copy inside the task's commit, since a commit cannot contain its own sha. */
  sha: string | null;
  date: string;
  coach: string;
}

export interface Checkpoint {
  current_task?: string;
  completed: (Completion | string)[];
  last_sha?: string | null;
  blocker?: string | null;
  [key: string]: unknown;
}

export function checkpointBeside(backlog: string): string {
  return join(dirname(backlog), ".checkpoint.json");
}

export function emptyCheckpoint(project: string): Checkpoint {
  return {
    project,
    repo: null,
    current_task: "tbd",
    completed: [],
    health: "ok",
    last_sha: null,
    blocker: null,
  };
}

export function parseCheckpoint(bytes: Buffer, name: string): Checkpoint {
  const { text } = decodeText(bytes);
  const data = readJsonData(text.trim() ? text : "{}", name);
  const completed = isMapping(data.value) ? (data.value.completed ?? []) : undefined;
  if (Array.isArray(completed)) return { ...(data.value as object), completed };
  throw new InputError("`completed` is not a list", 'Write `"completed": []`.', {
    file: name,
    line: data.lineOf(["completed"]),
  });
}

export function readCheckpoint(file: string, name: string): Checkpoint | undefined {
  return isFile(file) ? parseCheckpoint(readFileSync(file), name) : undefined;
}

export function idOf(entry: Completion | string): string {
  return String(isMapping(entry) ? (entry.task ?? entry.id) : entry);
}

/** Serialises with the existing file's indentation and encoding. */
export function checkpointBytes(file: string, checkpoint: Checkpoint): Buffer {
  const { text, format } = decodeText(isFile(file) ? readFileSync(file) : Buffer.alloc(0));
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2;
  return encodeText(`${JSON.stringify(checkpoint, null, indent)}\n`, format);
}
