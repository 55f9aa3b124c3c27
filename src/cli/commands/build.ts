import { readUserText, type Track } from "../../store/track.ts";
import { slugOf } from "../../system/slug.ts";
import { projectToRead } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { goalFrom } from "../goal.ts";
import { runOwnTrack } from "../own-track.ts";

interface BuildOptions extends RunOptions {
  check?: string[];
  from?: string;
}

/** Giving the same goal again continues its track. */
export async function buildGoal(
  options: BuildOptions,
  written: string | undefined,
): Promise<number> {
  const { goal, name } = goalFrom(await projectToRead(options), options, written, "build");
  const isSame = ({ settings, project, paths }: Track): boolean =>
    settings.workflow === "build" && readUserText(project, paths.goal) === goal;
  return runOwnTrack(
    options,
    { id: options.track ?? slugOf(name), goal, workflow: "build", checks: options.check },
    isSame,
  );
}
