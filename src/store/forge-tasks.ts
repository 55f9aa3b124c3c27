// The tasks that a track has fetched from a forge. The rest of trackloop reads them as a task file.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { readJson, writeAtomic, writeJson } from "../system/files.ts";
import { redactedJson } from "../system/redact.ts";
import { writeLoopIgnores } from "./ignore-files.ts";
import type { TrackPaths } from "./paths.ts";

export interface ForgeTask {
  id: string;
  done: boolean;
  title: string;
  description?: string | undefined;
  criteria?: string[] | undefined;
  depends_on?: string[];
  /** Why it waits for a person, or is passed over. */
  held?: string | undefined;
  skipped?: string | undefined;
  /** These three are set for an issue: its number, a hash of its text, and our claim's comment. */
  issue?: number;
  text_hash?: string;
  claim?: number | undefined;
}

export function readForgeTasks(paths: TrackPaths): ForgeTask[] {
  return readJson<{ tasks: ForgeTask[] }>(paths.forgeTasks)?.tasks ?? [];
}

export function forgeTasksText(tasks: ForgeTask[]): string {
  return `${JSON.stringify(JSON.parse(redactedJson({ tasks })), null, 2)}\n`;
}

export function writeForgeTasks(paths: TrackPaths, tasks: ForgeTask[]): void {
  writeLoopIgnores(paths.project);
  writeAtomic(paths.forgeTasks, forgeTasksText(tasks));
}

export function changeForgeTask(paths: TrackPaths, id: string, changes: Partial<ForgeTask>): void {
  const tasks = readForgeTasks(paths);
  writeForgeTasks(
    paths,
    tasks.map((task) => (task.id === id ? { ...task, ...changes } : task)),
  );
}

/** Tells this track in this clone from all others. The caller holds the track's lock. */
export function ownerIdOf(paths: TrackPaths): string {
  const file = join(paths.state, "forge-owner.json");
  const known = readJson<{ id: string }>(file)?.id;
  if (known) return known;
  const id = randomUUID().slice(0, 13);
  writeJson(file, { id });
  return id;
}
