import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type FollowEvent, follow } from "../../engine/follow.ts";
import { historyOfTask } from "../../engine/history/task-history.ts";
import { taskAsJson } from "../../engine/report/as-json.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { listRecords } from "../../store/history.ts";
import { ownerOf } from "../../store/lock.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { displayPath } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { withoutControls } from "../../system/text.ts";
import { type CommonOptions, chosenPaths, projectToRead } from "../context.ts";
import { iterationNumber } from "../flags.ts";
import { printDocument, printJson, printProgress, printResult } from "../output/print.ts";
import { printTaskStory } from "../output/task-story.ts";

interface LogOptions extends CommonOptions {
  follow?: boolean;
  task?: string;
}

export async function log(options: LogOptions, written: string | undefined): Promise<number> {
  if (options.task !== undefined) {
    if (written !== undefined || options.follow) {
      throw new InputError(
        "--task goes with no iteration, and not with --follow",
        "Give only one of them.",
      );
    }
    const track = chosenTrack(await projectToRead(options), options);
    const task = await historyOfTask(track, options.task);
    if (options.json) printJson(taskAsJson(task));
    else printTaskStory(track, task);
    return EXIT.ok;
  }
  const iteration = written === undefined ? undefined : iterationNumber(written);
  const paths = chosenPaths(await projectToRead(options), options);
  const isFollowing = options.follow && ownerOf(paths.lock) !== undefined;
  if (!isFollowing || iteration !== undefined) printRecord(paths, iteration, options);
  if (isFollowing) {
    await follow(paths, options.json ? printJson : (followed) => printFollowed(paths, followed));
  } else if (options.follow) {
    printProgress(`${paths.id} is not running, so there is nothing to follow.`);
  }
  return EXIT.ok;
}

/** Prints the iteration's record, or its last failed attempt's if the iteration has not counted yet. */
function printRecord(paths: TrackPaths, iteration: number | undefined, { json }: LogOptions): void {
  const all = listRecords(paths);
  const record = all.findLast((each) => iteration === undefined || each.iteration === iteration);
  if (!record) {
    const remedy =
      all.length > 0
        ? `The records here go from ${all[0]?.iteration} to ${all.at(-1)?.iteration}.`
        : "Run the track first. Records stay out of git, so a fresh clone has none.";
    throw new InputError(
      `track "${paths.id}" has no record${iteration === undefined ? "" : ` of iteration ${iteration}`}`,
      remedy,
    );
  }
  const text = readFileSync(record.file, "utf8");
  const failed = all
    .filter((each) => each.iteration === record.iteration && !each.counted)
    .map(({ file }) => displayPath(paths.project, file));
  if (json) {
    printJson({
      track: paths.id,
      iteration: record.iteration,
      counted: record.counted,
      record: displayPath(paths.project, record.file),
      failed_attempts: failed,
      text,
    });
  } else printDocument(withoutControls(text));
}

function printFollowed(paths: TrackPaths, followed: FollowEvent): void {
  if (followed.type === "output") printDocument(withoutControls(followed.text));
  else if (followed.type === "call") {
    const { lane, iteration, role, agent } = followed;
    printResult(`\n${lane ?? `Iteration ${iteration}`}: ${role} (${agent})`, "strong");
  } else {
    printResult(
      `\nrecorded ${displayPath(paths.project, join(paths.history, followed.name))}`,
      "faint",
    );
  }
}
