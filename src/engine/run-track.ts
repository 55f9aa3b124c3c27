import { budgetStop } from "../attempt/budget.ts";
import { type Run, usedBy } from "../attempt/run.ts";
import { readRegistry } from "../store/registry.ts";
import { requestedStop } from "../store/stop-request.ts";
import { isComplete, loadTrack, type Track } from "../store/track.ts";
import type { Outcome } from "./iteration.ts";
import { refill } from "./refill.ts";
import { RunWatch } from "./report/run-watch.ts";
import { type Session, type SessionRequest, withSession } from "./session.ts";

export interface RunEnding {
  outcome: Outcome;
  /** The track's state after the run. */
  track: Track;
}

/** Runs a track, and tells whoever `notify` names how that goes. */
export async function runTrack(
  request: SessionRequest,
  drive: (session: Session) => Promise<Outcome>,
): Promise<RunEnding> {
  const watch = RunWatch.start(request);
  const ending = await runAndRefill({ ...request, emit: watch?.emit ?? request.emit }, drive).catch(
    async (error) => {
      await watch?.failed(error).catch(() => {}); // the first error is the one to report
      throw error;
    },
  );
  await watch?.ended(ending.track, ending.outcome);
  return ending;
}

/** With `discover: true`, a finished backlog gets new tasks once, and the run goes on. */
async function runAndRefill(
  request: SessionRequest,
  drive: (session: Session) => Promise<Outcome>,
): Promise<RunEnding> {
  const inSession = (given: SessionRequest): Promise<RunEnding & { run: Run }> =>
    withSession(given, async (session) => ({
      outcome: await drive(session),
      track: session.load(),
      run: session.run,
    }));

  const first = await inSession(request);
  const { track, run } = first;
  const { workflow, discover, budget } = track.settings;
  const isDue = workflow === "tasks" && discover && isComplete(track.meta);
  if (
    !isDue ||
    run.signal.aborted ||
    requestedStop(track.paths) ||
    budgetStop(budget, usedBy(run, track.meta.spent))
  ) {
    return first;
  }

  const answer = await refill(track.paths, request);
  if (!answer.ok) {
    request.emit({ type: "warning", message: `No tasks were discovered. ${answer.stop.detail}` });
  }
  if (!answer.ok || answer.reply.tasks.every(({ isOutside }) => isOutside)) {
    return { ...first, track: loadTrack(readRegistry(track.project), track.id, request.flags) };
  }
  return inSession({ ...request, earlier: run });
}
