// Detects git states that block a landing, such as a rebase. Only the user may resolve them.

import { dirname, join } from "node:path";
import { commonFolderOf, type Repository } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { listFolder, lstatIfPresent } from "../../system/files.ts";
import { git, tryGit } from "../../system/git.ts";
import { KIB, readTail } from "../../system/text.ts";
import type { Position } from "../branch.ts";

export interface Obstacle {
  /** Completes "It cannot land, because …". */
  cause: string;
  /** What a person can do about it. */
  remedy: string;
}

const OPERATIONS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Files that name the branch to which git will return when the operation ends. */
const HOLDERS = {
  "rebase-merge/head-name": "rebase",
  "rebase-apply/head-name": "rebase",
  BISECT_START: "bisect",
};

export function operationInProgress({ gitFolder }: Repository): string | undefined {
  return Object.entries(OPERATIONS).find(([marker]) =>
    lstatIfPresent(join(gitFolder, marker)),
  )?.[1];
}

function midOperation(operation: string): Obstacle {
  const abort = operation === "bisect" ? "git bisect reset" : `git ${operation} --abort`;
  return {
    cause: `git is in the middle of a ${operation}`,
    remedy: `Finish it, or run \`${abort}\`.`,
  };
}

export function refuseDuringOperation(repository: Repository): void {
  const operation = operationInProgress(repository);
  if (!operation) return;
  const { cause, remedy } = midOperation(operation);
  throw new InputError(cause, remedy);
}

export function shortName(branch: string | undefined): string {
  return branch?.replace(/^refs\/heads\//, "") ?? "a detached HEAD";
}

/** The commit of the branch, or of HEAD if no branch is given. Undefined if there is none. */
export async function tipOf(
  { top: cwd }: Repository,
  branch: string | undefined,
): Promise<string | undefined> {
  const { stdout } = await tryGit(["rev-parse", "-q", "--verify", branch ?? "HEAD"], { cwd });
  return stdout || undefined;
}

/** Why the branch may not move just now, whatever the commit holds. */
export async function obstacleOnBranch(
  repository: Repository,
  branch: string | undefined,
  position: Position | undefined,
): Promise<Obstacle | undefined> {
  const held = operationHolding(repository, branch);
  if (held) return midOperation(held);
  if (!position) return undefined; // there is no commit yet
  if (position.branch === branch) {
    const operation = operationInProgress(repository);
    return operation ? midOperation(operation) : undefined;
  }
  if (!branch) {
    return {
      cause: `the run began on a detached HEAD, and ${shortName(position.branch)} is checked out now`,
      remedy: "Go back with `git switch --detach`.",
    };
  }
  const args = ["for-each-ref", "--format=%(worktreepath)", branch];
  const elsewhere = await git(args, { cwd: repository.top });
  if (!elsewhere) return undefined;
  return {
    cause: `${shortName(branch)} is checked out in ${elsewhere}`,
    remedy: "Switch to another branch there.",
  };
}

function operationHolding(repository: Repository, branch: string | undefined): string | undefined {
  const common = commonFolderOf(repository);
  const linked = listFolder(join(common, "worktrees")).map((id) => join(common, "worktrees", id));
  for (const folder of branch ? [common, ...linked] : [repository.gitFolder]) {
    for (const [file, operation] of Object.entries(HOLDERS)) {
      const name = readTail(join(folder, file), KIB).trim();
      if (name && (!branch || shortName(name) === shortName(branch))) return operation;
    }
  }
  return undefined;
}

/** The folders above a path from the top level, nearest first. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}
