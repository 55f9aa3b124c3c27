import { chosenTrack } from "../../library/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { asWritten } from "../../store/settings/resolve.ts";
import { DEFAULT_ROUNDS, type Optimize } from "../../store/settings/schema.ts";
import { isComplete, routingOf, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { hashOf } from "../../system/hash.ts";
import { defaultTrackId, projectToRead } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { runOwnTrack } from "../own-track.ts";

interface OptimizeOptions extends RunOptions, Partial<Optimize> {
  check?: string[];
}

/** Flags come first, then the chosen track's settings, then those of tracks.yaml. */
export async function optimizeMetric(options: OptimizeOptions): Promise<number> {
  const registry = readRegistry(await projectToRead(options));
  const hasTrack = options.track || defaultTrackId(registry);
  const chosen = hasTrack ? chosenTrack(registry.project, options) : undefined;
  const { settings } = chosen ?? routingOf(registry, {});

  const {
    metric = settings.optimize?.metric,
    goal = settings.optimize?.goal ?? "min",
    rounds = settings.optimize?.rounds ?? DEFAULT_ROUNDS,
  } = options;
  if (!metric) {
    throw new InputError(
      "there is no metric to optimize",
      "Give `--metric COMMAND`, or set `optimize: { metric: COMMAND, goal: min }`.",
    );
  }

  const optimize = { metric, goal, rounds };
  const { protect, tests, setup, baseline } = chosen?.meta ?? {};
  const wanted = {
    id: "optimize",
    goal: `Make the number that \`${metric}\` prints ${goal === "min" ? "lower" : "higher"}.`,
    workflow: "optimize",
    checks: options.check ?? settings.checks.map(asWritten),
    optimize,
    rules: { protect, tests, setup, baseline },
  };
  const isSame = (track: Track): boolean =>
    track.settings.workflow === "optimize" &&
    !isComplete(track.meta) &&
    hashOf(track.settings.optimize) === hashOf(optimize);
  return runOwnTrack({ ...options, track: undefined }, wanted, isSame);
}
