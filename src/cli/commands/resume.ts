import {
  refuseInsideAgent,
  refuseUnlessWaiting,
  reopen,
  reopenTask,
} from "../../engine/answers.ts";
import { checkReadyToRun } from "../../engine/preflight.ts";
import { withTrackLock } from "../../engine/track-lock.ts";
import { chosenTrack } from "../../library/project.ts";
import { projectToChange } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { reporter } from "../output/progress.ts";
import { run } from "./run.ts";

export async function resume(
  options: RunOptions & { task?: string },
  text: string | undefined,
): Promise<number> {
  refuseInsideAgent("resume");
  if (options.dryRun) return run(options);
  const emit = reporter(options);
  const track = chosenTrack(await projectToChange(options, emit), options, settingsFrom(options));
  checkReadyToRun(track);
  const { task } = options;
  const answer = text?.trim();
  if (task !== undefined) refuseUnlessWaiting(track, task);
  await withTrackLock(track.paths, emit, () =>
    task === undefined ? reopen(track.paths, answer) : reopenTask(track.paths, { task, answer }),
  );
  return run({ ...options, track: track.id });
}
