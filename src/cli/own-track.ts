import { createTrack, type NewTrack, unsavedTrack } from "../engine/create-track.ts";
import { holdingTrack } from "../engine/holding.ts";
import { checkReadyToRun } from "../engine/preflight.ts";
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
 * For commands that make their own track and run it. One that `isSame` accepts is taken up again;
 * any other of that id is left alone, and the new one gets a number.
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
  for (let twin = 2; registry.ids.includes(id) && !isSame(loadTrack(registry, id)); twin++) {
    if (options.track) {
      throw new InputError(
        `track "${id}" exists, and has another goal`,
        "Choose another id, or leave --track out.",
      );
    }
    id = `${wanted.id}-${twin}`;
  }

  if (registry.ids.includes(id)) {
    const { paths } = loadTrack(registry, id);
    if (options.check && !options.dryRun) {
      await holdingTrack(paths, emit, () => updateMeta(paths, { checks: options.check }));
    }
  } else {
    const track = unsavedTrack(registry, { ...wanted, id }, settingsFrom(options));
    if (options.dryRun) return printDryRun(withTestCommand(track), options);

    // What would stop the run should leave no track behind.
    checkReadyToRun(track);
    await refuseUnfitRepository(track);
    await createTrack(project, { ...wanted, id });
    emit({ type: "notice", message: `Created ${displayPath(project, track.paths.folder)}.` });
  }

  // A build is what its user now works on. Optimizing is a background job.
  if (!options.dryRun && wanted.workflow === "build") {
    editRegistry(project, (file) => file.set({ active_track: id }));
  }
  return run({ ...options, track: id });
}
