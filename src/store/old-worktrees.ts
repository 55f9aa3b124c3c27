// Version 0.1 used git worktrees. A track that is still in such a worktree is read from there until
// a run moves it to a private checkout.

import { basename, join, relative, resolve } from "node:path";
import { followLinks, isFile } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { KIB, readTail } from "../system/text.ts";
import type { TrackPaths } from "./paths.ts";
import { type Project, userStateFolder } from "./project.ts";

export function oldWorktreeMarker({ state }: TrackPaths): string {
  return join(state, "uses-worktree");
}

export function oldWorktreeFolder({ project: { root }, id }: TrackPaths): string {
  const name = `${basename(root)}-${hashOf(root).slice(0, 8)}`;
  return join(followLinks(userStateFolder()), "worktrees", name, id);
}

/** The project as it appears in the track's worktree, if it has one. */
export function projectInOldWorktree(paths: TrackPaths): Project | undefined {
  const { project } = paths;
  if (!project.repository || !isFile(oldWorktreeMarker(paths))) return undefined;
  const top = oldWorktreeFolder(paths);
  const gitFolder = /^gitdir: (.+)$/m.exec(readTail(join(top, ".git"), 4 * KIB))?.[1];
  if (!gitFolder) return undefined;
  return {
    ...project,
    root: join(top, relative(project.repository.top, project.root)),
    repository: { ...project.repository, top, gitFolder: resolve(top, gitFolder) },
  };
}
