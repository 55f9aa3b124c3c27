import { EXIT } from "../engine/stops.ts";
import { clock } from "../system/clock.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import {
  endingSchema,
  parseJobProgress,
  type Report,
  type TrackEnding,
  type TrackJob,
} from "./job.ts";
import { type TrackQueue, UnreachableError } from "./queue.ts";

const POLL_MS = 500;
/** How long Redis may be unreachable. This is long enough for it to restart. */
const MAX_UNREACHABLE_MS = 2 * MINUTE_MS;

/** Waits until every track has stopped. Jobs that Redis loses are enqueued again. */
export async function waitFor(
  queue: TrackQueue,
  jobs: TrackJob[],
  report: Report,
): Promise<Map<string, TrackEnding>> {
  const endings = new Map<string, TrackEnding>();
  const lastReported = new Map<string, string>();
  let unreachableSince: number | undefined;

  const poll = async (job: TrackJob): Promise<void> => {
    const { track } = job;
    const entry = await queue.find(job);
    if (!entry) {
      await queue.add(job);
      report({
        type: "progress",
        track,
        message: "the queue had lost it, so it was enqueued again",
      });
      return;
    }
    const { news } = parseJobProgress(entry.progress);
    if (news && news !== lastReported.get(track)) {
      lastReported.set(track, news);
      report({ type: "progress", track, message: news });
    }
    if (!entry.finishedOn) return;
    const ending = endingSchema.safeParse(entry.returnvalue).data ?? {
      exit_code: EXIT.fault,
      reason: "fault",
      headline: "the job failed",
      detail: entry.failedReason,
    };
    endings.set(track, ending);
    if (jobs.length > 1) report({ type: "progress", track, message: ending.headline });
  };

  for (;;) {
    try {
      for (const job of jobs) if (!endings.has(job.track)) await poll(job);
      unreachableSince = undefined;
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      if (!unreachableSince)
        report({ type: "warning", message: `${error.message}. Still trying.` });
      unreachableSince ??= clock.now();
      if (clock.now() - unreachableSince > MAX_UNREACHABLE_MS) throw error;
    }
    if (endings.size === jobs.length) return endings;
    await clock.sleep(POLL_MS);
  }
}
