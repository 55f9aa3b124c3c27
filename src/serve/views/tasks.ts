import { resolve } from "node:path";
import { taskCopiesFolder } from "../../attempt/task-files.ts";
import { oldWorktreeFolder } from "../../store/old-worktrees.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { followLinks, isInside } from "../../system/files.ts";
import { backlogFiles, backlogOf } from "../../workflows/tasks/backlog-file.ts";
import { listed } from "../../workflows/tasks/backlog-state.ts";
import type { TaskRow } from "./types.ts";

/** The files that `taskRows` reads: the user's backlog, and the branch's copy of it. */
export function taskFiles(track: Track): string[] {
  if (track.settings.workflow !== "tasks") return [];
  return [resolve(track.project.root, track.settings.backlog), ...backlogFiles(track)];
}

export function taskRows(track: Track): TaskRow[] {
  if (track.settings.workflow !== "tasks") return [];
  refuseOutsideBacklog(track);
  const { tasks } = backlogOf(track);
  const all = listed(tasks, track.meta.parked ?? [], track.progress.task?.id);
  return all.map(({ task, state, reason, parking }) => ({
    id: task.id,
    title: task.title,
    state,
    isSubtask: task.parent !== null,
    reason: parking?.reason ?? reason,
    restore: parking?.restore,
  }));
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
