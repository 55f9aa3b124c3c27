import type { CheckReport, CriterionReport } from "../store/progress.ts";
import type { CheckResult } from "../verify/checks.ts";
import { describeChange } from "../workspace/change.ts";
import type { Undone } from "../workspace/undo.ts";
import type { Emit } from "./events.ts";

/** A part of the history record. */
export interface Section {
  title: string;
  body: string;
}

/** Changes that trackloop undid, and why. */
export interface Reversal extends Undone {
  reason: string;
}

/** What goes into an attempt's record. Crash recovery builds one too, from the journal alone. */
export interface Findings {
  sections: Section[];
  reversals: Reversal[];
  checks: CheckResult[];
  /** A build's planned checks, `smoke` and `deploy_check`. */
  furtherChecks?: CheckReport[];
  /** Files outside the work that the checks wrote as they last ran. No commit gets them. */
  writtenByChecks?: string[];
  /** What the reviewer said of each criterion. */
  criteria?: CriterionReport[];
  /** Who judged the work last: `execution` for the checks, `manual`, or a role. */
  judgedBy?: string;
}

export const PROTECTED_FILES_CHANGED = "protected files were changed";
export const READER_WROTE = "a read-only role changed files";
export const RESET_BY_GIT = "git reset files that trackloop needs as they were, which is no fault";

export function announceReversal(emit: Emit, { reason, changes, restoreCommand }: Reversal): void {
  emit({
    type: "undone",
    reason,
    files: changes.map(describeChange),
    restore_command: restoreCommand,
  });
}
