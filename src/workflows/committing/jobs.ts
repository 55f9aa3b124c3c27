// The life of a parallel job: making it, taking over its work and its spend, and removing it.

import { join } from "node:path";
import { stringify } from "yaml";
import { sumSpent } from "../../attempt/budget.ts";
import type { Emit } from "../../attempt/events.ts";
import { announceReversal } from "../../attempt/findings.ts";
import type { Recorder } from "../../attempt/recorder.ts";
import type { Run } from "../../attempt/run.ts";
import type { Work } from "../../attempt/work.ts";
import { listRecords } from "../../store/history.ts";
import { jobPaths, jobsOf, loadJob, workOfJob } from "../../store/jobs.ts";
import type { Journal } from "../../store/journal.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { type HandedIn, readProgress, saveProgress } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import { readMeta, type Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { isFile, isFolder, remove, walkFiles, writeAtomic } from "../../system/files.ts";
import { bullets, fenced, MIB, paragraphs, readClipped, shortList } from "../../system/text.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { openWorkspace } from "../../workspace/open.ts";
import { saveFiles } from "../../workspace/save.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { abandonWork } from "./abandon.ts";
import { removeOldWorktree } from "./checkout/old-worktrees.ts";
import { fillCheckout, releaseTrackCheckout, reopenCheckout } from "./checkout/private-checkout.ts";

/** The job for this work: the one that a run left, or else a new one on `commit`. */
export async function openJob(
  parent: Track,
  work: string,
  commit: () => Promise<string>,
  { emit, signal }: Run,
): Promise<TrackPaths> {
  const paths = jobPaths(parent.paths, work);
  if (workOfJob(paths) === undefined) {
    await removeJob(parent, paths, emit);
    // The iteration count continues from an earlier job for the same work, whose records are kept.
    const iteration = isFile(paths.meta) ? readMeta(paths).value.iteration : 0;
    const meta = { id: paths.id, topic: work, iteration, created_at: new Date().toISOString() };
    writeAtomic(paths.meta, stringify(meta));
    const { baseline, checkOutputs } = parent.progress;
    saveProgress(paths, {
      ...readProgress(paths, readMeta(paths).value),
      baseline,
      checkOutputs: { created: checkOutputs.created, rewritten: [] },
    });
  }

  const job = loadJob(parent, paths);
  if (job.progress.task) await reopenCheckout(job, { emit, signal }, job.progress);
  else if (!job.meta.parked) await fillCheckout(job, { emit, signal }, await commit());
  return paths;
}

/** Call it only when the job's work has landed, or has been saved. */
export async function removeJob(parent: Track, paths: TrackPaths, emit: Emit): Promise<void> {
  if (!isFolder(paths.state)) return;
  await removeOldWorktree(paths);
  await releaseTrackCheckout({ ...parent, paths }, { emit });
  remove(paths.state);
}

/** Removes the jobs whose work is not `wanted`, after saving what they hold. */
export async function closeOtherJobs(
  parent: Track,
  wanted: (work: string) => boolean,
  emit: Emit,
): Promise<void> {
  for (const paths of jobsOf(parent.paths)) {
    const work = workOfJob(paths);
    if (work === undefined) await removeJob(parent, paths, emit);
    else if (!wanted(work)) await closeJob(parent, paths, emit);
  }
}

export async function closeJob(parent: Track, paths: TrackPaths, emit: Emit): Promise<void> {
  const job = loadJob(parent, paths);
  const reason = `${job.meta.topic} is no longer to be done`;
  if (job.progress.task && paths.checkoutRecord) {
    await reopenCheckout(job, { emit, signal: new AbortController().signal }, job.progress);
  }
  const undone = await abandonWork(job, openWorkspace(paths), job.progress, reason);
  if (undone) announceReversal(emit, { ...undone, reason });
  await removeJob(parent, paths, emit);
}

/** The parent's attempt takes over what the job has spent, and names its records. */
export function takeOverSpend(paths: TrackPaths, journal: Journal, record: Recorder): void {
  const { spent } = readMeta(paths).value;
  if (spent) {
    journal.entry.laneSpend = sumSpent([journal.entry.laneSpend, spent]);
    journal.save();
    updateMeta(paths, { spent: undefined });
  }

  const records = listRecords(paths).map(({ file }) => file);
  const last = records.at(-1);
  record.addSection(
    "Worktree",
    paragraphs(
      `The agents' calls are in:\n${bullets(records.map((file) => displayPath(paths.project, file)))}`,
      last && `The last of these:\n\n${fenced(readClipped(last, MIB), "markdown")}`,
    ),
  );
}

/** Applies a job's finished work to the parent's checkout. */
export async function applyJobsWork(
  work: Work,
  { base, commit }: HandedIn,
  record: Recorder,
): Promise<void> {
  const changes = await work.workspace.changes(base, commit);
  await saveWhatIsInTheWay(work, base, changes, record);
  work.prepareToEdit();
  await writeChanges(work.workspace, commit, changes);
  await work.observeAgent();
}

/** The job never saw the files that git ignores here, nor what the user has written since it began. */
async function saveWhatIsInTheWay(
  work: Work,
  base: string,
  changes: Change[],
  record: Recorder,
): Promise<void> {
  const { checkout } = work.paths;
  const edited = new Set(pathsOf(await work.workspace.changes(base, work.now)));
  const files = changes
    .filter(({ path, before }) => !before || edited.has(path))
    .flatMap(({ path }) => walkFiles(join(checkout.root, path)));
  const restore = await saveFiles(checkout, files, "in the way of a step's work");
  if (restore) {
    record.warn(
      `A step's work replaces ${shortList(files.map((file) => displayPath(checkout, file)))}. To bring that back: ${restore}`,
    );
  }
}
