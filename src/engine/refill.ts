import type { Answer } from "../attempt/agents.ts";
import type { TrackPaths } from "../store/paths.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { oneLine } from "../system/text.ts";
import { type Discovery, discover, markUsed } from "../workflows/tasks/discovery.ts";
import { appendTask, asQuestion } from "../workflows/tasks/proposed-tasks.ts";
import { type BackgroundJobRequest, runBackgroundJob } from "./background-job.ts";
import { holdProposals } from "./inbox.ts";
import { withTrackLock } from "./track-lock.ts";

export type RefillRequest = Pick<BackgroundJobRequest, "flags" | "emit" | "controller">;

export function requireBacklog({ id, settings }: Track): void {
  if (settings.workflow === "tasks") return;
  throw new InputError(
    `track "${id}" is ${settings.workflow}, and has no backlog to refill`,
    "Name a tasks track with --track, or make one with `./loop new ID --from PRD.md`.",
  );
}

/**
 * Discovers tasks, and appends them to the backlog. Tasks that are based on outside text wait for a
 * person's approval.
 */
export function refill(paths: TrackPaths, request: RefillRequest): Promise<Answer<Discovery>> {
  const { project } = paths;
  const { emit, flags } = request;
  const load = (): Track => loadTrack(readRegistry(project), paths.id, flags);

  return withTrackLock(paths, emit, async () => {
    const track = load();
    const job: BackgroundJobRequest = {
      ...request,
      project,
      name: "discover",
      title: `Discover tasks for ${track.id}`,
      roles: ["scout", "coach"],
      serves: track,
    };
    const answer = await runBackgroundJob(job, (attempt) => discover(attempt, track));
    if (!answer.ok) return answer;

    for (const task of answer.reply.tasks) {
      if (task.isOutside) holdProposals(load(), [asQuestion(task, "From outside text, discovery")]);
      else appendTask(track, task);
      markUsed(track, task.finds);
      emit({
        type: "notice",
        message: `  ${task.isOutside ? "Waits for `approve`" : `Added to ${track.settings.backlog}`}: ${oneLine(task.title)}`,
      });
    }
    return answer;
  });
}
