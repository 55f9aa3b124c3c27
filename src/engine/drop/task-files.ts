// The unticking of dropped tasks: in the commit, in the user's index, and in their folder.

import { readFileSync } from "node:fs";
import { currentTaskFile } from "../../attempt/task-files.ts";
import type { Source } from "../../backlog/backlog.ts";
import {
  checkpointBeside,
  checkpointBytes,
  idOf,
  parseCheckpoint,
} from "../../backlog/checkpoint.ts";
import { fileOfTask } from "../../backlog/folder.ts";
import { unticked } from "../../backlog/untick.ts";
import type { Repository } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { isFile, writeAtomic } from "../../system/files.ts";
import { backlogOf, usersBacklog } from "../../workflows/tasks/backlog-file.ts";
import type { Manifest, Version } from "../../workspace/change.ts";
import { committedVersion, contentOf, pathInGit, storeAs } from "../../workspace/committed-file.ts";
import { entriesOf } from "../../workspace/landing/index-plan.ts";

/** A file that records some of the tasks as done. */
export interface TickedFile {
  file: string;
  untick(bytes: Buffer): Buffer;
}

export function tickedFiles(
  track: Track,
  ids: string[],
  backlog: Source = usersBacklog(track),
): TickedFile[] {
  const { tasks, format } = backlogOf(track);
  const dropped = tasks.filter(({ id }) => ids.includes(id));
  if (format === "agents-md") {
    const file = checkpointBeside(backlog.path);
    const names = dropped.flatMap(({ id, title }) => [id, title]);
    const untick = (bytes: Buffer): Buffer => {
      const old = parseCheckpoint(bytes, file);
      const completed = old.completed.filter((entry) => !names.includes(idOf(entry) ?? ""));
      if (completed.length === old.completed.length) return bytes;
      return checkpointBytes(file, {
        ...old,
        completed,
        current_task: old.current_task === "done" ? "tbd" : old.current_task,
      });
    };
    return [{ file, untick }];
  }
  const sources = new Map(
    dropped.map((task) => fileOfTask(backlog, task)).map((each) => [each.path, each]),
  );
  return [...sources.values()].map((source) => ({
    file: source.path,
    untick: (bytes) => ids.reduce((text, id) => unticked(text, source, id), bytes),
  }));
}

/** The files' new versions, by their paths from the top level. Files that git does not track have none. */
export async function untickedInGit(
  repository: Repository,
  files: TickedFile[],
  tip: string,
): Promise<{ committed: Manifest; staged: Manifest }> {
  const [committed, staged]: [Manifest, Manifest] = [{}, {}];
  for (const { file, untick } of files) {
    const reopened = async (version: Version): Promise<Version> =>
      storeAs(repository, file, untick(await contentOf(repository, file, version)), version);
    const [path, version] = [
      pathInGit(repository, file),
      await committedVersion(repository, tip, file),
    ];
    if (!path || !version) continue;
    committed[path] = await reopened(version);
    const entry = (await entriesOf({ cwd: repository.top }, [path]))[path];
    if (entry && entry !== version && entry !== "conflict") staged[path] = await reopened(entry);
  }
  return { committed, staged };
}

/** Returns the function that writes the files. It throws now if one of them cannot be unticked. */
export function prepareUnticking(track: Track, ids: string[]): () => void {
  const edits = (): { file: string; bytes: Buffer }[] =>
    tickedFiles(track, ids, currentTaskFile(track.paths, usersBacklog(track)))
      .filter(({ file }) => isFile(file))
      .map(({ file, untick }) => ({ file, bytes: untick(readFileSync(file)) }))
      .filter(({ file, bytes }) => !bytes.equals(readFileSync(file)));
  edits();
  return () => {
    for (const { file, bytes } of edits()) writeAtomic(file, bytes);
  };
}
