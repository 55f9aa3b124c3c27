// Finds the project and the track that a command works on.

import { resolve } from "node:path";
import type { Emit } from "../attempt/events.ts";
import type { ProjectFlags } from "../library/flags.ts";
import { openProject } from "../library/project.ts";
import { recallSecrets } from "../store/known-secrets.ts";
import { TrackPaths } from "../store/paths.ts";
import { findProject, type Project } from "../store/project.ts";
import { chooseTrack, type Registry, readRegistry } from "../store/registry.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { statIfPresent } from "../system/files.ts";
import { printProgress } from "./output/print.ts";
import { reportPlainly } from "./output/progress.ts";

/** The options that every command takes. */
export interface CommonOptions extends ProjectFlags {
  json?: boolean;
}

/** For commands that write nothing. */
export async function projectToRead({ directory = "." }: CommonOptions): Promise<Project> {
  const project = await findProject(directory);
  recallSecrets(project);
  return project;
}

/** For commands that write. It runs crash recovery first. */
export async function projectToChange(
  { directory = "." }: CommonOptions,
  emit: Emit = reportPlainly,
): Promise<Project> {
  const project = await openProject(directory, emit);
  recallSecrets(project);
  return project;
}

/** For commands that have --dry-run. A dry run skips crash recovery, because that writes files. */
export function projectToRun(
  options: CommonOptions & { dryRun?: boolean },
  emit?: Emit,
): Promise<Project> {
  return options.dryRun ? projectToRead(options) : projectToChange(options, emit);
}

/** The track that a command without --track means, if there is one. */
export function defaultTrackId(registry: Registry): string | undefined {
  return registry.value.active_track || registry.ids.length === 1
    ? chooseTrack(registry)
    : undefined;
}

/** Whether `--all` includes the track. */
export function isActive({ meta }: Track): boolean {
  return meta.status === "active" || meta.status === "error";
}

/** The absolute path of a file that a flag names for writing. */
export function fileToWrite(name: string, remedy: string): string {
  if (statIfPresent(name)?.isFile() === false)
    throw new InputError(`${name} is not a regular file`, remedy);
  return resolve(name);
}

/** The chosen track's paths. It does not read meta.yaml, which a running agent may have broken. */
export function chosenPaths(project: Project, options: CommonOptions): TrackPaths {
  return new TrackPaths(project, chooseTrack(readRegistry(project), options.track));
}

export function printWarnings(warnings: string[]): void {
  for (const warning of new Set(warnings)) printProgress(`warning: ${warning}`, "warn");
}

export function printWarning({ message }: { message: string }): void {
  printWarnings([message]);
}
