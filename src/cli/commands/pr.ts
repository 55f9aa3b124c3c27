import { RunStopped, STOPPED, type Stop } from "../../attempt/stop.ts";
import { refuseInsideAgent } from "../../engine/answers.ts";
import { Follower } from "../../engine/pull/follow.ts";
import { type Published, publish, startPublishing } from "../../engine/pull/publish.ts";
import { watchForStop } from "../../engine/session.ts";
import { EXIT, STOPS } from "../../engine/stops.ts";
import { withTrackLock } from "../../engine/track-lock.ts";
import { chosenTrack } from "../../library/project.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import { clock } from "../../system/clock.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { projectToChange } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { printJson, printResult } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { abortOnSignals } from "../signals.ts";

interface PrOptions extends RunOptions {
  draft?: boolean;
  follow?: boolean;
  wait?: number;
  rounds?: number;
}

type Result = Published & { stop?: Stop };

export async function pr(options: PrOptions): Promise<number> {
  refuseInsideAgent("pr");
  const emit = reporter(options);
  const project = await projectToChange(options, emit);
  const load = () => chosenTrack(project, options, settingsFrom(options));
  const { id, paths } = load();
  const controller = abortOnSignals();
  const { signal } = controller;
  const results: Result[] = [];
  let failure: Stop | undefined;

  await withTrackLock(paths, emit, async () => {
    const stopWatching = watchForStop(paths, controller);
    try {
      const track = load();
      const tools = await startPublishing(track, { emit, signal });
      results.push(...(await publish(track, tools, options.draft)));
      const { wait: waitMs = 30 * MINUTE_MS, rounds: mostRounds = 5 } = options;
      const used = { startedAt: clock.now(), iterations: 0 };
      const following = { ...tools, controller, waitMs, mostRounds, used };
      for (const result of options.follow ? results : [])
        result.stop = await new Follower(track, following, result.pull.number).follow();
    } catch (error) {
      if (error instanceof RunStopped) failure = error.stop;
      else if (signal.reason === STOPPED) failure = STOPPED;
      else if (signal.aborted) failure = { reason: "interrupted", detail: "It was interrupted." };
      else throw error;
    } finally {
      stopWatching();
    }
  });

  const codes = [failure, ...results.map(({ stop }) => stop)].map((stop) =>
    stop?.reason === "interrupted"
      ? interruptedExitCode(signal)
      : stop && STOPS[stop.reason].exitCode,
  );
  const exitCode = codes.find(Boolean) ?? (results.length > 0 ? EXIT.ok : EXIT.alreadyComplete);
  if (options.json) {
    printJson({
      ...{
        type: "pr",
        track: id,
        exit_code: exitCode,
        detail: failure?.detail,
        advice: failure?.remedy,
      },
      pull_requests: results.map(({ pull: { number, url, branch, base }, did, stop }) => ({
        ...{ number, url, branch, base, action: did, detail: stop?.detail, advice: stop?.remedy },
        green: stop && stop.reason === "completed",
      })),
    });
    return exitCode;
  }
  for (const { pull, did, stop } of results) {
    printResult(
      `${pull.url} (${pull.branch} into ${pull.base}${stop ? "" : `, ${did}`})`,
      "strong",
    );
    if (stop) printStop(stop);
  }
  if (failure) printStop(failure);
  else if (results.length === 0)
    printResult(
      `${id} has no commit on this branch that the base lacks, so there is no pull request.`,
    );
  return exitCode;
}

function printStop({ reason, detail, remedy = STOPS[reason].advice }: Stop): void {
  printResult(detail, reason === "completed" ? "good" : "warn");
  if (remedy) printResult(remedy);
}
