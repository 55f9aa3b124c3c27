// Making a job, bringing its work parent, and removing it.

import { join } from "node:path";
import { stringify } from "yaml";
import type { Attempt } from "../../attempt/attempt.ts";
import { sumSpent } from "../../attempt/budget.ts";
import type { Emit } from "../../attempt/events.ts";
import { announceReversal } from "../../attempt/findings.ts";
import type { Run } from "../../attempt/run.ts";
import { listRecords } from "../../store/history.ts";
import { jobPaths, jobsOf, loadJob, workOfJob } from "../../store/jobs.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { readProgress } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import { readMeta, type Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { isFile, isFolder, remove, walkFiles, writeAtomic, writeJson } from "../../system/files.ts";
import { redact } from "../../system/redact.ts";
import { bullets, fenced, MIB, paragraphs, readClipped, shortList } from "../../system/text.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { afterAgent } from "../../workspace/check-outputs.ts";
import { pin } from "../../workspace/checkout/agent-checkout.ts";
import { openWorkspace } from "../../workspace/open.ts";
import { saveFiles } from "../../workspace/save.ts";
import { writeChanges } from "../../workspace/write-changes.ts";
import { abandonWork } from "./abandon.ts";
import { baseOf, commitAside } from "./candidate.ts";
import { removeOldWorktree } from "./checkout/old-worktrees.ts";
import { fillCheckout, giveUpCheckout, reopenCheckout } from "./checkout/private-checkout.ts";

/** The job for this work: the one that a run left, or else a new one on `commit`. */
export async function openJob(
  parent: Track,
  work: string,
  commit: () => Promise<string>,
  { emit, signal }: Run,
): Promise<TrackPaths> {
  const paths = jobPaths(parent.paths, work);
  if (workOfJob(paths) === undefined) {
    await discard(parent, paths, emit);
    // The count goes on from an earlier job for this work, whose records stay.
    const iteration = isFile(paths.meta) ? readMeta(paths).value.iteration : 0;
    const meta = { id: paths.id, topic: work, iteration, created_at: new Date().toISOString() };
    writeAtomic(paths.meta, stringify(meta));
    const { baseline, checkOutputs } = parent.progress;
    writeJson(paths.progress, {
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

/** For a job whose work has landed, or has been saved. */
export async function discard(parent: Track, paths: TrackPaths, emit: Emit): Promise<void> {
  if (!isFolder(paths.state)) return;
  await removeOldWorktree(paths);
  await giveUpCheckout({ ...parent, paths }, { emit });
  remove(paths.state);
}

/** Removes the jobs whose work is not `wanted`. What one still holds is saved first. */
export async function closeOtherJobs(
  parent: Track,
  wanted: (work: string) => boolean,
  emit: Emit,
): Promise<void> {
  for (const paths of jobsOf(parent.paths)) {
    const work = workOfJob(paths);
    if (work === undefined) await discard(parent, paths, emit);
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
  await discard(parent, paths, emit);
}

/** Keeps finished work as a commit that is on no branch, so that it outlasts the attempt. */
export async function handIn(attempt: Attempt, message: string): Promise<void> {
  const commit = await commitAside(attempt);
  await pin(attempt.track.paths, "work", commit);
  attempt.progress.handedIn = { commit, base: baseOf(attempt), message: redact(message) };
}

/** The parent's attempt takes over what the job has spent, and names its records. */
export function accountFor(attempt: Attempt, paths: TrackPaths): void {
  const { journal, track } = attempt;
  const { spent } = readMeta(paths).value;
  if (spent) {
    journal.entry.laneSpend = sumSpent([journal.entry.laneSpend, spent]);
    journal.save();
    updateMeta(paths, { spent: undefined });
  }

  const records = listRecords(paths).map(({ file }) => file);
  const last = records.at(-1);
  attempt.addSection(
    "Worktree",
    paragraphs(
      `The agents' calls are in:\n${bullets(records.map((file) => displayPath(track.project, file)))}`,
      last && `The last of these:\n\n${fenced(readClipped(last, MIB), "markdown")}`,
    ),
  );
}

/** Makes the parent's working tree differ as `source` does from `base`. */
export async function bringHome(
  attempt: Attempt,
  { base, source }: { base: string; source: string },
): Promise<void> {
  const { run, progress } = attempt;
  const changes = await run.workspace.changes(base, source);
  await saveWhatIsInTheWay(attempt, base, changes);
  attempt.settleChecks();

  await writeChanges(run.workspace, source, changes);
  progress.checkOutputs = afterAgent(progress.checkOutputs, await attempt.observe());
}

/** The job never saw what git ignores here, nor what the user has written since it began. */
async function saveWhatIsInTheWay(
  attempt: Attempt,
  base: string,
  changes: Change[],
): Promise<void> {
  const { checkout } = attempt.track.paths;
  const edited = new Set(pathsOf(await attempt.run.workspace.changes(base, attempt.now)));
  const files = changes
    .filter(({ path, before }) => !before || edited.has(path))
    .flatMap(({ path }) => walkFiles(join(checkout.root, path)));
  const restore = await saveFiles(checkout, files, "in the way of a step's work");
  if (restore) {
    attempt.warn(
      `A step's work replaces ${shortList(files.map((file) => displayPath(checkout, file)))}. To bring that back: ${restore}`,
    );
  }
}
