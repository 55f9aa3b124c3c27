// Which task comes next. Pure functions, each linear in the number of tasks.
import { InputError } from "../system/errors.ts";
import { nearestName } from "../system/nearest.ts";
import type { Task } from "./task.ts";

/** A task with no priority counts as medium. */
const DEFAULT_PRIORITY = 2;

/**
 * The tasks that are not done or dropped, and have no such ancestor. Relies on every format listing
 * parents before their children.
 */
export function openTasks(tasks: Task[]): Task[] {
  const closed = new Set<string | null>();
  for (const { id, done, dropped, parent } of tasks) {
    if (done || dropped || closed.has(parent)) closed.add(id);
  }
  return tasks.filter(({ id }) => !closed.has(id));
}

/**
 * Maps each open task to the open tasks that must be done first: its children, its dependencies and
 * its ancestors' dependencies.
 */
function prerequisites(open: Task[]): Map<string, string[]> {
  const needs = new Map(open.map(({ id }): [string, string[]] => [id, []]));
  const inherited = new Map<string | null, string[]>();
  for (const { id, parent, depends_on } of open) {
    const dependencies = [...(inherited.get(parent) ?? []), ...depends_on].filter(
      (other) => needs.has(other) && other !== parent,
    );
    inherited.set(id, dependencies);
    needs.get(id)?.push(...dependencies.filter((other) => other !== id || depends_on.includes(id)));
    if (parent) needs.get(parent)?.push(id);
  }
  return needs;
}

/**
 * Picks the ready task with the highest priority, and the earliest in the file among equals. A task
 * is not ready if it is held, `parked` or `running`, has an open prerequisite, or is in a later stage.
 */
export function nextTask(
  tasks: Task[],
  parked: Set<string> = new Set(),
  running: Set<string> = new Set(),
): Task | undefined {
  const open = withParentsFields(openTasks(tasks));
  const needs = prerequisites(open);
  const isWaiting = ({ id, held }: Task): boolean => parked.has(id) || held !== undefined;
  const ready = open.filter((task) => !isWaiting(task) && needs.get(task.id)?.length === 0);
  const stage = [...ready, ...open.filter((task) => task.isFoundation && isWaiting(task))].reduce(
    (lowest, task) => Math.min(lowest, task.stage ?? lowest),
    Infinity,
  );

  let best: Task | undefined;
  for (const task of ready) {
    if (running.has(task.id) || (task.stage ?? stage) > stage) continue;
    if (!best || (task.priority ?? DEFAULT_PRIORITY) < (best.priority ?? DEFAULT_PRIORITY))
      best = task;
  }
  return tasks.find(({ id }) => id === best?.id);
}

/** A subtask takes from its parent what it does not have itself. */
function withParentsFields(tasks: Task[]): Task[] {
  const byId = new Map<string | null, Task>();
  for (const task of tasks) {
    const parent = byId.get(task.parent);
    const inherited = parent && {
      priority: task.priority ?? parent.priority,
      held: task.held ?? parent.held,
      stage: task.stage ?? parent.stage,
    };
    byId.set(task.id, inherited ? { ...task, ...inherited } : task);
  }
  return [...byId.values()];
}

/** Maps each open task that cannot be done without one of `ids` to that id. */
export function dependantsOf(tasks: Task[], ids: string[]): Map<string, string> {
  const open = openTasks(tasks);
  const waiting = new Map<string, string[]>(open.map(({ id }) => [id, []]));
  for (const [id, needs] of prerequisites(open))
    for (const other of needs) waiting.get(other)?.push(id);
  const causes = new Map(ids.map((id) => [id, id]));
  // A Map's iterator also visits what is added on the way.
  for (const [id, cause] of causes) {
    for (const other of waiting.get(id) ?? []) if (!causes.has(other)) causes.set(other, cause);
  }
  return causes;
}

/** Throws if an open task depends on an unknown task, or if the dependencies form a cycle. */
export function checkDependencies(tasks: Task[], file: string): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const open = openTasks(tasks);
  for (const { id, depends_on, line } of open) {
    const unknown = depends_on.find((other) => !byId.has(other));
    if (unknown === undefined) continue;
    const remedy = `Did you mean "${nearestName(unknown, [...byId.keys()])}"? Otherwise remove the dependency.`;
    throw new InputError(`task ${id} depends on "${unknown}", which is not in this file`, remedy, {
      file,
      line,
    });
  }
  const cycle = findCycle(prerequisites(open));
  if (!cycle) return;
  const place = { file, line: byId.get(cycle[0] ?? "")?.line };
  throw new InputError(
    `these tasks wait for each other in a cycle: ${cycle.join(" → ")}`,
    "Remove one of the dependencies.",
    place,
  );
}

/** Not a toposort library: the error must list the cycle, and a long chain must not recurse. */
export function findCycle(graph: Map<string, string[]>): string[] | undefined {
  const needs = structuredClone(graph); // the search pops each edge as it follows it
  const finished = new Set<string>();
  for (const first of needs.keys()) {
    const path = [first];
    const onPath = new Set(path);
    for (let id = path.at(-1); id !== undefined; id = path.at(-1)) {
      const next = needs.get(id)?.pop();
      if (next === undefined) {
        finished.add(id);
        onPath.delete(id);
        path.pop();
      } else if (onPath.has(next)) {
        return [...path.slice(path.indexOf(next)), next];
      } else if (!finished.has(next)) {
        path.push(next);
        onPath.add(next);
      }
    }
  }
  return undefined;
}
