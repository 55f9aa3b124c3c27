// The morning report, as data: what needs a person, what landed, what was skipped, and what it cost.

import { roundUsd } from "../../agents/usage.ts";
import { pendingApprovals } from "../../store/approvals.ts";
import { readLastRun } from "../../store/last-run.ts";
import { ownerOf } from "../../store/lock.ts";
import type { Approval } from "../../store/settings/schema.ts";
import { isComplete, type Track } from "../../store/track.ts";
import { allRecords, readableEntries, taskAttempts, timeOf } from "../history/attempts.ts";
import { landedSince, latestWork, startOfNight } from "../history/night.ts";
import { taskHistories } from "../history/task-history.ts";
import type { Entry, TaskHistory } from "../history/types.ts";
import { trackCommandIn } from "../next-command.ts";
import { headlineOf } from "../stops.ts";

export interface Question extends Approval {
  track: string;
  /** The title of its task. */
  title: string | undefined;
  /** What to type to answer it. */
  command: string;
}

export interface Report {
  since: string;
  tracks: { id: string; headline: string; detail: string | undefined }[];
  questions: Question[];
  parked: (TaskHistory & { command: string })[];
  /** The least proved first. */
  landed: TaskHistory[];
  skipped: TaskHistory[];
  open: TaskHistory[];
  /** The time in which any attempt was under way. */
  durationMs: number;
  /** Null if no agent reported a cost. */
  usd: number | null;
}

export interface ReportOptions {
  /** By default, the 24 hours up to the latest work. What still needs a person is always listed. */
  sinceMs?: number | undefined;
  /** The folder in which its commands will be typed. */
  cwd: string;
}

export async function makeReport(tracks: Track[], options: ReportOptions): Promise<Report> {
  const { cwd } = options;
  const parts: { track: Track; tasks: TaskHistory[]; attempts: Entry[] }[] = [];
  for (const track of tracks) {
    const tasks = await taskHistories(track);
    const attempts =
      tasks.length > 0 ? taskAttempts(track.paths) : readableEntries(allRecords(track.paths));
    parts.push({ track, tasks, attempts });
  }
  const tasks = parts.flatMap((part) => part.tasks);
  const sinceMs =
    options.sinceMs ?? startOfNight(parts.map((part) => latestWork(part.track.paths, part.tasks)));
  const isRecent = (item: { at: string | undefined }): boolean => timeOf(item) >= sinceMs;

  // meta.yaml has the exact total, where a record's cost is rounded.
  const costs = parts.flatMap(({ track, attempts }) =>
    attempts.length > 0 &&
    attempts.every(isRecent) &&
    track.meta.spent?.usd !== undefined &&
    !ownerOf(track.paths.lock)
      ? track.meta.spent.usd
      : attempts.filter(isRecent).flatMap(({ usd }) => usd ?? []),
  );
  return {
    since: new Date(sinceMs).toISOString(),
    tracks: tracks.map(standingOf),
    questions: parts.flatMap((part) => questionsOf(part.track, part.tasks, cwd)),
    parked: parts.flatMap(({ track, tasks: own }) =>
      own
        .filter(({ group }) => group === "parked")
        .map((task) => ({ ...task, command: retryCommand(track, task.id, cwd) })),
    ),
    landed: landedSince(tasks, sinceMs),
    skipped: tasks.filter(({ group }) => group === "skipped"),
    open: tasks.filter(({ group }) => group === "open"),
    durationMs: timeAtWork(parts.flatMap(({ attempts }) => attempts.filter(isRecent))),
    usd: costs.length > 0 ? roundUsd(costs.reduce((sum, usd) => sum + usd)) : null,
  };
}

function standingOf({ id, meta, paths }: Track): Report["tracks"][number] {
  if (ownerOf(paths.lock)) return { id, headline: "running", detail: undefined };
  const last = readLastRun(paths);
  const hasStopped = !isComplete(meta) && last?.reason === meta.termination_reason;
  return { id, headline: headlineOf(meta), detail: hasStopped ? last.detail : undefined };
}

type Resumable = Pick<Track, "project" | "id" | "paths" | "meta">;

export function retryCommand(track: Resumable, task: string, cwd: string): string {
  return resumeCommand(track, ["--task", task, "a hint"], cwd);
}

/** It starts a run, and so keeps the budget and the other limits of the last one. */
function resumeCommand(track: Resumable, args: string[], cwd: string): string {
  const flags = readLastRun(track.paths)?.flags ?? [];
  return trackCommandIn(cwd, track, ["resume", ...args, ...flags]);
}

/** Questions come before proposals, which hold nothing up. */
export function questionsOf(
  track: Resumable,
  tasks: Pick<TaskHistory, "id" | "title" | "state">[],
  cwd: string,
): Question[] {
  const isMoot = ({ kind, task }: Approval): boolean =>
    kind !== "proposal" &&
    tasks.some(({ id, state }) => id === task && (state === "done" || state === "skipped"));
  return pendingApprovals(track.meta)
    .filter((approval) => !isMoot(approval))
    .sort((a, b) => Number(a.kind === "proposal") - Number(b.kind === "proposal"))
    .map((approval) => {
      const { id, kind, task } = approval;
      const command =
        kind === "question"
          ? resumeCommand(track, [...(task ? ["--task", task] : []), "your answer"], cwd)
          : `${trackCommandIn(cwd, track, ["approve", id])}  # or reject`;
      return {
        ...approval,
        track: track.id,
        title: tasks.find((each) => each.id === task)?.title,
        command,
      };
    });
}

/** Attempts that ran side by side count once. */
function timeAtWork(attempts: Entry[]): number {
  let [total, covered] = [0, 0];
  for (const attempt of attempts.toSorted((a, b) => timeOf(a) - timeOf(b))) {
    const end = timeOf(attempt) + 1000 * (attempt.seconds ?? 0);
    total += Math.max(0, end - Math.max(covered, timeOf(attempt)));
    covered = Math.max(covered, end);
  }
  return Math.round(total);
}
