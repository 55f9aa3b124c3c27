export interface Task {
  id: string;
  title: string;
  /** Whether this task itself is marked done, regardless of its parent or children. */
  done: boolean;
  criteria: string[];
  depends_on: string[];
  parent: string | null;
  description: string;
  /** What the Coach should look at. These are sentences, not commands. */
  coachChecks: string[];
  /** Lower comes first. */
  priority: number | undefined;
  /** Cancelled or deferred. The task is skipped, and does not block the tasks that depend on it. */
  dropped: boolean;
  line: number;
}

/** A task as a format parses it. One without `ownId` is given an id afterwards. */
export interface ParsedTask extends Partial<Omit<Task, "id" | "parent">> {
  title: string;
  line: number;
  ownId?: string | undefined;
  parent?: ParsedTask | undefined;
  /** Dependencies mentioned in prose. Unlike in `depends_on`, an unknown id here is ignored. */
  mentions?: string[];
  /** The smallest edits that mark the task done. */
  tick(): Edit[];
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

export interface NewTask {
  title: string;
  description?: string | undefined;
  criteria?: string[] | undefined;
  coach_checks?: string[] | undefined;
}

export interface ParsedFile {
  /** The format's name, as `./loop tasks` prints it. */
  format: string;
  found: ParsedTask[];
  /** What the file says about the whole project. */
  background?: string | undefined;
  warnings?: string[];
  /** The edit that adds a task, in the file's own style. Its text uses "\n". */
  append(task: NewTask): Edit;
}

const PRIORITIES: Record<string, number> = {
  critical: 0,
  urgent: 0,
  high: 1,
  medium: 2,
  normal: 2,
  low: 3,
};

/** Parses a priority written as 2, "P2" or "Medium". */
export function priorityFrom(written: unknown): number | undefined {
  const text = String(written ?? "").toLowerCase();
  const number = /^\W*p?(\d+(?:\.\d+)?)\b/.exec(text)?.[1];
  return number
    ? Number(number)
    : Object.entries(PRIORITIES).find(([word]) => text.includes(word))?.[1];
}

export function saysDone(written: unknown): boolean {
  return /^\W*(true|yes|done|completed?|finished)\W*$/i.test(String(written));
}

export function saysDropped(written: unknown): boolean {
  return /^\W*(cancell?ed|deferred)\W*$/i.test(String(written));
}
