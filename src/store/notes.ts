import { join } from "node:path";
import { listFolder, readJson, writeJson } from "../system/files.ts";
import type { TrackPaths } from "./paths.ts";

/** A message from the user to the agent. It is kept until an iteration that included it counts. */
export interface Note {
  file: string;
  text: string;
  /** The task's id, if the note answers a question about a task. */
  task?: string | undefined;
}

/** Each note is its own file, so adding one needs no lock. */
export function addNote(paths: TrackPaths, text: string, task?: string): void {
  // hrtime orders notes that are added within the same millisecond.
  const name = [Date.now(), process.pid, process.hrtime.bigint()].join("-");
  writeJson(join(paths.notes, `${name}.json`), { text, task });
}

export function readNotes(paths: TrackPaths): Note[] {
  return listFolder(paths.notes)
    .filter((name) => name.endsWith(".json"))
    .sort()
    .map((name) => join(paths.notes, name))
    .map((file) => ({ text: "", ...readJson<Partial<Note>>(file), file }));
}
