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
  /** Why it is never worked, if so: cancelled, say, or optional. It then holds up no other task. */
  dropped: string | undefined;
  /** Why it waits for a person, if it does. Its dependants wait too. */
  held: string | undefined;
  /** It starts only when no task of a lower stage is running or ready. Subtasks share their parent's. */
  stage: number | undefined;
  /** Later stages wait for it even while it is parked or held. */
  isFoundation: boolean;
  /** It only adds a test that fails until the tasks after it are done. */
  isFailingTest: boolean;
  /** The id of the task that goes on from it, on the way to making such a test pass. */
  leadsTo: string | undefined;
  /** The headings above it, for a prompt. Built on demand, since most tasks are never asked. */
  context(): string;
  /** In a folder of tasks, the name of its own file. */
  file: string | undefined;
  line: number;
}

/** A task as a format parses it. One without `ownId` is given an id afterwards. */
export interface ParsedTask extends Partial<Omit<Task, "id" | "parent" | "leadsTo">> {
  title: string;
  line: number;
  ownId?: string | undefined;
  parent?: ParsedTask | undefined;
  /** Dependencies mentioned in prose. Unlike in `depends_on`, an unknown id here is ignored. */
  mentions?: string[];
  /** The same, but an id counts only if its task comes earlier in the file. */
  follows?: string[];
  /** What a file in a folder says about the folder's other tasks. */
  related?: { after: string[]; parent: string | undefined };
  leadsTo?: ParsedTask | undefined;
  /** The first line after it, counted from 0. By default it has one line. */
  endLine?: number;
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
  found: ParsedTask[];
  /** Finding no task is no sign of a wrong format. */
  mayBeEmpty?: boolean;
  /** What the file says about the whole project. By default, the text before the first task. */
  background?: string | undefined;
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
