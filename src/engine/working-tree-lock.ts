import { join } from "node:path";
import { isLock, type Lock, LockHeldError, ownerOf, tryLock } from "../store/lock.ts";
import { isBackgroundJob, type TrackPaths, tracksWithState } from "../store/paths.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { workflowOf } from "../workflows/index.ts";

/**
 * A loop that commits must be the only one in its working tree, or it would commit, and undo, the
 * others' edits. Loops that never commit may share one. Returns the lock to release, if one was
 * taken.
 */
export function claimWorkingTree(
  { project, paths }: Pick<Track, "project" | "paths">,
  commits: boolean,
): Lock | undefined {
  const { repository } = project;
  if (!repository || !touchesUsersFolder(paths)) return undefined;
  const folder = join(repository.gitFolder, "trackloop", "tree-lock");
  const held = commits ? tryLock(folder) : ownerOf(folder);
  if (held && !isLock(held)) throw new LockHeldError("this working tree", held);
  if (!held) return undefined;

  const neighbours = tracksWithState(project).filter(
    (other) => other.id !== paths.id && !isBackgroundJob(other.id) && touchesUsersFolder(other),
  );
  // Other loops that commit are ignored here, because the lock above has already decided between
  // them.
  const [owner] = neighbours
    .filter((other) => !commitsToo(other))
    .flatMap((other) => ownerOf(other.lock) ?? []);
  if (!owner) return held;
  held.release();
  throw new LockHeldError("this working tree", owner);
}

/**
 * An isolated loop writes to the user's folder too, when its work lands. Only --worktree never
 * does.
 */
function touchesUsersFolder({ checkoutRecord }: TrackPaths): boolean {
  return !checkoutRecord?.worktree;
}

function commitsToo({ project, id }: TrackPaths): boolean {
  try {
    return workflowOf(loadTrack(readRegistry(project), id)).commits;
  } catch {
    return false; // its agent may have its files in any state
  }
}
