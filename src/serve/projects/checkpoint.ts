// The user's checkpoint.json: the registered projects, and which of them is ticked next.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { userStateFolder } from "../../store/project.ts";
import { keyName } from "../../store/settings/validate.ts";
import { withStateLock } from "../../store/state-lock.ts";
import { errorMessage, InputError, unlessMissing } from "../../system/errors.ts";
import { writeAtomic } from "../../system/files.ts";

const OUTCOMES = ["worked", "idle", "paused", "busy", "broken"] as const;
export type TickOutcome = (typeof OUTCOMES)[number];

const instant = z.string().check(z.refine((text) => Number.isFinite(Date.parse(text))));

const entrySchema = z.looseObject({
  path: z.string(),
  last_tick: z.optional(z.object({ at: instant, outcome: z.enum(OUTCOMES), detail: z.string() })),
  /** When the Coach's delayed review of the Player's work is due. */
  review_due: z.optional(instant),
});
export type ProjectEntry = z.infer<typeof entrySchema>;

const checkpointSchema = z.looseObject({
  last_run: z._default(z.nullable(instant), null),
  active_project: z._default(z.nullable(z.string()), null),
  consecutive_on_project: z._default(z.number(), 0),
  projects: z._default(z.array(entrySchema), () => []),
});
export type MasterCheckpoint = z.infer<typeof checkpointSchema>;

export function checkpointFile(): string {
  return join(userStateFolder(), "checkpoint.json");
}

export function readCheckpoint(): MasterCheckpoint {
  const file = checkpointFile();
  const refusal = (cause: string): InputError =>
    new InputError(cause, "Fix it, or delete it and add the projects again.", { file });

  const text = unlessMissing(() => readFileSync(file, "utf8"))?.trim() || "{}";
  let written: unknown;
  try {
    written = JSON.parse(text);
  } catch (error) {
    throw refusal(`this is not valid JSON: ${errorMessage(error)}`);
  }
  const result = checkpointSchema.safeParse(written);
  if (result.success) return result.data;
  const key = keyName(result.error.issues[0]?.path ?? []) || "the file";
  throw refusal(`${key} is not as trackloop writes it`);
}

/** Runs `work` under the lock for the files that all of this user's projects share. */
export function withUserLock<T>(work: () => T): T {
  return withStateLock({ stateFolder: userStateFolder() }, work);
}

export function changeCheckpoint(change: (checkpoint: MasterCheckpoint) => MasterCheckpoint): void {
  withUserLock(() => {
    writeAtomic(checkpointFile(), `${JSON.stringify(change(readCheckpoint()), null, 2)}\n`);
  });
}

export function isRegistered(root: string): boolean {
  return readCheckpoint().projects.some(({ path }) => path === root);
}
