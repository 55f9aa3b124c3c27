import { setTimeout as sleep } from "node:timers/promises";
import { type ProcessInfo, processTable } from "./table.ts";

/** A started process and its descendants. Each field is one way to recognise members. */
export interface Family {
  /** Text that is in each member's environment, unless the member cleared its environment. */
  mark: string;
  /** No member started before this, in the process table's unit. */
  since: number;
  sessions: number[];
  /** The names of the pipes that the members' output goes to. */
  outputs: string[];
  /** Members seen so far, as pid → start time, so that orphans are still recognised. */
  known: Record<number, number>;
}

const GRACE_MS = 3000;
const GIVE_UP_MS = GRACE_MS + 2000; // a process stuck in the kernel outlasts even SIGKILL
const POLL_MS = 10;

export function familyMarked(mark: string): Family {
  return { mark, since: 0, sessions: [], outputs: [], known: {} };
}

let ownSession: number | undefined;

/** Returns the pids of the living members, and records them in `family.known`. */
export function findMembers(family: Family, processes = processTable.list()): number[] {
  ownSession ??= processTable.find(process.pid)?.session;
  const candidates = processes.filter(
    ({ start, session }) => start >= family.since && session !== ownSession,
  );
  const members = new Set(candidates.filter((candidate) => isKnownMember(family, candidate)));
  // A Set's iterator also visits what is added on the way, so this reaches every generation.
  for (const { pid, session } of members) {
    for (const other of candidates) {
      if (other.parent === pid || other.session === session) members.add(other);
    }
  }
  family.known = Object.fromEntries([...members].map(({ pid, start }) => [pid, start]));
  return [...members].map(({ pid }) => pid);
}

/** Processes already ruled out, as pid → start time. On macOS each examination runs `ps`. */
const nonMembers = new WeakMap<Family, Map<number, number>>();

function isKnownMember(family: Family, { pid, start, session }: ProcessInfo): boolean {
  if (family.known[pid] === start || family.sessions.includes(session)) return true;
  const examined = nonMembers.get(family) ?? new Map<number, number>();
  nonMembers.set(family, examined);
  if (examined.get(pid) === start) return false;

  // The environment is empty in the middle of an exec, so an empty one rules nothing out.
  const environment = processTable.environmentOf(pid);
  const isMember =
    environment.includes(family.mark) ||
    processTable.outputsOf(pid).some((output) => family.outputs.includes(output));
  if (!isMember && environment) examined.set(pid, start);
  return isMember;
}

/** Sends each member SIGTERM, and SIGKILL after a grace period. Returns the number of members. */
export async function endFamily(family: Family): Promise<number> {
  const asked = new Set<number>();
  const began = performance.now();
  for (let alive = findMembers(family); alive.length > 0; alive = findMembers(family)) {
    const waited = performance.now() - began;
    if (waited > GIVE_UP_MS) break;
    for (const pid of alive) {
      if (waited > GRACE_MS) send(pid, "SIGKILL");
      else if (!asked.has(pid)) {
        send(pid, "SIGTERM");
        send(pid, "SIGCONT"); // a stopped process acts on no other signal
      }
      asked.add(pid);
    }
    await sleep(POLL_MS);
  }
  return asked.size;
}

export function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // The process has ended since the scan.
  }
}
