import { iterationSnapshotFile, iterationSnapshotNow } from "../store/iteration-snapshots.ts";
import type { Progress } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { writeJson } from "../system/files.ts";
import { OBJECT_ID } from "../system/git.ts";
import { workflowOf } from "../workflows/index.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import { withUsersChanges } from "../workspace/users-changes.ts";
import type { Workspace } from "../workspace/workspace.ts";

/**
 * Fixes the snapshot that every claim is compared with, and saves it before the agent can touch
 * anything. This is done at a run's first attempt, and at each task's.
 */
export async function settleStart(
  track: Track,
  workspace: Workspace,
  progress: Progress,
  now: string,
): Promise<string> {
  const known =
    progress.start && (await workspace.has(progress.start)) ? progress.start : undefined;
  const end = known && progress.end && (await workspace.has(progress.end)) ? progress.end : now;
  const start = known
    ? await withUsersChanges(workspace, known, { from: end, to: now })
    : await firstStart(track, workspace, progress, now);
  progress.start = start;
  if (!known && track.meta.iteration === 0) {
    writeJson(iterationSnapshotFile(track.paths, 0), iterationSnapshotNow(track.paths, now));
  }
  writeJson(track.paths.progress, { ...progress, end: undefined });
  return start;
}

async function firstStart(
  track: Track,
  workspace: Workspace,
  progress: Progress,
  now: string,
): Promise<string> {
  progress.startedAt = new Date().toISOString();
  // Committed work starts afresh with each task.
  if (!(workspace instanceof GitWorkspace) || workflowOf(track).commits) return now;
  const { meta } = track;
  // A fresh clone has no snapshots, but meta.yaml remembers the commit.
  const commit =
    meta.iteration > 0 && OBJECT_ID.test(meta.started_from ?? "") ? meta.started_from : undefined;
  progress.startedFrom = commit ?? (await workspace.head());
  return commit && (await workspace.has(commit)) ? commit : now;
}
