// The repository and the branch that a committing workflow's work is for.

import { needsPerson } from "../../attempt/stop.ts";
import { hasOwnBranch } from "../../store/checkouts.ts";
import type { Repository } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { tryGit } from "../../system/git.ts";
import { positionOf } from "../../workspace/branch.ts";
import { operationInProgress, shortName, tipOf } from "../../workspace/landing/obstacles.ts";

/** What `init` writes. The user need not commit it before a run. */
export const OWN_FILES = ["tracks.yaml", "loop", "runner", ".prettierignore"];

/** The user's repository, in which work lands. */
export function repositoryOf({ project, settings }: Track): Repository {
  if (project.repository) return project.repository;
  throw new InputError(
    `the ${settings.workflow} workflow commits its work, and this is no git repository`,
    "Run `git init`, and make a first commit.",
  );
}

/** The repository that the agent sees: the user's, or that of its private checkout. */
export function agentsRepositoryOf(track: Track): Repository {
  return track.paths.checkout.repository ?? repositoryOf(track);
}

export async function refuseUnfitRepository(track: Track): Promise<void> {
  const repository = repositoryOf(track);
  if (!(await positionOf(repository))) {
    throw new InputError(
      "this repository has no commit yet",
      "Make a first one: `git add -A && git commit`.",
    );
  }
  if ((await tryGit(["var", "GIT_COMMITTER_IDENT"], { cwd: repository.top })).exitCode !== 0) {
    throw new InputError(
      "git does not know who you are, so it cannot commit",
      "Set `git config user.name` and `git config user.email`.",
    );
  }
}

/** Once a track has a branch of its own, it keeps to it until a run says `--no-worktree`. */
export function usesOwnBranch({ settings, flags, paths }: Track): boolean {
  return settings.worktree || (flags.worktree !== false && hasOwnBranch(paths));
}

/** In place, work can go on only while the user's folder is on the run's branch, with no merge or rebase open. */
export async function stopIfGitIsElsewhere(track: Track): Promise<void> {
  const { paths } = track;
  if (paths.isIsolated) return;
  const repository = repositoryOf(track);
  const operation = operationInProgress(repository);
  const [wanted, found] = [paths.checkoutRecord?.branch, (await positionOf(repository))?.branch];
  const detail = operation
    ? `Git was left in the middle of a ${operation}.`
    : found !== wanted &&
      `The checkout was switched from ${wanted ?? "a detached HEAD"} to ${found ?? "a detached HEAD"} during the run.`;
  if (detail) throw needsPerson(detail, "Put git back in order, then resume.");
}

/** Where the track's branch stands now. */
export async function branchTip(track: Track): Promise<string> {
  const { branch } = track.paths.parent.checkoutRecord ?? {};
  const tip = await tipOf(repositoryOf(track), branch);
  if (tip) return tip;
  throw needsPerson(
    `The branch ${shortName(branch)}, which the work is for, no longer exists.`,
    "Bring it back, or switch to the branch that the work should land on. Then resume.",
  );
}
