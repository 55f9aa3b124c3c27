// One run, from crash recovery to the summary and the stop hook. It prints nothing.

import { resolve } from "node:path";
import type { Emit } from "../attempt/events.ts";
import { runHook } from "../engine/hooks.ts";
import type { Outcome } from "../engine/iteration.ts";
import { trackCommandIn } from "../engine/next-command.ts";
import { runTrack } from "../engine/run-track.ts";
import { loop, type SessionRequest } from "../engine/session.ts";
import { EXIT, STOPS } from "../engine/stops.ts";
import { latestResults } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { errorMessage } from "../system/errors.ts";
import { explainFailure } from "./failure.ts";
import { type RunFlags, settingsFrom } from "./flags.ts";
import { writeJunit } from "./junit.ts";
import { openProject } from "./project.ts";
import { interruptedExitCode, summarise } from "./summary.ts";
import type { Summary } from "./types.ts";

export interface RunRequest extends Pick<SessionRequest, "emit" | "onSpend" | "controller"> {
  flags: RunFlags;
  /** The folder from which `flags.junit` is resolved, and in which the next command will be typed. */
  cwd: string;
  /** Does one iteration, as `./runner` does, instead of going on until the track stops. */
  isSingleStep?: boolean;
  /** Called before the stop hook, to write the caller's own reports. An error becomes a warning. */
  onSummary?(summary: Summary, track: Track): void;
}

export async function runToSummary(request: RunRequest): Promise<Summary> {
  const { flags, cwd, emit, onSpend, controller, isSingleStep } = request;
  const { requireVerified = false, junit } = flags;
  let started: Track | undefined;
  try {
    const project = await openProject(flags.directory ?? ".", emit);
    const settings = { trackId: flags.track, flags: settingsFrom(flags), requireVerified };
    const { track, outcome, pulls } = await runTrack(
      { project, ...settings, emit, onSpend, controller },
      (session) => {
        started = session.load();
        return isSingleStep ? session.step(1) : loop(session);
      },
    );

    const exitCode = exitCodeFor(outcome, request);
    const summary = summarise(track, outcome, exitCode, { requireVerified, cwd });
    if (pulls) summary.pull_requests = pulls.urls;
    if (pulls?.failure) {
      summary.exit_code ||= STOPS.needs_person.exitCode;
      summary.next = trackCommandIn(cwd, track, ["pr"]);
    }
    writeReport(emit, () => request.onSummary?.(summary, track));
    if (junit)
      writeReport(emit, () => writeJunit(resolve(cwd, junit), track.id, latestResults(track)));
    // The track's lock is released by now, so the hook may run trackloop itself.
    if (summary.reason) await runHook(track, "stop", summary, emit);
    return summary;
  } catch (error) {
    // A failure of the hook must not hide the original error.
    if (started) await runStopHookForFault(started, error, emit).catch(() => {});
    throw error;
  }
}

function exitCodeFor({ stop, record }: Outcome, request: RunRequest): number {
  const { signal } = request.controller;
  // A signal that came just as a single step finished must still end a shell's `while` loop.
  if (stop ? stop.reason === "interrupted" : signal.aborted) return interruptedExitCode(signal);
  const exitCode = stop ? STOPS[stop.reason].exitCode : EXIT.ok;
  if (exitCode !== EXIT.ok || record) return exitCode;

  // There is no record, so the track was complete before this run.
  if (request.flags.requireVerified && stop?.reason === "completed_unverified") {
    return STOPS.needs_person.exitCode;
  }
  // A code other than 0 lets `while ./runner; do :; done` end.
  return request.isSingleStep ? EXIT.alreadyComplete : EXIT.ok;
}

function writeReport(emit: Emit, write: () => void): void {
  try {
    write();
  } catch (error) {
    emit({ type: "warning", message: `A report could not be written: ${errorMessage(error)}` });
  }
}

function runStopHookForFault(track: Track, error: unknown, emit: Emit): Promise<void> {
  const { exitCode, message, remedy } = explainFailure(error);
  const event = { exit_code: exitCode, reason: "fault", detail: message, advice: remedy };
  return runHook(track, "stop", { track: track.id, ...event }, emit);
}
