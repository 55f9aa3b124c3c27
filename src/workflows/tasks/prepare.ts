import { announceReversal } from "../../attempt/findings.ts";
import type { Run } from "../../attempt/run.ts";
import { openTasks } from "../../backlog/order.ts";
import type { Track } from "../../store/track.ts";
import { writeJson } from "../../system/files.ts";
import { withUsersChanges } from "../../workspace/users-changes.ts";
import { abandonWork } from "../committing/abandon.ts";
import { takeBaseline } from "../committing/baseline.ts";
import { openWorkingCheckout } from "../committing/checkout/choose.ts";
import { branchTip } from "../committing/repository.ts";
import { backlogFiles, backlogOf, importBacklog } from "./backlog-file.ts";

/**
 * Before a run's first iteration: makes sure of the working tree, and learns which checks are red.
 */
export async function prepare(track: Track, run: Run): Promise<void> {
  const { paths } = track;
  const progress = structuredClone(track.progress);
  await openWorkingCheckout(track, run, progress, backlogFiles(track));
  importBacklog(track);

  const backlog = backlogOf(track);
  for (const message of backlog.warnings) run.emit({ type: "warning", message });
  const open = openTasks(backlog.tasks);
  // A landing that was cut short begins again, from its job.
  if (
    progress.task &&
    (progress.task.isFromLane || !open.some(({ id }) => id === progress.task?.id))
  ) {
    const reason = `task ${progress.task.id} ${progress.task.isFromLane ? "had not landed" : "is no longer open"}`;
    if (progress.start && progress.end) {
      progress.start = await withUsersChanges(run.workspace, progress.start, {
        from: progress.end,
        to: await run.workspace.snapshot(),
      });
    }
    const undone = await abandonWork(track, run.workspace, progress, reason);
    if (undone) announceReversal(run.emit, { ...undone, reason });
    progress.task = undefined;
    progress.held = undefined;
    progress.handedIn = undefined;
    writeJson(paths.progress, progress);
    await openWorkingCheckout(track, run, progress, backlogFiles(track));
  }

  // It holds while only our own commits come, but what completes a track is always run afresh.
  const head = paths.checkoutRecord?.base ?? (await branchTip(track));
  const isStale =
    progress.baseline?.head !== head || progress.baseline?.red.length !== 0 || open.length === 0;
  if (!progress.task && (isStale || run.preflight)) {
    await takeBaseline(track, run, progress);
    if (progress.baseline) progress.baseline.head = head;
  }
  writeJson(paths.progress, progress);
}
