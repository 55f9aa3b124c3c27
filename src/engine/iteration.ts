import type { Attempt } from "../attempt/attempt.ts";
import { budgetStop } from "../attempt/budget.ts";
import type { Findings } from "../attempt/findings.ts";
import { type Run, usedBy } from "../attempt/run.ts";
import { RunStopped, STOPPED, type Stop } from "../attempt/stop.ts";
import type { IterationResult, Opening, Workflow } from "../attempt/workflow.ts";
import { concludeEffort } from "../learn/export/effort.ts";
import { isInfrastructure } from "../learn/failure-kind.ts";
import { endTrial } from "../learn/memory/pending.ts";
import { settleTrial } from "../learn/recall.ts";
import { isBackgroundJob } from "../store/paths.ts";
import { displayPath } from "../store/project.ts";
import { requestedStop } from "../store/stop-request.ts";
import type { Track } from "../store/track.ts";
import { updateMeta } from "../store/transaction.ts";
import { capOf, workflowOf } from "../workflows/index.ts";
import { beginAttempt } from "./begin.ts";
import { closeCounted, closeFailed, failureClassOf } from "./close.ts";
import { earlierStop, reasonToStop } from "./reason-to-stop.ts";
import { metaAfter, STOPS } from "./stops.ts";

export interface Outcome {
  /** Undefined if the loop should go on. */
  stop?: Stop | undefined;
  /** The record of the attempt, if one was made. */
  record?: string;
  /** Whether that attempt counted as an iteration. */
  counted?: boolean;
}

/** Makes one attempt at the track's next iteration. The caller holds the track's lock. */
export async function runIteration(track: Track, run: Run): Promise<Outcome> {
  const workflow = workflowOf(track);
  const stop = stopBeforeIteration(track, run);
  if (stop) return stopWithoutAttempt(track, stop);

  return runAttempt(track, run, workflow.open(track), workflow.iterate);
}

export function stopBeforeIteration(track: Track, run: Run): Stop | undefined {
  // An interruption is tested before the workflow is asked, since it may have cut the baseline
  // short.
  return (
    earlierStop(track) ?? interruption(run) ?? reasonToStop(track) ?? reasonToPause(track, run)
  );
}

export async function withRetries(
  { settings }: Track,
  run: Run,
  attempt: (isRetry: boolean) => Promise<Outcome>,
): Promise<Outcome> {
  for (let retry = 1; ; retry++) {
    const outcome = await attempt(retry > 1);
    const { stop } = outcome;
    const retries = settings.retries ?? (stop?.isCrash ? 1 : 0);
    if (!stop || !STOPS[stop.reason].retry || stop.isFinal || retry > retries) return outcome;
    run.emit({
      type: "warning",
      message: `${stop.detail} Trying again (retry ${retry} of ${retries}).`,
    });
  }
}

export async function runAttempt(
  track: Track,
  run: Run,
  opening: Opening,
  work: Workflow["iterate"],
): Promise<Outcome> {
  const attempt = await beginAttempt(track, run, opening);
  const { id: task, title } = opening.task ?? {};
  run.emit({
    type: "iteration.start",
    iteration: attempt.iteration,
    cap: isBackgroundJob(track.id) ? undefined : capOf(track),
    task,
    title,
  });
  const result = await iterate(work, attempt).finally(() => attempt.checks.release());
  return finishAttempt(attempt, result);
}

/** Ends the run without an attempt, and writes the new status to meta.yaml if it has changed. */
export function stopWithoutAttempt(track: Track, stop: Stop): Outcome {
  const { meta, paths } = track;
  const after = metaAfter(stop);
  const stands =
    meta.status === after.status && (meta.termination_reason === stop.reason || earlierStop(track));
  if (!stands) updateMeta(paths, after);
  return { stop };
}

function reasonToPause({ paths, settings, meta }: Track, run: Run): Stop | undefined {
  return (requestedStop(paths) && STOPPED) ?? budgetStop(settings.budget, usedBy(run, meta.spent));
}

export function interruption({ signal }: Run): Stop | undefined {
  if (signal.reason === STOPPED) return STOPPED;
  return signal.aborted
    ? { reason: "interrupted", detail: `The run was interrupted by ${signal.reason}.` }
    : undefined;
}

async function iterate(work: Workflow["iterate"], attempt: Attempt): Promise<IterationResult> {
  try {
    return await work(attempt);
  } catch (error) {
    if (error instanceof RunStopped) return { counts: false, stop: error.stop };
    const stop = interruption(attempt.run);
    if (!stop || error !== attempt.run.signal.reason) throw error;
    await attempt.guard.enforce();
    await attempt.work.observeInterrupted();
    return { counts: false, stop };
  }
}

async function finishAttempt(attempt: Attempt, result: IterationResult): Promise<Outcome> {
  const { track, run, journal, work, agents, progress, iteration } = attempt;
  const { findings } = attempt.record;
  const { now } = work;
  const durationMs = Date.now() - Date.parse(journal.entry.startedAt);
  const closing = { journal, findings, progress, durationMs, meta: track.meta };

  // If the very first attempt failed and changed nothing, the user may still be setting things up.
  // So the next attempt takes a new starting snapshot.
  const isUntouched = !result.counts && iteration === 1 && (await work.isEmpty());
  work.finish({ forgetStart: isUntouched });

  const ruling = rulingOn(result, findings);
  const trial = ruling && endTrial(progress);

  const file = result.counts
    ? await closeCounted(
        { ...closing, result },
        {
          notes: agents.deliveredNotes,
          snapshot: now,
          trajectory: await concludeEffort({ ...closing, result }, run.workspace, now),
        },
      )
    : await closeFailed({ ...closing, result }, metaAfter(result.stop));
  // This comes after the record, so that a crash may skip it but never counts it twice.
  if (trial) settleTrial(track.project, trial, ruling === "failed", run.emit);
  run.snapshot = now;
  if (result.counts) run.iterations++;
  const record = displayPath(track.project, file);
  run.emit({
    type: "iteration.end",
    iteration,
    counted: result.counts,
    record,
    duration_ms: durationMs,
  });
  return { stop: result.stop, record, counted: result.counts };
}

/**
 * Undefined if the work was not judged: it is still going on, or the agent's CLI or network failed.
 */
function rulingOn(result: IterationResult, findings: Findings): "accepted" | "failed" | undefined {
  const failureClass = failureClassOf(result, findings);
  if (failureClass) return isInfrastructure(failureClass) ? undefined : "failed";
  if (result.counts && result.gaveUp) return "failed";
  return result.counts && result.acceptedBy ? "accepted" : undefined;
}
