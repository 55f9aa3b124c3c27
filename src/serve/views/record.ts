import { join } from "node:path";
import {
  entryOf,
  findRecord,
  type OwnedRecord,
  taskAttempts,
} from "../../engine/history/attempts.ts";
import { type ReadRecord, readRecord, recordName } from "../../engine/history/read-record.ts";
import { taskDiff } from "../../engine/history/task-diff.ts";
import { taskHistories } from "../../engine/history/task-history.ts";
import type { Entry } from "../../engine/history/types.ts";
import { listRecords } from "../../store/history.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { asChanges, changesBetween } from "./changes.ts";
import type { Changes, RecordView } from "./types.ts";

export async function recordView(track: Track, name: string): Promise<RecordView> {
  const { project, paths, settings } = track;
  const attempts = settings.workflow === "tasks" ? taskAttempts(paths) : undefined;
  const entry =
    attempts?.find(({ record, landing }) => record === name || landing === name) ??
    entryOf(recordNamed(track, name));
  const names =
    attempts?.map(({ record }) => record) ??
    listRecords(paths).map(({ file }) => recordName(paths, file));
  const at = names.indexOf(entry.record);

  const { entry: _own, trajectory, ...parts } = evidenceOf(track, entry);
  const changes = await changesIn(track, entry);
  const wholeTask = trajectory?.task && trajectory.diff ? asChanges(trajectory.diff) : undefined;
  const isMore = wholeTask && JSON.stringify(wholeTask) !== JSON.stringify(changes);
  return {
    ...entry,
    ...parts,
    file: displayPath(project, join(paths.history, `${entry.record}.md`)),
    changes,
    wholeTask: isMore ? wholeTask : undefined,
    previous: names[at - 1],
    next: names[at + 1],
  };
}

/** The attempt's record, with what the landing of its work added. */
export function evidenceOf(track: Track, { record, landing }: Entry): ReadRecord {
  const [own, landed] = [record, landing].map((name) => {
    const file = name === undefined ? undefined : recordNamed(track, name);
    return file && readRecord(file.paths, file);
  }) as [ReadRecord, ReadRecord | undefined];
  if (!landed) return own;
  return {
    ...own,
    checkRuns: landed.checkRuns.length > 0 ? landed.checkRuns : own.checkRuns,
    sections: [...own.sections, ...landed.sections.filter(({ title }) => title !== "Worktree")],
  };
}

function recordNamed({ id, paths }: Track, name: string): OwnedRecord {
  const record = findRecord(paths, name);
  if (record) return record;
  throw new InputError(
    `track "${id}" has no record "${name}"`,
    "Pick one from the track's timeline. Records stay out of git, so a fresh clone has none.",
  );
}

async function changesIn(track: Track, { record, iteration, isInJob }: Entry): Promise<Changes> {
  if (record.includes("-fail"))
    return {
      missing: "This attempt did not count, and has no diff. What it left is in the next one's.",
    };
  if (!isInJob) return changesBetween(track, iteration - 1, iteration);
  // A job's snapshots go when it ends.
  const task = (await taskHistories(track)).find(
    ({ attempts }) => attempts.at(-1)?.record === record,
  );
  return task
    ? asChanges(await taskDiff(track, task))
    : { missing: "The task's own page has its whole change." };
}
