// Creates a fresh repository from a track's refs on the remote.
// Each job gets its own, so no ignored file, hook or git setting passes from one agent to the next.

import { join, relative } from "node:path";
import { busFile } from "../store/bus.ts";
import { branchOf } from "../store/checkouts.ts";
import { writeLoopIgnores } from "../store/ignore-files.ts";
import { TrackPaths } from "../store/paths.ts";
import { projectAt, type Repository } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import { loadTrack, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { copyAtomic, isFile, makeFolder, writeAtomic } from "../system/files.ts";
import { git, NO_HOOKS } from "../system/git.ts";
import { SAVED_REFS } from "../workspace/save.ts";
import { transfer } from "../workspace/transfer.ts";
import type { Remote } from "./address.ts";
import type { TrackJob } from "./job.ts";
import { type Refs, refsOf } from "./remote.ts";
import { unpackState, unpackWork } from "./work-in-progress.ts";

/** A repository with one track checked out. `lease` has the remote's refs as they were fetched. */
export interface Checkout {
  remote: Remote;
  repository: Repository;
  paths: TrackPaths;
  lease: Refs;
}

export interface CheckoutRequest {
  remote: Remote;
  job: TrackJob;
  /** The commits that the remote's refs point to. */
  tips: Refs;
  /** An empty or missing folder. */
  top: string;
  /** A local object store to use as a git alternate, so that its objects need not be fetched. */
  borrowFrom?: string;
}

export function trackIn({ paths }: Pick<Checkout, "paths">): Track {
  return loadTrack(readRegistry(paths.project), paths.id);
}

/** All tracks share one event log, so each branch commits its events in the track's own folder. */
export function eventsFile(paths: TrackPaths): string {
  return join(paths.history, "events.jsonl");
}

export async function checkOut(request: CheckoutRequest): Promise<Checkout> {
  const { remote, job, tips, top } = request;
  const refs = refsOf(job.track);
  if (!tips.branch) {
    throw new InputError(
      `${remote.name} has no branch ${branchOf({ id: job.track })}`,
      "`./loop submit` makes it.",
    );
  }
  await initialise(request, tips.branch);
  const fetched = "refs/trackloop/fetched";
  const wanted = [`${refs.branch}:${fetched}`];
  if (tips.workInProgressRef) {
    wanted.push(
      `${refs.workInProgressRef}:${refs.workInProgressRef}`,
      `${parkedRefsOf(job.track)}/*:${SAVED_REFS}/*`,
    );
  }
  await transfer(["fetch", "-q", "--no-tags", "--", remote.url, ...wanted], top);
  // The refs may have moved since they were listed, so take the lease from what was fetched.
  const [branch = "", workInProgressRef = ""] = (
    await git(["rev-parse", fetched, ...(tips.workInProgressRef ? [refs.workInProgressRef] : [])], {
      cwd: top,
    })
  ).split("\n");

  await switchTo(request, branch);
  if (workInProgressRef) await unpackWork(top, workInProgressRef);
  const checkout = await describe(request, { branch, workInProgressRef });
  const { paths } = checkout;
  if (workInProgressRef) await unpackState(paths, top, workInProgressRef);
  if (isFile(eventsFile(paths))) copyAtomic(eventsFile(paths), busFile(paths.project));
  return checkout;
}

/** For a track that the remote does not have yet. `commit` must exist in `borrowFrom`. */
export async function checkOutNew(request: CheckoutRequest, commit: string): Promise<Checkout> {
  await initialise(request, commit);
  await switchTo(request, commit);
  makeFolder(join(request.top, request.job.root));
  return describe(request, request.tips);
}

/** Where the remote keeps the work of a track's parked tasks. */
export function parkedRefsOf(id: string): string {
  return `refs/trackloop/parked/${branchOf({ id })}`;
}

export function rootOf({ repository, paths }: Pick<Checkout, "repository" | "paths">): string {
  return relative(repository.top, paths.project.root);
}

async function initialise({ top, borrowFrom }: CheckoutRequest, commit: string): Promise<void> {
  makeFolder(top);
  const format = commit.length === 64 ? "sha256" : "sha1";
  await git(["init", "-q", "--template=", `--object-format=${format}`], { cwd: top });
  if (borrowFrom) writeAtomic(join(top, ".git/objects/info/alternates"), `${borrowFrom}\n`);
}

async function switchTo({ top, job }: CheckoutRequest, commit: string): Promise<void> {
  const args = ["checkout", "-q", "-B", branchOf({ id: job.track }), commit];
  await git(args, { cwd: top, config: [NO_HOOKS] });
}

async function describe({ remote, job, top }: CheckoutRequest, lease: Refs): Promise<Checkout> {
  const project = await projectAt(join(top, job.root));
  const { repository } = project;
  if (
    !repository ||
    rootOf({ repository, paths: new TrackPaths(project, job.track) }) !== job.root
  ) {
    throw new InputError(
      `"${job.root}" is a link or an ignored folder on the track's branch`,
      "Keep the project in a folder that git tracks.",
    );
  }
  writeLoopIgnores(project);
  return { remote, repository, lease, paths: new TrackPaths(project, job.track) };
}
