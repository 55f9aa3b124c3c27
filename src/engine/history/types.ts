// What happened to tasks, as the report, the dashboard and notifications get it.

import type { ProofResult } from "../../store/progress.ts";
import type { Approval } from "../../store/settings/schema.ts";
import type { Verdict } from "../../verify/verdict.ts";
import type { Listed } from "../../workflows/tasks/backlog-state.ts";

/** Markdown, cut into parts. Every string is plain text. */
export type Block =
  | { type: "heading"; level: number; text: string }
  | { type: "paragraph"; text: string }
  | { type: "code"; text: string }
  | { type: "list"; items: string[] }
  | { type: "table"; rows: string[][] };

export interface Section {
  title: string;
  blocks: Block[];
}

export interface Score {
  good: number;
  of: number;
}

export interface RecordedFinding {
  kind: string;
  /** The file and line, if it has any. */
  place: string | undefined;
  message: string;
  /** Why it did not keep the work from landing, if it needed an excuse. */
  excused?: string | undefined;
}

/** One attempt, in brief. */
export interface Entry {
  /** The record's path from the track's history folder, less ".md". */
  record: string;
  /** For an attempt in a parallel job: the record of the iteration that landed or parked its work. */
  landing?: string;
  /** The attempts' ids, for that record too. A commit names one in its trailer. */
  ids: string[];
  /** A parallel job counts its own iterations. */
  iteration: number;
  isInJob: boolean;
  result: "accepted" | "refused" | "asked" | "stopped" | "failed" | "worked";
  /** The cause of a failure or a refusal, or the question. */
  reason: string | undefined;
  task: string | undefined;
  /** In a build. */
  phase: string | undefined;
  /** The roles that were called, each once. */
  roles: string[];
  decision: Verdict["decision"] | undefined;
  findings: RecordedFinding[];
  /** The commit that it landed. */
  commit: string | undefined;
  at: string | undefined;
  seconds: number | undefined;
  /** Null if no agent reported a cost. */
  usd: number | null;
  checks: Score;
}

export interface TaskCommit {
  sha: string;
  at: string;
  /** The ids of all the tasks that it holds. */
  tasks: string[];
  /** From the repository's top level. These three leave out the tick in the task file. */
  paths: string[];
  added: number;
  removed: number;
}

export type TaskGroup = "asking" | "parked" | "landed" | "skipped" | "open" | "done";

export interface TaskHistory {
  track: string;
  id: string;
  title: string;
  /** As `./loop tasks` has it. */
  state: Listed["state"];
  /** Where the report lists it. "done" is a task that someone else has ticked. */
  group: TaskGroup;
  isSubtask: boolean;
  /** Why it is parked, held or skipped. */
  reason: string | undefined;
  /** The command that brings a parked task's work back. */
  restore: string | undefined;
  question: Approval | undefined;
  /** Its latest commit on the branch, also if that has been dropped since. */
  commit: TaskCommit | undefined;
  /** The commit that took it back. */
  droppedBy: string | undefined;
  /** Undefined for a commit from before proofs were recorded. */
  proof: ProofResult | undefined;
  findings: RecordedFinding[];
  /** Oldest first. */
  attempts: Entry[];
  usd: number | null;
  seconds: number;
  /** When it was last worked on. */
  at: string | undefined;
}
