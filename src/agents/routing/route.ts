import { readOutages } from "../../store/outages.ts";
import type { Role } from "../../store/settings/schema.ts";
import type { Routing } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { formatTime } from "../../system/duration.ts";
import { missingProgram } from "../agent.ts";
import { allCandidates, type Candidate, keyOf } from "./candidates.ts";
import { candidateOrder, outageEnd } from "./schedule.ts";

export interface CandidateStatus extends Candidate {
  /** Why this candidate would be skipped right now. */
  skipped: string | undefined;
}

export interface Route {
  candidates: CandidateStatus[];
  /** The candidate that would be called first. Undefined if none is installed. */
  chosen: CandidateStatus | undefined;
}

/** Shows how a role would be routed right now. A real call works this out again. */
export function routeOf(track: Routing, role: Role): Route {
  const outages = readOutages(track.project);
  const now = clock.now();
  const ttlMs = track.settings.outage_ttl;
  const installed: CandidateStatus[] = [];

  const candidates = allCandidates(track, role).map((candidate): CandidateStatus => {
    if (missingProgram(candidate.agent, track.project.root)) {
      return { ...candidate, skipped: "not installed" };
    }
    const outage = outages[keyOf(candidate)];
    const end = outageEnd(outage, ttlMs);
    const status = {
      ...candidate,
      skipped: end > now ? `out (${outage?.kind}) until ${formatTime(end)}` : undefined,
    };
    installed.push(status);
    return status;
  });
  const [first = 0] = candidateOrder(
    { outages: installed.map((candidate) => outages[keyOf(candidate)]), now, ttlMs },
    false,
  );
  return { candidates, chosen: installed[first] };
}
