// The public types of the library. The build turns this file into the declarations that ship, so it
// must import nothing.

/** Seconds, or a time with units such as "20m" or "1h 30m". */
export type Duration = number | string;

export interface ProjectOptions {
  /** A folder in the project. Relative paths start here. By default, the process's own folder. */
  cwd?: string | undefined;
  /** The id of the track. By default, the active track. */
  track?: string | undefined;
}

/** Each setting is the flag of the same name: `maxIterations` is `--max-iterations`. */
export interface RunSettings {
  /** The agent for every role. */
  agent?: string | undefined;
  /** The model for every role. */
  model?: string | undefined;
  /** The limit for one agent call. */
  timeout?: Duration | undefined;
  /** The longest wait for a usage limit to end. */
  maxWait?: Duration | undefined;
  /** The cap on the track's iterations, over all runs. */
  maxIterations?: number | undefined;
  /** Pause once the track has cost this many dollars. */
  budgetUsd?: number | undefined;
  /** Pause once the track has used this many tokens. */
  budgetTokens?: number | undefined;
  /** Pause once this run has lasted this long. */
  budgetTime?: Duration | undefined;
  /** Pause after this many iterations of this run. */
  budgetIterations?: number | undefined;
  /** How many tasks or build steps may run at once. */
  parallel?: number | undefined;
  /** Whether the agent works in a private checkout instead of the project's folder. */
  isolate?: boolean | undefined;
  /** Whether to confine agents and checks to a private checkout. */
  sandbox?: boolean | undefined;
  /** Whether to isolate the agent and land its work on the branch `loop/<track>`. */
  worktree?: boolean | undefined;
  /** End with exit code 7 rather than complete on the agent's word alone. */
  requireVerified?: boolean | undefined;
  /** A file to which the checks and criteria are written as JUnit XML. */
  junit?: string | undefined;
}

export interface RunOptions extends ProjectOptions, RunSettings {
  /** Aborting it stops the agent and records the attempt. The run resolves with exit code 130. */
  signal?: AbortSignal | undefined;
  /** If it throws, or its promise rejects, the run stops cleanly and rejects with that error. */
  onEvent?: ((event: RunEvent) => unknown) | undefined;
}

export type RunEvent = {
  /** The task or build step that the event belongs to, when several run in parallel. */
  lane?: string;
} & (
  | { type: "run.start"; track: string; workflow: string; agent: string; model?: string }
  | { type: "run.notice"; message: string }
  | { type: "run.warning"; message: string }
  | { type: "run.wait"; until: string; duration_ms: number }
  | { type: "iteration.start"; iteration: number; task?: string; title?: string }
  | { type: "iteration.end"; iteration: number; counted: boolean; record: string }
  | { type: "call.start"; role: string; agent: string; model?: string }
  | { type: "call.end"; role: string; exit_code: number; duration_ms: number; cost_usd?: number }
  | { type: "check.end"; name: string; passed: boolean; duration_ms: number; output?: string }
  | { type: "claim.refused"; reason: string }
  | { type: "changes.undone"; reason: string; files: string[]; restore_command?: string }
  | { type: "task.landed"; task: string; title: string; commit: string }
  | { type: "task.parked"; task: string; reason: string; restore?: string }
);

export type StopReason =
  | "completed"
  | "completed_unverified"
  | "max_iterations"
  | "no_progress"
  | "agent_failed"
  | "no_output"
  | "timeout"
  | "needs_person"
  | "budget"
  | "usage_limit"
  | "stopped"
  | "interrupted";

/** How a run ended: the last line that `./loop --json` prints. */
export interface Summary {
  /** The version of the JSON format. */
  version: number;
  type: "summary";
  track: string;
  /** The code that the command exits with. 0 means that the track is complete. */
  exit_code: number;
  /** Why the run stopped. It is null only for `./loop step`, when there is more to do. */
  reason: StopReason | null;
  /** The reason in a few words. */
  headline: string;
  /** What happened, as a sentence. */
  detail?: string;
  /** What to try. */
  advice?: string;
  /** The shell command to type next. */
  next: string;
  /** With the setting `pr`: the addresses of the track's open pull requests. */
  pull_requests?: string[];
  /** The track's status, as in meta.yaml. */
  status: string;
  /** The phase of an unfinished build. */
  phase?: string;
  /** How many iterations the track has had, over all runs. */
  iteration: number;
  /** Why the track last stopped, as in meta.yaml. */
  termination_reason: string;
  complete: boolean;
  /** Whether checks or a reviewer confirmed that the track is complete. */
  verified: boolean;
  /** The ids of the questions and approvals that wait for a person. */
  pending: string[];
  /** The track's total. An amount that no agent reported is null. */
  spent: { usd: number | null; tokens: number | null; unpriced_calls?: number };
  /** The path of the latest draft, from the project's root. */
  draft?: string;
  /** The path of this run's last record, from the project's root. */
  record?: string;
}

export interface Task {
  id: string;
  title: string;
  done: boolean;
  criteria: string[];
  /** The ids of the tasks that must be done first. */
  depends_on: string[];
  /** The id of the task that this one is a part of. */
  parent: string | null;
}

/** A task that was given up. `restore` is the shell command that brings its work back. */
export interface ParkedTask {
  task: string;
  reason: string;
  restore?: string;
}

/** What `./loop tasks --json` prints. */
export interface TaskList {
  /** The version of the JSON format. */
  version: number;
  /** The kind of task file, such as "checklist" or "prd-json". */
  format: string;
  tasks: Task[];
  /** The id of the task that a run would take next. */
  next: string | null;
  parked: ParkedTask[];
  /** Tasks that are never worked, such as optional ones and those of `./loop skip`. */
  skipped: { task: string; reason: string }[];
  /** Tasks that wait for a person to change their status. */
  held: { task: string; reason: string }[];
  /** What is not worked, and why the file may have been misread. */
  warnings: string[];
}
