// The agent's work is the difference between two snapshots of its checkout, less the files that the
// checks or the user wrote.

import type { Journal } from "../store/journal.ts";
import type { TrackPaths } from "../store/paths.ts";
import {
  type CheckOutputs,
  type Progress,
  saveProgress,
  type WorkState,
} from "../store/progress.ts";
import { hashOf } from "../system/hash.ts";
import type { Change } from "../workspace/change.ts";
import { afterAgent, afterChecks, workIn } from "../workspace/check-outputs.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import { withUsersChanges } from "../workspace/users-changes.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The work as a commit. It is what the gates judge, and exactly what lands. */
export interface Candidate {
  base: string;
  commit: string;
  tree: string;
  /** The work's hash when the commit was made. */
  workHash: string;
  /** The message before any hook changed it. Undefined while the message is not known yet. */
  message: string | undefined;
  /** The part of the commit that marks its task as done. */
  tick: Change[];
}

/** The owner of `WorkState`. */
export class Work {
  /** The latest candidate, in a workflow that commits. It may be out of date. */
  lastCandidate: Candidate | undefined;

  constructor(
    readonly workspace: Workspace,
    private readonly journal: Journal,
    private readonly state: Progress,
    private latest: string,
  ) {}

  get paths(): TrackPaths {
    return this.journal.paths;
  }

  /** The snapshot at which the work began. */
  get start(): string {
    return this.state.start ?? this.latest;
  }

  get startedAt(): string | undefined {
    return this.state.startedAt;
  }

  /** The latest snapshot. */
  get now(): string {
    return this.latest;
  }

  /** The commit that the work is on, in a workflow that commits. */
  get base(): string | undefined {
    return this.state.task?.head;
  }

  get checkOutputs(): Readonly<CheckOutputs> {
    return this.state.checkOutputs;
  }

  /** For workflows that commit, which refuse to start outside git. */
  get git(): GitWorkspace {
    if (this.workspace instanceof GitWorkspace) return this.workspace;
    throw new Error("a committing workflow is running outside git");
  }

  /** Everything that the agent has changed since the work began. */
  async changes(): Promise<Change[]> {
    return this.among(await this.workspace.changes(this.start, this.now));
  }

  /** Those of these changes that count as the agent's work. */
  among(changes: Change[]): Change[] {
    return workIn(this.paths.project, changes, this.state.checkOutputs);
  }

  async isEmpty(): Promise<boolean> {
    return (await this.changes()).length === 0;
  }

  /** Each changed path with its content's id. */
  async contents(): Promise<(string | undefined)[][]> {
    return (await this.changes()).map(({ path, after }) => [path, after]);
  }

  async hash(): Promise<string> {
    return hashOf(await this.contents());
  }

  /** Undefined if the work or its base commit has changed since the last candidate was made. */
  async candidate(): Promise<Candidate | undefined> {
    const { lastCandidate: last } = this;
    const isCurrent = last?.base === this.base && last?.workHash === (await this.hash());
    return isCurrent ? last : undefined;
  }

  async takeSnapshot(): Promise<void> {
    this.latest = await this.workspace.snapshot();
  }

  /** Takes a new snapshot, and returns what changed since the last one. */
  async observe(): Promise<Change[]> {
    const before = this.latest;
    await this.takeSnapshot();
    return this.workspace.changes(before, this.latest);
  }

  /** The same, after an agent has run: the changes are its own. */
  async observeAgent(): Promise<Change[]> {
    const changes = await this.observe();
    this.state.checkOutputs = afterAgent(this.state.checkOutputs, changes);
    return changes;
  }

  /** Whether the agent has changed anything since the last snapshot. */
  async hasUnobservedChanges(): Promise<boolean> {
    const snapshot = await this.workspace.snapshot();
    return this.among(await this.workspace.changes(this.latest, snapshot)).length > 0;
  }

  /** Runs checks in the agent's own checkout, and keeps what they write out of the work. */
  async whileChecksRun<T>(run: () => Promise<T>): Promise<{ result: T; written: Change[] }> {
    const { journal, state } = this;
    const work = await this.changes();
    journal.entry.checking = { outputs: state.checkOutputs, from: this.latest };
    journal.save();
    const result = await run();
    const written = await this.observe();
    state.checkOutputs = afterChecks(this.paths.project, state.checkOutputs, written, work);
    return { result, written };
  }

  /** Runs `pause`, during which no agent runs. Whatever changes meanwhile is the user's. */
  async whileUserMayEdit(pause: () => Promise<void>): Promise<void> {
    const { workspace } = this;
    const from = await workspace.snapshot();
    await pause();
    const range = { from, to: await workspace.snapshot() };
    this.state.start = await withUsersChanges(workspace, this.start, range);
    this.latest = await withUsersChanges(workspace, this.latest, range);
  }

  /** Changes which files count as the checks' output and not as work. */
  reclassify(change: (outputs: CheckOutputs) => CheckOutputs): void {
    this.state.checkOutputs = change(this.state.checkOutputs);
  }

  restartAt(snapshot: string): void {
    this.state.start = snapshot;
    this.lastCandidate = undefined;
  }

  /** Saves the track's progress now, so that after a crash the next attempt goes on from here. */
  checkpoint(): void {
    saveProgress(this.paths, this.state);
  }

  /** Call this before editing files. Otherwise crash recovery treats the edits as check output. */
  prepareToEdit(): void {
    this.checkpoint();
    this.journal.entry.checking = undefined;
    this.journal.save();
  }

  /** After an interruption, which may have come in the middle of a check. */
  async observeInterrupted(): Promise<void> {
    await this.observe();
    const state = { ...this.state, end: this.latest };
    this.state.checkOutputs = await checkOutputsAtEnd(this.journal, this.workspace, state);
  }

  /** Notes where the attempt ends. With `forgetStart`, the next attempt picks a new start. */
  finish({ forgetStart }: { forgetStart: boolean }): void {
    if (forgetStart) this.state.start = undefined;
    this.state.end = this.latest;
  }
}

/** For an attempt that was cut short: whatever changed since its checks began is their output. */
export async function checkOutputsAtEnd(
  { entry: { checking } }: Journal,
  workspace: Workspace,
  { start, end, checkOutputs }: WorkState,
): Promise<CheckOutputs> {
  if (!checking || !start || !end || !(await workspace.has(checking.from))) return checkOutputs;
  const { project } = workspace;
  const work = workIn(project, await workspace.changes(start, checking.from), checking.outputs);
  return afterChecks(project, checking.outputs, await workspace.changes(checking.from, end), work);
}
