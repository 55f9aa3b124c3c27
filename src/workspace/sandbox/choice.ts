// Whether a track's commands run in the sandbox.

import { join } from "node:path";
import { isBackgroundJob, type TrackPaths, tracksWithState } from "../../store/paths.ts";
import { sandboxRules } from "../../store/settings/sandbox.ts";
import type { Track } from "../../store/track.ts";
import { isFile, remove, writeAtomic } from "../../system/files.ts";
import type { Sandbox } from "./sandbox.ts";

/** Exists if the track's last preflight passed in the sandbox. */
function passedFile({ parent }: TrackPaths): string {
  return join(parent.state, "sandbox-passed");
}

export function noteSandboxTrial(paths: TrackPaths, hasPassed: boolean): void {
  if (!hasPassed) remove(passedFile(paths));
  else if (!isFile(passedFile(paths))) writeAtomic(passedFile(paths), "");
}

/** A background job has no preflight, so it follows the project's tracks. */
function hasPassed(paths: TrackPaths): boolean {
  const tracks = isBackgroundJob(paths.parent.id) ? tracksWithState(paths.project) : [paths];
  return tracks.some((each) => isFile(passedFile(each)));
}

/** `true`, or the form with keys. Such a track never runs unconfined. */
export function requiresSandbox({ settings }: Pick<Track, "settings">): boolean {
  return !!settings.sandbox && settings.sandbox !== "auto";
}

/** Undefined if the commands run unconfined. */
export function sandboxOf(
  track: Pick<Track, "project" | "paths" | "settings">,
): Sandbox | undefined {
  const { project, paths, settings } = track;
  const isOn = requiresSandbox(track) || (settings.sandbox === "auto" && hasPassed(paths));
  const reads = [paths.snapshots, join(paths.parent.state, "backlog")];
  return isOn ? { project, settings, rules: sandboxRules(settings.sandbox), reads } : undefined;
}
