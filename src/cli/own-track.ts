import { createTrack, type NewTrack, unsavedTrack } from "../engine/create-track.ts";
import { checkReadyToRun } from "../engine/preflight.ts";
import { withTrackLock } from "../engine/track-lock.ts";
import { displayPath } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { InputError } from "../system/errors.ts";
import { editRegistry } from "../verify/guard.ts";
import { withTestCommand } from "../workflows/committing/baseline.ts";
import { refuseUnfitRepository } from "../workflows/committing/repository.ts";
import { printDryRun } from "./commands/dry-run.ts";
import { run } from "./commands/run.ts";
import { projectToRun } from "./context.ts";
import { type RunOptions, settingsFrom } from "./flags.ts";
import { reporter } from "./output/progress.ts";

/**
 * Creates a track and runs it, for `build` and `optimize`. If a track with the wanted id exists and
 * `isSame` accepts it, that track is continued. Otherwise the new track's id gets a number.
 */
export async function runOwnTrack(
  options: RunOptions & { check?: string[] },
  wanted: NewTrack,
  isSame: (track: Track) => boolean,
): Promise<number> {
  const emit = reporter(options);
  const project = await projectToRun(options, emit);
  const registry = readRegistry(project);

  let { id } = wanted;
  for (let suffix = 2; registry.ids.includes(id) && !isSame(loadTrack(registry, id)); suffix++) {
    if (options.track) {
      throw new InputError(
        `track "${id}" exists, and has another goal`,
        "Choose another id, or leave --track out.",
      );
    }
    id = `${wanted.id}-${suffix}`;
  }

  if (registry.ids.includes(id)) {
    const { paths } = loadTrack(registry, id);
    if (options.check && !options.dryRun) {
      await withTrackLock(paths, emit, () => updateMeta(paths, { checks: options.check }));
    }
  } else {
    const track = unsavedTrack(registry, { ...wanted, id }, settingsFrom(options));
    if (options.dryRun) return printDryRun(withTestCommand(track), options);

    // Check before creating the track, so that a run that cannot start leaves nothing behind.
    checkReadyToRun(track);
    await refuseUnfitRepository(track);
    await createTrack(project, { ...wanted, id });
    emit({ type: "notice", message: `Created ${displayPath(project, track.paths.folder)}.` });
  }

  // A build becomes the active track. `optimize` runs beside the user's main work, so it does not.
  if (!options.dryRun && wanted.workflow === "build") {
    editRegistry(project, (file) => file.set({ active_track: id }));
  }
  return run({ ...options, track: id });
}
