import { readUserText, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { slugOf } from "../../system/slug.ts";
import type { RunOptions } from "../flags.ts";
import { runOwnTrack } from "../own-track.ts";

interface BuildOptions extends RunOptions {
  check?: string[];
}

/** Giving the same goal again continues its track. */
export async function buildGoal(options: BuildOptions, written: string): Promise<number> {
  const goal = written.trim();
  if (!goal) {
    throw new InputError("the goal is empty", 'Say what you want: ./loop build "Add CSV export".');
  }

  const isSame = ({ settings, project, paths }: Track): boolean =>
    settings.workflow === "build" && readUserText(project, paths.goal) === goal;
  return runOwnTrack(
    options,
    { id: options.track ?? slugOf(goal), goal, workflow: "build", checks: options.check },
    isSame,
  );
}
