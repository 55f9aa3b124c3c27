import { resolve } from "node:path";
import { type Backlog, readBacklog } from "../backlog/backlog.ts";
import { withTasksFolder } from "../backlog/folder.ts";
import { type IssueQuery, issueQueryIn } from "../engine/issues/fetch.ts";
import { previewIssues } from "../engine/issues/preview.ts";
import { findProject, projectAt } from "../store/project.ts";
import { backlogOf } from "../workflows/tasks/backlog-file.ts";
import { type Listed, listed } from "../workflows/tasks/backlog-state.ts";
import type { ProjectFlags } from "./flags.ts";
import { JSON_VERSION } from "./json.ts";
import { chosenTrack } from "./project.ts";
import type { TaskList } from "./types.ts";

export interface LoadedTasks {
  backlog: Backlog;
  /** Each task with its state: done, next, open, parked, held or skipped. */
  states: Listed[];
}

/** Reads the given task file or issues, which need no project, or else the track's task file. */
export async function loadTasks(
  { directory = ".", track }: ProjectFlags,
  file: string | undefined,
  format?: string,
): Promise<LoadedTasks> {
  if (file !== undefined) {
    const query = issueQueryIn(file);
    const backlog = query
      ? await issuesIn(directory, file, query)
      : readBacklog(withTasksFolder({ path: resolve(directory, file), name: file, format }));
    return { backlog, states: listed(backlog.tasks, [], undefined) };
  }
  const chosen = chosenTrack(await findProject(directory), { track }, { backlog_format: format });
  const backlog = backlogOf(chosen);
  const states = listed(backlog.tasks, chosen.meta.parked ?? [], chosen.progress.task?.id);
  return { backlog, states };
}

async function issuesIn(directory: string, name: string, query: IssueQuery): Promise<Backlog> {
  const project = await findProject(directory).catch(() => projectAt(directory));
  const warnings: string[] = [];
  const { backlog } = await previewIssues(project, name, query, ({ message }) =>
    warnings.push(message),
  );
  return { ...backlog, warnings: [...warnings, ...backlog.warnings] };
}

export function taskListOf({ backlog, states }: LoadedTasks): TaskList {
  const withReasons = (wanted: Listed["state"]): TaskList["skipped"] =>
    states.flatMap(({ task, state, reason = "" }) =>
      state === wanted ? { task: task.id, reason } : [],
    );
  return {
    version: JSON_VERSION,
    format: backlog.format,
    tasks: backlog.tasks.map(({ id, title, done, criteria, depends_on, parent }) => ({
      id,
      title,
      done,
      criteria,
      depends_on,
      parent,
    })),
    next: states.find(({ state }) => state === "next")?.task.id ?? null,
    parked: states.flatMap(({ parking }) => parking ?? []),
    skipped: withReasons("skipped"),
    held: withReasons("held"),
    warnings: backlog.warnings,
  };
}
