// The radar's first step: collects new items from the sources and the self-audit. It calls no model
// and writes nothing.

import type { Registry } from "../../store/registry.ts";
import { routingOf } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { InputError } from "../../system/errors.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { type Find, type Finder, type FinderReport, runFinders } from "../finders/finder.ts";
import { radarFinders } from "../finders/sources.ts";
import { type Audit, auditProject } from "./audit.ts";
import { auditFinds } from "./audit-report.ts";
import { readSeen, seenKey } from "./seen.ts";

const DEFAULT_DAYS = 30;
/** The most items that one model call is asked to score. */
const MAX_ITEMS = 60;

export interface Item extends Find {
  source: string;
}

export interface SourceReport extends Omit<FinderReport, "finds"> {
  new: number;
  seen: number;
}

export interface Scan {
  /** As YYYY-MM-DD. */
  day: string;
  topics: string[];
  sources: SourceReport[];
  audit: Audit;
  /** What this run scores. */
  items: Item[];
  /** The number of new items beyond that limit. They are left for the next run. */
  deferred: number;
}

export async function scanForNews(registry: Registry, signal: AbortSignal): Promise<Scan> {
  const { project } = registry;
  const { topics = [], sources = [], days = DEFAULT_DAYS } = registry.value.radar ?? {};
  if (sources.length === 0) {
    throw new InputError(
      "the radar has no sources",
      "Name some, as in `radar: { topics: [job queues], sources: [{ type: hackernews }] }`. `./loop audit` needs none.",
      registry.file.placeOf(["radar"]),
    );
  }

  const now = clock.now();
  const day = new Date(now).toISOString().slice(0, 10);
  const seen = readSeen(project);
  const finders = sources
    .flatMap((source) => radarFinders(source, Math.max(0, now - days * DAY_MS)))
    .map((finder) => skippingSeen(finder, seen));
  const { settings } = routingOf(registry, {});
  const reports = await runFinders(finders, {
    project,
    root: project.root,
    settings,
    topics,
    signal,
  });
  const audit = await auditProject(registry);
  const inside = auditFinds(audit, day.slice(0, 7)).filter((find) => !seen.has(seenKey(find)));

  const items = interleave([...reports, { name: "self-audit", finds: inside }]);
  return {
    day,
    topics,
    sources: reports.map(({ finds, ...report }, at) => ({
      ...report,
      new: finds.length,
      seen: finders[at]?.skipped.size ?? 0,
    })),
    audit,
    items: items.slice(0, MAX_ITEMS),
    deferred: Math.max(0, items.length - MAX_ITEMS),
  };
}

/** Drops seen items as they arrive, so that they do not count toward a finder's limit. */
function skippingSeen(finder: Finder, seen: Set<string>): Finder & { skipped: Set<string> } {
  const skipped = new Set<string>();
  return {
    ...finder,
    skipped,
    async *find(search) {
      for await (const find of finder.find(search)) {
        if (seen.has(seenKey(find))) skipped.add(find.key);
        else yield find;
      }
    },
  };
}

/** Interleaves the sources, so that a busy one cannot crowd out the rest. */
function interleave(reports: Pick<FinderReport, "name" | "finds">[]): Item[] {
  const ranked = reports
    .flatMap(({ name, finds }) =>
      finds.map((find, rank) => ({ item: { ...find, source: name }, rank })),
    )
    .sort((a, b) => a.rank - b.rank);
  const items = new Map<string, Item>();
  for (const { item } of ranked) if (!items.has(item.key)) items.set(item.key, item);
  return [...items.values()];
}
