// Marks a task done, in the task file itself or, for AGENTS.md, in .checkpoint.json.

import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError } from "../system/errors.ts";
import { isFile } from "../system/files.ts";
import { type Backlog, parseBacklog } from "./backlog.ts";
import {
  type Checkpoint,
  checkpointBeside,
  checkpointBytes,
  emptyCheckpoint,
  idOf,
  parseCheckpoint,
  readCheckpoint,
} from "./checkpoint.ts";
import { nextTask, openTasks } from "./order.ts";

export interface Marking {
  file: string;
  bytes: Buffer;
}

export interface Acceptance {
  task: string;
  /** Further tasks that landed in the same commit. */
  joined?: string[] | undefined;
  /** Null while the commit is still to be made. */
  sha: string | null;
  date: string;
}

/** Returns the file that records the task as done, with its new content. Safe to repeat. */
export function markDone(backlog: Backlog, { task, joined = [], sha, date }: Acceptance): Marking {
  if (backlog.format !== "agents-md")
    return { file: backlog.path, bytes: backlog.ticked([task, ...joined]) };

  const after = backlog.tasks.map((each) => (each.id === task ? { ...each, done: true } : each));
  return changeCheckpoint(backlog, (old) => ({
    completed: [
      ...old.completed.filter((entry) => idOf(entry) !== task),
      { task, sha, date, coach: "APPROVE" },
    ],
    current_task: nextTask(after)?.id ?? (openTasks(after).length > 0 ? "tbd" : "done"),
    last_sha: sha ?? old.last_sha,
    blocker: null,
  }));
}

/** Keeps every key that `change` does not return, including unknown ones. */
export function changeCheckpoint(
  backlog: Backlog,
  change: (old: Checkpoint) => Partial<Checkpoint>,
): Marking {
  const file = checkpointBeside(backlog.path);
  const old = readCheckpoint(file, basename(file)) ?? emptyCheckpoint(basename(dirname(file)));
  return { file, bytes: checkpointBytes(file, { ...old, ...change(old) }) };
}

/** True if the only change to `file`, the backlog or its checkpoint, is that `task` was ticked. */
export function isOwnTick(backlog: Backlog, task: string, file: string): boolean {
  if (!isFile(file)) return false;
  try {
    if (file === backlog.path) {
      const [expected, actual] = [backlog, parseBacklog(readFileSync(file), backlog)].map((each) =>
        comparable(each.ticked([task])),
      );
      return expected === actual;
    }
    if (file !== checkpointBeside(backlog.path)) return false;
    const listed = parseCheckpoint(readFileSync(file), file).completed.map(idOf);
    const open = new Set(backlog.tasks.filter(({ done }) => !done).map(({ id }) => id));
    return isDeepStrictEqual(
      listed.filter((id) => open.has(id)),
      [task],
    );
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** Ignores differences that do not matter: "[X]" for "[x]", and white space. */
function comparable(bytes: Buffer): string {
  return bytes.toString("latin1").replaceAll("[X]", "[x]").replace(/\s+/g, "");
}
