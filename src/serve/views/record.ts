import { listRecords } from "../../store/history.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { asChanges, changesBetween } from "./changes.ts";
import { readRecord, recordName } from "./read-record.ts";
import type { RecordView } from "./types.ts";

/** `name` comes from the request, so it is only compared with names and never used as a path. */
export async function recordView(track: Track, name: string): Promise<RecordView> {
  const records = listRecords(track.paths);
  const names = records.map(({ file }) => recordName(file));
  const at = names.indexOf(name);
  const record = records[at];
  if (!record) {
    throw new InputError(
      `track "${track.id}" has no record "${name}"`,
      "Pick one from the track's timeline. Records stay out of git, so a fresh clone has none.",
    );
  }

  const { entry, trajectory, ...parts } = readRecord(track.paths, record);
  const changes = record.counted
    ? await changesBetween(track, record.iteration - 1, record.iteration)
    : { missing: "A failed attempt has no diff. What it left is in the next iteration's." };
  const wholeTask = trajectory?.task && trajectory.diff ? asChanges(trajectory.diff) : undefined;
  const isMore = wholeTask && JSON.stringify(wholeTask) !== JSON.stringify(changes);
  return {
    ...entry,
    ...parts,
    file: displayPath(track.project, record.file),
    changes,
    wholeTask: isMore ? wholeTask : undefined,
    previous: names[at - 1],
    next: names[at + 1],
  };
}
