import { resolve } from "node:path";
import { taskCopiesFolder } from "../../attempt/task-files.ts";
import { taskDiff } from "../../engine/history/task-diff.ts";
import { requireTasks, taskHistories, taskNamed } from "../../engine/history/task-history.ts";
import type { TaskHistory } from "../../engine/history/types.ts";
import { oldWorktreeFolder } from "../../store/old-worktrees.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { followLinks, isInside } from "../../system/files.ts";
import { backlogFiles } from "../../workflows/tasks/backlog-file.ts";
import { asChanges } from "./changes.ts";
import { evidenceOf } from "./record.ts";
import type { TaskRow, TaskView } from "./types.ts";

/** The files that `tasksOf` reads: the user's backlog, and the branch's copy of it. */
export function taskFiles(track: Track): string[] {
  if (track.settings.workflow !== "tasks") return [];
  return [resolve(track.project.root, track.settings.backlog), ...backlogFiles(track)];
}

export async function tasksOf(track: Track): Promise<TaskHistory[]> {
  refuseOutsideBacklog(track);
  return taskHistories(track);
}

export function taskRow({ attempts, ...task }: TaskHistory): TaskRow {
  return { ...task, attemptCount: attempts.length, record: attempts.at(-1)?.record };
}

export async function taskView(track: Track, id: string, tasks?: TaskHistory[]): Promise<TaskView> {
  requireTasks(track);
  const task = taskNamed(tasks ?? (await tasksOf(track)), id);
  const judged = task.attempts.findLast(({ checks, decision }) => checks.of > 0 || decision);
  const { verdicts = [], checkRuns = [] } = judged ? evidenceOf(track, judged) : {};
  return { ...task, verdicts, checkRuns, changes: asChanges(await taskDiff(track, task)) };
}

function refuseOutsideBacklog(track: Track): void {
  const { project, paths, settings } = track;
  const folders = [
    project.repository?.top ?? project.root,
    taskCopiesFolder(paths),
    oldWorktreeFolder(paths),
  ];
  const isOutside = (file: string) => !folders.some((each) => isInside(each, followLinks(file)));
  if (!taskFiles(track).some(isOutside)) return;
  throw new InputError(
    `${settings.backlog} lies outside the project, and is not shown`,
    "`./loop tasks` lists it.",
  );
}
