// A session holds a track's lock and runs its iterations. `loop` repeats them until one says stop.

import { restoreEarlierFiles } from "../attempt/earlier-files.ts";
import { findLanding } from "../attempt/land.ts";
import type { Run } from "../attempt/run.ts";
import { RunStopped, STOPPED } from "../attempt/stop.ts";
import { backUpAll } from "../store/backup.ts";
import { setAsideAfter } from "../store/history.ts";
import { writeIgnoreFiles } from "../store/ignore-files.ts";
import { readMessages } from "../store/inbox.ts";
import { jobsOf } from "../store/jobs.ts";
import { Journal } from "../store/journal.ts";
import { LockHeldError, ownerOf } from "../store/lock.ts";
import { TrackPaths } from "../store/paths.ts";
import { displayPath, type Project } from "../store/project.ts";
import { chooseTrack, readRegistry } from "../store/registry.ts";
import type { WrittenSettings } from "../store/settings/schema.ts";
import { requestedStop } from "../store/stop-request.ts";
import { isComplete, loadTrack, readMeta, type Track } from "../store/track.ts";
import { isCommitted } from "../store/transaction.ts";
import { clock } from "../system/clock.ts";
import { remove } from "../system/files.ts";
import { keepAwake } from "../system/keep-awake.ts";
import { enforceGuard } from "../verify/guard.ts";
import { chooseBranch } from "../workflows/committing/checkout/choose.ts";
import { releaseCheckoutUnlessNeeded } from "../workflows/committing/checkout/private-checkout.ts";
import { closeOtherJobs } from "../workflows/committing/jobs.ts";
import { workflowOf } from "../workflows/index.ts";
import { backlogOf } from "../workflows/tasks/backlog-file.ts";
import { taskToWork } from "../workflows/tasks/backlog-state.ts";
import { openWorkspace } from "../workspace/open.ts";
import { sandboxOf } from "../workspace/sandbox/choice.ts";
import { outOfSightWarning } from "./confinement.ts";
import { afterIteration } from "./hooks.ts";
import { takeMessages } from "./inbox.ts";
import {
  interruption,
  type Outcome,
  runAttempt,
  runIteration,
  stopBeforeIteration,
  stopWithoutAttempt,
  withRetries,
} from "./iteration.ts";
import { needsJobs, workInJobs } from "./parallel.ts";
import { preflight } from "./preflight.ts";
import { earlierStop } from "./reason-to-stop.ts";
import { withTrackLock } from "./track-lock.ts";
import { claimWorkingTree } from "./working-tree-lock.ts";

export interface SessionRequest
  extends Pick<Run, "emit" | "onSpend" | "requireVerified" | "claim"> {
  project: Project;
  /** By default, the active track. */
  trackId: string | undefined;
  flags: WrittenSettings;
  /** Aborting it interrupts the run. The session itself aborts it on `./loop stop --now`. */
  controller: AbortController;
  /** The time and iterations that this run used in an earlier session, which count for its budget. */
  earlier?: Pick<Run, "startedAt" | "iterations">;
}

/** A track whose lock this process holds. */
export interface Session {
  /** Reads the track's current state from its files. */
  load(): Track;
  /** Runs one iteration, with retries. With parallel tasks, it starts up to `most` iterations. */
  step(most: number): Promise<Outcome>;
  run: Run;
}

const STOP_POLL_MS = 200;

/** Runs iterations until an outcome says stop. */
export async function loop(session: Session): Promise<Outcome> {
  let record: string | undefined;
  for (;;) {
    const outcome = await session.step(Infinity);
    record = outcome.record ?? record;
    if (outcome.stop) return { ...outcome, record };
  }
}

export async function withSession<T>(
  request: SessionRequest,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const { project, flags, emit, onSpend, controller } = request;
  const paths = new TrackPaths(project, chooseTrack(readRegistry(project), request.trackId));
  // Check the lock before reading the track: another run's agent may have its files in any state.
  const owner = ownerOf(paths.lock);
  if (owner) throw new LockHeldError(`track "${paths.id}"`, owner);

  const load = (): Track => loadTrack(readRegistry(project), paths.id, flags);
  preflight(load(), emit);

  return withTrackLock(paths, emit, async () => {
    takeMessages(paths);
    const workflow = workflowOf(load());
    const hasWork = !earlierStop(load());
    if (hasWork && workflow.commits) await chooseBranch(load(), emit);
    const track = load();
    const tree = hasWork ? claimWorkingTree(track, workflow.commits) : undefined;

    onSpend?.(track.meta.spent);
    const run = newRun(paths, request, () => workflow.open(load()));
    const stopWatching = watchForStop(paths, controller);
    const allowSleep =
      hasWork && track.settings.keep_awake
        ? keepAwake((message) => emit({ type: "warning", message }))
        : undefined;
    try {
      if (hasWork) await prepare(track, run);
      else if (isComplete(track.meta) && jobsOf(paths).length > 0) {
        await closeOtherJobs(track, () => false, emit);
      }
      const result = await use({ load, run, step: (most) => step(load, run, most) });
      const hasCalledAgent = run.snapshot !== undefined;
      if (hasCalledAgent) {
        await restoreEarlierFiles(paths, { from: 1, to: readMeta(paths).value.iteration }, emit);
      }
      return result;
    } catch (error) {
      await protectAfterFault(paths);
      throw error;
    } finally {
      stopWatching();
      // An error here must not hide an earlier error. The next run releases the checkout instead.
      await releaseCheckoutUnlessNeeded(track, emit).catch(() => {});
      tree?.release();
      await allowSleep?.();
    }
  });
}

export function newRun(
  paths: TrackPaths,
  {
    emit,
    onSpend,
    controller,
    requireVerified,
    claim,
    earlier,
  }: Omit<SessionRequest, "project" | "trackId" | "flags">,
  reopen: Run["reopen"],
): Run {
  return {
    emit,
    onSpend,
    signal: controller.signal,
    requireVerified,
    claim,
    workspace: openWorkspace(paths),
    reopen,
    attemptIn: runAttempt,
    startedAt: earlier?.startedAt ?? clock.now(),
    iterations: earlier?.iterations ?? 0,
  };
}

/** Aborts the controller on `./loop stop --now`, until the returned function is called. */
export function watchForStop(paths: TrackPaths, controller: AbortController): () => void {
  const watching = setInterval(() => {
    if (requestedStop(paths) === "now") controller.abort(STOPPED);
  }, STOP_POLL_MS);
  return () => clearInterval(watching);
}

async function step(load: () => Track, run: Run, most: number): Promise<Outcome> {
  try {
    return await stepUnlessStopped(load, run, most);
  } catch (error) {
    const stop =
      error instanceof RunStopped ? error.stop : error === run.signal.reason && interruption(run);
    if (!stop) throw error;
    return stopWithoutAttempt(load(), stop);
  }
}

async function stepUnlessStopped(load: () => Track, run: Run, most: number): Promise<Outcome> {
  let track = load();
  if (!earlierStop(track) && (await workflowOf(track).dropStaleWork?.(track, run))) track = load();
  while (run.claim && !needsJobs(track) && !stopBeforeIteration(track, run)) {
    const task = taskToWork(
      backlogOf(track).tasks,
      track.meta.parked ?? [],
      track.progress.task?.id,
    );
    if (!task || (await run.claim(task.id))) break;
    await workflowOf(track).dropStaleWork?.(track, run);
    track = load();
  }
  if (!needsJobs(track) && !stopBeforeIteration(track, run)) {
    await workflowOf(track).beforeIteration?.(track, run);
  }
  if (needsJobs(track)) return workInJobs(load, run, most);

  const outcome = await withRetries(track, run, (isRetry) =>
    runIteration(isRetry ? load() : track, run),
  );
  const hasNews = takeMessagesInRun(track, run);
  if (outcome.counted && track.settings.on.iteration) {
    await afterIteration(load(), run, outcome.record);
  }

  // An answer may have reopened the track.
  const stop = hasNews && load().meta.termination_reason === "" ? undefined : outcome.stop;
  // Report a stop request now, not in the next iteration, so a shell loop around ./runner ends.
  if (!stop && requestedStop(track.paths))
    return { ...outcome, ...stopWithoutAttempt(load(), STOPPED) };
  return { ...outcome, stop };
}

/**
 * Applies the messages in the track's inbox, and returns whether there were any. An approved task
 * changes the backlog, so the snapshot is dropped to keep that edit out of the agent's work.
 */
function takeMessagesInRun({ paths }: Track, run: Run): boolean {
  if (run.signal.aborted || readMessages(paths).length === 0) return false;
  takeMessages(paths);
  run.snapshot = undefined;
  return true;
}

async function prepare(track: Track, run: Run): Promise<void> {
  const { project, paths, meta, id } = track;
  const { emit, signal } = run;
  try {
    await workflowOf(track).prepare?.(track, run);
  } catch (error) {
    // The first step reports the interruption.
    if (!signal.aborted || error !== signal.reason) throw error;
  }
  const exposed = !sandboxOf(track) && outOfSightWarning(track);
  if (exposed) emit({ type: "warning", message: exposed });
  await writeIgnoreFiles(project, id);
  const earlier = setAsideAfter(paths, meta.iteration);
  if (earlier) {
    const message = `meta.yaml is back at iteration ${meta.iteration}, so the later drafts and records moved to ${displayPath(project, earlier)}.`;
    emit({ type: "notice", message });
  }
  remove(paths.guardCopies);
  backUpAll(project);
}

/**
 * After an internal error, the next run recovers from the journal. Protected files are restored
 * right away, though.
 */
async function protectAfterFault(paths: TrackPaths): Promise<void> {
  const journal = Journal.find(paths);
  if (!journal || isCommitted(journal) || findLanding(journal)) return;
  await enforceGuard(journal).catch(() => {}); // on a full disk this fails, and recovery retries it
}
