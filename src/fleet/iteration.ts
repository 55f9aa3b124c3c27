// One job: fetch the track, run one iteration, and push it with a lease.

import { basename, join } from "node:path";
import { budgetStop } from "../attempt/budget.ts";
import { usedBy } from "../attempt/run.ts";
import { STOPPED, type Stop } from "../attempt/stop.ts";
import { reasonToStop } from "../engine/reason-to-stop.ts";
import { STOPS } from "../engine/stops.ts";
import { noteOutage, readOutages } from "../store/outages.ts";
import type { Track } from "../store/track.ts";
import { clock } from "../system/clock.ts";
import { formatDuration, formatTime } from "../system/duration.ts";
import { errorMessage } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import type { Remote } from "./address.ts";
import { type Checkout, checkOut, trackIn } from "./checkout.ts";
import type { JobProgress, Report, TrackEnding, TrackJob } from "./job.ts";
import { pausedUntil } from "./pause.ts";
import { publish } from "./publish.ts";
import type { TrackQueue } from "./queue.ts";
import { remoteTips } from "./remote.ts";
import { runStep } from "./step.ts";
import { hasReachedActions, refuseUnsupported } from "./unsupported.ts";

/** A repository that this worker serves. */
export interface ServedRepository {
  remote: Remote;
  queue: TrackQueue;
  /** The object store of the worker's clone. */
  objects: string;
  report: Report;
}

export interface JobRun {
  job: TrackJob;
  progress: JobProgress;
  submittedAt: number;
}

export type JobOutcome =
  | { type: "recorded"; iteration: number }
  | { type: "superseded" }
  | { type: "paused"; until: number }
  | { type: "stopped"; ending: TrackEnding };

/** The minimum pause after a usage limit, even if its reset time has passed. */
const SHORTEST_PAUSE_MS = 2000;

const WITHDRAWN: Stop = { ...STOPPED, remedy: "Submit it again to go on." };

const ACTION_NEEDS_PERSON: Stop = {
  reason: "needs_person",
  detail: "The work is committed. Workers do not deploy or delete, since a job may run twice.",
  remedy: "Run `./loop` in a checkout from `./loop collect`, and submit from there.",
};

/** Each job gets a fresh checkout, so that nothing left by an earlier job affects it. */
export async function runJob(served: ServedRepository, jobRun: JobRun): Promise<JobOutcome> {
  const { remote, objects } = served;
  const { job } = jobRun;
  const folder = makeTemporaryFolder("job");
  try {
    const checkout = await checkOut({
      remote,
      job,
      borrowFrom: objects,
      tips: await remoteTips(remote, job.track, folder),
      top: join(folder, "checkout", basename(remote.name)),
    });
    return (
      (await reasonNotToRun(served, jobRun, checkout)) ??
      (await iterate(served, jobRun, checkout, folder))
    );
  } finally {
    remove(folder);
  }
}

/** Returns an outcome if the track must stop or pause without running an iteration. */
async function reasonNotToRun(
  { queue }: ServedRepository,
  jobRun: JobRun,
  checkout: Checkout,
): Promise<JobOutcome | undefined> {
  const track = trackIn(checkout);
  await refuseUnsupported(track, checkout.repository);
  // The runner records an ordinary stop by itself, without calling an agent.
  if (reasonToStop(track)) return undefined;
  if (await queue.isWithdrawn(jobRun.job)) return stopped(track, WITHDRAWN);
  if (hasReachedActions(track)) return stopped(track, ACTION_NEEDS_PERSON);

  // The runner sees each job as a separate run, so the per-run budget is enforced here.
  const run = { startedAt: jobRun.submittedAt, iterations: jobRun.progress.iterations };
  const spent = budgetStop(track.settings.budget, usedBy(run, track.meta.spent));
  if (spent) return stopped(track, spent);

  const outages = await queue.outages();
  for (const [key, outage] of Object.entries(outages)) noteOutage(track.project, key, outage);
  const until = pausedUntil(track, outages);
  return until > clock.now() ? pause(track, jobRun, until) : undefined;
}

async function iterate(
  { queue, report }: ServedRepository,
  jobRun: JobRun,
  checkout: Checkout,
  folder: string,
): Promise<JobOutcome> {
  const { project, id } = checkout.paths;
  const share = (): Promise<void> =>
    queue.share(readOutages(project)).catch((error) => {
      report({ type: "warning", track: id, message: errorMessage(error) });
    });

  const before = trackIn(checkout).meta.iteration;
  report({ type: "started", track: id, message: `started after iteration ${before}` });
  const ending = await runStep({ checkout, folder, report, onOutage: share });
  const track = trackIn(checkout);
  const { iteration, status } = track.meta;
  const subject = iteration > before ? `iteration ${iteration}` : (ending.reason ?? status);
  if (!(await publish(checkout, subject))) return { type: "superseded" };

  if (ending.reason === null) return { type: "recorded", iteration };
  if (ending.reason !== "usage_limit") return { type: "stopped", ending };
  await share();
  const until = Math.max(pausedUntil(track, readOutages(project)), clock.now() + SHORTEST_PAUSE_MS);
  return pause(track, jobRun, until);
}

function pause(track: Track, { progress }: JobRun, until: number): JobOutcome {
  const { max_wait } = track.settings;
  if (until <= (progress.waitingSince ?? clock.now()) + max_wait) return { type: "paused", until };
  return stopped(track, {
    reason: "usage_limit",
    detail: `No model is available before ${formatTime(until)}, which outlasts \`max_wait\` (${formatDuration(max_wait)}).`,
  });
}

function stopped({ meta }: Track, { reason, detail, remedy }: Stop): JobOutcome {
  const { exitCode, headline, advice } = STOPS[reason];
  const { iteration } = meta;
  return {
    type: "stopped",
    ending: { exit_code: exitCode, reason, headline, iteration, detail, advice: remedy ?? advice },
  };
}
