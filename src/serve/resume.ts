// Starts a run from the dashboard. It outlives the server, and keeps the limits of the run before it.

import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { refuseInsideAgent, refuseUnlessWaiting, reopen } from "../engine/answers.ts";
import { allRecords } from "../engine/history/attempts.ts";
import { deliver } from "../engine/inbox.ts";
import { checkReadyToRun } from "../engine/preflight.ts";
import { withTrackLock } from "../engine/track-lock.ts";
import { pendingApprovals } from "../store/approvals.ts";
import { readLastRun } from "../store/last-run.ts";
import { ownerOf } from "../store/lock.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { KIB, readTail, sizeOf } from "../system/text.ts";
import { spawnSelf } from "./spawn-self.ts";
import { openJournals } from "./views/live-state.ts";

export interface Resumption {
  /** With `task`, the answer to that task. Otherwise a note, or the answer to the track's own question. */
  text?: string | undefined;
  task?: string | undefined;
  cap?: number | undefined;
  /** The page has said that the budget will be raised. */
  raise?: boolean | undefined;
}

const START_TIMEOUT_MS = 10_000;
const POLL_MS = 50;

export async function resume(
  track: Track,
  { text, task, cap, raise }: Resumption,
): Promise<string> {
  const { id, paths, meta } = track;
  refuseInsideAgent("resume");
  const isRunning = ownerOf(paths.lock) !== undefined;
  if (isRunning && task === undefined)
    throw new InputError(`${id} is running already`, "Send it a note, or stop it first.");
  const last = readLastRun(paths);
  const flags = (raise && last?.raisedFlags) || last?.flags || [];
  if (!isRunning && !flags.includes("--agent")) checkReadyToRun(track);

  if (task !== undefined) {
    refuseUnlessWaiting(track, task);
    const delivery = await deliver(paths, { reopen: { task, answer: text } }, () => {});
    if (delivery === "queued")
      return `The answer goes to ${task}, once ${id} has ended this iteration.`;
  } else if (text || meta.status !== "active") {
    // A paused track only goes on. A task's question is answered only by naming that task.
    const answers =
      !!text && pendingApprovals(meta).every((each) => each.kind !== "question" || !each.task);
    await withTrackLock(
      paths,
      () => {},
      () => reopen(paths, text, { answers }),
    );
  }
  await startRun(track, [...flags, ...(cap ? [`--max-iterations=${cap}`] : [])]);
  return task === undefined
    ? `${id} is resumed.`
    : `The answer goes to ${task}, and ${id} is resumed.`;
}

/** Waits until the new run begins an attempt, so that an immediate stop can be reported. */
async function startRun({ id, paths, project }: Track, flags: string[]): Promise<void> {
  const logFile = join(paths.state, "resume.log");
  const before = { log: sizeOf(logFile), records: allRecords(paths).length };
  const child = spawnSelf(["run", "--quiet", `--track=${id}`, ...flags], {
    cwd: project.root,
    logFile,
  });
  await once(child, "spawn");

  const hasEnded = (): boolean => child.exitCode !== null || child.signalCode !== null;
  const isAtWork = (): boolean =>
    ownerOf(paths.lock) !== undefined && openJournals(paths).length > 0;
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!hasEnded() && !isAtWork() && Date.now() < deadline) await sleep(POLL_MS);
  if (!hasEnded() || child.exitCode === 0 || allRecords(paths).length > before.records) return;
  const output = readTail(logFile, Math.min(sizeOf(logFile) - before.log, KIB)).trim();
  throw new InputError(`${id} stopped again at once`, output);
}
