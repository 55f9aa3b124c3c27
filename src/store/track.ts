import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../system/encoding.ts";
import { InputError, type Place } from "../system/errors.ts";
import { isFile, isFolder } from "../system/files.ts";
import { learnSecret, learnSecrets } from "../system/redact.ts";
import { MIB, readClipped, sizeOf } from "../system/text.ts";
import { TrackPaths } from "./paths.ts";
import { type Progress, readProgress } from "./progress.ts";
import { displayPath, type Project } from "./project.ts";
import type { Registry } from "./registry.ts";
import { addressFrom } from "./settings/notify.ts";
import { readSettingsFile, type SettingsFile } from "./settings/read.ts";
import {
  fromEnvironment,
  type Layer,
  placeOfSetting,
  resolveSettings,
  type Settings,
  withoutAliases,
} from "./settings/resolve.ts";
import {
  type Criteria,
  type Meta,
  metaSchema,
  type Skipped,
  type WrittenSettings,
} from "./settings/schema.ts";
import type { KeyPath } from "./settings/yaml-file.ts";

/** The settings that choose an agent and a model. They exist even for a project with no track. */
export interface Routing {
  project: Project;
  settings: Settings;
  /** The part of the settings that came from the command line. */
  flags: WrittenSettings;
  placeOf(...key: KeyPath): Place | undefined;
}

/** A track, as loaded from its files. */
export interface Track extends Routing {
  id: string;
  paths: TrackPaths;
  meta: Meta;
  criteria: Criteria;
  progress: Readonly<Progress>;
  warnings: string[];
  /** These two come from meta.yaml, and a job has those of its parent track. */
  skipped: Skipped[];
  /** `format` is undefined if the backlog is read as version 0.1 read it. Undefined before any work. */
  firstReading: { format: string | undefined } | undefined;
  /** The goal of a dry run on a track that has no files yet. */
  goal?: string;
}

export const PROMPT_LIMIT = 4 * MIB;

export function routingOf(registry: Registry, flags: WrittenSettings, own: Layer[] = []): Routing {
  const layers = [
    { values: registry.value, file: registry.file },
    ...own,
    { values: fromEnvironment() },
    { values: flags },
  ];
  const settings = resolveSettings(layers);
  for (const agent of Object.values(settings.agents)) learnSecrets(agent.env ?? {});
  for (const written of [settings.notify?.ntfy, settings.notify?.webhook])
    learnSecret(addressFrom(written));
  return {
    project: registry.project,
    settings,
    flags,
    placeOf: (...key) => placeOfSetting(layers, key),
  };
}

export function loadTrack(registry: Registry, id: string, flags: WrittenSettings = {}): Track {
  const paths = new TrackPaths(registry.project, id);
  return trackFrom(registry, paths, readMeta(paths), flags);
}

export function trackFrom(
  registry: Registry,
  paths: TrackPaths,
  { file, value: meta, warnings }: SettingsFile<Meta>,
  flags: WrittenSettings,
): Track {
  const { id } = paths;
  const progress = readProgress(paths, meta);
  const hasBegun = meta.iteration > 0 || !!progress.task || isFolder(join(paths.history, "lanes"));
  const list = (kind: keyof Criteria): string[] => {
    const own = meta.criteria?.[kind] ?? [];
    return own.length > 0 ? own : (registry.value.default_criteria?.[kind] ?? []);
  };
  return {
    ...routingOf(registry, flags, [{ values: withoutAliases(meta, file), file }]),
    id,
    paths,
    meta,
    criteria: {
      reflection: list("reflection"),
      validation: list("validation"),
      completion: list("completion"),
    },
    progress,
    skipped: meta.skipped ?? [],
    firstReading: hasBegun ? { format: meta.backlog_read_as } : undefined,
    warnings: [...registry.warnings, ...warnings],
  };
}

export function readMeta(paths: TrackPaths): SettingsFile<Meta> {
  const name = displayPath(paths.project, paths.meta);
  const ifMissing = `Create it with the line \`id: ${paths.id}\`, or take the track out of tracks.yaml.`;
  const read = readSettingsFile({ path: paths.meta, name, ifMissing }, metaSchema);
  if (read.value.id.normalize() === paths.id.normalize()) return read;
  throw new InputError(
    `id is "${read.value.id}", but the track's folder is "${paths.id}"`,
    `Write \`id: ${paths.id}\`, or rename the folder.`,
    read.file.placeOf(["id"]),
  );
}

/** Reads a whole text file that the user wrote. A missing file reads as empty. */
export function readUserText(project: Project, file: string): string {
  if (!isFile(file)) return "";
  if (sizeOf(file) <= PROMPT_LIMIT) return decodeText(readFileSync(file)).text.trimEnd();
  throw new InputError(
    "the file is over 4 MiB, which is the limit for a whole prompt",
    "Move the bulk into a file of its own, and tell the agent to read that.",
    { file: displayPath(project, file) },
  );
}

/** Reads a text file that the agent wrote. A very large file is clipped, not refused. */
export function readAgentText(file: string): string {
  if (sizeOf(file) > MIB) return readClipped(file, MIB);
  return isFile(file) ? decodeText(readFileSync(file)).text.trim() : "";
}

export function readGoal({ project, paths, goal: unsaved }: Track): string {
  const goal = unsaved ?? readUserText(project, paths.goal);
  if (goal) return goal;
  const cause = `the goal is ${isFile(paths.goal) ? "empty" : "missing"}`;
  const remedy = "Write in this file what you want the agent to achieve.";
  throw new InputError(cause, remedy, { file: displayPath(project, paths.goal) });
}

/** Loads every track that can be read. An agent may be halfway through editing the others. */
export function readableTracks(registry: Registry): Track[] {
  return registry.ids.flatMap((id) => {
    try {
      return loadTrack(registry, id);
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  });
}

/** A track that reached max_iterations has the status `done`, but is not complete. */
export function isComplete(meta: Meta): boolean {
  return meta.status === "done" && meta.termination_reason !== "max_iterations";
}
