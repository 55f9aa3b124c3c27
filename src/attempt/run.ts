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
  /** A Player's claim ends its iteration, and a later one reviews it. */
  delaysReview?: boolean;
  startedAt: number;
  /** The iterations that this run has counted. */
  iterations: number;
  workspace: Workspace;
  /** How the next iteration would open, going by the files as they are now. */
  reopen(): Opening;
  /** The engine's way to run one attempt, for a workflow that has jobs. */
  attemptIn(
    lane: Track,
    run: Run,
    opening: Opening,
    work: Workflow["iterate"],
  ): Promise<{ stop?: Stop | undefined }>;
  /** Whether this run has settled on working in place or in a private checkout. */
  hasChosenCheckout?: boolean;
  /** How the checks fared in the preflight, which spares the baseline a run of its own. */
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

/** The same run, as one job sees it. */
export function jobRun(run: Run, paths: TrackPaths, lane: string, reopen: Run["reopen"]): Run {
  return {
    ...run,
    emit: (event) => run.emit({ ...event, lane }),
    workspace: openWorkspace(paths),
    reopen,
    snapshot: undefined,
  };
}
