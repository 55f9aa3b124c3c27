import { iterationSnapshotFile, iterationSnapshotNow } from "../store/iteration-snapshots.ts";
import { type Progress, saveProgress, type WorkState } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { writeJson } from "../system/files.ts";
import { OBJECT_ID } from "../system/git.ts";
import { workflowOf } from "../workflows/index.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import { withUsersChanges } from "../workspace/users-changes.ts";
import type { Workspace } from "../workspace/workspace.ts";

/**
 * Settles the snapshot that the work is compared with, and saves it before the agent can change
 * anything. This happens at the first attempt of each run and of each task.
 */
export async function withStart(
  track: Track,
  workspace: Workspace,
  { end, ...before }: Progress,
  now: string,
): Promise<Progress> {
  const known = before.start && (await workspace.has(before.start)) ? before.start : undefined;
  const from = known && end && (await workspace.has(end)) ? end : now;
  const progress = known
    ? { ...before, start: await withUsersChanges(workspace, known, { from, to: now }) }
    : { ...before, ...(await firstStart(track, workspace, now)) };
  if (!known && track.meta.iteration === 0) {
    writeJson(iterationSnapshotFile(track.paths, 0), iterationSnapshotNow(track.paths, now));
  }
  saveProgress(track.paths, progress);
  return progress;
}

async function firstStart(
  track: Track,
  workspace: Workspace,
  now: string,
): Promise<Partial<WorkState>> {
  const startedAt = new Date().toISOString();
  // A workflow that commits starts afresh with each task.
  if (!(workspace instanceof GitWorkspace) || workflowOf(track).commits)
    return { start: now, startedAt };
  const { meta } = track;
  // A fresh clone has no snapshots, but meta.yaml remembers the commit that the track began on.
  const commit =
    meta.iteration > 0 && OBJECT_ID.test(meta.started_from ?? "") ? meta.started_from : undefined;
  return {
    start: commit && (await workspace.has(commit)) ? commit : now,
    startedFrom: commit ?? (await workspace.head()),
    startedAt,
  };
}
