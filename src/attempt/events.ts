import type { Usage } from "../store/bus.ts";
import type { CheckReport } from "../store/progress.ts";
import type { Role } from "../store/settings/schema.ts";

/** The progress of a run. `--json` prints these events, so their names and fields must not change. */
export type RunEvent =
  | {
      type: "run.start";
      track: string;
      workflow: string;
      agent: string;
      model?: string;
      found: boolean;
    }
  | { type: "iteration.start"; iteration: number; cap?: number; task?: string; title?: string }
  | {
      type: "iteration.end";
      iteration: number;
      counted: boolean;
      record: string;
      duration_ms: number;
    }
  | { type: "call.start"; role: Role; agent: string; model?: string }
  | { type: "call.action"; role: Role; tool: string; detail: string }
  | {
      type: "call.end";
      role: Role;
      exit_code: number;
      duration_ms: number;
      usage?: Usage;
      cost_usd?: number;
    }
  | { type: "check.start"; name: string }
  | ({ type: "check.end" } & CheckReport)
  | { type: "undone"; reason: string; files: string[]; restore_command?: string }
  | {
      type: "outage";
      agent: string;
      model?: string;
      kind: string;
      resets_at?: string;
      message: string;
    }
  | { type: "wait"; until: string; duration_ms: number; stated: boolean }
  /** `open` counts the tasks that are left. It is undefined if crash recovery finished the landing. */
  | { type: "task.landed"; task: string; title: string; commit: string; open: number | undefined }
  | { type: "phase"; name: string; number?: number }
  | { type: "phase.step"; name: string; skipped?: string }
  | { type: "sent_back"; what: string; reason: string }
  | { type: "commit"; commit: string }
  | { type: "memory"; what: string; id: string; title: string }
  | { type: "criterion"; id: string; text: string; mark: string; evidence: string }
  | { type: "task.parked"; task: string; reason: string; restore?: string | undefined }
  | { type: "claim.refused"; reason: string }
  | { type: "notice" | "warning"; message: string };

/** `lane` names the event's task, step or track when several run in parallel. */
export type Emit = (event: RunEvent & { lane?: string }) => void;
