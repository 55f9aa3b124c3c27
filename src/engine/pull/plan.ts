// Decides which pull requests a track's commits make: one for all of them, or one for each task.

import { needsPerson } from "../../attempt/stop.ts";
import type { OurPull } from "../../forge/marks.ts";
import { branchOf } from "../../store/checkouts.ts";
import type { Track } from "../../store/track.ts";
import { isWithin } from "../../system/files.ts";
import { oneLine, shortList } from "../../system/text.ts";
import { backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { allRecords, entryOf } from "../history/attempts.ts";
import { branchWithWork, taskFilePaths } from "../history/commits.ts";
import { type Commit, commitsIn, pathsIn } from "./commits.ts";

export interface PlannedPull {
  branch: string;
  /** Oldest first. */
  commits: Commit[];
  /** Set if it is for some tasks only. Its other commits are those that these build on. */
  tasks?: string[];
  /** Files whose changes stay out of it. */
  without?: string[];
}

/** `base` is the commit that the base branch is at. */
export async function planPulls(
  track: Track,
  base: string,
  pulls: OurPull[],
): Promise<PlannedPull[]> {
  const merged = pulls.flatMap(({ state, mark }) =>
    state === "merged" && mark ? mark.commits : [],
  );
  const tip = branchWithWork(track) ?? "HEAD";
  const ahead = await commitsIn(track, "--no-merges", `${base}..${tip}`);
  // A clone has no records, and so cannot tell one track's commits from another's.
  const attempts = new Set(allRecords(track.paths).flatMap((record) => entryOf(record).ids));
  const isClone = attempts.size === 0 && track.meta.iteration > 0;
  const isOwn = ({ attempt }: Commit): boolean => !!attempt && (isClone || attempts.has(attempt));
  const commits = ahead.filter((commit) => isOwn(commit) && !merged.includes(commit.key));
  await refuseUsersCommits(track, commits.at(-1));

  const isEach = track.settings.pr === "each" && track.settings.workflow === "tasks";
  return isEach ? oneForEachTask(track, commits) : [{ branch: branchOf(track), commits }];
}

async function refuseUsersCommits(track: Track, last: Commit | undefined): Promise<void> {
  if (!last) return;
  const unpushed = await commitsIn(track, "--no-merges", last.sha, "--not", "--remotes=origin");
  // The commits of `./loop snapshot` hold drafts and records. They stay behind.
  const theirs = unpushed.filter(
    ({ attempt, subject }) => !attempt && !subject.startsWith("loop("),
  );
  if (theirs.length === 0) return;
  const named = theirs.map(({ sha, subject }) => `${sha.slice(0, 7)} ${oneLine(subject, 60)}`);
  throw needsPerson(
    `Commits of your own that are not pushed would go along: ${shortList(named, 5)}.`,
    "Push them first, or take them off this branch.",
  );
}

/** Ticks stay out, since those of neighbouring tasks would make the pull requests conflict. */
async function oneForEachTask(track: Track, commits: Commit[]): Promise<PlannedPull[]> {
  const without = taskFilePaths(track);
  const { tasks: backlog } = backlogOf(track);
  const seen: { commit: Commit; tasks: string[]; paths: string[]; needs: Set<Commit> }[] = [];
  for (const commit of commits) {
    // A drop belongs to the task of the commit that it takes back.
    const { tasks } = commits.find(({ attempt }) => attempt === commit.attempt) ?? commit;
    const paths = (await pathsIn(track, commit)).filter((path) => !isWithin(without, path));
    const declared = backlog
      .filter(({ id }) => tasks.includes(id))
      .flatMap((task) => task.depends_on);
    const builtOn = seen.filter(
      (earlier) =>
        earlier.tasks.some((id) => declared.includes(id)) ||
        earlier.paths.some((path) => paths.includes(path)),
    );
    seen.push({
      commit,
      tasks,
      paths,
      needs: new Set([commit, ...builtOn.flatMap(({ needs }) => [...needs])]),
    });
  }

  return [...new Set(seen.flatMap(({ tasks }) => tasks[0] ?? []))].map((id) => {
    const own = seen.filter(({ tasks }) => tasks[0] === id);
    return {
      branch: branchOf({ id: `${track.id}-${id}` }),
      commits: commits.filter((commit) => own.some(({ needs }) => needs.has(commit))),
      tasks: own.flatMap(({ tasks }) => tasks),
      without,
    };
  });
}
