// What happened to each task. It is derived from the task file, meta.yaml, the records and the
// branch, and is stored nowhere.

import { roundUsd } from "../../agents/usage.ts";
import { blockingApprovals } from "../../store/approvals.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { nearestName } from "../../system/nearest.ts";
import { oneLine, withoutFences } from "../../system/text.ts";
import { backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { type Listed, listed } from "../../workflows/tasks/backlog-state.ts";
import { taskAttempts } from "./attempts.ts";
import { dropOf, type MarkedCommit, markedCommits } from "./commits.ts";
import type { Entry, TaskGroup, TaskHistory } from "./types.ts";

/** In the order of the task file. A track of another workflow has none. */
export async function taskHistories(track: Track): Promise<TaskHistory[]> {
  const { settings, meta, progress, paths } = track;
  if (settings.workflow !== "tasks") return [];
  const tasks = listed(backlogOf(track).tasks, meta.parked ?? [], progress.task?.id);
  const commits = await markedCommits(track);
  const attempts = new Map<string | undefined, Entry[]>();
  for (const entry of taskAttempts(paths)) {
    attempts.set(entry.task, [...(attempts.get(entry.task) ?? []), entry]);
  }
  const ownAttempts = new Set([...attempts.values()].flat().flatMap(({ ids }) => ids));

  return tasks.map((listing) => {
    const { id } = listing.task;
    // Another track may have a task of the same id. A clone has no records to tell them apart by.
    const commit = commits.find(
      (each) => each.tasks.includes(id) && (ownAttempts.has(each.attempt ?? "none") || each.ticks),
    );
    const drop = commit && dropOf(commit, commits);
    // Tasks that landed together have their records under the first one's id.
    const own = attempts.get(id) ?? attempts.get(commit?.tasks[0] ?? id) ?? [];
    return historyOf(track, listing, {
      attempts: own,
      commit,
      droppedBy: drop?.sha,
      isOwn: attempts.has(id),
    });
  });
}

interface Found {
  attempts: Entry[];
  commit: MarkedCommit | undefined;
  droppedBy: string | undefined;
  /** The attempts are this task's own, so their cost is too. */
  isOwn: boolean;
}

function historyOf(track: Track, listing: Listed, found: Found): TaskHistory {
  const { task, state, parking } = listing;
  const { attempts, commit, droppedBy, isOwn } = found;
  const isOpen = state !== "done" && state !== "skipped";
  const question = isOpen
    ? blockingApprovals(track.meta).find((each) => each.task === task.id)
    : undefined;
  const hasLanded = commit ? !droppedBy : attempts.some((each) => each.commit);
  const reason = parking?.reason ?? listing.reason;
  const paid = isOwn ? attempts : [];
  const costs = paid.flatMap(({ usd }) => usd ?? []);
  const judged = state === "done" ? attempts.findLast((each) => each.commit) : attempts.at(-1);
  return {
    track: track.id,
    id: task.id,
    title: task.title,
    state,
    group: question ? "asking" : groupOf(state, hasLanded),
    isSubtask: task.parent !== null,
    reason:
      droppedBy && state === "skipped"
        ? `you dropped it, in ${droppedBy.slice(0, 7)}`
        : reason && withoutFences(reason),
    restore: parking?.restore,
    question,
    commit: commit && {
      sha: commit.sha,
      at: commit.at,
      tasks: commit.tasks,
      paths: commit.paths,
      added: commit.added,
      removed: commit.removed,
    },
    droppedBy,
    proof: commit?.proof,
    findings: judged?.findings ?? [],
    attempts,
    usd: costs.length > 0 ? roundUsd(costs.reduce((sum, usd) => sum + usd)) : null,
    seconds: paid.reduce((sum, { seconds = 0 }) => sum + seconds, 0),
    at: attempts.at(-1)?.at ?? commit?.at,
  };
}

function groupOf(state: Listed["state"], hasLanded: boolean): TaskGroup {
  if (state === "done") return hasLanded ? "landed" : "done";
  return state === "parked" || state === "skipped" ? state : "open";
}

/** Throws unless the track has a list of tasks. */
export function requireTasks({ id, settings }: Track): void {
  if (settings.workflow === "tasks") return;
  throw new InputError(
    `track "${id}" is ${settings.workflow}, and has no list of tasks`,
    "Name a tasks track with --track, or make one with `./loop new ID --from PRD.md`.",
  );
}

export function taskNamed<T extends { id: string }>(tasks: T[], id: string): T {
  const task = tasks.find((each) => each.id === id);
  if (task) return task;
  const ids = tasks.map((each) => each.id);
  const guess = ids.length > 0 ? `Did you mean "${nearestName(id, ids)}"? ` : "";
  throw new InputError(`there is no task "${oneLine(id)}"`, `${guess}\`./loop tasks\` lists them.`);
}

export async function historyOfTask(track: Track, id: string): Promise<TaskHistory> {
  requireTasks(track);
  return taskNamed(await taskHistories(track), id);
}
