import { pendingApprovals } from "../store/approvals.ts";
import type { Spent } from "../store/settings/schema.ts";
import { isComplete, type Track } from "../store/track.ts";
import { isVerified } from "./stops.ts";

/** Where a track stands, as JSON output and hooks get it. */
export interface TrackFacts {
  status: string;
  /** Set only while a build is under way. */
  phase: string | undefined;
  iteration: number;
  termination_reason: string;
  complete: boolean;
  verified: boolean;
  /** The ids of the questions and proposals that wait for a person. */
  pending: string[];
  /** An amount that no agent reported is null. */
  spent: { usd: number | null; tokens: number | null; unpriced_calls: Spent["unpriced_calls"] };
}

export function factsOf({ meta }: Track): TrackFacts {
  const { usd = null, tokens = null, unpriced_calls } = meta.spent ?? {};
  return {
    status: meta.status,
    phase: meta.phase,
    iteration: meta.iteration,
    termination_reason: meta.termination_reason,
    complete: isComplete(meta),
    verified: isVerified(meta),
    pending: pendingApprovals(meta).map(({ id }) => id),
    spent: { usd, tokens, unpriced_calls },
  };
}
