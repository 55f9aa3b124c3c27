// `./loop submit`: pushes a track to the remote, which is the workers' only source for it.

import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import type { Emit } from "../attempt/events.ts";
import { reopen } from "../engine/answers.ts";
import { withTrackLock } from "../engine/track-lock.ts";
import { branchOf } from "../store/checkouts.ts";
import { readNotes } from "../store/notes.ts";
import { isOwnPath } from "../store/project.ts";
import { isComplete, type Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { gitList } from "../system/git.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { shortList } from "../system/text.ts";
import { workflowOf } from "../workflows/index.ts";
import { positionOf } from "../workspace/branch.ts";
import { type Checkout, type CheckoutRequest, checkOut, checkOutNew } from "./checkout.ts";
import { jobFor, type Origin, readLease, writeLease } from "./collect.ts";
import { filesToSend, publish, sharedFiles } from "./publish.ts";
import { type Refs, remoteTips } from "./remote.ts";
import { refuseUnsupported } from "./unsupported.ts";

export interface Submission {
  origin: Origin;
  track: Track;
  /** Reopens a stuck or blocked track, as `resume` does. */
  resume: { text: string | undefined } | undefined;
  emit: Emit;
}

/** What was pushed to the remote. */
export type Sent = "the track" | "changes" | "nothing";

export function send(submission: Submission): Promise<Sent> {
  const { origin, track, emit } = submission;
  return withTrackLock(track.paths, emit, async () => {
    const lease = readLease(track.paths);
    if (!lease) return sendFromProject(submission);
    writeLease(track.paths, await push({ ...origin, paths: track.paths, lease }, submission));
    return "changes";
  });
}

/** Works in a temporary checkout, so that the user's branch and files stay untouched. */
async function sendFromProject(submission: Submission): Promise<Sent> {
  const { origin, track, resume } = submission;
  const { remote, repository } = origin;
  const tips = await remoteTips(remote, track.id, repository.top);
  const notes = readNotes(track.paths);
  if (tips.branch && !resume && notes.length === 0) return "nothing";

  const top = makeTemporaryFolder("submit");
  const job = jobFor(origin, track.paths);
  const request = { remote, job, tips, top, borrowFrom: repository.objectsFolder };
  const checkout = tips.branch ? await checkOut(request) : await startBranch(request, submission);
  if (notes.length > 0) cpSync(track.paths.notes, checkout.paths.notes, { recursive: true });
  await push(checkout, submission);
  for (const { file } of notes) remove(file);
  remove(top);
  return tips.branch ? "changes" : "the track";
}

async function push(checkout: Checkout, { resume }: Submission): Promise<Refs> {
  if (resume) reopen(checkout.paths, resume.text);
  const tips = await publish(checkout, "submitted");
  if (tips) return tips;
  throw new InputError(
    `${branchOf(checkout.paths)} has moved on at the remote, so nothing was sent`,
    readLease(checkout.paths)
      ? "Collect the track again, into a new folder, and make your changes there."
      : "Submit again.",
  );
}

/** Starts the track's branch from HEAD, plus the track's current files, committed or not. */
async function startBranch(request: CheckoutRequest, submission: Submission): Promise<Checkout> {
  const { origin, track } = submission;
  const { repository } = origin;
  const head = (await positionOf(repository))?.head;
  if (!head) {
    throw new InputError(
      "this repository has no commit yet",
      "Make a first one: `git add -A && git commit`.",
    );
  }
  // Report an empty goal or a broken backlog now, and not later on a worker.
  workflowOf(track).open(track);
  await refuseUnsupported(track, repository);
  await refuseWorkLeftBehind(submission);

  const checkout = await checkOutNew(request, head);
  for (const path of [track.paths.folder, ...(await filesToSend(track))]) {
    const copy = join(request.top, relative(repository.top, path));
    remove(copy);
    cpSync(path, copy, { recursive: true, dereference: true });
  }
  return checkout;
}

async function refuseWorkLeftBehind({ origin, track, emit }: Submission): Promise<void> {
  const { id, meta, paths, progress, project } = track;
  const { top } = origin.repository;
  const args = ["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"];
  // A worker needs no scripts, and adds trackloop's lines to .prettierignore by itself.
  const fromInit = ["loop", "runner", ".prettierignore"].map((name) => join(project.root, name));
  const sent = [...sharedFiles(track), ...fromInit];
  const changed = (await gitList(args, { cwd: top })).map((entry) => join(top, entry.slice(3)));
  const unsent = changed
    .filter((file) => !sent.includes(file))
    .map((file) => relative(project.root, file))
    .filter((path) => !isOwnPath(project, path));

  const isUnderWay = workflowOf(track).commits
    ? (progress.task ?? progress.build) !== undefined || paths.checkout !== project
    : meta.iteration > 0 && unsent.length > 0;
  if (isUnderWay && !isComplete(meta)) {
    throw new InputError(
      `track "${id}" has work on this machine that the workers would not get`,
      workflowOf(track).commits
        ? "Finish it here, or submit a new track."
        : `Commit it first: ${shortList(unsent)}.`,
    );
  }
  if (changed.includes(paths.meta)) {
    const message = `The files of track "${id}" are sent, though not committed. Git will merge ${branchOf(paths)} here only once they are stashed, so next time commit them first.`;
    emit({ type: "warning", message });
  }
  if (unsent.length > 0) {
    emit({ type: "warning", message: `Uncommitted changes are not sent: ${shortList(unsent)}.` });
  }
}
