import { readFileSync } from "node:fs";
import { unlessMissing } from "../system/errors.ts";
import { readJson, writeJson } from "../system/files.ts";
import type { BuildState, Optimizing } from "./build-state.ts";
import type { TrackPaths } from "./paths.ts";
import type { Criteria, Meta } from "./settings/schema.ts";
import type { Effort } from "./trajectory.ts";

/** Files that checks wrote, which are not the agent's work. */
export interface CheckOutputs {
  /** New files. They are never work, even if the agent writes them too by running the tests. */
  created: string[];
  /** Files that existed before. They count as work again as soon as the agent edits them. */
  rewritten: string[];
  /** Other paths that are never work: the task file, and what git ignored when the task began. */
  spared?: string[];
  /** Those of `created` that the agent has changed during this task. */
  edited?: string[] | undefined;
  /** Files that checks created, but that this task's commit needs. They are work after all. */
  adopted?: string[] | undefined;
}

export type ProofResult = "failed" | "review" | "unproved" | "proved";

export interface TaskInProgress {
  id: string;
  /** Tells this try at the task from an earlier one that was parked. */
  token: string;
  /** HEAD as the task began. */
  firstHead: string;
  /** HEAD, its branch, all branches and the staged paths, as the Player's call found them. */
  head: string;
  branch: string | undefined;
  branches: string[];
  staged: string[];
  /** In place: the user's branches, tags and stashes before the call, with their commits. */
  refs?: Record<string, string> | undefined;
  /** The Player's call has begun, and what it did to git has not been taken back yet. */
  isCalling: boolean;
  /** Commits made during its calls that could not be taken off the branch. */
  staying: string[];
  /** Our copies of the small files that git ignored when the task began, by absolute path. */
  ignoredFiles: Record<string, string>;
  /** What the gates made of the work, when they last judged it. */
  proof?: ProofResult | undefined;
  /** How often the work was refused, and how often the Player said CONTINUE. */
  attempts: number;
  slices: number;
  /** The tasks whose work has joined this one's, because it adds a failing test. */
  joined?: string[] | undefined;
  /** The work is a copy of a parallel job's, brought here to land. "Lane" is the stored name. */
  isFromLane?: boolean;
  /** The files that conflicted when it was last rebased, from the top level. */
  conflicts?: string[];
}

/** Whether the prompts for the work under way held memory, and which observations. */
export interface MemoryTrial {
  withMemory: boolean;
  observations: string[];
}

/**
 * Work that is finished and has not landed: a commit on `base` that is on no branch, and the agent's
 * last message. For a task it is approved, so landing it needs no further call.
 */
export interface HandedIn {
  commit: string;
  base: string;
  message: string;
  /** For a build's step: why the job's try is refused already, if it is. */
  refusal?: string | undefined;
}

export interface TestCount {
  ran: number;
  failed: number;
  /** Files that node:test reports as passed although no test in them ran. */
  silentFiles: string[];
}

/** How the checks fare on the committed code. */
export interface Baseline {
  head?: string | undefined;
  /** What exactly the checks ran on: a commit, or a snapshot of the user's folder. */
  snapshot?: string | undefined;
  red: { name: string; ran?: number | undefined; failed?: number | undefined }[];
  /** The failed checks' output, for a prompt. */
  report: string;
  /** The checks that passed, by their commands. The test guard compares the next work with these. */
  green?: { run: string; count: TestCount | undefined }[];
}

/** A finished call whose review never came. The next attempt starts from it. */
export interface HeldReply {
  message: string;
  agent: string;
  model: string | undefined;
}

/** A check's result, as reports and JSON output give it. */
export interface CheckReport {
  name: string;
  passed: boolean;
  flaky: boolean;
  /** Such as "exited with code 1". */
  result: string;
  duration_ms: number;
  /** The head and tail of its output, if it failed. */
  output?: string | undefined;
  /** For a hidden check, whose `output` is only a stand-in: the file that has the real one. */
  output_file?: string;
}

export interface CriterionReport {
  text: string;
  /** Undefined if no verdict speaks of it. */
  met?: boolean | undefined;
  reason?: string | undefined;
}

export interface Results {
  checks: CheckReport[];
  criteria: CriterionReport[];
}

/** Owned by `Work`: which changes in the checkout are the agent's. */
export interface WorkState {
  /** The snapshot of the workspace as the work began. */
  start?: string | undefined;
  /** The commit that was checked out as the work began. */
  startedFrom?: string | undefined;
  startedAt?: string | undefined;
  /** The snapshot as the last attempt ended. Later changes are the user's. */
  end?: string | undefined;
  checkOutputs: CheckOutputs;
}

/** Owned by `CurrentTask`, in the workflows that commit. */
export interface TaskState {
  task?: TaskInProgress | undefined;
  handedIn?: HandedIn | undefined;
}

/** Owned by `Edits`. */
export interface EditState {
  /** The edit that is under way: the snapshot that it began at, and what `start` was then. */
  editing?: { name: string; from: string; start: string } | undefined;
}

/** Owned by the test guard. */
export interface TestGuardState {
  /** The hash of the test changes that the last claim was refused for. */
  refusedTestChanges?: string;
}

/** Owned by learn/memory/pending.ts: what memory has yet to hear about the work under way. */
export interface MemoryState {
  trial?: MemoryTrial | undefined;
  /** Findings that the curator has not seen yet. */
  uncurated?: string[] | undefined;
}

/** Owned by learn/export/effort.ts. */
export interface EffortState {
  effort?: Effort | undefined;
  /** The snapshots before and after the work that was last accepted. */
  accepted?: { from: string; to: string };
}

/** Each field is owned by the workflow that it names. */
export interface WorkflowState {
  /** refine: iterations in a row without progress. */
  stalled: number;
  /** tasks. */
  parkedInARow?: number;
  build?: BuildState | undefined;
  /** optimize, and the Optimize step of a build. */
  optimizing?: Optimizing | undefined;
  /** Every workflow that commits. */
  baseline?: Baseline | undefined;
}

/** Written when an attempt closes. `Editor.abandon` saves the feedback earlier. */
export interface LastAttempt {
  /** What the next prompt should say about the last iteration. */
  feedback: string[];
  /** Why the last attempt failed, if it did. */
  readonly lastFailure?: string | undefined;
  readonly held?: HeldReply | undefined;
  readonly results?: Results | undefined;
}

/**
 * progress.json, which one attempt hands to the next. It is private to this clone. meta.yaml is the
 * authority, and a track runs without this file, as it must in a fresh clone.
 */
export interface Progress
  extends WorkState,
    TaskState,
    EditState,
    TestGuardState,
    MemoryState,
    EffortState,
    WorkflowState,
    LastAttempt {
  readonly version: 1;
  /** With `iteration`, tells whether the file still belongs to what meta.yaml describes. */
  readonly createdAt: string | undefined;
  readonly iteration: number;
}

export function saveProgress(paths: TrackPaths, progress: Progress): void {
  writeJson(paths.progress, progress);
}

export function readProgress(paths: TrackPaths, meta: Meta): Progress {
  const fresh: Progress = {
    version: 1,
    createdAt: meta.created_at,
    iteration: meta.iteration,
    checkOutputs: { created: [], rewritten: [] },
    feedback: [],
    stalled: 0,
  };
  const stored = readJson<Progress>(paths.progress);
  if (!stored || stored.createdAt !== meta.created_at) return fresh;
  if (stored.iteration === meta.iteration) return stored;
  // A person or git has changed the count. At 0 the track starts over. Otherwise it keeps its start.
  return meta.iteration === 0
    ? fresh
    : {
        ...fresh,
        start: stored.start,
        startedAt: stored.startedAt,
        startedFrom: stored.startedFrom,
        checkOutputs: stored.checkOutputs,
      };
}

/** The last iteration's results. Criteria that no verdict has judged are listed as such. */
export function latestResults({
  progress,
  criteria,
}: {
  progress: Progress;
  criteria: Criteria;
}): Results {
  const { checks = [], criteria: judged = [] } = progress.results ?? {};
  return {
    checks,
    criteria: judged.length > 0 ? judged : criteria.completion.map((text) => ({ text })),
  };
}

/** One line for each iteration, in a file that is only appended to. */
export interface Step {
  iteration: number;
  /** Equal for iterations that ended with the same draft and the same workspace. */
  fingerprint: string;
}

function stepsText(paths: TrackPaths): string {
  return unlessMissing(() => readFileSync(paths.steps, "utf8")) ?? "";
}

export function readSteps(paths: TrackPaths): Step[] {
  return stepsText(paths)
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line) as Step);
}

export function seenBefore(paths: TrackPaths, fingerprint: string): boolean {
  return stepsText(paths).includes(`"fingerprint":"${fingerprint}"`);
}

export function stepLine(step: Step): string {
  return `${JSON.stringify(step)}\n`;
}
