import type { Emit } from "../attempt/events.ts";
import { recoverProject } from "../engine/recovery.ts";
import { findProject, type Project } from "../store/project.ts";
import { chooseTrack, readRegistry } from "../store/registry.ts";
import type { WrittenSettings } from "../store/settings/schema.ts";
import { loadTrack, type Track } from "../store/track.ts";

/** Finds the project and runs crash recovery, so that nothing builds on a crashed attempt. */
export async function openProject(folder: string, emit: Emit): Promise<Project> {
  const project = await findProject(folder);
  const recovered = await recoverProject(project, emit);
  // The agent may have run `git init`, which moves the state folder once its attempt is closed.
  return recovered ? findProject(project.root) : project;
}

/** The named track, or the active track if none is named. */
export function chosenTrack(
  project: Project,
  { track }: { track?: string | undefined },
  flags?: WrittenSettings,
): Track {
  const registry = readRegistry(project);
  return loadTrack(registry, chooseTrack(registry, track), flags);
}
