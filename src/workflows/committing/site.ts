// Makes sure of the working tree that a committing workflow is to use.

import { join } from "node:path";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Run } from "../../attempt/run.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { Progress } from "../../store/progress.ts";
import { type Repository, shown } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { isFile, isFolder, remove } from "../../system/files.ts";
import { tryGit } from "../../system/git.ts";
import { shortList } from "../../system/text.ts";
import { runSetup } from "../../verify/checks.ts";
import { positionOf, uncommittedPaths } from "../../workspace/branch.ts";
import { isOwnPath, pathsOf } from "../../workspace/change.ts";
import { operationInProgress, refuseDuringOperation } from "../../workspace/commit-paths.ts";
import { branchOf, ensureWorktree } from "../../workspace/worktree.ts";
import { contextBeforeAttempts } from "./baseline.ts";
import { reclaim } from "./reclaim.ts";

const OWN_FILES = ["tracks.yaml", "loop", "runner", ".prettierignore"];

export function repositoryOf({ paths, settings }: Track): Repository {
  const { repository } = paths.site;
  if (repository) return repository;
  throw new InputError(
    `the ${settings.workflow} workflow commits its work, and this is no git repository`,
    "Run `git init`, and make a first commit.",
  );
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

/** Refuses a repository that cannot take commits, and makes the worktree if one is wanted. */
export async function chooseSite(track: Track): Promise<void> {
  const { paths, project, settings, progress } = track;
  await refuseUnfitRepository(track);
  if (!settings.worktree || !project.repository) return;
  if (progress.task && paths.site === project && !isFile(paths.worktreeMarker)) {
    throw new InputError(
      `task ${progress.task.id} is unfinished in this checkout`,
      "Run without --worktree until it has landed or is parked.",
    );
  }
  await ensureWorktree(paths, project.repository);
}

/** Once a run. `own` are further files that the workflow itself changes, as absolute paths. */
export async function prepareSite(
  track: Track,
  run: Run,
  progress: Progress,
  own: string[],
): Promise<void> {
  refuseDuringOperation(repositoryOf(track));
  if (progress.task?.isCalling) await reclaim(track, progress.task, run.emit);
  await refuseUsersChanges(track, run, progress, own);
  if (track.paths.site !== track.project) await prepareWorktree(track, run);
}

async function refuseUsersChanges(
  track: Track,
  { workspace }: Run,
  progress: Progress,
  own: string[],
): Promise<void> {
  const { site } = track.paths;
  const { start, end, task, checkOutputs } = progress;
  const unfinished =
    task && start && (await workspace.has(start))
      ? pathsOf(await workspace.changes(start, end ?? (await workspace.snapshot())))
      : [];
  const ours = new Set([
    ...OWN_FILES,
    ...own.map((file) => shown(site, file)),
    ...unfinished,
    ...checkOutputs.rewritten,
  ]);

  const repository = repositoryOf(track);
  const theirs = (await uncommittedPaths(repository))
    .map((path) => shown(site, join(repository.top, path)))
    .filter((path) => !isOwnPath(path) && !ours.has(path));
  if (theirs.length === 0) return;
  const inPlace = site === track.project;
  throw new InputError(
    `there are uncommitted changes${inPlace ? "" : ` in ${site.root}`}, which could end up in one of the loop's commits: ${shortList(theirs)}`,
    `Commit or stash them${inPlace ? ", or leave them alone with `--worktree`" : ""}.`,
  );
}

async function prepareWorktree(track: Track, run: Run): Promise<void> {
  const { paths, project, settings } = track;
  run.emit({
    type: "notice",
    message: `Working on branch ${branchOf(paths)}, in ${paths.site.root}`,
  });
  if (!isFile(paths.setupMarker)) return;
  if (settings.setup) {
    await runSetup(settings.setup, contextBeforeAttempts(track, run));
    remove(paths.setupMarker);
  } else if (isFolder(join(project.root, "node_modules"))) {
    run.emit({
      type: "warning",
      message: "The worktree has no node_modules. If the checks need it, set `setup: npm ci`.",
    });
  }
}

/** What only a person can put right. The work stays as it is. */
export async function disorderInGit({ track, progress }: Attempt): Promise<Stop | undefined> {
  const repository = repositoryOf(track);
  const operation = operationInProgress(repository);
  const branch = (await positionOf(repository))?.branch;
  const detail = operation
    ? `Git was left in the middle of a ${operation}.`
    : branch !== progress.task?.branch &&
      `The checkout was switched from ${progress.task?.branch ?? "a detached HEAD"} to ${branch ?? "a detached HEAD"} during the agent's call.`;
  return detail
    ? { reason: "needs_person", detail, remedy: "Put git back in order, then resume." }
    : undefined;
}

/** With git's private ignore list, an agent could hide a file from review. */
export function privateIgnoreList({ paths }: Track): string[] {
  const { repository } = paths.site;
  return repository ? [join(repository.objectsFolder, "../info/exclude")] : [];
}
