// Runs the user's git hooks on a commit that is being made, as `git commit` would. They see a private
// .git folder, so nothing that they do to the index, the stash or HEAD reaches the user's.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../store/project.ts";
import { type Check, plainCheck } from "../store/settings/resolve.ts";
import { MachineError } from "../system/errors.ts";
import { isLink, remove } from "../system/files.ts";
import { type GitOptions, git, headOf, NO_HOOKS } from "../system/git.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { findProgram, shellLine } from "../system/shell.ts";
import { hooksFolderIn, writeGitFolder } from "../workspace/checkout/git-folder.ts";
import { importObjects } from "../workspace/commit.ts";
import type { JudgeCheckout } from "./checkout/judge-checkout.ts";
import { type CheckContext, type CheckResult, failures, runChecks } from "./checks.ts";

export type HookName = "pre-commit" | "prepare-commit-msg" | "commit-msg" | "post-commit";

export interface PendingCommit {
  /** Undefined for a first commit. */
  parent: string | undefined;
  branch: string | undefined;
  /** The id of a tree in the user's repository. */
  tree: string;
  /** If undefined, the commit message hooks do not run. */
  message: string | undefined;
  /** The pre-commit hook has passed this tree already. */
  hasPassedPreCommit?: boolean;
}

/** Hooks may rewrite the files and the message. */
export type HookOutcome = { tree: string; message: string | undefined } | { refused: CheckResult };

/** Where the hooks run. */
interface HookEnvironment {
  git: GitOptions;
  hooksFolder: string;
  run(hook: Check): Promise<CheckResult[]>;
  close(): void;
}

export function hasHook({ hooksFolder, top }: Repository, name: HookName): boolean {
  return findProgram(join(hooksFolder, name), top) !== undefined;
}

function hookCommand(folder: string, name: HookName, ...args: string[]): string {
  return shellLine([join(folder, name), ...args]);
}

/** Runs the hooks in the judge checkout, or in the user's working tree if `judge` is undefined. */
export async function runCommitHooks(
  repository: Repository,
  commit: PendingCommit,
  context: CheckContext,
  judge: (() => JudgeCheckout) | undefined,
): Promise<HookOutcome> {
  const { tree, message } = commit;
  const wanted: HookName[] = [
    ...(commit.hasPassedPreCommit ? [] : (["pre-commit"] as const)),
    ...(message === undefined ? [] : (["prepare-commit-msg", "commit-msg"] as const)),
  ];
  const names = wanted.filter((name) => hasHook(repository, name));
  if (names.length === 0) return { tree, message };

  const quiet = { ...context, env: { ...context.env, GIT_EDITOR: ":" }, reusesPasses: false };
  const environment = judge
    ? await setUpInCheckout(judge(), commit, quiet)
    : await setUpInPlace(repository, commit, quiet);
  try {
    const gitFolder = environment.git.env?.GIT_DIR ?? "";
    const messageFile = join(gitFolder, "COMMIT_EDITMSG");
    remove(messageFile); // `setup` may have left a link, which leads out of the sandbox
    writeFileSync(messageFile, `${message ?? ""}\n`);
    const args = { "prepare-commit-msg": [messageFile, "message"], "commit-msg": [messageFile] };
    for (const name of names) {
      const words = name in args ? args[name as keyof typeof args] : [];
      const command = `cd ${shellLine([environment.git.cwd])} && ${hookCommand(environment.hooksFolder, name, ...words)}`;
      const [refused] = failures(await environment.run(plainCheck(command, `${name} hook`)));
      if (refused) return { refused };
    }

    const rewritten = names.includes("pre-commit")
      ? await git(["write-tree"], environment.git)
      : tree;
    if (rewritten !== tree)
      await importObjects(environment.git, repository, [rewritten, `^${tree}`]);
    if (isLink(messageFile))
      throw new MachineError("a git hook replaced the commit message by a link");
    const input = readFileSync(messageFile);
    return {
      tree: rewritten,
      message: message && (await git(["stripspace"], { ...environment.git, input })),
    };
  } finally {
    environment.close();
  }
}

async function setUpInCheckout(
  judge: JudgeCheckout,
  { parent: head, branch, tree }: PendingCommit,
  context: CheckContext,
): Promise<HookEnvironment> {
  const { top, origin } = judge.checkout;
  await judge.load({ head, branch, tree }, context);
  return {
    git: { cwd: top, config: [NO_HOOKS], env: { GIT_DIR: join(top, ".git") } },
    hooksFolder: hooksFolderIn(origin, top),
    run: (hook) => judge.runHook(hook, context),
    close: () => judge.unload(),
  };
}

async function setUpInPlace(
  repository: Repository,
  { parent: head, branch, tree }: PendingCommit,
  context: CheckContext,
): Promise<HookEnvironment> {
  const folder = makeTemporaryFolder("hooks");
  const env = { GIT_DIR: join(folder, ".git"), GIT_WORK_TREE: repository.top };
  const options = { cwd: repository.top, config: [NO_HOOKS], env };
  await writeGitFolder(repository, env.GIT_DIR, { head, branch });
  await git(["read-tree", tree], options);
  return {
    git: options,
    hooksFolder: repository.hooksFolder,
    run: (hook) => runChecks([hook], { ...context, env: { ...context.env, ...env } }),
    close: () => remove(folder),
  };
}

/** Call this once the commit is HEAD in the user's folder. As in git, the result is ignored. */
export async function runPostCommitHook(
  repository: Repository,
  commit: string,
  context: CheckContext,
): Promise<void> {
  if (!hasHook(repository, "post-commit")) return;
  // The hook looks at HEAD, and the user's folder may be on another branch.
  if ((await headOf({ cwd: repository.top })) !== commit) return;
  const hook = plainCheck(hookCommand(repository.hooksFolder, "post-commit"), "post-commit hook");
  await runChecks([hook], {
    ...context,
    cwd: repository.top,
    relocation: undefined,
    sandbox: undefined,
    hasSideEffects: true,
  });
}
