import { jobsOf } from "../store/jobs.ts";
import { Journal } from "../store/journal.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Spent } from "../store/settings/schema.ts";
import { readMeta } from "../store/track.ts";
import { isCommitted } from "../store/transaction.ts";
import { InputError } from "../system/errors.ts";
import { spentWith, sumSpent } from "./budget.ts";

/** What a track and its jobs have spent together, with the attempts that are under way. */
export function spentWithJobs(parent: TrackPaths): Spent | undefined {
  return sumSpent([parent, ...jobsOf(parent)].map(spentSoFar));
}

function spentSoFar(paths: TrackPaths): Spent | undefined {
  try {
    const { spent } = readMeta(paths).value;
    const journal = Journal.find(paths);
    // Once the record is committed, meta.yaml has the attempt's calls in it.
    return journal && !isCommitted(journal) ? spentWith(spent, journal.entry) : spent;
  } catch (error) {
    if (error instanceof InputError) return undefined; // a job that is just being made
    throw error;
  }
}
