// Which work belongs to "last night". The report and the dashboard both ask here, and so agree.

import { listRecords } from "../../store/history.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { readableEntries, timeOf } from "./attempts.ts";
import type { TaskHistory } from "./types.ts";
import { leastProvedFirst } from "./words.ts";

/** When the track last worked, or 0 if it never has. */
export function latestWork(paths: TrackPaths, tasks: TaskHistory[]): number {
  const last = listRecords(paths).slice(-1);
  const work = [...tasks, ...readableEntries(last.map((record) => ({ ...record, paths })))];
  return work.reduce((latest, each) => Math.max(latest, timeOf(each)), 0);
}

/** The night is the 24 hours up to the latest work of any track. */
export function startOfNight(latestOfEachTrack: number[]): number {
  return (Math.max(0, ...latestOfEachTrack) || Date.now()) - DAY_MS;
}

/** The least proved come first. A task that was approved earlier counts if its commit is recent. */
export function landedSince(tasks: TaskHistory[], sinceMs: number): TaskHistory[] {
  return leastProvedFirst(
    tasks.filter(
      (task) =>
        task.group === "landed" && Math.max(timeOf(task), timeOf(task.commit ?? task)) >= sinceMs,
    ),
  );
}
