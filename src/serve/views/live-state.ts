// What a track's lock, journals and inbox add to its summary. They change too often to be cached.

import { readMessages } from "../../store/inbox.ts";
import { jobsOf } from "../../store/jobs.ts";
import { Journal } from "../../store/journal.ts";
import { ownerOf } from "../../store/lock.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { pendingStop } from "../../store/stop-request.ts";
import type { TrackSummary } from "./types.ts";

/** The attempts under way: the track's own, and those of its parallel jobs. */
export function openJournals(paths: TrackPaths): Journal[] {
  return [paths, ...jobsOf(paths)].flatMap((each) => Journal.find(each) ?? []);
}

export function withLiveState(summary: TrackSummary, paths: TrackPaths): TrackSummary {
  const owner = ownerOf(paths.lock);
  if (!owner) {
    const attempt = (summary.workflow === "refine" ? Journal.find(paths) : openJournals(paths)[0])
      ?.entry;
    if (!attempt) return summary;
    const why = `Its run died during iteration ${attempt.iteration}.`;
    const advice = "Resuming recovers it, and goes on.";
    return { ...summary, condition: "stuck", headline: "interrupted", why, advice, retries: 0 };
  }

  const messages = readMessages(paths).map(({ message }) => message);
  const isAnswered = ({ id, task }: TrackSummary["waiting"][number]): boolean =>
    messages.some((each) =>
      "answer" in each ? each.answer.id === id : "reopen" in each && each.reopen.task === task,
    );
  const calls = openJournals(paths).flatMap(
    ({ entry: { iteration, task, phase, startedAt, calls: made } }) => {
      const { role, agent } = made.at(-1) ?? {};
      return role && agent ? { iteration, task, phase, role, agent, since: startedAt } : [];
    },
  );
  const stopping = pendingStop(paths, owner);
  return {
    ...summary,
    condition: "running",
    headline: stopping ? `stopping ${stopping}` : "running",
    stopping,
    waiting: summary.waiting.filter((each) => !isAnswered(each)),
    calls,
    call: calls[0],
  };
}
