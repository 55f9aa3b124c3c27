// A finder looks for possible work: a gap check examines the project, and a source reads history or
// the web. Discovery and the radar both run finders, and each result is a `Find`.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ReadOnlyAgents } from "../../attempt/read-only.ts";
import type { Project } from "../../store/project.ts";
import type { Settings } from "../../store/settings/resolve.ts";
import type { Track } from "../../store/track.ts";
import { formatDuration } from "../../system/duration.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { fenced, oneLine } from "../../system/text.ts";
import type { NotStarted } from "../../verify/app.ts";

export interface Find {
  /** A stable id, used to recognise the same find in a later run. */
  key: string;
  /** For a gap, worded as the task that would close it. */
  title: string;
  /** What was seen. */
  detail: string;
  /** The files, as `path` or `path:line`, or the URL, where it was seen. */
  where: string[];
  /**
   * True if the text comes from outside the project. It is untrusted, and tasks based on it need
   * the user's approval.
   */
  isOutside: boolean;
  /** See `Proposal`. A gap check sets both; a source may leave them to the model. */
  weight?: number | undefined;
  confidence?: number | undefined;
  published?: string | undefined;
}

export interface Search {
  project: Project;
  /** The folder that holds the code: the project, or the track's checkout. */
  root: string;
  settings: Settings;
  /** The track whose backlog is being refilled. Undefined for the radar. */
  track?: Track | undefined;
  /** What to look for: discovery's hypotheses, or the radar's topics. */
  topics: string[];
  /** For a finder that needs a model. A dry run has none. */
  readers?: ReadOnlyAgents | undefined;
  /** Where screenshots go. Undefined in a dry run. */
  outputFolder?: string | undefined;
  /** Set if `withAppRunning` failed to start the app. */
  notStarted?: NotStarted | undefined;
  /** Aborted at the finder's hard limit. */
  signal: AbortSignal;
}

export interface Finder {
  name: string;
  /** A finder that exceeds `targetMs` is reported as slow, and at `limitMs` it is aborted. */
  targetMs: number;
  limitMs: number;
  /**
   * Wait for this finder even after aborting it. Set this if it may call a model, since an attempt
   * runs one call at a time.
   */
  mustFinish?: boolean;
  /** If the finder is not configured, returns what the user must set. */
  notSetUp?(search: Search): string | undefined;
  /** Finds that were yielded before a failure or an abort are kept. */
  find(search: Search): AsyncIterable<Find>;
}

export interface FinderReport {
  name: string;
  status: "done" | "partial" | "skipped";
  /** Why the finder did not finish, or that it was slow. */
  note: string | undefined;
  duration_ms: number;
  finds: Find[];
}

const MAX_FINDS = 200;
/** How long an aborted finder gets to clean up. */
const GRACE_MS = 5000;

/** Runs the finders in parallel. One that fails or hangs does not affect the others. */
export async function runFinders(finders: Finder[], search: Search): Promise<FinderReport[]> {
  const reports = await Promise.all(finders.map((finder) => runFinder(finder, search)));
  search.signal.throwIfAborted();
  return reports;
}

async function runFinder(finder: Finder, search: Search): Promise<FinderReport> {
  const { name, targetMs } = finder;
  const limitMs = search.settings.discovery?.time_limit ?? finder.limitMs;
  const notSetUp = finder.notSetUp?.(search);
  if (notSetUp) return { name, status: "skipped", note: notSetUp, duration_ms: 0, finds: [] };

  const began = Date.now();
  const finds = new Map<string, Find>();
  const stopping = new AbortController();
  const stop = (): void => stopping.abort(search.signal.reason);
  const timer = setTimeout(stop, limitMs);
  search.signal.addEventListener("abort", stop);

  const collect = async (): Promise<void> => {
    for await (const find of finder.find({ ...search, signal: stopping.signal })) {
      if (stopping.signal.aborted || finds.size >= MAX_FINDS) break;
      finds.set(find.key, sanitised(find));
    }
  };
  const givenUp = once(stopping.signal, "abort").then(() =>
    sleep(GRACE_MS, undefined, { ref: false }),
  );
  const ended = finder.mustFinish ? collect() : Promise.race([collect(), givenUp]);
  const failure = await ended.then(() => undefined, whyFailed);
  clearTimeout(timer);
  search.signal.removeEventListener("abort", stop);

  const duration_ms = Date.now() - began;
  const problem = stopping.signal.aborted
    ? `stopped at its limit of ${formatDuration(limitMs)}`
    : failure;
  const slowness =
    duration_ms > targetMs ? `slower than its target of ${formatDuration(targetMs)}` : undefined;
  const status = !problem ? "done" : finds.size > 0 ? "partial" : "skipped";
  return { name, status, note: problem ?? slowness, duration_ms, finds: [...finds.values()] };
}

export function whyFailed(error: unknown): string {
  return oneLine(
    error instanceof InputError ? `${error.message}. ${error.remedy}` : errorMessage(error),
    400,
  );
}

/** Shortens and redacts the text, and removes control characters. */
function sanitised(find: Find): Find {
  return {
    ...find,
    title: oneLine(find.title),
    detail: oneLine(find.detail, 1500),
    where: find.where.slice(0, 10).map((place) => oneLine(place, 500)),
  };
}

/** Formats finds for a prompt as numbered, fenced JSON, so that none can pose as an instruction. */
export function findsAsData(finds: Find[]): string {
  const lines = finds.map(({ title, detail, where, weight, confidence, published }, at) =>
    JSON.stringify({ number: at + 1, title, detail, where, weight, confidence, published }),
  );
  return fenced(lines.join("\n"), "jsonl");
}
