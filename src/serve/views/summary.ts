// A track's summary for the dashboard: its state, and the reason for it.

import { factsOf } from "../../engine/facts.ts";
import { isVerified, STOPS } from "../../engine/stops.ts";
import { blockingApprovals, pendingApprovals } from "../../store/approvals.ts";
import { listRecords } from "../../store/history.ts";
import { readMessages } from "../../store/inbox.ts";
import { Journal } from "../../store/journal.ts";
import { ownerOf } from "../../store/lock.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { latestResults } from "../../store/progress.ts";
import { isComplete, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { oneLine, shortList } from "../../system/text.ts";
import { capOf } from "../../workflows/index.ts";
import { readRecord, recordName } from "./read-record.ts";
import type { Condition, TaskRow, TrackSummary } from "./types.ts";

const WHY_LIMIT = 400;
const BUDGET_ADVICE =
  "Resuming runs under the `budget` in the settings, and not an earlier flag's.";

/** The summary according to the track's files. `withLiveState` adds whether it is running. */
export function summaryOf(track: Track, tasks: TaskRow[]): TrackSummary {
  const { meta } = track;
  const rule = Object.entries(STOPS).find(
    ([reason, { status }]) => reason === meta.termination_reason && status === meta.status,
  )?.[1];
  const condition = conditionOf(track, tasks);
  const hasStopped = ["waiting", "stuck", "paused"].includes(condition);
  const pending = pendingApprovals(meta);
  const firstQuestion = pending.find(({ kind }) => kind === "question");
  const { checks } = latestResults(track);
  const wanted = tasks.filter(({ state }) => state !== "skipped");
  return {
    id: track.id,
    condition,
    headline: condition === "ready" ? "ready" : (rule?.headline ?? meta.status),
    facts: factsOf(track),
    workflow: track.settings.workflow,
    topic: meta.topic,
    cap: capOf(track),
    updatedAt: meta.updated_at,
    ...(hasStopped && {
      ...evidenceOfStop(track, tasks),
      advice: meta.termination_reason === "budget" ? BUDGET_ADVICE : rule?.advice,
    }),
    waiting: pending.map((each) => ({ ...each, takesText: each === firstQuestion })),
    checks: { good: checks.filter(({ passed }) => passed).length, of: checks.length },
    tasks: { good: wanted.filter(({ state }) => state === "done").length, of: wanted.length },
  };
}

function conditionOf({ meta }: Track, tasks: TaskRow[]): Condition {
  if (isComplete(meta)) {
    if (tasks.some(({ state }) => state === "next")) return "ready";
    return isVerified(meta) ? "verified" : "unverified";
  }
  if (meta.status === "blocked") return "waiting";
  if (meta.status !== "active") return "stuck";
  return meta.termination_reason ? "paused" : "ready";
}

function evidenceOfStop(track: Track, tasks: TaskRow[]): Pick<TrackSummary, "why" | "record"> {
  const last = listRecords(track.paths).at(-1);
  const parked = tasks.flatMap(({ id, reason }) => (reason ? `${id} is parked: ${reason}` : []));
  const red = latestResults(track).checks.flatMap(({ name, passed }) => (passed ? [] : name));
  let reason: string | undefined;
  try {
    reason = last && readRecord(track.paths, last).entry.reason;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    reason = error.message;
  }

  const why = [
    last?.counted === false && reason,
    blockingApprovals(track.meta)[0]?.question,
    parked.join(" "),
    reason,
    red.length > 0 && `These checks fail: ${shortList(red)}.`,
    track.meta.status === "stuck" && "Its last iterations made no progress.",
  ].find(Boolean);
  return { why: why ? oneLine(why, WHY_LIMIT) : undefined, record: last && recordName(last.file) };
}

export function unreadableSummary(id: string, error: InputError): TrackSummary {
  const { message: why, remedy: advice } = error;
  return { id, condition: "stuck", headline: "cannot be read", why, advice, waiting: [] };
}

/** Adds whether the track is running or has crashed, from its lock, journal and inbox. */
export function withLiveState(summary: TrackSummary, paths: TrackPaths): TrackSummary {
  const attempt = Journal.find(paths)?.entry;
  if (!ownerOf(paths.lock)) {
    if (!attempt) return summary;
    const why = `Its run died during iteration ${attempt.iteration}.`;
    const advice = "Resuming recovers it, and goes on.";
    return { ...summary, condition: "stuck", headline: "interrupted", why, advice };
  }

  const answered = readMessages(paths).map(
    ({ message }) => "answer" in message && message.answer.id,
  );
  const call = attempt?.calls.at(-1);
  return {
    ...summary,
    condition: "running",
    headline: "running",
    waiting: summary.waiting.filter(({ id }) => !answered.includes(id)),
    call: attempt &&
      call && {
        iteration: attempt.iteration,
        role: call.role,
        agent: call.agent,
        since: attempt.startedAt,
      },
  };
}
