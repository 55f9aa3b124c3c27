import { missingProgram } from "../agents/agent.ts";
import { allCandidates, keyOf } from "../agents/routing/candidates.ts";
import { outageEnd } from "../agents/routing/schedule.ts";
import type { Outages } from "../store/outages.ts";
import type { Track } from "../store/track.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { workflowOf } from "../workflows/index.ts";

/** When to retry an outage without a reset time. It is long because each retry writes a record. */
const DEFAULT_OUTAGE_MS = 2 * MINUTE_MS;

/** When every role of the track has a model available again. The time may be in the past. */
export function pausedUntil(track: Track, outages: Outages): number {
  const ends = workflowOf(track)
    .roles(track)
    .map((role) =>
      allCandidates(track, role)
        .filter(({ agent }) => !missingProgram(agent, track.project.root))
        .map((candidate) => outageEnd(outages[keyOf(candidate)], DEFAULT_OUTAGE_MS)),
    );
  // Roles without an installed agent are ignored here, because the runner reports those.
  return Math.max(0, ...ends.filter((each) => each.length > 0).map((each) => Math.min(...each)));
}
