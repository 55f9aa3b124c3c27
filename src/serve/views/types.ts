// The dashboard's queries and responses, shared by the server and the browser.

import type { TrackFacts } from "../../engine/facts.ts";
import type { Observation } from "../../learn/memory/observation.ts";
import type { Signal } from "../../learn/signals/signal.ts";
import type { Results } from "../../store/progress.ts";
import type { Approval } from "../../store/settings/schema.ts";
import type { Verdict } from "../../verify/verdict.ts";
import type { Listed } from "../../workflows/tasks/backlog-state.ts";

export type Query =
  | { view: "overview" | "learning" | "projects" }
  | { view: "track"; track: string; page: number }
  | { view: "changes"; track: string }
  | { view: "record"; track: string; record: string };

export interface Views {
  overview: Overview;
  learning: Learning;
  projects: ProjectSummary[];
  track: TrackView;
  changes: Changes;
  record: RecordView;
}

/** A canonical form, so that equal queries have equal strings. */
export function queryString(query: Query): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) parameters.set(name, String(value));
  parameters.sort();
  return parameters.toString();
}

export interface Problem {
  error: string;
  remedy: string;
}

/** The data embedded in the page. A static report has all its responses here. */
export interface PageData {
  kind: "live" | "report";
  madeAt: string;
  /** Keyed by `queryString`. */
  answers: Record<string, Views[keyof Views] | Problem>;
}

export type Condition =
  "running" | "waiting" | "stuck" | "paused" | "verified" | "unverified" | "ready";

export interface Waiting extends Approval {
  /** Whether `resume` with a text would answer it. */
  takesText: boolean;
}

export interface TrackSummary {
  id: string;
  condition: Condition;
  /** The condition in words. */
  headline: string;
  /** Missing if the track's files cannot be read. */
  facts?: TrackFacts;
  workflow?: string;
  topic?: string | undefined;
  cap?: number | undefined;
  updatedAt?: string | undefined;
  /** Why the track has stopped, what to try, and the record that shows the cause. */
  why?: string | undefined;
  advice?: string | undefined;
  record?: string | undefined;
  waiting: Waiting[];
  checks?: Score;
  tasks?: Score | undefined;
  call?: { iteration: number; role: string; agent: string; since: string } | undefined;
}

export interface Score {
  good: number;
  of: number;
}

export interface Tally {
  attempts: number;
  /** Null if no attempt reported a cost. */
  usd: number | null;
  /** The number of attempts that reported no cost. */
  unpriced: number;
  checks: Score;
}

export interface LandedTask {
  track: string;
  title: string;
  record: string;
  at: string;
}

export interface Overview {
  name: string;
  root: string;
  /** The latest first. */
  tracks: TrackSummary[];
  landed: LandedTask[];
  lastDay: Tally;
  /** Oldest first. A date is YYYY-MM-DD, in the machine's time zone. */
  days: (Tally & { date: string })[];
}

export interface ProjectSummary {
  key: string;
  name: string;
  root: string;
  /** How many things wait for a person, or are stuck. */
  troubles: number;
}

/** Markdown, cut into parts. Every string is plain text. */
export type Block =
  | { type: "heading"; level: number; text: string }
  | { type: "paragraph"; text: string }
  | { type: "code"; text: string }
  | { type: "list"; items: string[] }
  | { type: "table"; rows: string[][] };

export interface Section {
  title: string;
  blocks: Block[];
}

export interface Entry {
  /** The file's name, less ".md". */
  record: string;
  iteration: number;
  result: "accepted" | "refused" | "failed" | "worked";
  /** The cause of a failure or a refusal. */
  reason: string | undefined;
  task: string | undefined;
  decision: Verdict["decision"] | undefined;
  at: string | undefined;
  seconds: number | undefined;
  usd: number | null;
  checks: Score;
}

export interface TaskRow {
  id: string;
  title: string;
  state: Listed["state"];
  isSubtask: boolean;
  reason: string | undefined;
  restore: string | undefined;
}

export interface TrackView {
  goal: Block[];
  results: Results;
  scorecard: Block[];
  tasks: TaskRow[];
  /** The notes that no iteration has received yet. */
  notes: string[];
  /** One page of iterations, the latest first. */
  timeline: Entry[];
  pages: number;
  /** Error messages for the parts that could not be read. */
  faults: string[];
}

export type Changes = { diff: string } | { missing: string };

export interface RecordView extends Entry {
  file: string;
  header: [name: string, value: string][];
  verdicts: { role: string; verdict: Verdict; criteria: string[] }[];
  checkRuns: { name: string; result: string; passed: boolean; blocks: Block[] }[];
  /** The record's other sections. */
  sections: Section[];
  changes: Changes;
  /** All the work on the task, if that is more than this iteration's. */
  wholeTask: Changes | undefined;
  previous: string | undefined;
  next: string | undefined;
}

export interface Learning {
  /** The most trusted observations. */
  observations: Omit<Observation, "file">[];
  observationCount: number;
  unreadable: number;
  isMemoryOff: boolean;
  /** The most recent signals, the latest first. */
  signals: Signal[];
  signalCount: number;
}
