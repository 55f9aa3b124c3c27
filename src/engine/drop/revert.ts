// Makes and checks the commit that takes a task back. It moves no branch.

import type { Run } from "../../attempt/run.ts";
import type { Track } from "../../store/track.ts";
import { git } from "../../system/git.ts";
import { paragraphs, shortList } from "../../system/text.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import { failures, namesOf, resultsForPrompt } from "../../verify/checks.ts";
import { runCommitHooks } from "../../verify/commit-hooks.ts";
import { contextBeforeAttempts, redChecks } from "../../workflows/committing/baseline.ts";
import { commitSubject, withTrailers } from "../../workflows/committing/commit-message.ts";
import { rebaseCommit } from "../../workflows/committing/rebase.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { indexInfo, type Manifest, parseRawDiff, reversed } from "../../workspace/change.ts";
import { commitAsTrackloop, commitAsUser, withTemporaryIndex } from "../../workspace/commit.ts";
import { trailersIn } from "../../workspace/trailers.ts";
import { DROP_TRAILER } from "../history/commits.ts";
import type { TaskCommit } from "../history/types.ts";

export interface RevertRequest {
  title: string;
  landed: TaskCommit;
  branch: string | undefined;
  tip: string;
  /** The task files as the commit is to have them. */
  taskFiles: Manifest;
}

export interface NotReverted {
  cause: string;
  /** The files that conflict, or the output of the checks that fail. */
  conflicts?: string[];
  output?: string;
}

export async function checkedRevert(
  track: Track,
  { title, landed, branch, tip, taskFiles }: RevertRequest,
  run: Pick<Run, "emit" | "signal">,
): Promise<string | NotReverted> {
  const repository = repositoryOf(track);
  const { top: cwd } = repository;
  const withEntries = (tree: string, entries: Parameters<typeof indexInfo>[0]): Promise<string> =>
    withTemporaryIndex({ cwd }, tree, async (options) => {
      const input = indexInfo(entries, tip.length);
      await git(["update-index", "--add", "--replace", "-z", "--index-info"], {
        ...options,
        input,
      });
      return git(["write-tree"], options);
    });

  // The tick stays out of the merge, where it would conflict with the tick on the next line.
  const raw = await git(["diff-tree", "-r", "-z", "--no-renames", `${landed.sha}^`, landed.sha], {
    cwd,
  });
  const work = parseRawDiff(raw.split("\0").filter(Boolean)).filter(({ path }) =>
    landed.paths.includes(path),
  );
  const undone = {
    tree: await withEntries(landed.sha, reversed(work)),
    parent: landed.sha,
    message: "Undo",
  };
  const { tree: merged, conflicts } = await rebaseCommit(
    track,
    await commitAsTrackloop({ cwd }, undone),
    tip,
  );
  if (conflicts.length > 0)
    return { cause: `later work has changed the same lines of ${shortList(conflicts)}`, conflicts };

  const tree = await withEntries(
    merged,
    Object.entries(taskFiles).map(([path, after]) => ({ path, after })),
  );
  const attempt = await git(["log", "-1", "--no-show-signature", "--format=%B", landed.sha], {
    cwd,
  });
  const wanted = paragraphs(
    `Revert "${commitSubject(title)}"`,
    `This reverts commit ${landed.sha}.`,
    `${DROP_TRAILER}: ${trailersIn(attempt, "Trackloop-Attempt").at(-1) ?? landed.sha}`,
  );
  const context = contextBeforeAttempts(track, run);
  return JudgeCheckout.use(track, async (judge) => {
    const hooked = await runCommitHooks(
      repository,
      { parent: tip, branch, tree, message: wanted },
      context,
      () => judge,
    );
    if ("refused" in hooked) {
      return {
        cause: `your ${hooked.refused.check.name} refuses that`,
        output: resultsForPrompt([hooked.refused]),
      };
    }
    const message = withTrailers(hooked.message ?? "", wanted);
    const commit = await commitAsUser(
      repository,
      { tree: hooked.tree, parent: tip, message },
      run.signal,
    );
    await judge.load({ head: commit, branch }, context);
    const results = await judge.run(track.settings.checks, context);
    if (!redChecks(track, results)) return commit;
    return {
      cause: `without it, these checks fail: ${namesOf(failures(results))}`,
      output: resultsForPrompt(failures(results)),
    };
  });
}
