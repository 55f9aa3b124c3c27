// Checks of parallel tasks may compete for one port, database or lock file. This module detects
// such collisions, and then runs the checks one at a time.

import { MIB, readTail } from "../system/text.ts";

interface CheckRun {
  passed: boolean;
  outputFile: string;
}

interface Activity {
  kind: "check" | "agent";
  /** The kinds of activity that ran at the same time as this one. */
  overlapped: Set<Activity["kind"]>;
  /** The kinds of activity that may not run at the same time as this one. */
  excludes: Activity["kind"][];
  ended: Promise<void>;
}

const ADDRESS_TAKEN = /EADDRINUSE|address already in use|port is already allocated/i;

const running = new Set<Activity>();
/** Set once a check has failed beside another, and passed alone. */
let checksCollide = false;

async function during<T>(
  kind: Activity["kind"],
  excludes: Activity["kind"][],
  work: () => Promise<T>,
): Promise<{ result: T; overlapped: Activity["overlapped"] }> {
  const isInTheWay = (other: Activity): boolean =>
    other.excludes.includes(kind) || excludes.includes(other.kind);
  for (let other = [...running].find(isInTheWay); other; other = [...running].find(isInTheWay)) {
    await other.ended;
  }

  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  const activity: Activity = { kind, excludes, ended, overlapped: new Set() };
  for (const other of running) {
    other.overlapped.add(kind);
    activity.overlapped.add(other.kind);
  }
  running.add(activity);
  try {
    return { result: await work(), overlapped: activity.overlapped };
  } finally {
    running.delete(activity);
    end();
  }
}

/** Registers an agent call, since an agent that runs tests may hold a port that a check needs. */
export async function asAgentCall<T>(call: () => Promise<T>): Promise<T> {
  return (await during("agent", [], call)).result;
}

/**
 * Runs a check. If it fails while another check runs, it is rerun alone and only that result
 * counts. If the rerun passes, all later checks run one at a time, since a check could also pass by
 * mistake against another's server.
 */
export async function aloneIfNeeded<T extends CheckRun>(check: () => Promise<T>): Promise<T> {
  let { result, overlapped } = await during("check", checksCollide ? ["check"] : [], check);
  if (!result.passed && overlapped.has("check")) {
    ({ result, overlapped } = await during("check", ["check"], check));
    checksCollide ||= result.passed;
  }
  // Waiting for the agents can take minutes, so it is done only when the output points to them.
  if (
    !result.passed &&
    overlapped.has("agent") &&
    ADDRESS_TAKEN.test(readTail(result.outputFile, MIB))
  ) {
    ({ result } = await during("check", ["check", "agent"], check));
  }
  return result;
}
