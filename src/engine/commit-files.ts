// Commits trackloop's own files, such as a track's history or a new skill.

import { relative } from "node:path";
import type { Repository } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import { git, gitList, tryGit } from "../system/git.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { oneLine } from "../system/text.ts";
import { excerptOf } from "../verify/checks.ts";
import { runCommitHooks, runPostCommitHook } from "../verify/commit-hooks.ts";
import { parseRawDiff, pathsOf } from "../workspace/change.ts";
import { commitAsUser, withTemporaryIndex } from "../workspace/commit.ts";
import { landCommit } from "../workspace/landing/landing.ts";
import { refuseDuringOperation, tipOf } from "../workspace/landing/obstacles.ts";

/**
 * Commits these files or folders as they are, ignored files included, and nothing else. What the user
 * has staged stays staged. Undefined if there is nothing new.
 */
export async function commitFiles(
  repository: Repository,
  files: string[],
  wanted: string,
): Promise<string | undefined> {
  refuseDuringOperation(repository);
  const cwd = repository.top;
  const paths = files.map((file) => `:(literal)${relative(cwd, file)}`);
  const { signal } = new AbortController();
  const context = { cwd, env: {}, signal, outputFolder: makeTemporaryFolder("hooks") };

  for (;;) {
    const branch = (await tryGit(["symbolic-ref", "-q", "HEAD"], { cwd })).stdout || undefined;
    const parent = await tipOf(repository, branch);
    const treeNow = (): Promise<string> =>
      withTemporaryIndex({ cwd }, parent, async (options) => {
        await git(["add", "--all", "--force", "--", ...paths], options);
        return git(["write-tree"], options);
      });
    const before = await git(parent ? ["rev-parse", `${parent}^{tree}`] : ["mktree"], { cwd });
    const proposed = await treeNow();
    if (proposed === before) return undefined;

    const proposal = { parent, branch, tree: proposed, message: wanted };
    const outcome = await runCommitHooks(repository, proposal, context, undefined);
    if ("refused" in outcome) {
      throw refusal(oneLine(excerptOf(outcome.refused, 600), 600), "Fix that, and try again.");
    }
    // A hook may have formatted these files. Whatever else it has staged is the user's.
    const tree = outcome.tree === proposed ? proposed : await treeNow();
    const message = outcome.message ?? wanted;
    const commit = await commitAsUser(repository, { tree, parent, message }, signal);

    const diff = ["diff-tree", "-r", "-z", "--no-renames", before, tree];
    const changes = parseRawDiff(await gitList(diff, { cwd }));
    const landed = await landCommit(repository, {
      ...{ branch, base: parent, commit },
      present: pathsOf(changes),
      staged: Object.fromEntries(
        changes.flatMap(({ path, after }) => (after ? [[path, after]] : [])),
      ),
    });
    if (landed === "moved") continue;
    if (landed !== "landed") throw refusal(landed.cause, landed.remedy);
    await runPostCommitHook(repository, commit, context);
    return commit;
  }
}

function refusal(cause: string, remedy: string): InputError {
  return new InputError(
    `git refused the commit: ${cause}`,
    `${remedy} Nothing was committed or staged.`,
  );
}
