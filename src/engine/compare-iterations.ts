import { latestDraft } from "../store/history.ts";
import { readIterationSnapshot } from "../store/iteration-snapshots.ts";
import { displayPath } from "../store/project.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { MIB } from "../system/text.ts";
import { pathsOf } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import { diffFiles } from "../workspace/diff-files.ts";
import { openWorkspace } from "../workspace/open.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Difference {
  files: string[];
  diff: string;
}

const DIFF_LIMIT = 64 * MIB;

/** The workspace at the end of an iteration; 0 is where the track began. */
export async function snapshotAfter(
  { paths, meta }: Track,
  workspace: Workspace,
  iteration: number,
): Promise<string> {
  if (iteration > meta.iteration) {
    throw new InputError(
      `track "${paths.id}" has no iteration ${iteration}`,
      `Name one from 0, the start, to ${meta.iteration}.`,
    );
  }
  const snapshot = readIterationSnapshot(paths, iteration)?.snapshot;
  if (snapshot && (await workspace.has(snapshot))) return snapshot;
  throw new InputError(
    `there is no snapshot of iteration ${iteration} here`,
    "Snapshots stay in the checkout that ran the iteration, and a clone has none. Use git's own history.",
  );
}

/**
 * What changed from the end of one iteration to the end of another: the draft, then the project.
 */
export async function compareIterations(
  track: Track,
  first: number,
  second: number,
): Promise<Difference> {
  const { project, paths, progress } = track;
  const workspace = openWorkspace(paths);
  const from = await snapshotAfter(track, workspace, first);
  const to = await snapshotAfter(track, workspace, second);
  const changed = pathsOf(
    workIn(project, await workspace.changes(from, to), progress.checkOutputs),
  );

  const [before, after] = [first, second]
    .map((iteration) => latestDraft(paths, iteration))
    .map((file) => (file ? { file, name: displayPath(project, file) } : undefined));
  const drafts = await diffFiles(before, after, DIFF_LIMIT);
  const draftName = drafts ? [(after ?? before)?.name ?? ""] : [];
  return {
    files: [...draftName, ...changed],
    diff: drafts + (await workspace.diff({ from, to, paths: changed, limit: DIFF_LIMIT })),
  };
}
