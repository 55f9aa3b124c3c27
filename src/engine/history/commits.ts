// The commits of tasks, found on the branch by their trailers. A rebase changes their ids, but not those.

import { dirname, join, relative } from "node:path";
import { branchOf, hasOwnBranch } from "../../store/checkouts.ts";
import type { ProofResult } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { followLinks, isWithin } from "../../system/files.ts";
import { tryGit } from "../../system/git.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { usersBacklog } from "../../workflows/tasks/backlog-file.ts";
import { trailersIn } from "../../workspace/trailers.ts";
import type { TaskCommit } from "./types.ts";

export const DROP_TRAILER = "Trackloop-Drop";

export interface MarkedCommit extends TaskCommit {
  attempt: string | undefined;
  proof: ProofResult | undefined;
  /** The attempt whose commit this one takes back. */
  drops: string | undefined;
  /** It changes this track's task file. */
  ticks: boolean;
}

/** The full name of the branch that has the track's commits. Undefined for whatever is checked out. */
export function branchWithWork({ paths }: Track): string | undefined {
  return hasOwnBranch(paths) ? `refs/heads/${branchOf(paths)}` : undefined;
}

/** The task file or folder, and its checkpoint, from the repository's top level. */
export function taskFilePaths(track: Track): string[] {
  const { path } = usersBacklog(track);
  const top = track.project.repository?.top ?? track.project.root;
  return [path, join(dirname(path), ".checkpoint.json")].map((file) =>
    relative(top, followLinks(file)),
  );
}

/** The latest first. */
export async function markedCommits(track: Track): Promise<MarkedCommit[]> {
  const { project, meta } = track;
  if (!project.repository) return [];
  const began = Date.parse(meta.created_at ?? "");
  const { stdout } = await tryGit(
    [
      ...["log", "-z", "--numstat", "--no-renames", "--no-show-signature", "-E"],
      `--grep=^(Trackloop-Task|${DROP_TRAILER}): `,
      ...(began ? [`--since=${new Date(began - DAY_MS).toISOString()}`] : []),
      ...["--format=%x01%H %cI%n%B", branchWithWork(track) ?? "HEAD", "--"],
    ],
    { cwd: project.repository.top },
  );
  const own = taskFilePaths(track);
  return `\0${stdout}`
    .split("\0\x01")
    .slice(1)
    .map((text) => parseCommit(text, own));
}

/** The commit that takes this one back, if there is one. */
export function dropOf(
  { attempt, sha }: MarkedCommit,
  all: MarkedCommit[],
): MarkedCommit | undefined {
  return all.find(({ drops }) => drops === (attempt ?? sha));
}

function parseCommit(text: string, taskFiles: string[]): MarkedCommit {
  const [message = "", ...lines] = text.split("\0");
  const [sha = "", date = ""] = message.split(/\s/, 2);
  const values = (name: string): string[] => trailersIn(message, name);
  const files = lines.flatMap((line) => {
    const [, added, removed, path] = /^\n?(\S+)\t(\S+)\t(.+)$/s.exec(line) ?? [];
    return path ? { path, added: Number(added) || 0, removed: Number(removed) || 0 } : [];
  });
  const work = files.filter(({ path }) => !isWithin(taskFiles, path));
  return {
    sha,
    at: new Date(date).toISOString(),
    tasks: values("Trackloop-Task"),
    paths: work.map(({ path }) => path),
    added: work.reduce((sum, { added }) => sum + added, 0),
    removed: work.reduce((sum, { removed }) => sum + removed, 0),
    attempt: values("Trackloop-Attempt").at(-1),
    proof: values("Trackloop-Proof").at(-1) as ProofResult | undefined,
    drops: values(DROP_TRAILER).at(-1),
    ticks: work.length < files.length,
  };
}
