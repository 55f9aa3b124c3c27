// Which commits go into a pull request, and how they get onto its branch. A commit is known by its
// trailer, so it is still the same one after a rebase.

import { needsPerson } from "../../attempt/stop.ts";
import type { Track } from "../../store/track.ts";
import { git, gitList, tryGit } from "../../system/git.ts";
import { shortList } from "../../system/text.ts";
import { rebaseCommit } from "../../workflows/committing/rebase.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { commitAsTrackloop, commitAsUser, withTemporaryIndex } from "../../workspace/commit.ts";
import { trailersIn } from "../../workspace/trailers.ts";
import { DROP_TRAILER } from "../history/commits.ts";

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  subject: string;
  message: string;
  tasks: string[];
  /** The attempt that made it, or whose commit it takes back. Undefined if it is not trackloop's. */
  attempt: string | undefined;
  /** Short, and the same for all copies of it. */
  key: string;
}

const CLOSING =
  /\b((?:clos(?:e[sd]?|ing)|fix(?:e[sd])?|resolve[sd]?):?\s+)(?:\S*[#!]|GH-|\S+\/issues\/)(?=\d)/gi;

/** Oldest first. `revisions` are in the syntax of `git log`. */
export async function commitsIn(track: Track, ...revisions: string[]): Promise<Commit[]> {
  const flags = ["-z", "--reverse", "--topo-order", "--no-show-signature", "--format=%H %T %P%n%B"];
  const entries = await gitList(["log", ...flags, ...revisions, "--"], { cwd: topOf(track) });
  return entries.map((entry) => {
    const [ids = "", ...lines] = entry.split("\n");
    const [sha = "", tree = "", ...parents] = ids.trim().split(" ");
    const message = lines.join("\n");
    const dropped = trailersIn(message, DROP_TRAILER).at(-1);
    const attempt = dropped ?? trailersIn(message, "Trackloop-Attempt").at(-1);
    const key = `${dropped ? "-" : ""}${(attempt ?? sha).slice(0, 8)}`;
    const tasks = trailersIn(message, "Trackloop-Task");
    return { sha, tree, parents, subject: lines[0] ?? "", message, tasks, attempt, key };
  });
}

function topOf(track: Track): string {
  return repositoryOf(track).top;
}

export async function isAncestor(track: Track, commit: string, of: string): Promise<boolean> {
  const args = ["merge-base", "--is-ancestor", commit, of];
  return (await tryGit(args, { cwd: topOf(track) })).exitCode === 0;
}

export function pathsIn(track: Track, { sha }: Commit): Promise<string[]> {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", `${sha}^`, sha];
  return gitList(args, { cwd: topOf(track) });
}

/** A forge closes the issue that a merged commit says it fixes. Only our own `Closes` lines may do that. */
export function closingNothing(message: string): string {
  return message.replace(CLOSING, "$1issue ");
}

/**
 * Puts the commits on top of `head`, and returns the new head. One that is there already keeps its id,
 * and one that changes nothing is left out. Changes to the files in `without` are left out too.
 */
export async function putOnTop(
  track: Track,
  start: string,
  commits: Commit[],
  { branch, signal, without = [] }: { branch: string; signal: AbortSignal; without?: string[] },
): Promise<string> {
  const cwd = topOf(track);
  let head = start;
  for (const commit of commits) {
    const [parent = ""] = commit.parents;
    const message = closingNothing(commit.message);
    const own = await withTemporaryIndex({ cwd }, commit.tree, async (options) => {
      const reset = ["--literal-pathspecs", "reset", "-q", parent, "--", ...without];
      if (without.length > 0) await git(reset, options);
      return git(["write-tree"], options);
    });
    const change = await commitAsTrackloop({ cwd }, { tree: own, parent, message });
    const { tree, conflicts } = await rebaseCommit(track, change, head);
    if (conflicts.length > 0) {
      throw needsPerson(
        `"${commit.subject}" conflicts with the pull request's branch, in ${shortList(conflicts)}.`,
        `Run \`git rebase origin/${branch}\` on the track's branch, and then \`./loop pr\`.`,
      );
    }
    if (tree === (await git(["rev-parse", `${head}^{tree}`], { cwd }))) continue;
    const isSame = parent === head && tree === commit.tree && message === commit.message;
    head = isSame
      ? commit.sha
      : await commitAsUser(repositoryOf(track), { tree, parent: head, message }, signal);
  }
  return head;
}

/** The merge of two commits, with git's markers in the files that conflict. */
export async function mergeOf(
  track: Track,
  head: string,
  base: string,
): ReturnType<typeof rebaseCommit> {
  const cwd = topOf(track);
  const parent = await git(["merge-base", head, base], { cwd });
  const change = await commitAsTrackloop(
    { cwd },
    { tree: `${base}^{tree}`, parent, message: "The base" },
  );
  return rebaseCommit(track, change, head);
}
