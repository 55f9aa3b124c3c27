// A track's summary for the dashboard: its state, and the reason for it.

import { factsOf } from "../../engine/facts.ts";
import { entryOf } from "../../engine/history/attempts.ts";
import type { Entry, TaskHistory } from "../../engine/history/types.ts";
import { questionsOf } from "../../engine/report/report.ts";
import { headlineOf, isVerified, stopRuleOf } from "../../engine/stops.ts";
import { blockingApprovals } from "../../store/approvals.ts";
import { listRecords } from "../../store/history.ts";
import { readLastRun } from "../../store/last-run.ts";
import { latestResults } from "../../store/progress.ts";
import { isComplete, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { oneLine, shortList, withoutFences } from "../../system/text.ts";
import { capOf } from "../../workflows/index.ts";
import type { Condition, TrackSummary } from "./types.ts";

const WHY_LIMIT = 400;

/** The summary according to the track's files. `withLiveState` adds whether it is running. */
export function summaryOf(track: Track, tasks: TaskHistory[]): TrackSummary {
  const { meta } = track;
  const condition = conditionOf(track, tasks);
  const hasStopped = ["waiting", "stuck", "paused"].includes(condition);
  const last = readLastRun(track.paths);
  const ending = last?.reason === meta.termination_reason ? last : undefined;
  const parked = tasks.filter(({ group }) => group === "parked").length;
  const { checks } = latestResults(track);
  const wanted = tasks.filter(({ state }) => state !== "skipped");
  return {
    id: track.id,
    condition,
    headline: condition === "ready" ? "ready" : headlineOf(meta),
    facts: factsOf(track),
    workflow: track.settings.workflow,
    topic: meta.topic,
    cap: capIn(last?.flags ?? []) ?? capOf(track),
    updatedAt: meta.updated_at,
    ...(hasStopped && {
      ...evidenceOfStop(track, tasks, ending?.detail),
      advice: ending?.advice ?? stopRuleOf(meta)?.advice,
    }),
    waiting: questionsOf(track, tasks, track.project.root).map((each) => ({
      ...each,
      takesText: each.kind === "question",
    })),
    parked,
    retries: meta.status === "active" ? 0 : parked,
    flags: last?.flags,
    raisedFlags: ending?.raisedFlags,
    checks: { good: checks.filter(({ passed }) => passed).length, of: checks.length },
    tasks: { good: wanted.filter(({ state }) => state === "done").length, of: wanted.length },
  };
}

/** A resumed run gets the last run's flags, and so its cap. */
function capIn(flags: string[]): number | undefined {
  const at = flags.indexOf("--max-iterations");
  return at < 0 ? undefined : Number(flags[at + 1]);
}

function conditionOf({ meta }: Track, tasks: TaskHistory[]): Condition {
  if (isComplete(meta)) {
    if (tasks.some(({ state }) => state === "next")) return "ready";
    return isVerified(meta) ? "verified" : "unverified";
  }
  if (meta.status === "blocked") return "waiting";
  if (meta.status !== "active") return "stuck";
  return meta.termination_reason ? "paused" : "ready";
}

/** `detail` is what the run's summary said. Version 0.1 did not keep it, so it is also pieced together. */
function evidenceOfStop(
  track: Track,
  tasks: TaskHistory[],
  detail: string | undefined,
): Pick<TrackSummary, "why" | "record"> {
  const { paths, meta } = track;
  const last = listRecords(paths).at(-1);
  const parked = tasks.flatMap(({ id, state, reason }) =>
    state === "parked" ? `${id} is parked: ${reason}` : [],
  );
  const red = latestResults(track).checks.flatMap(({ name, passed }) => (passed ? [] : name));
  let entry: Partial<Entry> | undefined;
  try {
    entry = last && entryOf({ ...last, paths });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    entry = { reason: error.message };
  }

  const why = [
    detail,
    last?.counted === false && entry?.reason,
    blockingApprovals(meta)[0]?.question,
    parked.join(" "),
    entry?.reason,
    red.length > 0 && `These checks fail: ${shortList(red)}.`,
    meta.status === "stuck" && "Its last iterations made no progress.",
  ].find(Boolean);
  // If parked tasks are the cause, no one record shows it.
  const record = parked.length > 0 && last?.counted ? undefined : entry?.record;
  return { why: why ? oneLine(withoutFences(why), WHY_LIMIT) : undefined, record };
}

export function unreadableSummary(id: string, error: InputError): TrackSummary {
  const { message: why, remedy: advice } = error;
  return { id, condition: "stuck", headline: "cannot be read", why, advice, waiting: [] };
}
