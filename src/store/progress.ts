import { readFileSync } from "node:fs";
import { unlessMissing } from "../system/errors.ts";
import { readJson } from "../system/files.ts";
import type { BuildState, Optimizing } from "./build-state.ts";
import type { TrackPaths } from "./paths.ts";
import type { Criteria, Meta } from "./settings/schema.ts";
import type { Effort } from "./trajectory.ts";

/** Files that checks wrote, which are not the agent's work. */
export interface CheckOutputs {
  /** Never the agent's work, even if it writes them too, by running the tests. */
  created: string[];
  /** The agent's work again as soon as it edits them. */
  rewritten: string[];
  /**
   * Files and folders that are not work either: the backlog, and what git ignored as a task began.
   */
  spared?: string[];
  /** Those of `created` that the agent has changed during this task. */
  edited?: string[] | undefined;
  /** Files that checks created, but that this task's commit needs. They are work after all. */
  adopted?: string[] | undefined;
}

export interface TaskInProgress {
  id: string;
  /** Tells this go at the task from any other. */
  token: string;
  /** HEAD as the task began. */
  firstHead: string;
  /** HEAD, its branch, all branches and the staged paths, as the Player's call found them. */
  head: string;
  branch: string | undefined;
  branches: string[];
  staged: string[];
  /** In place: the user's branches, tags and stashes then, with what each pointed to. */
  refs?: Record<string, string> | undefined;
  /** The Player's call has begun, and what it did to git has not been taken back yet. */
  isCalling: boolean;
  /** Commits made during its calls that could not be taken off the branch. */
  staying: string[];
  /** The small files that git ignored as it began, as absolute path → version of their copy. */
  ignoredFiles: Record<string, string>;
  attempts: number;
  slices: number;
  /** The work is a copy of a job's, brought here to land. */
  isFromLane?: boolean;
  /** The files that conflicted when it was last rebased, from the top level. */
  conflicts?: string[];
}

/** From a prompt to the next ruling: whether memory was given, and which of it. */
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
  /** Why a step's try failed already. */
  refusal?: string | undefined;
}

/** How the checks fare on the committed code. */
export interface Baseline {
  head?: string | undefined;
  red: { name: string; ran?: number | undefined; failed?: number | undefined }[];
  /** Their output, for a prompt. */
  report: string;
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
  /** In words. */
  result: string;
  duration_ms: number;
  /** The head and tail, if it failed. */
  output?: string | undefined;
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

/**
 * What one iteration hands to the next. It is private to this checkout: meta.yaml is the
 * authority, and a track runs without this, as it must in a fresh clone.
 */
export interface Progress {
  version: 1;
  /** With `iteration`, tells whether this still belongs to what meta.yaml describes. */
  createdAt: string | undefined;
  iteration: number;
  /** The snapshot of the workspace as the work began. */
  start?: string;
  /** The commit that was checked out then. */
  startedFrom?: string;
  startedAt?: string;
  /** The snapshot as the last attempt ended. Later changes are the user's. */
  end?: string;
  checkOutputs: CheckOutputs;
  /** What the next prompt should say about the last iteration. */
  feedback: string[];
  /** Why the last attempt failed, if it did. */
  lastFailure?: string;
  /** Iterations in a row without progress. */
  stalled: number;
  /** The hash of the test changes that the last claim was refused for. */
  refusedTestChanges?: string;
  held?: HeldReply;
  /** How the last iteration fared. */
  results?: Results;
  task?: TaskInProgress | undefined;
  baseline?: Baseline;
  parkedInARow?: number;
  build?: BuildState | undefined;
  /** An edit that is under way: the snapshot that it began at, and what `start` was then. */
  editing?: { name: string; from: string; start: string } | undefined;
  optimizing?: Optimizing | undefined;
  handedIn?: HandedIn | undefined;
  trial?: MemoryTrial | undefined;
  /** Findings that the curator has not seen yet. */
  uncurated?: string[] | undefined;
  effort?: Effort | undefined;
  /** The snapshots before and after the work that was last accepted. */
  accepted?: { from: string; to: string };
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
  // The count was changed by hand or by git. At 0 the track starts over; else the start holds.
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
