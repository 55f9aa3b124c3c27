import type { Attempt } from "../../attempt/attempt.ts";
import { checkContext } from "../../attempt/check.ts";
import type { Check } from "../../store/settings/resolve.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { Trials } from "../../verify/test-guard/trials.ts";
import { gitWorkspaceOf } from "./repository.ts";

/** The starting code and the final code, as these checks see them. */
export async function comparisonFor(attempt: Attempt, checks: Check[]): Promise<Comparison> {
  const { track, start, now, progress } = attempt;
  return {
    track: { ...track, progress, settings: { ...track.settings, checks } },
    workspace: gitWorkspaceOf(attempt),
    start,
    now,
    judge: attempt.judgeForTrials,
    changes: await attempt.work(),
  };
}

/** `label` says on the screen what the checks run on. */
export function trialsOf(attempt: Attempt, comparison: Comparison, label: string): Trials {
  return new Trials(comparison, {
    ...checkContext(attempt),
    onStart: ({ name }) => attempt.run.emit({ type: "check.start", name: `${name} (${label})` }),
  });
}
