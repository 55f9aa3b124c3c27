import { join } from "node:path";
import type { Attempt } from "../../attempt/attempt.ts";
import { isOwnTick } from "../../backlog/marking.ts";
import type { TaskInProgress } from "../../store/progress.ts";
import { callWorker, type Worked } from "../committing/worker.ts";
import { backlogFilesInCheckout, backlogOf } from "./backlog-file.ts";

/** The Player's call, unless its last reply still waits for a review. */
export async function play(attempt: Attempt, task: TaskInProgress): Promise<Worked> {
  const { track, opening } = attempt;
  const held = attempt.takeHeldReply();
  if (held) return { answer: { ok: true, reply: held }, changed: true };

  const backlog = backlogOf(track);
  attempt.isHarmless = ({ path }) => {
    const file = join(track.project.root, path);
    return track.paths.isIsolated
      ? backlogFilesInCheckout(track).includes(file)
      : isOwnTick(backlog, task.id, file);
  };
  const worked = await callWorker(attempt, task, { role: "player", prompt: opening.prompt });
  attempt.isHarmless = undefined;
  return worked;
}
