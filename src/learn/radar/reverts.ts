// Work that was approved and committed, and that somebody then took back with `git revert`.

import type { Project } from "../../store/project.ts";
import { gitList } from "../../system/git.ts";
import { oneLine } from "../../system/text.ts";

export interface Reverted {
  commit: string;
  subject: string;
  task: string | null;
  reverted_by: string;
  reverted_at: string;
}

interface Commit {
  sha: string;
  date: string;
  message: string;
}

const REVERTS = /^This reverts commit ([0-9a-f]{7,64})\b/gm;

export async function revertedApprovals(project: Project, sinceMs: number): Promise<Reverted[]> {
  if (!project.repository) return [];
  const since = sinceMs > 0 ? [`--since=${new Date(sinceMs).toISOString()}`] : [];
  // A track may commit on a branch of its own, so all branches are searched.
  const reverts = await log(project, [
    "--grep=^This reverts commit ",
    ...since,
    "--branches",
    "HEAD",
  ]);
  if (reverts.length === 0) return [];

  const targetsOf = ({ message }: Commit): string[] =>
    [...message.matchAll(REVERTS)].map(([, sha = ""]) => sha);
  // A revert that was itself reverted has brought the work back.
  const standingRevertOf = ({ sha }: Commit): Commit | undefined =>
    reverts.find(
      (revert) =>
        revert.sha !== sha &&
        targetsOf(revert).some((target) => sha.startsWith(target)) &&
        !standingRevertOf(revert),
    );

  const targets = await log(project, ["--no-walk", ...reverts.flatMap(targetsOf)]);
  return targets.flatMap((commit) => {
    const revert = /^Trackloop-Attempt: /m.test(commit.message) && standingRevertOf(commit);
    if (!revert) return [];
    return {
      commit: commit.sha,
      subject: oneLine(commit.message.split("\n")[0] ?? ""),
      task: /^Trackloop-Task: (.+)/m.exec(commit.message)?.[1] ?? null,
      reverted_by: revert.sha,
      reverted_at: revert.date,
    };
  });
}

/** HEAD may have no commit yet, and a shallow clone may lack the one that was reverted. */
async function log({ root }: Project, args: string[]): Promise<Commit[]> {
  const options = ["-z", "--no-show-signature", "--ignore-missing", "--format=%H%n%cI%n%B"];
  const commits = await gitList(["log", ...options, ...args, "--"], { cwd: root });
  return commits.map((commit) => {
    const [sha = "", date = "", ...lines] = commit.split("\n");
    return { sha, date, message: lines.join("\n") };
  });
}
