import { budgetStop } from "../attempt/budget.ts";
import { type Run, usedBy } from "../attempt/run.ts";
import { RunStopped } from "../attempt/stop.ts";
import { ownerOf } from "../store/lock.ts";
import { TrackPaths } from "../store/paths.ts";
import { chooseTrack, readRegistry } from "../store/registry.ts";
import { requestedStop } from "../store/stop-request.ts";
import { isComplete, loadTrack, type Track } from "../store/track.ts";
import { errorMessage, InputError, unlessAborted } from "../system/errors.ts";
import { issueQueryIn } from "./issues/fetch.ts";
import { Tracker } from "./issues/tracker.ts";
import type { Outcome } from "./iteration.ts";
import { publish, startPublishing } from "./pull/publish.ts";
import { refill } from "./refill.ts";
import { RunWatch } from "./report/run-watch.ts";
import { type Session, type SessionRequest, withSession } from "./session.ts";
import { withTrackLock } from "./track-lock.ts";

export interface RunEnding {
  outcome: Outcome;
  /** The track's state after the run. */
  track: Track;
  /** With `pr`: the addresses of its pull requests, or why there are none. */
  pulls?: { urls: string[]; failure?: string };
}

/** Runs a track, and tells whoever `notify` names how that goes. */
export async function runTrack(
  request: SessionRequest,
  drive: (session: Session) => Promise<Outcome>,
): Promise<RunEnding> {
  const watch = RunWatch.start(request);
  const ending = await runWithForge({ ...request, emit: watch?.emit ?? request.emit }, drive).catch(
    async (error) => {
      await watch?.failed(error).catch(() => {}); // the first error is the one to report
      throw error;
    },
  );
  const { urls = [], failure = [] } = ending.pulls ?? {};
  await watch?.ended(ending.track, ending.outcome, urls.concat(failure));
  return ending;
}

/** Fetches the track's issues before the run, and opens its pull request afterwards. */
async function runWithForge(
  request: SessionRequest,
  drive: (session: Session) => Promise<Outcome>,
): Promise<RunEnding> {
  const { project, emit, flags } = request;
  const { signal } = request.controller;
  const load = (): Track => {
    const registry = readRegistry(project);
    return loadTrack(registry, chooseTrack(registry, request.trackId), flags);
  };
  const paths = new TrackPaths(project, chooseTrack(readRegistry(project), request.trackId));
  // If another run holds the track, the session says so. Its files may be in any state.
  const settings = ownerOf(paths.lock) ? undefined : load().settings;
  const opensPull = settings?.pr && settings.workflow !== "refine"; // that one commits nothing
  if (!opensPull && !issueQueryIn(settings?.backlog ?? "")) return runAndRefill(request, drive);

  // A missing token is found now, and not in the morning.
  const publishing = opensPull ? await startPublishing(load(), { emit, signal }) : undefined;
  const tracker = await withTrackLock(paths, emit, async () => {
    const opened = await Tracker.open(load(), { emit, signal }, publishing?.forge);
    await unlessAborted(signal, Promise.resolve(opened?.fetch()));
    return opened;
  });
  const ending = await runAndRefill({ ...request, claim: tracker?.claim.bind(tracker) }, drive);
  const { stop } = ending.outcome;
  return withTrackLock(paths, emit, async () => {
    await tracker?.finish();
    if (!publishing || !stop || signal.aborted || stop.reason === "stopped") return ending;
    try {
      const urls = (await publish(load(), publishing)).map(({ pull }) => pull.url);
      return { ...ending, pulls: { urls } };
    } catch (error) {
      const remedy =
        error instanceof RunStopped
          ? error.stop.remedy
          : error instanceof InputError && error.remedy;
      if (!remedy && !signal.aborted) throw error;
      const failure = `The pull request is not up to date: ${errorMessage(error).replace(/\.$/, "")}. ${remedy || ""} \`./loop pr\` tries again.`;
      emit({ type: "warning", message: failure });
      return { ...ending, pulls: { urls: [], failure } };
    }
  });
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
