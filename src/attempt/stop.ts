import type { Budget } from "../store/settings/schema.ts";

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

/** Why a run ends. engine/stops.ts gives each reason its exit code, status and advice. */
export interface Stop {
  reason: StopReason;
  /** What happened, as a sentence. */
  detail: string;
  /** What to try, where we know better than the reason's general advice. */
  remedy?: string | undefined;
  /** Trying again cannot help, whatever `retries` says. */
  isFinal?: boolean;
  /** The CLI failed for no known reason, so it is tried once more even if `retries` is not set. */
  isCrash?: boolean;
  /** The call was too much for the agent, as with a full context. Other work may well succeed. */
  isTooLarge?: boolean;
  /** Which budget is spent. */
  budget?: keyof Budget;
}

export const STOPPED: Stop = { reason: "stopped", detail: "It was asked to, by `./loop stop`." };

/** Thrown to end an attempt without counting it. The work is not at fault, and is kept. */
export class RunStopped extends Error {
  readonly stop: Stop;

  constructor(stop: Stop) {
    super(stop.detail);
    this.stop = stop;
  }
}

export function needsPerson(detail: string, remedy: string): RunStopped {
  return new RunStopped({ reason: "needs_person", detail, remedy });
}
