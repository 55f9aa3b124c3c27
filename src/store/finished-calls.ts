// Stores the agent replies of the current iteration, so that a retry after a crash or a failure
// does not pay for the same call again.

import { join } from "node:path";
import { readJson, writeJson } from "../system/files.ts";
import { redact } from "../system/redact.ts";
import type { TrackPaths } from "./paths.ts";
import type { HeldReply } from "./progress.ts";
import type { Track } from "./track.ts";

interface FinishedCalls {
  /** The track's `created_at` and the iteration's number. */
  of: string;
  replies: Record<string, HeldReply | undefined>;
}

function fileOf(paths: TrackPaths): string {
  return join(paths.state, "finished-calls.json");
}

function repliesOf({ paths, meta }: Track): FinishedCalls {
  const of = `${meta.created_at} ${meta.iteration + 1}`;
  const stored = readJson<FinishedCalls>(fileOf(paths));
  return stored?.of === of ? stored : { of, replies: {} };
}

export function finishedCall(track: Track, key: string): HeldReply | undefined {
  return repliesOf(track).replies[key];
}

export function keepFinishedCall(track: Track, key: string, reply: HeldReply): void {
  const { of, replies } = repliesOf(track);
  const kept = { ...reply, message: redact(reply.message) };
  writeJson(fileOf(track.paths), { of, replies: { ...replies, [key]: kept } });
}

/** Drops a stored reply that proved unusable, so that the call is made again. */
export function forgetFinishedCall(paths: TrackPaths, key: string): void {
  const stored = readJson<FinishedCalls>(fileOf(paths));
  if (stored) {
    writeJson(fileOf(paths), { ...stored, replies: { ...stored.replies, [key]: undefined } });
  }
}
