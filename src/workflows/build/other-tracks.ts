import { ownerOf } from "../../store/lock.ts";
import { readRegistry } from "../../store/registry.ts";
import { loadTrack, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { oneLine, shortList } from "../../system/text.ts";
import { writtenPlan } from "./assessment.ts";

/** What the project's other tracks are working on, a line each. */
export function workOfOtherTracks({ project, id }: Track): string[] {
  const registry = readRegistry(project);
  return registry.ids
    .filter((other) => other !== id)
    .flatMap((other) => {
      try {
        return claimOf(loadTrack(registry, other)) ?? [];
      } catch (error) {
        if (error instanceof InputError) return []; // its agent may have its files in any state
        throw error;
      }
    });
}

function claimOf(track: Track): string | undefined {
  const { id, meta, paths, progress, settings } = track;
  const isRunning = ownerOf(paths.lock) !== undefined;
  if (!isRunning && !progress.task) return undefined;

  const owns = writtenPlan(track)?.steps.flatMap((step) => step.owns) ?? [];
  const facts = [
    oneLine(meta.topic ?? "no topic"),
    settings.workflow === "tasks" && progress.task && `now on task ${progress.task.id}`,
    owns.length > 0 && `its plan owns ${shortList(owns, 40)}`,
  ];
  return `${id} (${isRunning ? "running" : "unfinished"}): ${facts.filter(Boolean).join("; ")}`;
}
