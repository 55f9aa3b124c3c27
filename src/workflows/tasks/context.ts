// What both roles are told about a task's surroundings. Its size does not depend on the backlog's.

import { dirname, join, resolve } from "node:path";
import type { Backlog } from "../../backlog/backlog.ts";
import type { Task } from "../../backlog/task.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { isFile, listFolder, lstatIfPresent } from "../../system/files.ts";
import { bullets, clip, fenced, KIB, paragraphs, readClipped } from "../../system/text.ts";
import { usersBacklog } from "./backlog-file.ts";

/** The files that Kiro, OpenSpec and spec-kit write beside tasks.md. */
const COMPANION =
  /^((spec|design|plan|requirements|proposal|bugfix|research|data-model|quickstart)\.md|contracts|specs)$/i;

const INTRODUCTION_LIMIT = 8 * KIB;
const HEADINGS_LIMIT = 4 * KIB;
const COMPANION_LIMIT = 12 * KIB;

export function describeContext(track: Track, backlog: Backlog, task: Task): string {
  const above = task.context();
  return paragraphs(
    above &&
      `In ${backlog.name}, it stands under:\n${fenced(clip(above, HEADINGS_LIMIT), "markdown")}`,
    ...describeCompanions(track, task),
  );
}

export function describeIntroduction({ name, background }: Backlog): string | undefined {
  return (
    background && `${name} begins:\n${fenced(clip(background, INTRODUCTION_LIMIT), "markdown")}`
  );
}

/** A file that is not committed is missing from a private checkout, so its text is given instead. */
function describeCompanions(track: Track, { file }: Task): string[] {
  const { project, paths } = track;
  const { path } = usersBacklog(track);
  const folder = dirname(path);
  const isWanted = (name: string): boolean =>
    COMPANION.test(name) && (isFile(join(folder, name)) || folder !== project.root);
  const companions = file
    ? []
    : listFolder(folder)
        .filter(isWanted)
        .map((name) => join(folder, name));
  const names = companions
    .filter((each) => each !== path)
    .map((each) => displayPath(project, each));
  const present = names.filter((name) => lstatIfPresent(resolve(paths.checkout.root, name)));
  const absent = names.filter(
    (name) => !present.includes(name) && isFile(resolve(project.root, name)),
  );
  return [
    ...(present.length > 0
      ? [`These belong with the task file. Read what bears on this task:\n${bullets(present)}`]
      : []),
    ...absent.map(
      (name) =>
        `${name} belongs with the task file. It is not in your checkout, and says:\n${fenced(readClipped(resolve(project.root, name), COMPANION_LIMIT), "markdown")}`,
    ),
  ];
}
