// A task that adds a failing test cannot land alone. Its work stays in the checkout, and the tasks
// after it join it one by one, until the checks pass. They then land as one commit.

import { openTasks } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import { paragraphs } from "../../system/text.ts";

/** A task, with those that have joined it. */
export interface JoinedTask extends Task {
  /** The ids of the others, in order. */
  joined: string[];
}

/** The work so far as one task, for the Coach and the commit. It keeps the first one's id. */
export function withJoined(tasks: Task[], first: Task, ids: string[] = []): JoinedTask {
  const others = ids.flatMap((id) => tasks.find((task) => task.id === id) ?? []);
  const last = others.at(-1);
  if (!last) return { ...first, joined: [] };
  const all = [first, ...others];
  return {
    ...first,
    title: last.title,
    context: last.context,
    leadsTo: last.leadsTo,
    criteria: [`Each of these is done: ${all.map(({ id, title }) => `${id} ${title}`).join("; ")}`],
    description: paragraphs(
      "These tasks land together, because the first adds a test that fails without the last.",
      ...all.map(({ id, title, description }) => `${id}: ${title}\n${description}`.trim()),
    ),
    joined: others.map(({ id }) => id),
  };
}

/** The task that joins this work next, if its checks still fail. */
export function nextToJoin(
  tasks: Task[],
  work: JoinedTask,
  parked: { task: string }[] = [],
): Task | undefined {
  if (!work.isFailingTest) return undefined;
  const next = openTasks(tasks).find(({ id }) => id === work.leadsTo);
  return next?.held || parked.some(({ task }) => task === next?.id) ? undefined : next;
}
