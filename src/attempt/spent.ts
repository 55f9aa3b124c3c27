import { jobsOf } from "../store/jobs.ts";
import { Journal } from "../store/journal.ts";
import type { TrackPaths } from "../store/paths.ts";
import type { Spent } from "../store/settings/schema.ts";
import { readMeta, type Track } from "../store/track.ts";
import { isCommitted } from "../store/transaction.ts";
import { InputError } from "../system/errors.ts";
import { memo } from "../system/memo.ts";
import { MIB, readTail } from "../system/text.ts";
import { spentWith, sumSpent } from "./budget.ts";

/** The track's total, with the calls of this attempt and of the parallel jobs beside it. */
export function spentSoFar({ paths, meta }: Track, journal: Journal): Spent | undefined {
  if (!paths.isJob) return spentWith(meta.spent, journal.entry);
  return sumSpent([paths.parent, ...jobsOf(paths.parent)].map(spentBy));
}

/** Before each call, a job asks what every other job has spent. */
const spentInMeta = memo<Spent | undefined>(100);

function spentBy(paths: TrackPaths): Spent | undefined {
  try {
    const spent = spentInMeta(
      paths.meta + readTail(paths.meta, MIB),
      () => readMeta(paths).value.spent,
    );
    const journal = Journal.find(paths);
    // Once the record is committed, meta.yaml has the attempt's calls in it.
    return journal && !isCommitted(journal) ? spentWith(spent, journal.entry) : spent;
  } catch (error) {
    if (error instanceof InputError) return undefined; // a job that is just being made
    throw error;
  }
}
