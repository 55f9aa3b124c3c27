// A fresh clone has no saved state. It builds again from the plan, unless the work has landed.

import type { BuildState } from "../../store/build-state.ts";
import { readAgentText, type Track } from "../../store/track.ts";
import { git } from "../../system/git.ts";
import { hashOf } from "../../system/hash.ts";
import { planIfAny } from "./assessment.ts";
import { passedTallyIn } from "./review/scorecard.ts";
import { freshState } from "./state.ts";

export function trailerOf({ id }: Track): string {
  return `Trackloop-Build: ${id}`;
}

/** The state of a build that was cloned after its commit, with gated actions still to run. */
export async function stateAfterLanding(track: Track): Promise<BuildState | undefined> {
  const { meta, paths } = track;
  const tally = meta.phase === "act" && passedTallyIn(readAgentText(paths.scorecard));
  if (!tally) return undefined;

  const grep = `--grep=^${trailerOf(track).replaceAll(".", "\\.")}$`;
  const commit = await git(["log", "-1", "--format=%H", grep], { cwd: paths.checkout.root });
  if (!commit) return undefined;
  return {
    ...freshState("act"),
    planSeen: hashOf(planIfAny(track)),
    commit,
    // Earlier approvals do not count here, since the other clone may have used them.
    passedIn: meta.iteration + 1,
    ending: {
      reason: tally.includes("❓") ? "completed_unverified" : "completed",
      detail: `The work was committed in another checkout, where its gated actions may have run too. Its criteria: ${tally}.`,
    },
  };
}
