import { announceReversal } from "../../attempt/findings.ts";
import type { Run } from "../../attempt/run.ts";
import { openTasks } from "../../backlog/order.ts";
import { FIRST_FORMATS } from "../../backlog/recognise.ts";
import { type Progress, saveProgress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { withUsersChanges } from "../../workspace/users-changes.ts";
import { abandonWork } from "../committing/abandon.ts";
import { withBaseline } from "../committing/baseline.ts";
import { openWorkingCheckout } from "../committing/checkout/choose.ts";
import { branchTip } from "../committing/repository.ts";
import { backlogFiles, backlogOf, importBacklog } from "./backlog-file.ts";

/** Before a run's first iteration: opens the checkout, and finds out which checks fail already. */
export async function prepare(track: Track, run: Run): Promise<void> {
  const { paths } = track;
  let progress = structuredClone(track.progress);
  await openWorkingCheckout(track, run, progress, backlogFiles(track));
  importBacklog(track);

  const backlog = backlogOf(track);
  if (!track.firstReading) noteFormat(track, backlog.format);
  for (const message of backlog.warnings) run.emit({ type: "warning", message });
  const open = openTasks(backlog.tasks);
  const { task } = progress;
  // A job's landing that was cut short is dropped too. It begins again from the job's own work.
  if (task && (task.isFromLane || !open.some(({ id }) => id === task.id))) {
    const reason = `task ${task.id} ${task.isFromLane ? "had not landed" : "is no longer open"}`;
    progress = await dropTask(track, run, progress, reason);
    await openWorkingCheckout(track, run, progress, backlogFiles(track));
  }

  // A green baseline holds until someone else commits. With no task open, it would complete the
  // track, so it is taken again.
  const head = paths.checkoutRecord?.base ?? (await branchTip(track));
  const { baseline } = progress;
  const isStale = baseline?.head !== head || baseline.red.length > 0 || open.length === 0;
  if (!progress.task && (isStale || run.preflight)) {
    progress = await withBaseline(track, run, progress);
    if (progress.baseline) progress.baseline.head = head;
  }
  saveProgress(paths, progress);
}

/** A track that names no format is taken to be from version 0.1, and keeps that version's reading. */
function noteFormat({ paths, meta }: Track, format: string): void {
  const backlog_read_as = FIRST_FORMATS.includes(format) ? undefined : format;
  if (backlog_read_as !== meta.backlog_read_as) updateMeta(paths, { backlog_read_as });
}

/** The user may skip, tick or remove the task in progress while the loop runs. */
export async function dropStaleWork(track: Track, run: Run): Promise<boolean> {
  const { task } = track.progress;
  if (
    !task ||
    run.signal.aborted ||
    openTasks(backlogOf(track).tasks).some(({ id }) => id === task.id)
  )
    return false;
  await dropTask(track, run, structuredClone(track.progress), `task ${task.id} is no longer open`);
  run.snapshot = undefined;
  return true;
}

/** Saves and undoes the work on the task in progress, and returns the progress without it. */
async function dropTask(
  track: Track,
  { workspace, emit }: Run,
  progress: Progress,
  reason: string,
): Promise<Progress> {
  const { start: began, end } = progress;
  const start =
    began && end
      ? await withUsersChanges(workspace, began, { from: end, to: await workspace.snapshot() })
      : began;
  const undone = await abandonWork(track, workspace, { ...progress, start }, reason);
  if (undone) announceReversal(emit, { ...undone, reason });
  const dropped = { ...progress, start, task: undefined, held: undefined, handedIn: undefined };
  saveProgress(track.paths, dropped);
  return dropped;
}
