// A Backlog.md folder, with one file for each task.

import { join } from "node:path";
import { stringify } from "yaml";
import { isFile, isFolder, listFolder } from "../system/files.ts";
import { slugOf } from "../system/slug.ts";
import { bullets, paragraphs } from "../system/text.ts";
import type { Source } from "./format.ts";
import { nextId } from "./ids.ts";
import type { NewTask, ParsedTask } from "./task.ts";

/** Backlog.md keeps its open tasks in backlog/tasks, so naming backlog/ means that folder. */
export function withTasksFolder<T extends Source>(source: T): T {
  const { path, name } = source;
  return isFolder(join(path, "tasks"))
    ? { ...source, path: join(path, "tasks"), name: join(name, "tasks") }
    : source;
}

/** The names of the folder's task files, with task-2 before task-10. */
export function taskFilesIn(folder: string): string[] {
  return listFolder(folder)
    .filter(
      (name) => /\.md$/i.test(name) && !/^readme\.md$/i.test(name) && isFile(join(folder, name)),
    )
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** The file that holds a task: the backlog itself, or `file` in its folder. */
export function fileOfTask(backlog: Source, { file }: { file?: string | undefined }): Source {
  if (!file) return backlog;
  return { path: join(backlog.path, file), name: join(backlog.name, file), format: "backlog-md" };
}

/** A dependency that is not in the folder has been moved to completed/ or archive/, and is ignored. */
export function linkTasks(found: ParsedTask[]): void {
  const byId = new Map(found.map((task) => [task.ownId?.toLowerCase(), task]));
  const find = (id = ""): ParsedTask | undefined =>
    byId.get(id.toLowerCase()) ?? byId.get(`task-${id}`);
  for (const task of found) {
    const { after = [], parent } = task.related ?? {};
    const own = find(parent);
    task.mentions = [
      ...(task.mentions ?? []),
      ...after.flatMap((id) => (find(id) !== own && find(id)?.ownId) || []),
    ];
    if (own && task.ownId) own.mentions = [...(own.mentions ?? []), task.ownId];
  }
}

export function newTaskFile(
  folder: string,
  found: ParsedTask[],
  { title, description = "", criteria = [] }: NewTask,
): { file: string; bytes: Buffer } {
  // The id of a task that was moved out of the folder is not used again.
  const moved = ["completed", "archive/tasks"].flatMap((name) =>
    taskFilesIn(join(folder, "..", name)),
  );
  const prefix = found[0]?.ownId?.replace(/[\d.]+$/, "") ?? "task-";
  const ids = [
    ...found,
    ...moved.map((name) => ({ ownId: name.split(" - ")[0]?.replace(/^\D+/, prefix) })),
  ];
  const id = nextId(ids) ?? `${prefix}1`;
  const created_date = new Date().toISOString().slice(0, 10);
  const fields = {
    id,
    title,
    status: "To Do",
    assignee: [],
    created_date,
    labels: [],
    dependencies: [],
  };
  const text = paragraphs(
    `---\n${stringify(fields, { lineWidth: 0 })}---`,
    "## Description",
    description || title,
    criteria.length > 0 &&
      `## Acceptance Criteria\n<!-- AC:BEGIN -->\n${bullets(criteria.map((each, at) => `[ ] #${at + 1} ${each}`))}\n<!-- AC:END -->`,
  );
  return {
    file: join(folder, `${id.toLowerCase()} - ${slugOf(title)}.md`),
    bytes: Buffer.from(`${text}\n`),
  };
}
