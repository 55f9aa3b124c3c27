import { renameSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { errorCode, unlessMissing } from "../system/errors.ts";
import { listFolder, makeFolder, remove, statIfPresent, touch } from "../system/files.ts";
import { identify, isAlive, type ProcessIdentity } from "../system/process/table.ts";

// A lock is a folder that holds one file, named for its owner. Renaming a folder onto the lock
// succeeds only while the lock is empty, so exactly one contender wins. A dead owner's file is
// removed by name, which cannot remove a successor's. Not proper-lockfile: it takes over a lock by
// age alone, and that takeover has a race.

export interface Owner extends ProcessIdentity {
  host: string;
}

export interface Lock {
  release(): void;
}

export class LockHeldError extends Error {
  readonly owner: Owner;

  /** `what` names the locked thing: a track, or a working tree. */
  constructor(what: string, owner: Owner) {
    super(`${what} is held by another process (pid ${owner.pid} on ${owner.host})`);
    this.owner = owner;
  }
}

export const FOREIGN_OWNER_SILENCE_MS = 60_000;
const HEARTBEAT_MS = 5000;

function ownerNamed(name: string): Owner {
  const [pid, started = "gone", host = ""] = name.split("@");
  return { pid: Number(pid), started, host };
}

/** Kept, because outside Linux finding a start time runs `ps`. */
let ownName: string | undefined;

/** Takes the lock, or returns its current owner. */
export function tryLock(folder: string): Lock | Owner {
  const holder = ownerOf(folder);
  if (holder) return holder;
  ownName ??= [process.pid, identify(process.pid).started, hostname()].join("@");
  const staged = `${folder}.${ownName}`;
  makeFolder(staged);
  try {
    writeFileSync(join(staged, ownName), "");
    return moveIntoPlace(staged, folder) ?? held(join(folder, ownName));
  } finally {
    remove(staged);
  }
}

/** `what` names the lock in the error, if another process has it. */
export function requireLock(folder: string, what: string): Lock {
  const lock = tryLock(folder);
  if (isLock(lock)) return lock;
  throw new LockHeldError(what, lock);
}

/** Touches the owner's file regularly, since other machines cannot see that this process lives. */
function held(file: string): Lock {
  const heartbeat = setInterval(() => unlessMissing(() => touch(file)), HEARTBEAT_MS).unref();
  return {
    release() {
      clearInterval(heartbeat);
      remove(file);
    },
  };
}

/** Renames `staged` to be the lock. If a living process has the lock, returns that owner. */
function moveIntoPlace(staged: string, folder: string): Owner | undefined {
  for (;;) {
    try {
      renameSync(staged, folder);
      return undefined;
    } catch (error) {
      if (!["ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
    }
    const owner = ownerOf(folder, remove);
    if (owner) return owner;
  }
}

export function isLock(result: Lock | Owner): result is Lock {
  return "release" in result;
}

/** The living owner, if there is one. */
export function ownerOf(folder: string, onDead?: (file: string) => void): Owner | undefined {
  for (const name of listFolder(folder)) {
    const owner = ownerNamed(name);
    const file = join(folder, name);
    const silence = Date.now() - (statIfPresent(file)?.mtimeMs ?? 0);
    // A living process counts whatever its host name, since macOS renames itself between networks.
    const mayLiveElsewhere = owner.host !== hostname() && silence < FOREIGN_OWNER_SILENCE_MS;
    if (mayLiveElsewhere || isAlive(owner)) return owner;
    onDead?.(file);
  }
  return undefined;
}
