import type { TaskState, WorkState } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { isRunnerConfiguration } from "../../verify/test-guard/conventions.ts";
import { positionOf } from "../../workspace/branch.ts";
import { workIn } from "../../workspace/check-outputs.ts";
import { type Undone, undoToSnapshot } from "../../workspace/undo.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { asAdditions, newlyIgnored } from "./users-files.ts";

/** Saves the work on the task in progress, and undoes it. Commits made since it began stay. */
export async function abandonWork(
  track: Track,
  workspace: Workspace,
  { start, task, checkOutputs }: WorkState & TaskState,
  reason: string,
): Promise<Undone | undefined> {
  const { checkout } = track.paths;
  if (!start || !task || !checkout.repository) return undefined;
  const head = (await positionOf(checkout.repository))?.head ?? task.firstHead;
  const committed = await workspace.changes(task.firstHead, head);
  const target = committed.length > 0 ? await workspace.amend(start, committed) : start;

  const work = workIn(
    checkout,
    await workspace.changes(target, await workspace.snapshot()),
    checkOutputs,
  );
  // Once the agent's ignore rules are undone, the files that they hid would look like the user's.
  const changedRules = work.some(({ path }) => /(^|\/)\.gitignore$/.test(path));
  const ignored = (await newlyIgnored(track, { workspace, checkOutputs })).filter(
    (path) => changedRules || isRunnerConfiguration(path),
  );
  const hidden = asAdditions(track, ignored).filter(
    ({ path }) => !work.some((change) => change.path === path),
  );
  return undoToSnapshot(workspace, target, {
    project: checkout,
    changes: [...work, ...hidden],
    reason: `${reason} (${track.id})`,
  });
}
