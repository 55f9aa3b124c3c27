import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { builtInAgent } from "../agents/agent.ts";
import { replay } from "../agents/transcript.ts";
import type { Emit } from "../attempt/events.ts";
import {
  announceReversal,
  type Findings,
  PROTECTED_FILES_CHANGED,
  READER_WROTE,
  RESET_BY_GIT,
} from "../attempt/findings.ts";
import { excuseChanges } from "../attempt/innocent-changes.ts";
import { undoReadersChanges } from "../attempt/read-only.ts";
import type { Stop } from "../attempt/stop.ts";
import { checkOutputsAtEnd } from "../attempt/work.ts";
import { restoreMissing, userDeletableFolders } from "../store/backup.ts";
import { appendEvent } from "../store/bus.ts";
import { forgetFinishedCall } from "../store/finished-calls.ts";
import { HEARTBEAT_MS, Journal } from "../store/journal.ts";
import { isLock, tryLock } from "../store/lock.ts";
import { type TrackPaths, tracksWithState } from "../store/paths.ts";
import { type Progress, readProgress } from "../store/progress.ts";
import { displayPath, type Project } from "../store/project.ts";
import { readMeta } from "../store/track.ts";
import { eventsOf, finishTransaction } from "../store/transaction.ts";
import { isFile, lstatIfPresent, readJson, remove } from "../system/files.ts";
import { writeExistenceReport } from "../system/process/existence-report.ts";
import { endFamily, familyMarked } from "../system/process/family.ts";
import { isAlive } from "../system/process/table.ts";
import { enforceGuard } from "../verify/guard.ts";
import { type Change, type Manifest, pathsOf } from "../workspace/change.ts";
import { resetAgentsGit } from "../workspace/checkout/agent-checkout.ts";
import { openWorkspace } from "../workspace/open.ts";
import { savedSince } from "../workspace/save.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { startEvent } from "./begin.ts";
import { closeFailed } from "./close.ts";
import { recoverLanding } from "./recover-landing.ts";

const WATCHDOG_PATIENCE_MS = 8000;

const CRASHED: Stop = {
  reason: "interrupted",
  detail:
    "The attempt was interrupted: trackloop was killed, crashed or lost power before it could record it.",
  remedy: "Nothing: the next run tries this iteration again.",
};

/**
 * Closes every attempt whose process is dead, and says whether there was one. It reads no settings
 * first, since the agent may have broken them.
 */
export async function recoverProject(project: Project, emit: Emit): Promise<boolean> {
  let recovered = false;
  for (const paths of tracksWithState(project).filter((track) => Journal.find(track))) {
    const lock = tryLock(paths.lock);
    if (!isLock(lock)) continue;
    try {
      await recoverTrack(paths, emit);
      recovered = true;
    } finally {
      lock.release();
    }
  }
  return recovered;
}

/** The caller holds the track's lock. */
export async function recoverTrack(paths: TrackPaths, emit: Emit): Promise<void> {
  const found = Journal.find(paths);
  if (!found) return;
  const { project } = paths;
  const which = `iteration ${found.entry.iteration} of "${paths.id}"`;

  await endLeftovers(found);
  const journal = found.relocated();
  if (await finishTransaction(journal)) {
    emit({
      type: "notice",
      message: `Recovered: the record of ${which} was cut short, and is now complete.`,
    });
    return;
  }

  const durationMs = Math.max(
    0,
    Math.round(journal.lastHeartbeatMs - Date.parse(journal.entry.startedAt)),
  );
  const sha = await recoverLanding(journal, agentGoneAt(journal), durationMs, emit);
  if (sha) {
    emit({
      type: "notice",
      message: `Recovered: ${which} had made its commit, ${sha.slice(0, 10)}, and is now recorded.`,
    });
    return;
  }

  const restoreCommands = await savedSince(project, new Date(journal.entry.startedAt));
  await resetAgentsGit(paths, emit);
  const reset = await excuseChanges(journal, readJson<Progress>(paths.progress) ?? {});
  const guarded = await enforceGuard(journal, whoseChange(journal, project.root));
  restoreMissing(project, [
    ...Object.keys(readJson<Manifest>(journal.guardFile) ?? {}),
    ...userDeletableFolders(paths),
  ]);
  if (!isFile(paths.meta)) {
    journal.close(); // the user has removed the track since
    return;
  }
  const meta = readMeta(paths).value;
  const saved = readProgress(paths, meta);
  const workspace = openWorkspace(paths);
  const isAgents = paths.checkoutRecord?.folder
    ? () => true
    : whoseChange(journal, paths.checkout.root);
  const readersChanges = await undoReadersChanges(
    journal,
    workspace,
    { checkOutputs: saved.checkOutputs, base: saved.task?.head },
    isAgents,
  );
  const putBack = new Set(pathsOf(readersChanges?.changes ?? []));
  const end = await asAgentLeftIt(
    workspace,
    saved.start,
    (change) => putBack.has(change.path) || isAgents(change),
  );
  const checkOutputs = await checkOutputsAtEnd(journal, workspace, { ...saved, end });
  const progress = { ...saved, end, checkOutputs };
  const reversals = [
    ...(reset ? [{ ...reset, reason: RESET_BY_GIT }] : []),
    ...(guarded ? [{ ...guarded, reason: PROTECTED_FILES_CHANGED }] : []),
    ...(readersChanges ? [{ ...readersChanges, reason: READER_WROTE }] : []),
  ];
  for (const reversal of reversals) announceReversal(emit, reversal);

  const lastCall = journal.entry.calls.at(-1)?.once;
  if (lastCall && readersChanges) forgetFinishedCall(paths, lastCall);
  if (!eventsOf(journal).some(({ type }) => type === "task.start")) {
    appendEvent(project, startEvent(journal));
  }
  recoverUsage(journal);
  const findings: Findings = { sections: [], reversals, checks: [] };
  if (restoreCommands.length > 0) {
    const body = `Something was saved, and perhaps undone, before the crash. To bring it back: ${restoreCommands.join(" && ")}`;
    findings.sections.push({ title: "Saved", body });
    emit({ type: "warning", message: body });
  }
  const record = await closeFailed(
    { journal, findings, durationMs, meta, progress, result: { counts: false, stop: CRASHED } },
    {},
  );
  emit({
    type: "notice",
    message: `Recovered: ${which} was interrupted. Its output so far is in ${displayPath(project, record)}.`,
  });
}

/** Ends the crashed run's processes. Its watchdog normally does, unless that was killed too. */
async function endLeftovers({ entry, guardFile, reportFile }: Journal): Promise<void> {
  const deadline = Date.now() + WATCHDOG_PATIENCE_MS;
  while (isAlive(entry.watchdog) && Date.now() < deadline) await sleep(10);
  if ((await endFamily(familyMarked(entry.mark))) > 0) {
    writeExistenceReport({ pathsFile: guardFile, reportFile });
  }
  if (/\/trackloop-[0-9a-f]+$/.test(entry.temporaryFolder)) remove(entry.temporaryFolder);
}

function agentGoneAt(journal: Journal): number {
  return (
    lstatIfPresent(journal.reportFile)?.mtimeMs ?? journal.lastHeartbeatMs + 1.5 * HEARTBEAT_MS
  );
}

/** A snapshot of the workspace without the changes that the user has made since the crash. */
async function asAgentLeftIt(
  workspace: Workspace,
  start: string | undefined,
  isAgents: (change: Change) => boolean,
): Promise<string | undefined> {
  if (!start || !(await workspace.has(start))) return undefined;
  const changes = await workspace.changes(start, await workspace.snapshot());
  return workspace.amend(start, changes.filter(isAgents));
}

/**
 * Returns a test for whether the agent made a change. A file that changed before the agent's
 * process ended is taken for the agent's, and one that changed later for the user's.
 */
function whoseChange(journal: Journal, root: string): (change: Change) => boolean {
  const stillThere = new Set(readJson<string[]>(journal.reportFile));
  const goneAt = agentGoneAt(journal);
  return ({ path }) => {
    const file = resolve(root, path);
    const stats = lstatIfPresent(file);
    // The change time, unlike the modification time, cannot be set to a false value.
    return stats ? stats.ctimeMs <= goneAt : !stillThere.has(file);
  };
}

/**
 * Reads the usage of a call that the crash cut short from its output, so that it counts as spent.
 */
function recoverUsage(journal: Journal): void {
  for (const call of journal.entry.calls.filter(({ exitCode }) => exitCode === undefined)) {
    const reader = builtInAgent(call.adapter)?.adapter.reader();
    if (!reader) continue;
    const { usage, costUsd } = replay(reader, {
      stdoutFile: journal.streamFile(call, "stdout"),
      stderrFile: journal.streamFile(call, "stderr"),
    });
    Object.assign(call, { usage, costUsd });
  }
}
