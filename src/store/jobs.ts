// A job is a hidden track that does one task, or one step, of its parent track in a worktree of its
// own. It has its own journal, progress and records, so it recovers as any track does.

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

/** Those that have not been closed. */
export function jobsOf(parent: TrackPaths): TrackPaths[] {
  return tracksWithState(parent.project).filter(
    (paths) => paths.isJob && paths.parent.id === parent.id,
  );
}

/** The task or step. Undefined if a crash left the job half made, or half removed. */
export function workOfJob(paths: TrackPaths): string | undefined {
  return paths.checkout !== paths.project && isFile(paths.meta)
    ? readMeta(paths).value.topic
    : undefined;
}

/** It has its parent's id, goal and settings, and hears the answers that its parent was given. */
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
    // Iterations are counted where work lands.
    settings: {
      ...settings,
      max_iterations: undefined,
      budget: { ...settings.budget, iterations: undefined },
    },
    progress: readProgress(paths, own),
  };
}
