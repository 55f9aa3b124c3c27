import type { Question } from "../store/approvals.ts";
import type { Note } from "../store/notes.ts";
import type {
  EditState,
  HeldReply,
  MemoryTrial,
  Results,
  TaskState,
  WorkflowState,
} from "../store/progress.ts";
import type { Meta, Role } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { oneLine } from "../system/text.ts";
import type { Attempt } from "./attempt.ts";
import type { Run } from "./run.ts";
import type { Stop } from "./stop.ts";

/** An iteration's first prompt. Making one writes no file, so a dry run can show it. */
export interface Opening {
  role: Role;
  prompt: string;
  /** The notes that the prompt passes on. They are used up if the iteration counts. */
  notes: Note[];
  /** The draft that the agent is asked for. */
  draft?: string;
  /** With `isNew`, the work starts from the workspace as it is now. */
  task?: { id: string; title: string; isNew: boolean };
  /** The name of a build's phase. */
  phase?: string;
  /** Further files to protect, as absolute paths. */
  guarded?: string[];
  recalled?: Recalled;
}

/** What a prompt holds of earlier runs' lessons. */
export interface Recalled {
  /** Skills and memory, for a role that does the work. */
  text: string;
  /** Memory alone, for a reviewer. */
  hints: string;
  /** Undefined if no observation matched. */
  trial: MemoryTrial | undefined;
  skills: string[];
  /** The classes of failure that those skills were written for. */
  skillsFor: string[];
  warnings: string[];
}

/** Why work was not accepted. The categories are stored: `tests_bent` means weakened tests. */
export interface Refusal {
  category:
    | "checks_failed"
    | "tampering"
    | "tests_bent"
    | "not_red"
    | "review_refused"
    | "unverified"
    | "secret"
    | "commit_refused"
    | "plan_refused"
    | "scope"
    | "conflict"
    | "unsupported_claim"
    | "not_better"
    | "timeout"
    | "too_large"
    | "no_output";
  /** One sentence, for the screen, the bus and the next prompt. */
  reason: string;
  /** What a person must decide before it could be accepted. */
  question?: Question;
}

/** The attempt counts as an iteration. */
export interface CountedResult {
  counts: true;
  /** Undefined if the loop should go on. */
  stop?: Stop | undefined;
  refusal?: Refusal | undefined;
  /** Who accepted the work, if this iteration finished it and something verified that. */
  acceptedBy?: string | undefined;
  /** A claim that the next iteration is to review. */
  held?: HeldReply;
  /** The work got nowhere, though nothing refused it. */
  gaveUp?: boolean;
  question?: Question | undefined;
  /** Proposed tasks. They wait for a person, but the run goes on. */
  proposals?: Question[];
  /** The new reflection.md and next.md, where there are any. */
  reflection?: string | undefined;
  next?: string | undefined;
  /** Further files that are written with the record. */
  files?: { file: string; text: string }[];
  /** No check ran, so reports go on showing the last results. */
  keepsResults?: boolean;
  /** The evidence, if it comes from a parallel job and not from this attempt. */
  results?: Results | undefined;
  /** What the next prompt should say about this iteration. By default, what it said before. */
  feedback?: string[];
  /** Changes to progress.json that are written with the record, and never without it. */
  state?: Partial<WorkflowState & TaskState & EditState>;
  /** The workflow's own keys of meta.yaml. */
  meta?: Partial<Meta>;
  /** Equal for iterations that left the work the same. */
  fingerprint: string;
}

/** The attempt does not count, and the next run tries the same iteration again. */
export interface FailedResult {
  counts: false;
  stop: Stop;
}

export type IterationResult = CountedResult | FailedResult;

/** Decides what the next iteration is, and what its result means. The engine does the rest. */
export interface Workflow {
  defaultCap: number | undefined;
  /** A workflow that commits must have its working tree to itself. */
  commits: boolean;
  /** Every role that this track may call, so that a missing agent is found before any work. */
  roles(track: Track): Role[];
  /** Whether a complete track has been given more to do. */
  hasMoreWork?(track: Track): boolean;
  /** What a dry run and `doctor` should say about the work to be done. */
  warnings?(track: Track): string[];
  reasonToStop?(track: Track): Stop | undefined;
  /** Once a run, before its first iteration. It may refuse to start, by throwing. */
  prepare?(track: Track, run: Run): Promise<void>;
  /** Between iterations: saves and undoes work that is no longer wanted. Returns whether there was any. */
  dropStaleWork?(track: Track, run: Run): Promise<boolean>;
  /** Before each iteration: brings the checkout up to date. It may throw `RunStopped`. */
  beforeIteration?(track: Track, run: Run): Promise<void>;
  open(track: Track): Opening;
  iterate(attempt: Attempt): Promise<IterationResult>;
}

/** Runs the steps in order until one refuses, so cheap steps belong before costly ones. */
export async function firstRefusal(
  ...steps: (() => Promise<Refusal | undefined> | Refusal | undefined)[]
): Promise<Refusal | undefined> {
  for (const step of steps) {
    const refusal = await step();
    if (refusal) return refusal;
  }
  return undefined;
}

/**
 * A call that ran out of time, context, turns or output counts against this piece of work. Any other
 * failure would hit the next piece too, and gives undefined.
 */
export function refusalForFailedCall({ reason, detail, isTooLarge }: Stop): Refusal | undefined {
  if (reason === "timeout") return { category: "timeout", reason: detail };
  return isTooLarge ? { category: "too_large", reason: detail } : undefined;
}

/** A refusal's reason without the output that follows it. */
export function headlineOf(reason: string): string {
  return oneLine(reason.split("\n\n")[0] ?? "", 400);
}
