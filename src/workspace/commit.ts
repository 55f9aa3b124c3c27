// The one way to make a commit. It moves no branch: landing.ts does that.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { type GitOptions, git, NO_HOOKS, OBJECT_ID, tryGit } from "../system/git.ts";
import { runProcess } from "../system/process/run.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { KIB, oneLine, readTail } from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";

export const OUR_IDENTITY = {
  GIT_AUTHOR_NAME: "trackloop",
  GIT_AUTHOR_EMAIL: "trackloop@localhost",
  GIT_COMMITTER_NAME: "trackloop",
  GIT_COMMITTER_EMAIL: "trackloop@localhost",
};

export interface NewCommit {
  tree: string;
  parent?: string | undefined;
  /** For a merge, the second parent. */
  merged?: string | undefined;
  message: string;
}

const DURABLE = "core.fsync=loose-object,reference";
const SIGNING_TIMEOUT_MS = 2 * MINUTE_MS;

function commitTreeArgs({ tree, parent, merged }: NewCommit): string[] {
  return ["commit-tree", ...[parent, merged].flatMap((each) => (each ? ["-p", each] : [])), tree];
}

/** For trackloop's own records, such as saved work: unsigned, and under trackloop's name. */
export function commitAsTrackloop(options: GitOptions, commit: NewCommit): Promise<string> {
  return git([...commitTreeArgs(commit), "--no-gpg-sign"], {
    cwd: options.cwd,
    config: [DURABLE],
    env: { ...options.env, ...OUR_IDENTITY },
    input: `${commit.message}\n`,
  });
}

/** Under the user's name, and signed if their settings say so. */
export async function commitAsUser(
  { top: cwd }: Repository,
  commit: NewCommit,
  signal: AbortSignal,
): Promise<string> {
  const setting = await tryGit(["config", "--bool", "--default=false", "commit.gpgsign"], { cwd });
  const signs = setting.stdout === "true";
  const folder = makeTemporaryFolder("commit");
  const [stdinFile, stdoutFile] = [join(folder, "message"), join(folder, "output")];
  writeFileSync(stdinFile, `${commit.message.trimEnd()}\n`);
  // A signing program may start an agent of its own, or wait for a passphrase.
  const { ending } = await runProcess({
    argv: ["git", "-c", DURABLE, ...commitTreeArgs(commit), ...(signs ? ["-S"] : [])],
    ...{ cwd, env: {}, stdinFile, stdoutFile, signal },
    timeoutMs: SIGNING_TIMEOUT_MS,
  });
  const printed = readTail(stdoutFile, 4 * KIB).trim();
  remove(folder);
  signal.throwIfAborted();
  const sha = printed.split("\n").find((line) => OBJECT_ID.test(line));
  if (sha) return sha;

  const cause = ending === "timeout" ? "it did not finish within 2 minutes" : oneLine(printed, 600);
  throw signs
    ? new InputError(
        `git cannot sign a commit: ${cause}`,
        "Make signing work with no prompt, or turn it off here: `git config commit.gpgsign false`.",
      )
    : new InputError(`git cannot make a commit: ${cause}`, "Fix that, so that `git commit` works.");
}

/**
 * Copies objects from another store into the user's repository. `revisions` are in the syntax of
 * `git rev-list`: a tree to copy, say, and "^" before a tree that the repository already has.
 */
export async function importObjects(
  from: GitOptions,
  { top: cwd }: Repository,
  revisions: string[],
): Promise<void> {
  const folder = makeTemporaryFolder("pack");
  const name = await git(["pack-objects", "-q", "--revs", "--window=0", join(folder, "new")], {
    ...from,
    input: `${revisions.join("\n")}\n`,
  });
  const input = readFileSync(join(folder, `new-${name}.pack`));
  await git(["unpack-objects", "-q"], { cwd, config: [DURABLE], input });
  remove(folder);
}

/** Lets `use` run git commands on an index of its own, which starts as `tree`, or empty. */
export async function withTemporaryIndex<T>(
  given: GitOptions,
  tree: string | undefined,
  use: (options: GitOptions) => Promise<T>,
): Promise<T> {
  const folder = makeTemporaryFolder("index");
  const options = {
    cwd: given.cwd,
    config: [...(given.config ?? []), NO_HOOKS, "core.splitIndex=false", DURABLE],
    env: { ...given.env, GIT_INDEX_FILE: join(folder, "index") },
  };
  try {
    if (tree) await git(["read-tree", tree], options);
    return await use(options);
  } finally {
    remove(folder);
  }
}
