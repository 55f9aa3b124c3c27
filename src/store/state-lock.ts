import { join } from "node:path";
import { MachineError } from "../system/errors.ts";
import { FOREIGN_OWNER_SILENCE_MS, isLock, type Lock, tryLock } from "./lock.ts";
import type { Project } from "./project.ts";

const TIMEOUT_MS = 2 * FOREIGN_OWNER_SILENCE_MS;
const POLL_MS = 3;

const held = new Set<string>();

/**
 * Runs short, synchronous work on the files that all of a project's tracks share (the bus,
 * tracks.yaml, the backup), while no other process does. Calls may be nested.
 */
export function withStateLock<T>({ stateFolder }: Pick<Project, "stateFolder">, work: () => T): T {
  const folder = join(stateFolder, "turn");
  if (held.has(folder)) return work();
  const lock = waitForLock(folder);
  held.add(folder);
  try {
    return work();
  } finally {
    held.delete(folder);
    lock.release();
  }
}

function waitForLock(folder: string): Lock {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    const result = tryLock(folder);
    if (isLock(result)) return result;
    if (Date.now() > deadline) {
      throw new MachineError(
        `process ${result.pid} on ${result.host} does not let go of ${folder}`,
      );
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS); // a synchronous sleep
  }
}
