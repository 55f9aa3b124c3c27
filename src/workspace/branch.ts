// The user's branch: where it stands, and taking an agent's own commits off it again.
import { setTimeout as sleep } from "node:timers/promises";
import type { Repository } from "../store/project.ts";
import { git, gitLines, gitList, NO_HOOKS, tryGit } from "../system/git.ts";
import { saveCommit } from "./save.ts";

export interface Position {
  /** A full ref name; undefined where HEAD is detached. */
  branch: string | undefined;
  head: string;
}

const REFLOG_DEPTH = 1000;

/** The current branch and commit, or undefined before the first commit. */
export async function positionOf({ top: cwd }: Repository): Promise<Position | undefined> {
  const { exitCode, stdout } = await tryGit(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"], {
    cwd,
  });
  const [head, name] = stdout.split("\n");
  return exitCode === 0 && head ? { head, branch: name === "HEAD" ? undefined : name } : undefined;
}

/** All paths in this file are relative to the repository's top level. */
export function stagedPaths({ top: cwd }: Repository): Promise<string[]> {
  return gitList(["diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD"], { cwd });
}

/** Tracked files with changes, staged or not. */
export async function uncommittedPaths({ top: cwd }: Repository): Promise<string[]> {
  const args = [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=no",
    "--ignore-submodules=dirty",
  ];
  return (await gitList(args, { cwd })).map((entry) => entry.slice(3));
}

/** Resets these paths in the index to HEAD. Retries while another program holds the index lock. */
export async function unstage({ top: cwd }: Repository, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const args = ["reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
  const options = { cwd, input: paths.join("\0"), env: { GIT_LITERAL_PATHSPECS: "1" } };
  for (let tries = 0; tries < 20; tries++) {
    if (!(await tryGit(args, options)).stderr.includes("index.lock")) return;
    await sleep(100);
  }
  await git(args, options);
}

export interface Reclaimed {
  position: Position;
  /** Where the agent's commits are kept, if it made any. */
  savedAs?: string;
  /** New commits that stay on the branch, because they are pushed or not provably the agent's. */
  staying: string[];
}

/**
 * Undoes what an agent did to HEAD without changing any file, so that no unreviewed commit stays on
 * the branch. The agent's reflog entries are recognised by `action`, which the agent was given as
 * GIT_REFLOG_ACTION. It is safe to call twice.
 */
export async function reclaimBranch(
  repository: Repository,
  before: Position & { branches: string[] },
  action: string,
): Promise<Reclaimed> {
  const options = { cwd: repository.top, config: [NO_HOOKS] };
  let position = (await positionOf(repository)) ?? before;
  let savedAs: string | undefined;
  const hasMoved = (): boolean =>
    position.head !== before.head || position.branch !== before.branch;

  // If HEAD is on another branch that already existed, its commits are the user's: leave them.
  const isOnAnothersBranch =
    position.branch !== before.branch && before.branches.includes(position.branch ?? "");
  if (isOnAnothersBranch) return { position, staying: [] };

  const target = hasMoved() ? await headBeforeAgent(repository, action) : undefined;
  if (target && !(await isPushed(repository, position.head, target))) {
    if (target !== position.head) savedAs = await saveCommit(repository, position.head);
    // A branch that the agent made is left, never deleted.
    if (before.branch && position.branch !== before.branch) {
      await git(["symbolic-ref", "HEAD", before.branch], options);
    }
    const ref = before.branch ? [before.branch] : ["--no-deref", "HEAD"];
    await git(["update-ref", "-m", "trackloop: taken back for review", ...ref, target], options);
    position = { branch: before.branch, head: target };
  }
  const staying = hasMoved()
    ? await gitLines(["rev-list", position.head, `^${before.head}`], options)
    : [];
  return { position, savedAs, staying };
}

/**
 * Where HEAD was before the agent's latest reflog entries. Undefined if the newest is not its own.
 */
async function headBeforeAgent(
  repository: Repository,
  action: string,
): Promise<string | undefined> {
  const steps = await reflogOf(repository);
  const others = steps.findIndex(({ subject }) => !subject.startsWith(action));
  return others > 0 ? steps[others]?.head : undefined;
}

/** The reflog of HEAD, newest entry first. */
async function reflogOf({ top: cwd }: Repository): Promise<{ head: string; subject: string }[]> {
  const args = [
    "log",
    "--walk-reflogs",
    `-${REFLOG_DEPTH}`,
    "--no-show-signature",
    "--format=%H %gs",
    "HEAD",
    "--",
  ];
  return (await tryGit(args, { cwd })).stdout.split("\n").map((line) => ({
    head: line.slice(0, line.indexOf(" ")),
    subject: line.slice(line.indexOf(" ") + 1),
  }));
}

async function isPushed({ top: cwd }: Repository, tip: string, base: string): Promise<boolean> {
  const count = (...more: string[]): Promise<string> =>
    git(["rev-list", "--count", tip, `^${base}`, ...more], { cwd });
  return (await count()) !== (await count("--not", "--remotes"));
}

/** The commit after `base` on this branch whose message holds the mark. */
export async function commitMarked(
  { top: cwd }: Repository,
  { branch = "HEAD", base }: { branch?: string | undefined; base: string },
  mark: string,
): Promise<string | undefined> {
  const args = ["rev-list", "-1", "--fixed-strings", `--grep=${mark}`, branch, `^${base}`, "--"];
  return (await tryGit(args, { cwd })).stdout || undefined;
}

/** The paths that one commit changed. */
export function pathsIn({ top: cwd }: Repository, sha: string): Promise<string[]> {
  return gitList(["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames", sha], {
    cwd,
  });
}

/** The user's branches, tags and stashes, each with its commit or tag. */
export async function usersRefs({ top: cwd }: Repository): Promise<Record<string, string>> {
  const format = "--format=%(refname) %(objectname)";
  const [refs, stashes] = await Promise.all([
    gitLines(["for-each-ref", format, "refs/heads", "refs/tags"], { cwd }),
    tryGit(["rev-list", "--walk-reflogs", "refs/stash", "--"], { cwd }),
  ]);
  const stashIds = stashes.stdout.split("\n").filter(Boolean);
  return Object.fromEntries([
    ...refs.map((line) => line.split(" ")),
    ...stashIds.map((id) => [`stash ${id.slice(0, 10)}`, id]),
  ]);
}
