import type { Stop, StopReason } from "../attempt/stop.ts";
import type { Meta, Status } from "../store/settings/schema.ts";
import { isComplete } from "../store/track.ts";

interface StopRule {
  exitCode: number;
  status: Status;
  headline: string;
  /** What to try, unless the stop has a remedy of its own. */
  advice?: string;
  /** Whether `retries` applies. */
  retry?: true;
}

const SEE_RECORD = "Read the agent's output in the record, fix the cause, and run again.";

export const STOPS: Record<StopReason, StopRule> = {
  completed: { exitCode: 0, status: "done", headline: "complete" },
  completed_unverified: {
    exitCode: 0,
    status: "done",
    headline: "complete, but unverified",
    advice: "To have the loop verify the work, give the track `checks:` or `verifier: true`.",
  },
  max_iterations: {
    exitCode: 2,
    status: "done",
    headline: "cap reached, not complete",
    advice: "A higher cap reopens the track.",
  },
  no_progress: {
    exitCode: 3,
    status: "stuck",
    headline: "stuck",
    advice: "Read the last record, then resume with a hint, or sharpen the goal.",
  },
  agent_failed: {
    exitCode: 4,
    status: "error",
    headline: "the agent failed",
    advice: SEE_RECORD,
    retry: true,
  },
  no_output: {
    exitCode: 5,
    status: "error",
    headline: "no usable output",
    advice: SEE_RECORD,
    retry: true,
  },
  timeout: {
    exitCode: 6,
    status: "error",
    headline: "timed out",
    advice: "Raise `timeout`, or ask for smaller steps in the goal.",
    retry: true,
  },
  needs_person: { exitCode: 7, status: "blocked", headline: "a person must act" },
  budget: { exitCode: 8, status: "active", headline: "paused: a budget is spent" },
  usage_limit: {
    exitCode: 8,
    status: "active",
    headline: "paused: no model is available",
    advice: "Run again later, raise `max_wait`, or list another agent under `models`.",
  },
  stopped: {
    exitCode: 8,
    status: "active",
    headline: "paused: stopped",
    advice: "Run again to go on.",
  },
  // The exit code of an interruption is 128 + its signal's number.
  interrupted: {
    exitCode: 130,
    status: "active",
    headline: "interrupted",
    advice: "Run again to go on.",
  },
};

/** The exit codes that do not come from a stop reason. */
export const EXIT = {
  ok: 0,
  badInput: 1,
  locked: 9,
  alreadyComplete: 10,
  checksFailed: 11,
  fault: 70,
};

export function isVerified(meta: Meta): boolean {
  return isComplete(meta) && meta.termination_reason === "completed";
}

export function metaAfter(stop: Stop | undefined): Pick<Meta, "status" | "termination_reason"> {
  return {
    status: stop ? STOPS[stop.reason].status : "active",
    termination_reason: stop?.reason ?? "",
  };
}

/** The rule of the stop that the track is in, if it is in one. */
export function stopRuleOf({ status, termination_reason }: Meta): StopRule | undefined {
  return Object.entries(STOPS).find(
    ([reason, rule]) => reason === termination_reason && rule.status === status,
  )?.[1];
}

export function headlineOf(meta: Meta): string {
  return stopRuleOf(meta)?.headline ?? (meta.status === "active" ? "ready" : meta.status);
}
