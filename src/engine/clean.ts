// `./loop clean`: removes private checkouts, except those that may hold the only copy of some work.

import { basename, join } from "node:path";
import type { Emit } from "../attempt/events.ts";
import {
  allCheckoutsFolder,
  checkoutsFolder,
  isClaimed,
  ownerFile,
  updateCheckout,
} from "../store/checkouts.ts";
import { jobsOf } from "../store/jobs.ts";
import { Journal } from "../store/journal.ts";
import { isLock, tryLock } from "../store/lock.ts";
import { isBackgroundJob, type TrackPaths, tracksWithState } from "../store/paths.ts";
import type { Project } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import { withStateLock } from "../store/state-lock.ts";
import { loadTrack } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import {
  isFolder,
  listFolder,
  lstatIfPresent,
  move,
  readJson,
  remove,
  walkFiles,
} from "../system/files.ts";
import { HIDDEN_OUTPUT_FOLDER } from "../verify/checkout/hidden-check.ts";
import { judgeLock } from "../verify/checkout/judge-checkout.ts";
import { saveLeftovers, saveUsersEdits } from "../workflows/committing/checkout/leftovers.ts";
import { resetAgentsGit } from "../workspace/checkout/agent-checkout.ts";

export interface Cleaned {
  removed: { path: string; bytes: number }[];
  kept: { path: string; reason: string }[];
}

/** Covers this project's checkouts, and those of projects whose folder is gone. */
export async function cleanCheckouts(project: Project, emit: Emit): Promise<Cleaned> {
  const cleaned: Cleaned = { removed: [], kept: [] };
  const own = checkoutsFolder(project);
  const orphaned = listFolder(allCheckoutsFolder())
    .map((name) => join(allCheckoutsFolder(), name))
    .filter(
      (each) => !isFolder(readJson<{ root: string }>(ownerFile(each))?.root ?? own) && each !== own,
    );

  for (const checkouts of [own, ...orphaned]) {
    const folders = listFolder(checkouts).map((name) => join(checkouts, name));
    for (const path of folders.filter(isFolder)) {
      const bytes = sizeOfFolder(path);
      const reason = await removeUnlessNeeded(project, path, checkouts === own, emit);
      if (reason) cleaned.kept.push({ path, reason });
      else cleaned.removed.push({ path, bytes });
    }
    if (checkouts !== own && !folders.some(isFolder)) remove(checkouts);
  }
  return cleaned;
}

/** Returns why the checkout is kept, or undefined if it was removed. */
async function removeUnlessNeeded(
  project: Project,
  folder: string,
  isOwn: boolean,
  emit: Emit,
): Promise<string | undefined> {
  if (isOwn && basename(folder) === HIDDEN_OUTPUT_FOLDER) {
    return "it has the only copy of the hidden checks' output";
  }
  if (!isOwn && isClaimed(folder)) {
    return "its project was moved or deleted with work unfinished, which may be only here";
  }
  const holderNow = (): TrackPaths | undefined =>
    tracksWithState(project).find((paths) => paths.checkoutRecord?.folder === folder);
  const holder = holderNow();
  const lock = tryLock(holder?.lock ?? judgeLock(folder));
  if (!isLock(lock)) return "it is in use";
  try {
    const reason = holder && (await makeRemovable(holder, emit));
    if (reason) return reason;
    // Renamed first, so that no run can take a checkout that is half removed.
    const renamed = join(folder, "..", `removed-${process.pid}-${basename(folder)}`);
    const isFree = withStateLock(project, () => {
      if (holderNow()?.id !== holder?.id) return false;
      if (holder) updateCheckout(holder, { folder: undefined, base: undefined });
      move(folder, renamed);
      return true;
    });
    remove(renamed);
    return isFree ? undefined : "it is in use";
  } finally {
    lock.release();
  }
}

/** Saves the files that exist only in the checkout. Returns a reason if it must be kept anyway. */
async function makeRemovable(paths: TrackPaths, emit: Emit): Promise<string | undefined> {
  const unfinished = `it holds unfinished work of track ${paths.parent.id}`;
  if (paths.isJob || Journal.find(paths) || jobsOf(paths).length > 0) return unfinished;
  if (isBackgroundJob(paths.id)) return undefined;
  try {
    const track = loadTrack(readRegistry(paths.project), paths.id);
    if (track.progress.task) return unfinished;
    await resetAgentsGit(paths, emit);
    await saveUsersEdits(track, emit);
    await saveLeftovers(track, emit);
    return undefined;
  } catch (error) {
    if (error instanceof InputError)
      return `track ${paths.id} cannot be read, and may have work there`;
    throw error;
  }
}

function sizeOfFolder(folder: string): number {
  return walkFiles(folder).reduce((total, file) => total + (lstatIfPresent(file)?.size ?? 0), 0);
}
