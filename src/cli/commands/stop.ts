import { setTimeout as sleep } from "node:timers/promises";
import { EXIT } from "../../engine/stops.ts";
import { ownerOf } from "../../store/lock.ts";
import { type TrackPaths, tracksWithState } from "../../store/paths.ts";
import { requestStop } from "../../store/stop-request.ts";
import { type CommonOptions, chosenPaths, projectToRead } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

interface StopOptions extends CommonOptions {
  now?: boolean;
}

const STOP_TIMEOUT_MS = 15_000;

/** Without --track, stops every running track of the project, not only the active track. */
export async function stop(options: StopOptions): Promise<number> {
  const project = await projectToRead(options);
  const candidates = options.track
    ? [chosenPaths(project, options)]
    : tracksWithState(project).filter(({ isJob }) => !isJob);
  const running: TrackPaths[] = [];
  for (const paths of candidates) {
    const owner = ownerOf(paths.lock);
    if (!owner) continue;
    requestStop(paths, owner, options.now ? "now" : "after this iteration");
    running.push(paths);
  }

  const isOver = (): boolean => running.every((paths) => !ownerOf(paths.lock));
  const deadline = Date.now() + STOP_TIMEOUT_MS;
  while (options.now && !isOver() && Date.now() < deadline) await sleep(50);

  const ids = running.map(({ id }) => id);
  if (options.json) printJson({ tracks: ids, stopped: isOver() });
  else if (ids.length === 0) printResult("Nothing is running.");
  else if (isOver()) printResult(`Stopped ${ids.join(", ")}.`);
  else {
    printResult(
      `${ids.join(", ")} will stop ${options.now ? "in a moment" : "after this iteration; `stop --now` does not wait"}.`,
    );
  }
  return EXIT.ok;
}
