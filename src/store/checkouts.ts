// Where private checkouts are kept, and which track has which.

import { basename, join, relative } from "node:path";
import {
  followLinks,
  isFile,
  listFolder,
  makeFolder,
  readJson,
  remove,
  writeJson,
} from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { oldWorktreeMarker } from "./old-worktrees.ts";
import type { TrackPaths } from "./paths.ts";
import { type Project, userStateFolder } from "./project.ts";
import { withStateLock } from "./state-lock.ts";

/** Where a committing track works, and where its work lands. */
export interface CheckoutRecord {
  /** The full name of the branch. Undefined if the run began on a detached HEAD. */
  branch: string | undefined;
  /** The branch is the track's own, `loop/<id>`. */
  worktree?: boolean | undefined;
  /** The folder around the agent's private checkout. Undefined for work in place. */
  folder?: string | undefined;
  /** The commit that the private checkout is on. Undefined where it is a copy of plain files. */
  base?: string | undefined;
  /** The commit hooks pass only in the user's own folder, so they run there. */
  hooksInPlace?: boolean | undefined;
}

/**
 * Checkouts are kept outside the project, so that its linters and test runners do not find them.
 */
export function allCheckoutsFolder(): string {
  const folder = process.env.TRACKLOOP_CHECKOUTS || join(userStateFolder(), "checkouts");
  return followLinks(folder);
}

export function checkoutsFolder({ root }: Project): string {
  return join(allCheckoutsFolder(), `${basename(root)}-${hashOf(root).slice(0, 8)}`);
}

/** The file that names the project, so that `clean` can tell when the project is gone. */
export function ownerFile(checkouts: string): string {
  return join(checkouts, "project.json");
}

export function makeCheckoutsFolder(project: Project): string {
  makeFolder(allCheckoutsFolder()); // first, so that the path below has its links resolved
  const folder = checkoutsFolder(project);
  if (!isFile(ownerFile(folder))) writeJson(ownerFile(folder), { root: project.root });
  return folder;
}

/** The project as it appears in the private checkout that `folder` holds. */
export function projectIn(project: Project, folder: string): Project {
  const { repository: origin } = project;
  // Some tools take the project's name from its folder.
  const top = join(folder, "files", basename(origin?.top ?? project.root));
  return {
    ...project,
    root: join(top, relative(origin?.top ?? project.root, project.root)),
    repository: origin && { ...origin, top, gitFolder: join(top, ".git"), origin },
  };
}

/** Marks a checkout as in use. A claimed checkout may hold the only copy of an agent's work. */
function claimFile(folder: string): string {
  return join(folder, "claim.json");
}

export function isClaimed(folder: string): boolean {
  return isFile(claimFile(folder));
}

/** A claim counts only while its track's record names the folder. */
function isHeld(folder: string): boolean {
  const holder = readJson<{ record: string }>(claimFile(folder))?.record;
  return holder !== undefined && readJson<CheckoutRecord>(holder)?.folder === folder;
}

/** Claims the first free agent checkout for the track, and returns its folder. */
export function claimCheckout(paths: TrackPaths, record: CheckoutRecord): string {
  const checkouts = makeCheckoutsFolder(paths.project);
  return withStateLock(paths.project, () => {
    for (let number = 1; ; number++) {
      const folder = join(checkouts, `agent-${number}`);
      if (isHeld(folder)) continue;
      writeJson(claimFile(folder), { record: paths.checkoutFile });
      writeJson(paths.checkoutFile, { ...record, folder });
      return folder;
    }
  });
}

/** Frees the track's checkout for other work. Its files stay, as a cache. */
export function releaseCheckout(paths: TrackPaths): void {
  withStateLock(paths.project, () => {
    const claim = claimFile(paths.checkoutRecord?.folder ?? paths.state);
    if (readJson<{ record: string }>(claim)?.record === paths.checkoutFile) remove(claim);
    // A crash between writing a claim and its record leaves a claim that nobody would release.
    const checkouts = checkoutsFolder(paths.project);
    for (const folder of listFolder(checkouts).map((name) => join(checkouts, name))) {
      if (isClaimed(folder) && !isHeld(folder)) remove(claimFile(folder));
    }
    remove(paths.checkoutFile);
  });
}

export function updateCheckout(paths: TrackPaths, changes: Partial<CheckoutRecord>): void {
  writeJson(paths.checkoutFile, { ...paths.checkoutRecord, ...changes });
}

/** The branch of `--worktree`, by its short name. */
export function branchOf({ id }: Pick<TrackPaths, "id">): string {
  return `loop/${id.replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
}

/** Whether the track's work lands on its own `loop/<id>` branch. */
export function hasOwnBranch(paths: TrackPaths): boolean {
  return paths.checkoutRecord?.worktree === true || isFile(oldWorktreeMarker(paths));
}
