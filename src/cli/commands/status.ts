import { formatUsd } from "../../agents/usage.ts";
import { factsOf, type TrackFacts } from "../../engine/facts.ts";
import { command } from "../../engine/next-command.ts";
import { EXIT, STOPS } from "../../engine/stops.ts";
import { Journal } from "../../store/journal.ts";
import { ownerOf } from "../../store/lock.ts";
import { chooseTrack, readRegistry } from "../../store/registry.ts";
import { loadTrack, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { oneLine } from "../../system/text.ts";
import { capOf } from "../../workflows/index.ts";
import { type CommonOptions, defaultTrackId, printWarnings, projectToRead } from "../context.ts";
import { reportFailure } from "../output/failure.ts";
import { printJson, printResult, table } from "../output/print.ts";

interface Row extends Partial<TrackFacts> {
  id: string;
  active: boolean;
  workflow?: string;
  topic?: string;
  max_iterations?: number;
  running?: boolean;
  /** An attempt died, and the next run will recover it. */
  interrupted?: boolean;
  updated_at?: string;
  error?: string;
}

export async function status(options: CommonOptions): Promise<number> {
  const project = await projectToRead(options);
  const registry = readRegistry(project);
  const active = defaultTrackId(registry);
  const warnings = [...registry.warnings];
  let exitCode = EXIT.ok;

  // One broken track does not hide the others.
  const rows = (options.track ? [chooseTrack(registry, options.track)] : registry.ids).map(
    (id): Row => {
      try {
        const track = loadTrack(registry, id);
        warnings.push(...track.warnings);
        return { id, active: id === active, ...describe(track) };
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        exitCode = reportFailure(error, false);
        return { id, active: id === active, status: "invalid", error: error.message };
      }
    },
  );
  printWarnings(warnings);

  if (options.json) printJson({ active_track: active ?? null, tracks: rows });
  else if (rows.length === 0) {
    printResult(
      `There is no track yet. Create one: ${command(project, "new", "ID", "--goal", "what you want")}`,
    );
  } else {
    printResult(
      table([["", "TRACK", "STATUS", "ITERATION", "EST. COST", "TOPIC"], ...rows.map(cells)]),
    );
  }
  return exitCode;
}

function describe(track: Track): Partial<Row> {
  const running = ownerOf(track.paths.lock) !== undefined;
  return {
    ...factsOf(track),
    workflow: track.settings.workflow,
    topic: track.meta.topic,
    max_iterations: capOf(track),
    running,
    interrupted: !running && Journal.find(track.paths) !== undefined,
    updated_at: track.meta.updated_at,
  };
}

function cells(row: Row): string[] {
  const iteration =
    row.iteration === undefined
      ? ""
      : `${row.iteration}${row.max_iterations ? ` of ${row.max_iterations}` : ""}`;
  return [
    row.active ? "*" : "",
    row.id,
    row.phase ? `${stateInWords(row)}, in ${row.phase}` : stateInWords(row),
    iteration,
    costOf(row),
    oneLine(row.topic ?? "", 60),
  ];
}

function stateInWords({ status = "", running, interrupted, termination_reason }: Row): string {
  if (running) return "running";
  if (interrupted) return `${status} (interrupted)`;
  const rule = Object.entries(STOPS).find(([reason]) => reason === termination_reason)?.[1];
  return rule?.status === status && rule.headline !== status
    ? `${status} (${rule.headline})`
    : status;
}

function costOf({ spent, iteration }: Row): string {
  if (typeof spent?.usd !== "number") return iteration ? "unknown" : "";
  return `${formatUsd(spent.usd)}${spent.unpriced_calls ? " and more" : ""}`;
}
