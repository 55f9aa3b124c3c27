import { approvalsAfter } from "../store/approvals.ts";
import { setAsideAfter } from "../store/history.ts";
import { readIterationSnapshot, readTextIfPresent } from "../store/iteration-snapshots.ts";
import { saveProgress } from "../store/progress.ts";
import { displayPath } from "../store/project.ts";
import type { Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { InputError } from "../system/errors.ts";
import { writeAtomic } from "../system/files.ts";
import { type Change, pathsOf } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import { openWorkspace } from "../workspace/open.ts";
import { undo } from "../workspace/undo.ts";
import { snapshotAfter } from "./compare-iterations.ts";
import { metaAfter } from "./stops.ts";

export interface Rewound {
  files: string[];
  restore_command: string | undefined;
  /** Where the later drafts and records went. */
  kept_in: string | undefined;
}

/**
 * Returns the track and the workspace to the end of an iteration. HEAD stays, and so does `spent`.
 * meta.yaml changes last, so after a crash the same command finishes the job. The caller holds the
 * lock.
 */
export async function rewind(track: Track, iteration: number): Promise<Rewound> {
  const { project, paths, progress, settings } = track;
  if (settings.workflow !== "refine") {
    throw new InputError(
      `only a refine track can be rewound, and this one is ${settings.workflow}`,
      "Its work is in commits: use `git revert`.",
    );
  }
  const workspace = openWorkspace(paths);
  const snapshot = await snapshotAfter(track, workspace, iteration);
  const earlier = readIterationSnapshot(paths, iteration);

  const changes = await workspace.changes(snapshot, await workspace.snapshot());
  // tracks.yaml is not rewound: a budget that the user has added since must stay.
  const work = workIn(project, changes, progress.checkOutputs).filter(
    ({ path }) => path !== "tracks.yaml",
  );
  const texts = [
    { file: paths.next, text: earlier?.next },
    { file: paths.reflection, text: earlier?.reflection },
  ].filter(({ file, text }) => earlier && readTextIfPresent(file) !== text);
  const ownChanges = texts.map(
    ({ file, text }): Change => ({
      path: displayPath(project, file),
      before: text === undefined ? undefined : "text",
      after: "text",
    }),
  );

  const undone = await undo({
    project,
    changes: [...work, ...ownChanges],
    reason: `rewinding ${paths.id} to iteration ${iteration}`,
    async putBack(returning) {
      const ours = new Set(pathsOf(ownChanges));
      await workspace.checkOut(
        snapshot,
        returning.filter((path) => !ours.has(path)),
      );
      for (const { file, text } of texts) if (text !== undefined) writeAtomic(file, text);
    },
  });

  const { start, startedFrom, startedAt, checkOutputs, createdAt, version } = progress;
  const kept = { version, createdAt, start, startedFrom, startedAt, checkOutputs };
  saveProgress(paths, {
    ...kept,
    iteration,
    stalled: 0,
    feedback: earlier?.feedback ?? [],
  });
  updateMeta(paths, {
    iteration,
    ...metaAfter(undefined),
    approvals: approvalsAfter(track.meta, []),
  });
  const folder = setAsideAfter(paths, iteration);
  return {
    files: pathsOf(undone?.changes ?? []),
    restore_command: undone?.restoreCommand,
    kept_in: folder && displayPath(project, folder),
  };
}
