import { proposeTasks } from "../../engine/inbox.ts";
import { knownTitles, trackForProposals } from "../../engine/radar-track.ts";
import { EXIT } from "../../engine/stops.ts";
import { unscoredIn } from "../../learn/radar/brief.ts";
import { type Item, type Scan, scanForNews } from "../../learn/radar/scan.ts";
import { markSeen } from "../../learn/radar/seen.ts";
import { proposalsFrom, type Strategy, writeStrategy } from "../../learn/radar/strategy.ts";
import { type Scored, type Synthesis, synthesize, totalOf } from "../../learn/radar/synthesis.ts";
import { readRegistry } from "../../store/registry.ts";
import { counted, oneLine } from "../../system/text.ts";
import { runBackgroundJobCommand } from "../background-job.ts";
import { printWarnings, projectToRun } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { printJson, printResult, table } from "../output/print.ts";
import { reportPlainly } from "../output/progress.ts";
import { schedulable } from "../scheduled.ts";

interface Outcome extends Strategy {
  scored: Scored[];
  track: string | undefined;
  proposed: string[];
  /** The track is running, and gets the proposals after its current iteration. */
  queued: boolean;
}

export const radar = schedulable(scanAndScore);

async function scanAndScore(options: RunOptions): Promise<number> {
  const project = await projectToRun(options);
  const registry = readRegistry(project);
  printWarnings(registry.warnings);
  // Read the backlog first, so that an error in it is found before any model is paid for.
  const track = trackForProposals(registry, options.track);
  const known = track ? knownTitles(track) : [];

  // The scan holds no lock and writes nothing, so a signal may simply end the process.
  const scan = await scanForNews(registry, new AbortController().signal);
  if (!options.json) printSources(scan);
  if (options.dryRun || scan.items.length === 0) {
    if (options.json) printAsJson(scan);
    else printItems(scan);
    return EXIT.ok;
  }

  const conclude = async (synthesis: Synthesis): Promise<void> => {
    const { scored } = synthesis;
    const strategy = writeStrategy(project, scan, synthesis);
    const proposals = track ? proposalsFrom(strategy, known) : [];
    const delivery =
      track && proposals.length > 0
        ? await proposeTasks(track.paths, proposals, "The radar", reportPlainly)
        : undefined;
    // Mark the items last. After a crash an item may then be scored twice, but is never lost.
    markSeen(
      project,
      scored.map(({ item }) => item),
    );

    const proposed = proposals.map(({ title }) => oneLine(title));
    const outcome = {
      ...strategy,
      scored,
      track: track?.id,
      proposed,
      queued: delivery === "queued",
    };
    if (options.json) printAsJson(scan, outcome);
    else printOutcome(scan, outcome);
  };
  return runBackgroundJobCommand(
    options,
    { project, name: "radar", title: "Score what is new", roles: ["strategist"] },
    (tools) => synthesize(tools, scan, known),
    conclude,
  );
}

function printSources({ sources }: Scan): void {
  const rows = sources.map((source) => [
    source.name,
    source.status,
    String(source.new),
    String(source.seen),
    source.note ?? "",
  ]);
  printResult(`${table([["SOURCE", "STATUS", "NEW", "SEEN", "NOTE"], ...rows])}\n`);
}

function printItems({ items, sources, deferred }: Scan): void {
  for (const { source, title, where } of items) {
    printResult(`${source}: ${title} ${where[0] ?? ""}`);
  }
  printLeftOver(deferred);
  if (items.length > 0) return;
  if (sources.some(({ status }) => status !== "skipped")) printResult("Nothing is new.");
  else printResult("No source could be read.", "warn");
}

function printLeftOver(count: number): void {
  if (count > 0) printResult(`Left for the next run: ${counted(count, "item")}.`, "faint");
}

function printOutcome(
  scan: Scan,
  { scored, brief, specs, track, proposed, queued }: Outcome,
): void {
  for (const each of scored.filter(({ rating }) => rating !== "SKIP")) {
    printResult(`${each.rating} ${String(totalOf(each)).padStart(2)}  ${each.item.title}`);
    if (specs.has(each)) printResult(`          ${specs.get(each)}`, "faint");
  }
  printResult(`Scored ${counted(scored.length, "item")}. The brief is ${brief}.`);
  printLeftOver(unscoredIn(scan, scored));
  if (specs.size === 0) return;

  if (!track) {
    printResult(
      "The specs are written, but no task was proposed: no tasks track is active, or is the only one. Name one with --track next time.",
      "warn",
    );
  } else if (proposed.length === 0) {
    printResult(`No task was proposed: ${track} already knows of each.`);
  } else {
    const when = queued ? " once its iteration ends" : "";
    printResult(
      `Proposed ${counted(proposed.length, "task")} to ${track}. \`./loop pending\` shows them${when}, and \`./loop approve\` adds one to the backlog.`,
    );
  }
}

function printAsJson(scan: Scan, outcome?: Outcome): void {
  const facts = ({ source, title, detail, where, published }: Item): object => ({
    source,
    title,
    detail,
    where,
    published,
  });
  const withScores = (each: Scored): object => {
    const { item, spec: _spec, ...scores } = each;
    return { ...facts(item), ...scores, total: totalOf(each), spec: outcome?.specs.get(each) };
  };
  printJson({
    sources: scan.sources,
    items: outcome ? outcome.scored.map(withScores) : scan.items.map(facts),
    deferred: outcome ? unscoredIn(scan, outcome.scored) : scan.deferred,
    audit: scan.audit,
    brief: outcome?.brief ?? null,
    track: outcome?.track ?? null,
    proposed: outcome?.proposed ?? [],
    queued: outcome?.queued ?? false,
  });
}
