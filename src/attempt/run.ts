import type { TrackPaths } from "../store/paths.ts";
import type { Spent } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { clock } from "../system/clock.ts";
import type { CheckResult } from "../verify/checks.ts";
import type { Change } from "../workspace/change.ts";
import { openWorkspace } from "../workspace/open.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Used } from "./budget.ts";
import type { Emit } from "./events.ts";
import type { Stop } from "./stop.ts";
import type { Opening, Workflow } from "./workflow.ts";

/** What all the attempts of one run share. */
export interface Run {
  emit: Emit;
  /** Aborted, with the signal's name as the reason, when the run is interrupted. */
  signal: AbortSignal;
  /** Told the track's total whenever an agent reports more, for the live view. */
  onSpend?: ((spent: Spent | undefined) => void) | undefined;
  requireVerified: boolean;
  /** For tasks that others could work too. It is asked before a task's first call, and may skip it. */
  claim?: ((task: string) => Promise<boolean>) | undefined;
  /** A Player's claim ends its iteration, and a later one reviews it. */
  delaysReview?: boolean;
  startedAt: number;
  /** The iterations that this run has counted. */
  iterations: number;
  workspace: Workspace;
  /** Builds the iteration's first prompt again, from the files as they are now. */
  reopen(): Opening;
  /** Runs one attempt of a parallel job. The engine supplies it, since it is a layer above. */
  attemptIn(
    job: Track,
    run: Run,
    opening: Opening,
    work: Workflow["iterate"],
  ): Promise<{ stop?: Stop | undefined }>;
  /** Whether this run has settled on working in place or in a private checkout. */
  hasChosenCheckout?: boolean;
  /** How the checks fared in the preflight, so that the baseline need not run them again. */
  preflight?: { head: string; results: CheckResult[]; written: Change[] } | undefined;
  /** The last snapshot taken, which the next attempt starts from. */
  snapshot?: string;
}

export function usedBy(
  { startedAt, iterations }: Pick<Run, "startedAt" | "iterations">,
  spent: Spent | undefined,
): Used {
  return { spent, iterations, elapsedMs: clock.now() - startedAt };
}

/** The same run for one parallel job: its events carry `name`, and it has its own workspace. */
export function jobRun(run: Run, paths: TrackPaths, name: string, reopen: Run["reopen"]): Run {
  return {
    ...run,
    emit: (event) => run.emit({ ...event, lane: name }),
    workspace: openWorkspace(paths),
    reopen,
    snapshot: undefined,
  };
}
