// Whether the backlog gives another iteration, and if not, how the run ends. Pure decisions.
import type { Stop } from "../../attempt/stop.ts";
import { nextTask, openTasks } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import type { Approval, Parked } from "../../store/settings/schema.ts";
import { counted, oneLine, shortList } from "../../system/text.ts";

export const MOST_PARKED_IN_A_ROW = 3;

export interface Standing {
  tasks: Task[];
  parked: Parked[];
  /** What waits for a person's answer. */
  waiting: Pick<Approval, "kind" | "question" | "task">[];
  /** The checks that fail on the committed code. */
  red: string[];
  /** Whether a check or a Coach stands behind the ticks. */
  isVerified: boolean;
}

/** The task in progress goes on, wherever it now stands in the file. */
export function taskToWork(
  tasks: Task[],
  parked: Parked[],
  inProgress: string | undefined,
): Task | undefined {
  return (
    openTasks(tasks).find(({ id }) => id === inProgress) ??
    nextTask(tasks, new Set(parked.map(({ task }) => task)))
  );
}

export interface Listed {
  task: Task;
  state: "done" | "skipped" | "next" | "parked" | "open";
  parking: Parked | undefined;
}

/** Each task with its state, as a person is shown them. */
export function listed(tasks: Task[], parked: Parked[], inProgress: string | undefined): Listed[] {
  const open = new Set(openTasks(tasks));
  const next = taskToWork(tasks, parked, inProgress);
  return tasks.map((task): Listed => {
    if (!open.has(task)) return { task, state: task.done ? "done" : "skipped", parking: undefined };
    const parking = parked.find((entry) => entry.task === task.id);
    const waiting = parking ? "parked" : "open";
    return { task, state: task === next ? "next" : waiting, parking };
  });
}

export function stopOf(standing: Standing, inProgress?: string): Stop | undefined {
  const { tasks, parked, red, isVerified } = standing;
  if (taskToWork(tasks, parked, inProgress)) return undefined;
  if (openTasks(tasks).length > 0) {
    return unfinished(standing, "No task is left that can be worked.");
  }
  if (red.length > 0) {
    const remedy = "Fix them, or add a task that does, and resume.";
    return {
      reason: "no_progress",
      detail: `Every task is done, but these checks fail: ${shortList(red)}.`,
      remedy,
    };
  }
  const dropped = tasks.filter((task) => task.dropped).length;
  const detail = `No task is open: ${tasks.length - dropped} done${dropped > 0 ? `, ${dropped} cancelled or deferred` : ""}.`;
  return isVerified
    ? { reason: "completed", detail }
    : {
        reason: "completed_unverified",
        detail: `${detail} The track has no checks, so this is unverified.`,
      };
}

/** Exit 7 if an open task waits for a person, else 3. */
export function unfinished({ tasks, parked, waiting }: Standing, why: string): Stop {
  const open = new Set<string | undefined>(openTasks(tasks).map(({ id }) => id));
  const reasons = parked
    .filter(({ task }) => open.has(task))
    .map(({ task, reason }) => `${task} (${oneLine(reason, 120)})`);
  const detail = `${why} ${open.size} of ${counted(tasks.length, "task")} ${open.size === 1 ? "is" : "are"} open. Parked: ${shortList(reasons, 5)}.`;
  if (waiting.some(({ kind, task }) => kind !== "proposal" && open.has(task))) {
    return { reason: "needs_person", detail };
  }
  return {
    reason: "no_progress",
    detail,
    remedy:
      "`./loop tasks` shows why each was parked, and how to bring its work back. Resuming tries them again.",
  };
}
