// Checks of parallel tasks run at the same time, and may all need one port, database or lock file.

import { MIB, readTail } from "../system/text.ts";

interface Tried {
  passed: boolean;
  outputFile: string;
}

interface Activity {
  kind: "check" | "agent";
  /** The kinds that ran at some moment beside it. */
  met: Set<Activity["kind"]>;
  /** The kinds that may not start while it is here. */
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
): Promise<{ result: T; met: Activity["met"] }> {
  const isInTheWay = (other: Activity): boolean =>
    other.excludes.includes(kind) || excludes.includes(other.kind);
  for (let other = [...running].find(isInTheWay); other; other = [...running].find(isInTheWay)) {
    await other.ended;
  }

  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  const activity: Activity = { kind, excludes, ended, met: new Set() };
  for (const other of running) {
    other.met.add(kind);
    activity.met.add(other.kind);
  }
  running.add(activity);
  try {
    return { result: await work(), met: activity.met };
  } finally {
    running.delete(activity);
    end();
  }
}

/** An agent may run the tests itself, and so hold what a check needs. */
export async function asAgentCall<T>(call: () => Promise<T>): Promise<T> {
  return (await during("agent", [], call)).result;
}

/**
 * Runs a check. One that fails beside another is run again alone, and only that result counts. If it
 * passes then, checks take turns from there on: one could also have passed against another's server.
 */
export async function aloneIfNeeded<T extends Tried>(check: () => Promise<T>): Promise<T> {
  let { result, met } = await during("check", checksCollide ? ["check"] : [], check);
  if (!result.passed && met.has("check")) {
    ({ result, met } = await during("check", ["check"], check));
    checksCollide ||= result.passed;
  }
  // Waiting for the agents can take minutes, so it is done only when the output points to them.
  if (!result.passed && met.has("agent") && ADDRESS_TAKEN.test(readTail(result.outputFile, MIB))) {
    ({ result } = await during("check", ["check", "agent"], check));
  }
  return result;
}
