// Only the process that holds a track's lock writes its meta.yaml. Other processes leave their
// changes in this inbox.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { listFolder, readJson, writeAtomic } from "../system/files.ts";
import { redactedJson } from "../system/redact.ts";
import type { Question } from "./approvals.ts";
import type { TrackPaths } from "./paths.ts";
import type { Approval, Skipped } from "./settings/schema.ts";

export type Message =
  | { answer: { id: string; given: NonNullable<Approval["answer"]>; message: string | undefined } }
  | { proposals: Question[] }
  | { add: { title: string; criteria: string[] | undefined } }
  | { skip: Skipped }
  | { unskip: string }
  /** Gives one task a new start. `answer` is the reply to its question, and `note` any other text. */
  | { reopen: { task: string; answer?: string | undefined; note?: string | undefined } };

function inboxOf(paths: TrackPaths): string {
  return join(paths.state, "inbox");
}

export function leaveMessage(paths: TrackPaths, message: Message): void {
  writeAtomic(join(inboxOf(paths), `${Date.now()}-${randomUUID()}.json`), redactedJson(message));
}

/** Oldest first. */
export function readMessages(paths: TrackPaths): { file: string; message: Message }[] {
  return listFolder(inboxOf(paths))
    .filter((name) => name.endsWith(".json"))
    .sort()
    .flatMap((name) => {
      const file = join(inboxOf(paths), name);
      const message = readJson<Message>(file);
      return message ? { file, message } : [];
    });
}
