import { readJson, writeAtomic } from "../system/files.ts";
import { redactedJson } from "../system/redact.ts";
import type { TrackPaths } from "./paths.ts";

/** How the track's latest run was started, and what its summary said. */
export interface LastRun {
  /** Its limits and choices, such as a budget. The dashboard resumes with them. */
  flags: string[];
  /** After a budget stop: the flags that would let it go on. */
  raisedFlags?: string[] | undefined;
  /** These are unset until it ends. "refused" is a start that failed with an error. */
  reason?: string | undefined;
  detail?: string | undefined;
  advice?: string | undefined;
}

export function readLastRun(paths: TrackPaths): LastRun | undefined {
  return readJson<LastRun>(paths.lastRun);
}

export function writeLastRun(paths: TrackPaths, run: LastRun): void {
  writeAtomic(paths.lastRun, redactedJson(run));
}
