import { resolve } from "node:path";
import { backupOf, mayDifferFromBackup } from "../store/backup.ts";
import { hasText, latestDraft, recordFile } from "../store/history.ts";
import type { TrackPaths } from "../store/paths.ts";
import { displayPath } from "../store/project.ts";
import { copyAtomic } from "../system/files.ts";
import type { Change } from "../workspace/change.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { undo } from "../workspace/undo.ts";
import type { Emit } from "./events.ts";
import { announceReversal } from "./findings.ts";

// The drafts and records of finished iterations are never overwritten, not by the agent either.

/** After a call, only this many iterations are examined. The end of a run examines all. */
export const RECENT_ITERATIONS = 10;

/** If the agent edited the last draft in place, that text becomes this iteration's draft. */
export function adoptRevisedDraft(paths: TrackPaths, iteration: number): void {
  const latest = latestDraft(paths, iteration - 1);
  if (!latest || hasText(paths.draft(iteration)) || !overwritten(paths, latest)) return;
  copyAtomic(latest, paths.draft(iteration));
}

export async function restoreEarlierFiles(
  paths: TrackPaths,
  range: { from: number; to: number },
  emit: Emit,
): Promise<void> {
  const { project } = paths;
  const changes: Change[] = [];
  for (let iteration = Math.max(range.from, 1); iteration <= range.to; iteration++) {
    const files = [paths.draft(iteration), recordFile(paths, iteration)];
    changes.push(...files.flatMap((file) => overwritten(paths, file) ?? []));
  }
  const reason = "earlier drafts and records are kept as they were";
  const putBack = (displayPaths: string[]): void => {
    for (const file of displayPaths.map((path) => resolve(project.root, path))) {
      copyAtomic(backupOf(project, file), file);
    }
  };
  const undone = await undo({ project, changes, reason, putBack });
  if (undone) announceReversal(emit, { ...undone, reason });
}

function overwritten({ project }: TrackPaths, file: string): Change | undefined {
  if (!mayDifferFromBackup(project, file)) return undefined;
  const [before, after] = [versionOf(backupOf(project, file)), versionOf(file)];
  return before && after && before !== after
    ? { path: displayPath(project, file), before, after }
    : undefined;
}
