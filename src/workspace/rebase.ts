import type { Repository } from "../store/project.ts";
import { git, gitFailure, gitList, NO_HOOKS, tryGit } from "../system/git.ts";
import type { Checkout } from "./checkout/checkout.ts";
import { importObjects, OUR_IDENTITY, withTemporaryIndex } from "./commit.ts";

export interface Rebased {
  /** In the user's repository. Files that conflict hold git's markers. */
  tree: string;
  /** From the top level. */
  conflicts: string[];
}

/** The change of `commit` on top of `tip`. Undefined if both changed the same file. */
export function rebaseIfDisjoint(
  { top: cwd }: Repository,
  commit: string,
  tip: string,
): Promise<Rebased | undefined> {
  return withTemporaryIndex({ cwd }, undefined, async (options) => {
    await git(["read-tree", "-i", "-m", "--aggressive", `${commit}^`, tip, commit], options);
    const { exitCode, stdout: tree } = await tryGit(["write-tree"], options);
    return exitCode === 0 ? { tree, conflicts: [] } : undefined;
  });
}

/** Applies the change of `commit` on top of `tip` with a real merge, which needs a checkout. */
export async function rebaseIn(checkout: Checkout, commit: string, tip: string): Promise<Rebased> {
  const config = [NO_HOOKS, "rerere.enabled=false"];
  const options = { cwd: checkout.top, config, env: OUR_IDENTITY };
  // Switch to `commit` first, so that no untracked leftover blocks a file that the commit adds.
  for (const head of [commit, tip]) await checkout.switchTo({ head });

  const args = ["cherry-pick", "--no-commit", commit];
  const picked = await tryGit(args, options);
  const conflicts = await gitList(["diff", "--name-only", "--diff-filter=U", "-z"], options);
  if (picked.exitCode !== 0 && conflicts.length === 0) throw gitFailure(args, picked);

  await git(["add", "--update"], options);
  const tree = await git(["write-tree"], options);
  await importObjects(options, checkout.origin, [tree, `^${tip}^{tree}`]);
  return { tree, conflicts };
}
