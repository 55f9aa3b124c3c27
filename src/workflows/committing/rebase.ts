// Moves finished work onto a branch that has moved on.

import type { CheckOutputs, TaskInProgress, TaskState, WorkState } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { shortList } from "../../system/text.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import { pathsOf, reversed } from "../../workspace/change.ts";
import type { Obstacle } from "../../workspace/landing/obstacles.ts";
import { type Rebased, rebaseIfDisjoint, rebaseIn } from "../../workspace/rebase.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { repositoryOf } from "./repository.ts";

export async function rebaseCommit(track: Track, commit: string, tip: string): Promise<Rebased> {
  return (
    (await rebaseIfDisjoint(repositoryOf(track), commit, tip)) ??
    JudgeCheckout.use(track, ({ checkout }) => rebaseIn(checkout, commit, tip))
  );
}

/** The state of work that has been rebased onto `tip`. `now` is a snapshot of its checkout. */
export async function stateOnTip(
  { task, checkOutputs }: WorkState & TaskState,
  workspace: Workspace,
  now: string,
  tip: string,
  { tree, conflicts }: Rebased,
): Promise<{ start: string; task: TaskInProgress | undefined; checkOutputs: CheckOutputs }> {
  const work = await workspace.changes(tip, tree);
  // Files that the user pulled while the checks ran were mistaken for their output.
  const hasOutputs = checkOutputs.created.length + checkOutputs.rewritten.length > 0;
  const pulled = hasOutputs ? await workspace.changes(task?.head ?? tip, tip) : [];
  const inGit = new Set(pathsOf([...work, ...pulled]));
  const others = (paths: string[]): string[] => paths.filter((path) => !inGit.has(path));
  return {
    start: now === tree ? tip : await workspace.amend(now, reversed(work)),
    task: task && { ...task, head: tip, firstHead: tip, conflicts },
    checkOutputs: {
      ...checkOutputs,
      created: others(checkOutputs.created),
      rewritten: others(checkOutputs.rewritten),
    },
  };
}

/** Writes the rebased work into the user's folder, unless that would overwrite an edit of theirs. */
export async function writeInPlace(
  workspace: Workspace,
  { commit, tip, tree }: { commit: string; tip: string; tree: string },
): Promise<Obstacle | undefined> {
  const now = await workspace.snapshot();
  const differsFrom = async (other: string): Promise<Set<string>> =>
    new Set(pathsOf(await workspace.changes(other, now)));
  const [notRebased, notApproved, notCommitted] = [
    await differsFrom(tree),
    await differsFrom(commit),
    await differsFrom(tip),
  ];
  const missing = (await workspace.changes(tip, tree)).filter(({ path }) => notRebased.has(path));
  const edited = pathsOf(missing).filter((path) => notApproved.has(path) && notCommitted.has(path));
  if (edited.length > 0) {
    return {
      cause: `it would overwrite your uncommitted ${shortList(edited)}`,
      remedy: "Commit, stash or move those files.",
    };
  }
  await writeChanges(workspace, tree, missing);
  return undefined;
}
