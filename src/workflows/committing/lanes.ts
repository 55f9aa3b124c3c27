// Making a lane, bringing its work home, and removing it.

import { join } from "node:path";
import { stringify } from "yaml";
import type { Attempt } from "../../attempt/attempt.ts";
import { sumSpent } from "../../attempt/budget.ts";
import type { Emit } from "../../attempt/events.ts";
import { announceReversal } from "../../attempt/findings.ts";
import type { Run } from "../../attempt/run.ts";
import { listRecords } from "../../store/history.ts";
import { lanePaths, lanesOf, loadLane, workOfLane } from "../../store/lanes.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { readProgress } from "../../store/progress.ts";
import { shown } from "../../store/project.ts";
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

/** The lane for this work: the one that a run left, or else a new one on `commit`. */
export async function openLane(
  home: Track,
  work: string,
  commit: () => Promise<string>,
  { emit, signal }: Run,
): Promise<TrackPaths> {
  const paths = lanePaths(home.paths, work);
  if (workOfLane(paths) === undefined) {
    await discard(home, paths, emit);
    // The count goes on from an earlier lane for this work, whose records stay.
    const iteration = isFile(paths.meta) ? readMeta(paths).value.iteration : 0;
    const meta = { id: paths.id, topic: work, iteration, created_at: new Date().toISOString() };
    writeAtomic(paths.meta, stringify(meta));
    const { baseline, checkOutputs } = home.progress;
    writeJson(paths.progress, {
      ...readProgress(paths, readMeta(paths).value),
      baseline,
      checkOutputs: { created: checkOutputs.created, rewritten: [] },
    });
  }

  const lane = loadLane(home, paths);
  if (lane.progress.task) await reopenCheckout(lane, { emit, signal }, lane.progress);
  else if (!lane.meta.parked) await fillCheckout(lane, { emit, signal }, await commit());
  return paths;
}

/** For a lane whose work has landed, or has been saved. */
export async function discard(home: Track, paths: TrackPaths, emit: Emit): Promise<void> {
  if (!isFolder(paths.state)) return;
  await removeOldWorktree(paths);
  await giveUpCheckout({ ...home, paths }, { emit });
  remove(paths.state);
}

/** Removes the lanes whose work is not `wanted`. What one still holds is saved first. */
export async function closeOtherLanes(
  home: Track,
  wanted: (work: string) => boolean,
  emit: Emit,
): Promise<void> {
  for (const paths of lanesOf(home.paths)) {
    const work = workOfLane(paths);
    if (work === undefined) await discard(home, paths, emit);
    else if (!wanted(work)) await closeLane(home, paths, emit);
  }
}

export async function closeLane(home: Track, paths: TrackPaths, emit: Emit): Promise<void> {
  const lane = loadLane(home, paths);
  const reason = `${lane.meta.topic} is no longer to be done`;
  if (lane.progress.task && paths.checkout) {
    await reopenCheckout(lane, { emit, signal: new AbortController().signal }, lane.progress);
  }
  const undone = await abandonWork(lane, openWorkspace(paths), lane.progress, reason);
  if (undone) announceReversal(emit, { ...undone, reason });
  await discard(home, paths, emit);
}

/** Keeps finished work as a commit that is on no branch, so that it outlasts the attempt. */
export async function handIn(attempt: Attempt, message: string): Promise<void> {
  const commit = await commitAside(attempt);
  await pin(attempt.track.paths, "work", commit);
  attempt.progress.handedIn = { commit, base: baseOf(attempt), message: redact(message) };
}

/** The home's attempt takes over what the lane has spent, and names its records. */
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
      `The agents' calls are in:\n${bullets(records.map((file) => shown(track.project, file)))}`,
      last && `The last of these:\n\n${fenced(readClipped(last, MIB), "markdown")}`,
    ),
  );
}

/** Makes the home's working tree differ as `source` does from `base`. */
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

/** The lane never saw what git ignores here, nor what the user has written since it began. */
async function saveWhatIsInTheWay(
  attempt: Attempt,
  base: string,
  changes: Change[],
): Promise<void> {
  const { site } = attempt.track.paths;
  const edited = new Set(pathsOf(await attempt.run.workspace.changes(base, attempt.now)));
  const files = changes
    .filter(({ path, before }) => !before || edited.has(path))
    .flatMap(({ path }) => walkFiles(join(site.root, path)));
  const restore = await saveFiles(site, files, "in the way of a step's work");
  if (restore) {
    attempt.warn(
      `A step's work replaces ${shortList(files.map((file) => shown(site, file)))}. To bring that back: ${restore}`,
    );
  }
}
