import { backUp, restoreMissing, userDeletableFolders } from "../store/backup.ts";
import { appendEvent, type BusEvent } from "../store/bus.ts";
import type { Journal } from "../store/journal.ts";
import type { Note } from "../store/notes.ts";
import type { HeldReply, Progress } from "../store/progress.ts";
import { displayPath } from "../store/project.ts";
import type { Spent } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { InputError } from "../system/errors.ts";
import { writeJson } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { redact } from "../system/redact.ts";
import { counted, fenced, shortList } from "../system/text.ts";
import { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import { enforceGuard, lowerGuard, raiseGuard } from "../verify/guard.ts";
import type { Change } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import type { Undone } from "../workspace/undo.ts";
import { withUsersChanges } from "../workspace/users-changes.ts";
import { budgetStop, spentWith } from "./budget.ts";
import {
  announceReversal,
  type Findings,
  PROTECTED_FILES_CHANGED,
  RESET_BY_GIT,
} from "./findings.ts";
import type { Candidate } from "./land.ts";
import { type Run, usedBy } from "./run.ts";
import { spentWithJobs } from "./spent-with-jobs.ts";
import type { Stop } from "./stop.ts";
import { excuseChanges } from "./users-edits.ts";
import type { Opening } from "./workflow.ts";

interface Beginning {
  track: Track;
  run: Run;
  journal: Journal;
  opening: Opening;
  progress: Progress;
  start: string;
  now: string;
}

/** One try at an iteration: all that a workflow is handed. */
export class Attempt {
  readonly track: Track;
  readonly run: Run;
  readonly journal: Journal;
  opening: Opening;
  readonly iteration: number;
  /** Saved with the record. */
  readonly progress: Progress;
  readonly findings: Findings = { sections: [], reversals: [], checks: [] };
  /** The snapshot at which the track's work began. */
  start: string;
  /** The latest snapshot. */
  now: string;
  /** Changes to protected files that this accepts are undone too, but with no penalty. */
  isHarmless: ((change: Change) => boolean) | undefined;
  /** The latest, in a workflow that commits. */
  candidate: Candidate | undefined;
  private judgeCheckout: JudgeCheckout | undefined;
  private sinceStart: { from: string; to: string; changes: Change[] } | undefined;

  constructor({ track, run, journal, opening, progress, start, now }: Beginning) {
    this.track = track;
    this.run = run;
    this.journal = journal;
    this.opening = opening;
    this.iteration = journal.entry.iteration;
    this.progress = progress;
    this.start = start;
    this.now = now;
  }

  /** The track's total, with the calls so far of this attempt, and of those beside it. */
  get spent(): Spent | undefined {
    const { paths, meta } = this.track;
    if (!paths.isJob) return spentWith(meta.spent, this.journal.entry);
    return spentWithJobs(paths.parent);
  }

  /** It is this attempt's from its first use until `releaseJudge`. */
  get judge(): JudgeCheckout {
    this.judgeCheckout ??= new JudgeCheckout(this.track);
    return this.judgeCheckout;
  }

  /** Sharing saves a copy of the dependencies, unless later commands may read the checks' output. */
  get judgeForTrials(): JudgeCheckout | undefined {
    const { settings, paths } = this.track;
    const readsOutput = settings.probes.length > 0 || settings.workflow === "build";
    return paths.isIsolated && readsOutput ? undefined : this.judge;
  }

  releaseJudge(): void {
    this.judgeCheckout?.release();
    this.judgeCheckout = undefined;
  }

  /** Undefined if the work has changed since the candidate was made. */
  async currentCandidate(): Promise<Candidate | undefined> {
    const { candidate, progress } = this;
    const isCurrent =
      candidate?.base === progress.task?.head && candidate?.workHash === (await this.workHash());
    return isCurrent ? candidate : undefined;
  }

  budgetStop(): Stop | undefined {
    const { budget } = this.track.settings;
    const isMetered = budget.usd !== undefined || budget.tokens !== undefined;
    return budgetStop(budget, usedBy(this.run, isMetered ? this.spent : undefined));
  }

  /** Saves `progress` now, so that an attempt that dies is taken up from here. */
  checkpoint(): void {
    writeJson(this.track.paths.progress, this.progress);
  }

  /** Before files change again: recovery would take that for the doing of the last checks. */
  settleChecks(): void {
    this.checkpoint();
    this.journal.entry.checking = undefined;
    this.journal.save();
  }

  addSection(title: string, body: string): void {
    this.findings.sections.push({ title, body });
  }

  warn(message: string): void {
    this.run.emit({ type: "warning", message });
    this.addSection("Warning", message);
  }

  publish(event: Omit<BusEvent, "ts" | "actor">): void {
    appendEvent(this.track.project, busEvent(this.journal, event));
  }

  /** Undoes what the last process did to protected files, and puts back what it deleted of ours. */
  async enforceGuard(): Promise<void> {
    const { project, paths } = this.track;
    this.reportReversal(RESET_BY_GIT, await excuseChanges(this.journal, this.progress));
    const harmless = this.isHarmless && (await enforceGuard(this.journal, this.isHarmless));
    if (harmless) {
      this.addSection(
        "Unticked",
        "The agent marked its own task done. Only the runner does that, so it was put back, with no penalty.",
      );
    }
    this.reportReversal(PROTECTED_FILES_CHANGED, await enforceGuard(this.journal));
    const restored = restoreMissing(project, userDeletableFolders(paths)).map((path) =>
      displayPath(project, path),
    );
    if (restored.length > 0) {
      this.warn(
        `${counted(restored.length, "file")} of trackloop's had been deleted, and came back from the backup: ${shortList(restored, 3)}`,
      );
    }
    backUp(project, [paths.next, ...(this.opening.draft ? [this.opening.draft] : [])]);
  }

  reportReversal(reason: string, undone: Undone | undefined): void {
    if (!undone) return;
    this.findings.reversals.push({ ...undone, reason });
    announceReversal(this.run.emit, { ...undone, reason });
  }

  /** Takes a new snapshot, and returns what changed since the last. */
  async observe(): Promise<Change[]> {
    const before = this.now;
    this.now = await this.run.workspace.snapshot();
    return this.run.workspace.changes(before, this.now);
  }

  /** Whether the agent has changed anything since the last snapshot, which stays the last. */
  async hasUnseenWork(): Promise<boolean> {
    const { workspace } = this.run;
    const changes = await workspace.changes(this.now, await workspace.snapshot());
    return workIn(this.track.project, changes, this.progress.checkOutputs).length > 0;
  }

  /**
   * Runs `pause`, during which no agent does. What the user edits or notes meanwhile is theirs, and
   * is heeded.
   */
  async whileUserMayEdit(pause: () => Promise<void>): Promise<void> {
    const { workspace } = this.run;
    lowerGuard(this.journal);
    const from = await workspace.snapshot();
    await pause();
    const range = { from, to: await workspace.snapshot() };
    this.start = await withUsersChanges(workspace, this.start, range);
    this.now = await withUsersChanges(workspace, this.now, range);
    this.progress.start = this.start;
    raiseGuard(this.journal);
    try {
      const opening = this.run.reopen();
      if (opening.task?.id === this.opening.task?.id) this.opening = opening;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.warn(`The prompt stays as it was, because ${error.message}.`);
    }
  }

  async changesSinceStart(): Promise<Change[]> {
    const { start: from, now: to } = this;
    if (this.sinceStart?.from !== from || this.sinceStart.to !== to) {
      this.sinceStart = { from, to, changes: await this.run.workspace.changes(from, to) };
    }
    return this.sinceStart.changes;
  }

  /** All that the agent has changed since the track began. */
  async work(): Promise<Change[]> {
    return workIn(this.track.project, await this.changesSinceStart(), this.progress.checkOutputs);
  }

  /** Equal for equal work. */
  async workHash(): Promise<string> {
    return hashOf((await this.work()).map(({ path, after }) => [path, after]));
  }

  /** The reply whose review never came, if the last attempt left one. */
  takeHeldReply(): HeldReply | undefined {
    const { held } = this.progress;
    if (!held) return undefined;
    const message =
      "The last claim of done was never ruled on, so this iteration starts at the review.";
    this.run.emit({ type: "notice", message });
    this.addSection(
      "Held reply",
      `${message} The record before this one has the call.\n\n${fenced(held.message)}`,
    );
    return held;
  }

  /** The notes that reached an agent. An iteration that starts at the review delivers none. */
  get deliveredNotes(): Note[] {
    return this.journal.entry.calls[0]?.role === this.opening.role ? this.opening.notes : [];
  }

  /**
   * Should the attempt fail or die from here on, its work stays, and the next starts from this
   * reply.
   */
  hold(reply: HeldReply | undefined): void {
    this.journal.entry.held = reply && { ...reply, message: redact(reply.message) };
    this.journal.save();
  }
}

export function busEvent(
  { entry, paths }: Journal,
  event: Omit<BusEvent, "ts" | "actor">,
): BusEvent {
  const { id, taskType, iteration, task } = entry;
  return {
    ts: new Date().toISOString(),
    actor: "agent-loop",
    task_id: id,
    task_type: taskType,
    track: paths.parent.id,
    lane: paths.isJob || undefined,
    iteration,
    task,
    ...event,
  };
}
