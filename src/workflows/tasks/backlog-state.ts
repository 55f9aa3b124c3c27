// Decides whether the backlog has another task to work on, and if not, how the run ends.

import type { Stop } from "../../attempt/stop.ts";
import type { Backlog } from "../../backlog/backlog.ts";
import { passedOver, whyClosed } from "../../backlog/doubts.ts";
import { nextTask, openTasks } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import { pendingApprovals } from "../../store/approvals.ts";
import type { Settings } from "../../store/settings/resolve.ts";
import type { Approval, Parked } from "../../store/settings/schema.ts";
import type { Track } from "../../store/track.ts";
import { counted, oneLine, shortList } from "../../system/text.ts";

const MAX_PARKED_IN_A_ROW = 3;

export interface BacklogState {
  tasks: Task[];
  /** Why some open work may not be among the tasks. */
  doubts: string[];
  parked: Parked[];
  /** What waits for a person's answer. */
  waiting: Pick<Approval, "kind" | "question" | "task">[];
  /** The checks that fail on the committed code. */
  red: string[];
  /** Whether checks or a Coach have verified the ticked tasks. */
  isVerified: boolean;
}

export function backlogStateOf(
  { meta, settings, progress }: Track,
  { tasks, doubts }: Pick<Backlog, "tasks" | "doubts">,
): BacklogState {
  return {
    tasks,
    doubts,
    parked: meta.parked ?? [],
    waiting: pendingApprovals(meta),
    red: progress.baseline?.red.map(({ name }) => name) ?? [],
    isVerified: settings.checks.length > 0,
  };
}

/** The parked tasks that the user has not ticked or removed since. */
export function stillParked({ meta }: Track, tasks: Task[]): Parked[] | undefined {
  const open = new Set(openTasks(tasks).map(({ id }) => id));
  const parked = meta.parked?.filter(({ task }) => open.has(task));
  return parked?.length ? parked : undefined;
}

/** The task in progress, wherever it is in the file now, or else the next open one. */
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
  state: "done" | "skipped" | "next" | "parked" | "held" | "open";
  /** Why a task is skipped or held. */
  reason: string | undefined;
  parking: Parked | undefined;
}

/** Each task with its state, for `./loop tasks` and the dashboard. */
export function listed(tasks: Task[], parked: Parked[], inProgress: string | undefined): Listed[] {
  const open = new Set(openTasks(tasks));
  const next = taskToWork(tasks, parked, inProgress);
  const closed = whyClosed(tasks);
  return tasks.map((task): Listed => {
    if (task.done) return { task, state: "done", reason: undefined, parking: undefined };
    if (!open.has(task))
      return { task, state: "skipped", reason: closed(task), parking: undefined };
    const parking = parked.find((entry) => entry.task === task.id);
    const waiting = parking ? "parked" : task.held ? "held" : "open";
    return { task, state: task === next ? "next" : waiting, reason: task.held, parking };
  });
}

export function stopOf(backlogState: BacklogState, inProgress?: string): Stop | undefined {
  const { tasks, doubts, parked, red, isVerified } = backlogState;
  if (taskToWork(tasks, parked, inProgress)) return undefined;
  if (openTasks(tasks).length > 0) {
    return unfinished(backlogState, "No task is left that can be worked.");
  }
  if (red.length > 0) {
    const remedy = "Fix them, or add a task that does, and resume.";
    return {
      reason: "no_progress",
      detail: `Every task is done, but these checks fail: ${shortList(red)}.`,
      remedy,
    };
  }
  const unworked = passedOver(tasks, whyClosed(tasks));
  const detail = [
    `No task is open: ${tasks.filter(({ done }) => done).length} done.`,
    ...(unworked ? [`Skipped: ${unworked}.`] : []),
    ...doubts.map((doubt) => `Note that in ${doubt}.`),
  ].join(" ");
  return isVerified
    ? { reason: "completed", detail }
    : {
        reason: "completed_unverified",
        detail: `${detail} The track has no checks, so this is unverified.`,
      };
}

export function stopAfterParking(
  backlogState: BacklogState,
  parkedInARow: number,
  baseline: Settings["baseline"],
): Stop | undefined {
  if (baseline === "fix" && backlogState.red.length > 0) {
    return unfinished(
      backlogState,
      `The checks were red before the first task (${shortList(backlogState.red)}), and it was parked without fixing them; \`baseline: tolerate\` lets tasks land past them.`,
    );
  }
  return parkedInARow >= MAX_PARKED_IN_A_ROW
    ? unfinished(backlogState, `${MAX_PARKED_IN_A_ROW} tasks in a row were parked.`)
    : stopOf(backlogState);
}

/** Exit 7 if an open task waits for a person, else 3. */
function unfinished({ tasks, parked, waiting }: BacklogState, why: string): Stop {
  const open = new Set<string | undefined>(openTasks(tasks).map(({ id }) => id));
  const reasons = parked
    .filter(({ task }) => open.has(task))
    .map(({ task, reason }) => `${task} (${oneLine(reason, 120)})`);
  const held = passedOver(openTasks(tasks), (task) => task.held);
  const detail = `${why} ${open.size} of ${counted(tasks.length, "task")} ${open.size === 1 ? "is" : "are"} open.${reasons.length > 0 ? ` Parked: ${shortList(reasons, 5)}.` : ""}${held ? ` Held: ${held}.` : ""}`;
  if (waiting.some(({ kind, task }) => kind !== "proposal" && open.has(task))) {
    return { reason: "needs_person", detail };
  }
  if (reasons.length === 0 && held) {
    const remedy =
      "Release them in the task file or on the forge, or set them aside with `./loop skip ID`. Then resume.";
    return { reason: "needs_person", detail, remedy };
  }
  return {
    reason: "no_progress",
    detail,
    remedy:
      "`./loop tasks` shows why each was parked, and how to bring its work back. Resuming tries them again.",
  };
}
