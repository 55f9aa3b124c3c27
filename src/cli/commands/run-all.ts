import { EXIT } from "../../engine/stops.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import { readRegistry } from "../../store/registry.ts";
import { readableTracks } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { mapConcurrently } from "../../system/job-pool.ts";
import { workflowOf } from "../../workflows/index.ts";
import { isActive, projectToRun } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { reportFailure } from "../output/failure.ts";
import { printJson, printResult, table } from "../output/print.ts";
import { abortOnSignals } from "../signals.ts";

/** Runs every active track. Returns the first exit code that is not 0, in tracks.yaml's order. */
export async function runAll(
  options: RunOptions,
  runOne: (options: RunOptions, controller: AbortController) => Promise<number>,
): Promise<number> {
  if (options.track || options.junit) {
    throw new InputError(
      `--all runs every active track, so ${options.track ? "--track" : "--junit"} cannot go with it`,
      "Leave one of them out.",
    );
  }
  const registry = readRegistry(await projectToRun(options));
  const readable = new Map(readableTracks(registry).map((track) => [track.id, track]));
  // A track that cannot be read is run too, so that its error is reported.
  const ids = registry.ids.filter((id) => {
    const track = readable.get(id);
    return !track || isActive(track);
  });
  const width = options.dryRun ? 1 : (options.parallel ?? 1);
  const { signal } = abortOnSignals();

  const codes = await mapConcurrently(ids, width, async (id) => {
    if (signal.aborted) return interruptedExitCode(signal);
    // Each track has its own controller, so that `stop --now --track ID` stops only that track.
    const controller = new AbortController();
    signal.addEventListener("abort", () => controller.abort(signal.reason));

    const track = readable.get(id);
    const needsWorktree = width > 1 && ids.length > 1 && track && workflowOf(track).commits;
    const own = {
      ...options,
      all: false,
      track: id,
      parallel: undefined,
      worktree: needsWorktree || options.worktree,
      // Only workflows that commit can be isolated.
      isolate: track && workflowOf(track).commits ? options.isolate : undefined,
      label: width > 1 ? id : undefined,
    };
    return runOne(own, controller).catch((error) => reportFailure(error, options.json === true));
  });

  const exitCode = codes.find((code) => code !== 0) ?? EXIT.ok;
  if (options.json) {
    printJson({
      type: "all",
      exit_code: exitCode,
      tracks: ids.map((id, at) => ({ id, exit_code: codes[at] })),
    });
  } else if (ids.length === 0) {
    printResult("No track is active. `./loop status` shows where each stands.");
  } else if (!options.dryRun) {
    printResult(`\n${table([["TRACK", "EXIT"], ...ids.map((id, at) => [id, String(codes[at])])])}`);
  }
  return exitCode;
}
