import type { Emit } from "../attempt/events.ts";
import { jobsOf } from "../store/jobs.ts";
import { requireLock } from "../store/lock.ts";
import type { TrackPaths } from "../store/paths.ts";
import { recoverTrack } from "./recovery.ts";

/** Runs `work` while holding the track's lock, after recovering any attempt that crashed. */
export async function withTrackLock<T>(
  paths: TrackPaths,
  emit: Emit,
  work: () => Promise<T> | T,
): Promise<T> {
  const lock = requireLock(paths.lock, `track "${paths.id}"`);
  try {
    for (const each of [paths, ...jobsOf(paths)]) await recoverTrack(each, emit);
    return await work();
  } finally {
    lock.release();
  }
}
