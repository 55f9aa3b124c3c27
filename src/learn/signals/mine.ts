// One run of `signals`: reads new events, clusters them, and writes the signals. It calls no model.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type BusTally, walkEvents } from "../../store/bus.ts";
import { writeLoopIgnores } from "../../store/ignore-files.ts";
import { isLock, type Lock, LockHeldError, tryLock } from "../../store/lock.ts";
import type { Project } from "../../store/project.ts";
import { clock } from "../../system/clock.ts";
import { formatDuration } from "../../system/duration.ts";
import { HOUR_MS } from "../../system/time-units.ts";
import { type Cluster, Clusters } from "./clusters.ts";
import { Ledger, ledgerFolder } from "./ledger.ts";
import { isTrainingMaterial, outcomeOf } from "./outcome.ts";
import { logRun } from "./run-log.ts";
import { appendSignals, type Signal } from "./signal.ts";

export const DEFAULT_WINDOW_MS = 6 * HOUR_MS;

const LOCK_TIMEOUT_MS = 60_000;
const LOCK_POLL_MS = 50;

export interface Mining extends BusTally {
  ts: string;
  /** The attempts in the window that no earlier run had consumed. */
  consumed: number;
  signals: Signal[];
}

/** What a run would emit now. It writes nothing. A window of 0 is the whole bus. */
export function previewSignals(project: Project, windowMs: number): Mining {
  return mine(project, new Ledger(project, "read"), windowMs).mining;
}

/** `deliver` is called for each signal after the signal has been written to its file. */
export async function emitSignals(
  project: Project,
  windowMs: number,
  deliver?: (signal: Signal) => Promise<void>,
): Promise<Mining> {
  const lock = await awaitLock(project);
  try {
    writeLoopIgnores(project);
    const ledger = new Ledger(project, "write");
    await emptyOutbox(project, ledger, deliver); // finishes the work of a run that crashed

    const { mining, open } = mine(project, ledger, windowMs);
    const { ts, events, skipped, consumed, signals } = mining;
    if (consumed > 0) ledger.commit({ open, outbox: signals });
    await emptyOutbox(project, ledger, deliver);

    const since = windowMs > 0 ? formatDuration(windowMs).replaceAll(" ", "") : "0h";
    logRun(project, ts, { since, events, skipped, consumed, emitted: signals.length });
    return mining;
  } finally {
    lock.release();
  }
}

function mine(
  project: Project,
  ledger: Ledger,
  windowMs: number,
): { mining: Mining; open: Cluster[] } {
  const now = clock.now();
  const clusters = new Clusters(ledger.saved.open);
  let consumed = 0;
  const tally = walkEvents(project, windowMs > 0 ? now - windowMs : 0, (event) => {
    if (!isTrainingMaterial(event) || !ledger.consume(event)) return;
    consumed++;
    clusters.add(outcomeOf(event));
  });
  const ts = new Date(now).toISOString();
  const { signals, open } = clusters.settle(ts);
  return { mining: { ts, ...tally, consumed, signals }, open };
}

async function emptyOutbox(
  project: Project,
  ledger: Ledger,
  deliver: ((signal: Signal) => Promise<void>) | undefined,
): Promise<void> {
  const { outbox } = ledger.saved;
  if (outbox.length === 0) return;
  appendSignals(project, outbox);
  if (!deliver) return ledger.commit({ outbox: [] });
  for (const [index, signal] of outbox.entries()) {
    await deliver(signal);
    ledger.commit({ outbox: outbox.slice(index + 1) });
  }
}

/** A concurrent run waits for the lock, and then finds the events already consumed. */
async function awaitLock(project: Project): Promise<Lock> {
  const deadline = Date.now() + LOCK_TIMEOUT_MS;
  for (;;) {
    const result = tryLock(join(ledgerFolder(project), "lock"));
    if (isLock(result)) return result;
    if (Date.now() > deadline) throw new LockHeldError("the making of signals", result);
    await sleep(LOCK_POLL_MS);
  }
}
