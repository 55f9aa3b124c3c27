// How a task's facts are worded, in the terminal and in the browser alike.

import type { Entry, TaskHistory } from "./types.ts";

/** Such as "2 files, +10 -3". */
export function sizeInWords({ commit }: Pick<TaskHistory, "commit">): string | undefined {
  const files = commit?.paths.length;
  return commit && `${files} file${files === 1 ? "" : "s"}, +${commit.added} -${commit.removed}`;
}

export function proofInWords({ proof }: Pick<TaskHistory, "proof">): string {
  return proof ?? "no proof recorded";
}

const LEAST_PROVED = ["failed", "review", undefined, "unproved", "proved"];

/** What most deserves a look comes first. Equal ones keep their order. */
export function leastProvedFirst<T extends Pick<TaskHistory, "proof">>(tasks: T[]): T[] {
  return tasks.toSorted((a, b) => LEAST_PROVED.indexOf(a.proof) - LEAST_PROVED.indexOf(b.proof));
}

export function attemptTitle({ iteration, isInJob, task, phase }: Entry): string {
  if (isInJob) return `Turn ${iteration}${task ? ` of ${task}` : ""}`;
  return `Iteration ${iteration}${phase ? `: ${phase}` : ""}`;
}
