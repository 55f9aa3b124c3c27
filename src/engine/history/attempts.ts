// A track's attempts in one list, whether they ran in the track itself or in its parallel jobs.

import { join } from "node:path";
import { walkEvents } from "../../store/bus.ts";
import { listRecords, type RecordFile } from "../../store/history.ts";
import { TrackPaths } from "../../store/paths.ts";
import { InputError } from "../../system/errors.ts";
import { listFolder, stampOf } from "../../system/files.ts";
import { readRecord, recordName } from "./read-record.ts";
import type { Entry } from "./types.ts";

export interface OwnedRecord extends RecordFile {
  /** The track or the job that wrote it. */
  paths: TrackPaths;
}

/** The jobs that have left records, also those that have ended. */
export function jobsWithRecords(paths: TrackPaths): TrackPaths[] {
  return listFolder(join(paths.history, "lanes")).map(
    (job) => new TrackPaths(paths.project, `@${paths.id}@${job.replaceAll("@", "")}`),
  );
}

export function allRecords(track: TrackPaths): OwnedRecord[] {
  return [track, ...jobsWithRecords(track)].flatMap((paths) =>
    listRecords(paths).map((record) => ({ ...record, paths })),
  );
}

/** `name` may come from a request, so it is only compared with names, and never used as a path. */
export function findRecord(track: TrackPaths, name: string): OwnedRecord | undefined {
  return allRecords(track).find(({ file }) => recordName(track, file) === name);
}

/** The dashboard asks again and again, and a record can hold megabytes. */
const entries = new Map<string, { stamp: string; entry: Entry }>();

export function entryOf(record: OwnedRecord): Entry {
  const stamp = stampOf(record.file);
  const known = entries.get(record.file);
  if (known?.stamp === stamp) return known.entry;
  // A copy, since a piece of a string would keep the record's whole text in memory.
  const entry = structuredClone(readRecord(record.paths, record).entry);
  entries.set(record.file, { stamp, entry });
  return entry;
}

/** In milliseconds. A missing or unreadable time counts as the oldest. */
export function timeOf({ at = "" }: { at: string | undefined }): number {
  return Date.parse(at) || 0;
}

/** A record that cannot be read is left out. */
export function readableEntries(records: OwnedRecord[]): Entry[] {
  return records.flatMap((record) => {
    try {
      return entryOf(record);
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

/** The attempts of a tasks track, oldest first. */
export function taskAttempts(track: TrackPaths): Entry[] {
  const all = readableEntries(allRecords(track));
  nameTasks(track, all);
  return withLandingsFolded(all.sort((a, b) => (a.at ?? "").localeCompare(b.at ?? "")));
}

/** The records of version 0.1 do not name their task, but its events do. */
function nameTasks({ project }: TrackPaths, all: Entry[]): void {
  const unnamed = new Map(
    all.filter(({ task }) => task === undefined).map((each) => [each.ids[0], each]),
  );
  if (unnamed.size === 0) return;
  const earliest = [...unnamed.values()].reduce(
    (least, entry) => Math.min(least, timeOf(entry)),
    Infinity,
  );
  for (const entry of unnamed.values()) entry.task = ""; // so that none is looked up twice
  walkEvents(project, earliest, ({ task_id, task }) => {
    const entry = unnamed.get(task_id ?? "none");
    if (entry && typeof task === "string") entry.task = task;
  });
}

/**
 * Work that a job or an earlier run had finished is landed by an iteration that calls no agent. That
 * is no further attempt, but the end of the one before it.
 */
function withLandingsFolded(all: Entry[]): Entry[] {
  const folded: Entry[] = [];
  for (const entry of all) {
    const at =
      entry.roles.length === 0 && entry.task
        ? folded.findLastIndex(({ task }) => task === entry.task)
        : -1;
    const before = folded[at];
    if (!before || (entry.result === "stopped" && !entry.commit)) {
      folded.push(entry);
      continue;
    }
    const isDecisive = !["worked", "asked"].includes(entry.result);
    folded[at] = {
      ...before,
      ...(isDecisive && { result: entry.result, reason: entry.reason, commit: entry.commit }),
      landing: entry.record,
      ids: [...before.ids, ...entry.ids],
      seconds: (before.seconds ?? 0) + (entry.seconds ?? 0),
    };
  }
  return folded;
}
