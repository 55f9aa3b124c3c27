// `./loop collect`: checks a submitted track out into a folder in which all commands work.

import { join, resolve } from "node:path";
import type { TrackPaths } from "../store/paths.ts";
import type { Project, Repository } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import {
  isFolder,
  listFolder,
  lstatIfPresent,
  readJson,
  remove,
  writeJson,
} from "../system/files.ts";
import { git, tryGit } from "../system/git.ts";
import { type Remote, remoteAt } from "./address.ts";
import { type Checkout, checkOut, rootOf } from "./checkout.ts";
import type { TrackJob } from "./job.ts";
import { type Refs, remoteTips } from "./remote.ts";

export interface Origin {
  remote: Remote;
  repository: Repository;
}

/** The remote named `origin`, or the repository's only remote. */
export async function originOf({ repository }: Project): Promise<Origin> {
  const names = repository ? (await git(["remote"], { cwd: repository.top })).split("\n") : [];
  const name = names.length === 1 ? names[0] : "origin";
  const url =
    repository &&
    name &&
    (await tryGit(["remote", "get-url", name], { cwd: repository.top })).stdout;
  if (repository && url) return { repository, remote: remoteAt(url, repository.top) };
  throw new InputError(
    repository ? "this repository has no remote named origin" : "this is no git repository",
    "Workers get a track through git. Add the remote that they serve: `git remote add origin URL`.",
  );
}

export function jobFor({ remote, repository }: Origin, paths: TrackPaths): TrackJob {
  return { repository: remote.name, root: rootOf({ repository, paths }), track: paths.id };
}

/** The file calls the work-in-progress ref `carry`. */
type StoredLease = Record<"branch" | "carry", string>;

function leaseFile(paths: TrackPaths): string {
  return join(paths.state, "collected.json");
}

/** The remote's refs as last seen. Undefined unless `./loop collect` made this checkout. */
export function readLease(paths: TrackPaths): Refs | undefined {
  const stored = readJson<StoredLease>(leaseFile(paths));
  return stored && { branch: stored.branch, workInProgressRef: stored.carry };
}

export function writeLease(paths: TrackPaths, lease: Refs): void {
  writeJson(leaseFile(paths), {
    branch: lease.branch,
    carry: lease.workInProgressRef,
  } satisfies StoredLease);
}

export async function collect(paths: TrackPaths, folder: string): Promise<Checkout> {
  const origin = await originOf(paths.project);
  const { remote, repository } = origin;
  const top = resolve(folder);
  const existed = lstatIfPresent(top) !== undefined;
  if (existed && (!isFolder(top) || listFolder(top).length > 0)) {
    throw new InputError(`${top} is not an empty folder`, "Name a new one.");
  }
  const tips = await remoteTips(remote, paths.id, repository.top);
  try {
    const checkout = await checkOut({ remote, job: jobFor(origin, paths), tips, top });
    await git(["remote", "add", "origin", remote.url], { cwd: top });
    writeLease(checkout.paths, checkout.lease);
    return checkout;
  } catch (error) {
    for (const path of existed ? listFolder(top) : ["."]) remove(join(top, path));
    throw error;
  }
}
