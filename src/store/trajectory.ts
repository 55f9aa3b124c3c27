import type { HeldReply } from "./progress.ts";
import type { Role } from "./settings/schema.ts";

// The data that `export` turns into training examples. All of its text is already redacted.

/** One piece of work, from its first prompt until it is accepted, with its latest reply. */
export interface Effort extends HeldReply {
  workflow: string;
  /** The backlog's id of the task. */
  task: string | undefined;
  role: Role;
  prompt: string;
  /** The workspace snapshots from before the work, and from after the latest reply. */
  from: string;
  to: string;
}

export type Judgement =
  | { acceptedBy: string }
  | { refusedFor: { category: string; failure_class: string; reason: string } };

/** An effort as it stood when it was accepted or refused. */
export interface Trajectory extends Omit<Effort, "from" | "to"> {
  attempt: string;
  taskType: string;
  iteration: number;
  judgement: Judgement;
  checks: Record<string, boolean>;
  diff: string;
  draft: string;
}
