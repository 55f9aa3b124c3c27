// The dashboard's queries and responses, shared by the server and the browser.

import type { TrackFacts } from "../../engine/facts.ts";
import type { ReadRecord } from "../../engine/history/read-record.ts";
import type { Block, Entry, Score, TaskHistory } from "../../engine/history/types.ts";
import type { Observation } from "../../learn/memory/observation.ts";
import type { Signal } from "../../learn/signals/signal.ts";
import type { Results } from "../../store/progress.ts";
import type { Approval } from "../../store/settings/schema.ts";
import type { Urgency } from "../../store/stop-request.ts";

export type Query =
  | { view: "overview" | "learning" | "projects" }
  | { view: "track"; track: string; page: number }
  | { view: "changes"; track: string }
  | { view: "task"; track: string; task: string }
  | { view: "record"; track: string; record: string };

export interface Views {
  overview: Overview;
  learning: Learning;
  projects: ProjectSummary[];
  track: TrackView;
  changes: Changes;
  task: TaskView;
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
  /** Whether it can be answered in words. */
  takesText: boolean;
  /** The title of its task. */
  title: string | undefined;
  /** What answers it in a terminal. */
  command: string;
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
  /** How many tasks are parked, and how many of those resuming would try again. */
  parked?: number;
  retries?: number;
  /** The flags that a resumed run keeps, and those with which a spent budget would be raised. */
  flags?: string[] | undefined;
  raisedFlags?: string[] | undefined;
  stopping?: Urgency | undefined;
  /** One for each attempt under way. `call` is the first. */
  calls?: Call[];
  call?: Call | undefined;
}

export interface Call {
  iteration: number;
  task: string | undefined;
  phase: string | undefined;
  role: string;
  agent: string;
  since: string;
}

export interface Tally {
  attempts: number;
  /** Null if no attempt reported a cost. */
  usd: number | null;
  /** The number of attempts that reported no cost. */
  unpriced: number;
  checks: Score;
}

export interface Overview {
  name: string;
  root: string;
  /** The latest first. */
  tracks: TrackSummary[];
  /** The first tasks of each group. Those that landed are from the latest day of work. */
  landed: TaskRow[];
  parked: TaskRow[];
  open: TaskRow[];
  skipped: TaskRow[];
  counts: Record<"landed" | "parked" | "open" | "skipped", number>;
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

export interface TaskRow extends Omit<TaskHistory, "attempts"> {
  attemptCount: number;
  /** The record of its latest attempt. */
  record: string | undefined;
}

export interface TaskView extends TaskHistory, Pick<ReadRecord, "verdicts" | "checkRuns"> {
  changes: Changes;
}

export interface NoteRow {
  text: string;
  task: string | undefined;
  /** An agent has been given it. */
  isRead: boolean;
}

export interface TrackView {
  goal: Block[];
  results: Results;
  scorecard: Block[];
  tasks: TaskRow[];
  /** The notes that are not used up yet. */
  notes: string[];
  noteRows: NoteRow[];
  /** One page of iterations, the latest first. */
  timeline: Entry[];
  pages: number;
  /** Error messages for the parts that could not be read. */
  faults: string[];
}

export type Changes = { diff: string } | { missing: string };

export interface RecordView extends Entry, Omit<ReadRecord, "entry" | "trajectory"> {
  file: string;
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
