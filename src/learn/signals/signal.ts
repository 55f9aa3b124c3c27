// A training signal, and the files in .loop/training that hold them.

import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { backUp } from "../../store/backup.ts";
import type { Project } from "../../store/project.ts";
import { unlessMissing } from "../../system/errors.ts";
import { flush, listFolder, makeFolder } from "../../system/files.ts";
import { redactedJson } from "../../system/redact.ts";
import { readTail } from "../../system/text.ts";

const signalSchema = z.object({
  id: z.string(),
  ts: z.string(),
  signal_type: z.enum(["failure-cluster", "success-pattern", "verifier-stamp"]),
  task_type: z.string(),
  count: z.number(),
  /** The `task_id`s of the latest attempts. */
  examples: z.array(z.string()),
  verifier: z.nullable(z.string()),
  verifier_score: z.nullable(z.number()),
  recommended_action: z.enum(["fine-tune-round", "skill-update", "no-action"]),
  context: z.object({
    /** The failure class; `success` and `verdict` for the other two types. */
    category: z.string(),
    errors: z.array(z.string()),
    tracks: z.array(z.string()),
    skills: z.array(z.string()),
    /** The attempts that no earlier signal of this cluster has counted. */
    new: z.number(),
    /** The failures that happened although a skill for their class was loaded. */
    despite_skill: z.number(),
    first_seen: z.string(),
    last_seen: z.string(),
  }),
});
export type Signal = z.infer<typeof signalSchema>;

function trainingFolder(project: Project): string {
  return join(project.loopFolder, "training");
}

/** Oldest first. */
export function signalFiles(project: Project): string[] {
  return listFolder(trainingFolder(project))
    .filter((name) => /^signal-\d{4}-\d\d-\d\d\.jsonl$/.test(name))
    .sort()
    .map((name) => join(trainingFolder(project), name));
}

export function countSignalFiles(project: Project): number {
  return signalFiles(project).length;
}

/** Every signal, oldest first. A line that is no signal is skipped. */
export function readSignals(project: Project): Signal[] {
  return signalFiles(project).flatMap(signalsIn);
}

function signalsIn(file: string): Signal[] {
  const lines = unlessMissing(() => readFileSync(file, "utf8").split("\n")) ?? [];
  return lines.flatMap((line) => {
    try {
      return signalSchema.parse(JSON.parse(line));
    } catch {
      return [];
    }
  });
}

export function signalFileAt(project: Project, ts: string): string {
  return join(trainingFolder(project), `signal-${ts.slice(0, "YYYY-MM-DD".length)}.jsonl`);
}

/** Adds one run's signals to their day's file. Those that are there already are left out. */
export function appendSignals(project: Project, signals: Signal[]): void {
  const [first] = signals;
  if (!first) return;
  const file = signalFileAt(project, first.ts);
  const written = new Set(signalsIn(file).map(({ id }) => id));
  appendLines(project, file, signals.filter(({ id }) => !written.has(id)).map(redactedJson));
}

/**
 * Starts a new line after a partly written one, and backs the file up in case an agent deletes it.
 */
export function appendLines(project: Project, file: string, lines: string[]): void {
  if (lines.length === 0) return;
  const isTorn = !["", "\n"].includes(readTail(file, 1));
  makeFolder(join(file, ".."));
  appendFileSync(file, `${isTorn ? "\n" : ""}${lines.join("\n")}\n`);
  flush(file);
  backUp(project, [file]);
}
