import { basename, join } from "node:path";
import { sumSpend } from "../agents/usage.ts";
import { spentWith } from "../attempt/budget.ts";
import type { Findings } from "../attempt/findings.ts";
import { busEvent } from "../attempt/recorder.ts";
import type { CountedResult, FailedResult, IterationResult } from "../attempt/workflow.ts";
import { classOfFault, type FailureClass } from "../learn/failure-kind.ts";
import { approvalsAfter, newApproval } from "../store/approvals.ts";
import type { BusEvent } from "../store/bus.ts";
import { besideRecord, nextFailRecordFile, recordFile } from "../store/history.ts";
import {
  type IterationSnapshot,
  iterationSnapshotFile,
  iterationSnapshotNow,
  shareTranscript,
} from "../store/iteration-snapshots.ts";
import type { Note } from "../store/notes.ts";
import { type Progress, stepLine } from "../store/progress.ts";
import type { Meta } from "../store/settings/schema.ts";
import type { Trajectory } from "../store/trajectory.ts";
import { Transaction } from "../store/transaction.ts";
import { lstatIfPresent, move } from "../system/files.ts";
import { redact } from "../system/redact.ts";
import { oneLine, paragraphs, shortList } from "../system/text.ts";
import { evidenceOf, reportOf } from "../verify/checks.ts";
import { describeChange } from "../workspace/change.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { leadCall, type RecordContent, writeRecord } from "./record.ts";
import { metaAfter } from "./stops.ts";

// The two ways in which an attempt ends: counted as an iteration, or failed. Each writes its files
// in one transaction, and returns the path of the record.

export interface Closing extends RecordContent {
  meta: Meta;
  progress: Progress;
}

export async function closeCounted(
  closing: Closing & { result: CountedResult },
  used: { notes: Note[]; snapshot: string; trajectory?: Trajectory | undefined },
): Promise<string> {
  const { journal, result, meta } = closing;
  const { paths } = journal;
  const { iteration } = journal.entry;
  const record = recordFile(paths, iteration);
  const transaction = new Transaction(journal);

  // The agent may have written a file at the record's path. It is moved aside, not overwritten.
  if (lstatIfPresent(record)) {
    move(record, join(paths.history, `found-${Date.now()}-${basename(record)}`));
  }
  writeRecord(transaction, record, closing);
  const reflection = result.reflection && `${redact(result.reflection)}\n`;
  if (reflection) transaction.write(paths.reflection, reflection);
  if (result.next) transaction.write(paths.next, `${redact(result.next)}\n`);

  for (const { file, text } of result.files ?? []) transaction.write(file, redact(text));

  const feedback = (result.feedback ?? closing.progress.feedback).map(redact);
  const results = {
    checks: [...closing.findings.checks.map(reportOf), ...(closing.findings.furtherChecks ?? [])],
    criteria: closing.findings.criteria ?? [],
  };
  const progress: Progress = {
    ...closing.progress,
    ...result.state,
    iteration,
    feedback,
    results: result.keepsResults ? closing.progress.results : (result.results ?? results),
    held: result.held && { ...result.held, message: redact(result.held.message) },
    lastFailure: undefined,
  };
  const snapshot: IterationSnapshot = {
    ...iterationSnapshotNow(paths, used.snapshot),
    ...(reflection && { reflection }),
    feedback,
    trajectory: used.trajectory,
  };
  transaction.write(paths.progress, JSON.stringify(progress));
  transaction.write(iterationSnapshotFile(paths, iteration), JSON.stringify(snapshot));
  transaction.append(paths.steps, stepLine({ iteration, fingerprint: result.fingerprint }));
  // Each call starts afresh, so a note about a task stays until the work on that task has ended.
  const goesOn = !progress.handedIn && !result.meta?.parked && progress.task?.id;
  for (const note of used.notes) if (!goesOn || note.task !== goesOn) transaction.remove(note.file);

  const asked = [...(result.question ? [result.question] : []), ...(result.proposals ?? [])];
  const approvals = approvalsAfter(
    meta,
    asked.map((question) => newApproval(paths.id, question)),
    journal.entry.task,
  );
  const changes = {
    iteration,
    ...metaAfter(result.stop),
    started_from: closing.progress.startedFrom,
    approvals,
    ...result.meta,
  };
  await commit(transaction, closing, changes);
  shareTranscript(paths, iteration);
  return record;
}

/** `changes` are the keys to update in meta.yaml. */
export async function closeFailed(
  closing: Closing & { result: FailedResult },
  changes: Partial<Meta>,
): Promise<string> {
  const { journal, result, findings } = closing;
  const { paths } = journal;
  const { iteration, draft, held } = journal.entry;
  const record = nextFailRecordFile(paths, iteration);
  const transaction = new Transaction(journal);

  const leftDraft = draft && versionOf(draft.file);
  if (draft && leftDraft && leftDraft !== draft.before && !held) {
    const kept = besideRecord(record, "draft.txt");
    transaction.move(draft.file, kept);
    findings.sections.push({
      title: "Draft",
      body: `The draft that this attempt left is kept as ${basename(kept)}.`,
    });
  }
  writeRecord(transaction, record, closing);

  const undone = findings.reversals.flatMap(({ changes: files }) => files.map(describeChange));
  const lastFailure = paragraphs(
    `The last attempt at this iteration failed, and may have left unfinished changes in the project. ${oneLine(result.stop.detail, 600)}`,
    undone.length > 0 &&
      `Protected files were changed, and have been put back: ${shortList(undone)}.`,
  );
  transaction.write(
    paths.progress,
    JSON.stringify({ ...closing.progress, held, lastFailure: redact(lastFailure) }),
  );
  await commit(transaction, closing, changes);
  return record;
}

function commit(transaction: Transaction, closing: Closing, changes: Partial<Meta>): Promise<void> {
  const spent = spentWith(closing.meta.spent, closing.journal.entry);
  return transaction.commit({ ...changes, spent }, closingEvent(closing));
}

function closingEvent({ journal, result, findings, durationMs }: RecordContent): BusEvent {
  const { calls } = journal.entry;
  const { usage, costUsd } = sumSpend(calls);
  const fault = faultOf(result);
  const lead = leadCall(calls);
  const isBlocked = result.counts
    ? result.question !== undefined
    : result.stop.reason === "needs_person";
  const settled = result.counts && result.held ? "running" : "done";
  return busEvent(journal, {
    type: fault ? "task.error" : "task.complete",
    status: isBlocked ? "blocked" : fault ? "error" : settled,
    role: lead?.role,
    agent: lead?.agent,
    model: lead?.model,
    verifier: findings.judgedBy,
    evidence: evidenceOf(findings.checks),
    skills_loaded: journal.entry.skills ?? [],
    skills_for: journal.entry.skillsFor?.length ? journal.entry.skillsFor : undefined,
    context_bytes: lead?.promptBytes,
    duration_ms: durationMs,
    usage,
    cost_usd: costUsd,
    error: fault && oneLine(fault.reason, 500),
    category: fault?.category,
    failure_class: failureClassOf(result, findings),
  });
}

function faultOf(result: IterationResult): { category: string; reason: string } | undefined {
  return result.counts
    ? result.refusal
    : { category: result.stop.reason, reason: result.stop.detail };
}

export function failureClassOf(
  result: IterationResult,
  findings: Findings,
): FailureClass | undefined {
  const fault = faultOf(result);
  return fault && classOfFault(fault, findings);
}
