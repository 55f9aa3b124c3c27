// Iteration snapshots are stored in the `moments/` folder of a track's state.

import { linkSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { errorCode, InputError } from "../system/errors.ts";
import {
  flush,
  isFile,
  readJson,
  readRange,
  remove,
  replaceVia,
  writeJson,
} from "../system/files.ts";
import { KIB, MIB, sizeOf } from "../system/text.ts";
import { backupOf } from "./backup.ts";
import { recordFile } from "./history.ts";
import type { TrackPaths } from "./paths.ts";
import type { Trajectory } from "./trajectory.ts";

/** The track at the end of an iteration, for `diff` and `rewind`. Iteration 0 is its start. */
export interface IterationSnapshot {
  snapshot: string;
  next: string | undefined;
  reflection: string | undefined;
  feedback: string[];
  /** Set if the iteration ended with the work accepted or refused. */
  trajectory?: Trajectory | undefined;
}

interface StoredSnapshot extends IterationSnapshot {
  /** If set, the trajectory's message is stored empty, and is these bytes of `transcriptFile`. */
  messageAt?: { offset: number; length: number };
}

/** A shorter message fits in one disk block, so sharing it would save nothing. */
const SHORTEST_SHARED_MESSAGE = 4 * KIB;

export function iterationSnapshotFile(paths: TrackPaths, iteration: number): string {
  return join(paths.state, "moments", `${iteration}.json`);
}

function transcriptFile(paths: TrackPaths, iteration: number): string {
  return join(paths.state, "transcripts", `${iteration}.md`);
}

export function sharesTranscript(paths: TrackPaths, iteration: number): boolean {
  return isFile(transcriptFile(paths, iteration));
}

/** All but the trajectory, which `readTrajectory` gives. */
export function readIterationSnapshot(
  paths: TrackPaths,
  iteration: number,
): Omit<IterationSnapshot, "trajectory"> | undefined {
  return readJson<StoredSnapshot>(iterationSnapshotFile(paths, iteration));
}

export function readTrajectory(paths: TrackPaths, iteration: number): Trajectory | undefined {
  return readWholeIterationSnapshot(paths, iteration)?.trajectory;
}

/** Reads the snapshot with any shared message filled in, so that it depends on no other file. */
export function readWholeIterationSnapshot(
  paths: TrackPaths,
  iteration: number,
): IterationSnapshot | undefined {
  const stored = readJson<StoredSnapshot>(iterationSnapshotFile(paths, iteration));
  if (!stored?.messageAt || !stored.trajectory) return stored;
  const { messageAt, trajectory, ...rest } = stored;
  const file = transcriptFile(paths, iteration);
  if (sizeOf(file) < messageAt.offset + messageAt.length) {
    throw new InputError(`${file} is missing or cut short`, "Restore it from a copy, if any.");
  }
  const message = readRange(file, messageAt.offset, messageAt.length).toString();
  return { ...rest, trajectory: { ...trajectory, message } };
}

/**
 * Saves disk space when the snapshot's message is also in the backup of the iteration's record, as
 * it is for agents that print plain text. The message is replaced by a byte range in a hard link to
 * that backup. Call this after the record is written and backed up. It is crash-safe.
 */
export function shareTranscript(paths: TrackPaths, iteration: number): void {
  const stored = readJson<StoredSnapshot>(iterationSnapshotFile(paths, iteration));
  if (!stored || stored.messageAt) return;
  const transcript = transcriptFile(paths, iteration);
  remove(transcript); // from before a rewind
  const { trajectory } = stored;
  if (!trajectory || trajectory.message.length < SHORTEST_SHARED_MESSAGE) return;

  const message = Buffer.from(trajectory.message);
  const backup = backupOf(paths.project, recordFile(paths, iteration));
  try {
    const offset = readFileSync(backup).indexOf(message);
    if (offset < 0) return;
    replaceVia(transcript, (link) => linkSync(backup, link));
    flush(transcript);
    flush(dirname(transcript));
    writeJson(iterationSnapshotFile(paths, iteration), {
      ...stored,
      trajectory: { ...trajectory, message: "" },
      messageAt: { offset, length: message.length },
    } satisfies StoredSnapshot);
  } catch (error) {
    // On a full disk, or a file system without hard links, the snapshot keeps its own copy.
    if (!errorCode(error)) throw error;
  }
}

export function iterationSnapshotNow(paths: TrackPaths, snapshot: string): IterationSnapshot {
  return {
    snapshot,
    next: readTextIfPresent(paths.next),
    reflection: readTextIfPresent(paths.reflection),
    feedback: [],
  };
}

export function readTextIfPresent(file: string): string | undefined {
  return isFile(file) && sizeOf(file) <= MIB ? readFileSync(file, "utf8") : undefined;
}
