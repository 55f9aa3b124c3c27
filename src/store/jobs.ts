// A job is a hidden track that does one task or build step of its parent track, in a private
// checkout. It has its own journal, progress and records, so it recovers like any other track.

import { isFile } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { slugOf } from "../system/slug.ts";
import { pendingApprovals } from "./approvals.ts";
import { TrackPaths, tracksWithState } from "./paths.ts";
import { readProgress } from "./progress.ts";
import { readMeta, type Track } from "./track.ts";

export function jobPaths(parent: TrackPaths, work: string): TrackPaths {
  return new TrackPaths(
    parent.project,
    `@${parent.id}@${slugOf(work)}-${hashOf(work).slice(0, 4)}`,
  );
}

/** The parent track's jobs that have not been closed. */
export function jobsOf(parent: TrackPaths): TrackPaths[] {
  return tracksWithState(parent.project).filter(
    (paths) => paths.isJob && paths.parent.id === parent.id,
  );
}

/**
 * The id of the job's task or step. Undefined if a crash left the job half made or half removed.
 */
export function workOfJob(paths: TrackPaths): string | undefined {
  return paths.isIsolated && isFile(paths.meta) ? readMeta(paths).value.topic : undefined;
}

/** Loads a job as a track with its parent's id, goal, settings and answered approvals. */
export function loadJob(parent: Track, paths: TrackPaths): Track {
  const own = readMeta(paths).value;
  const answered = (parent.meta.approvals ?? []).filter(({ answer }) => answer);
  const asked = pendingApprovals(own).filter(
    ({ hash }) => !answered.some((each) => each.hash === hash),
  );
  const { settings } = parent;
  return {
    ...parent,
    paths,
    meta: { ...own, approvals: [...answered, ...asked] },
    // The parent track enforces the iteration limits.
    settings: {
      ...settings,
      max_iterations: undefined,
      budget: { ...settings.budget, iterations: undefined },
    },
    progress: readProgress(paths, own),
  };
}
