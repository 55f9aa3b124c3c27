import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** Its session; where `ps` does not tell, its process group. */
  session: number;
  /** Grows with the start time. With the pid, it tells a process from a later one of that pid. */
  start: number;
}

/** The machine's live processes. Zombies have ended, and are left out. */
export interface ProcessTable {
  list(): ProcessInfo[];
  find(pid: number): ProcessInfo | undefined;
  /** Its `NAME=value` entries, each followed by a NUL; empty if we may not see them. */
  environmentOf(pid: number): string;
  /** What its stdout and stderr are connected to. */
  outputsOf(pid: number): string[];
  /** Start times can be compared only within one boot. */
  bootId(): string;
}

/** A process can end, or be someone else's, at any read. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const procTable: ProcessTable = {
  list: () =>
    readdirSync("/proc")
      .map(Number)
      .filter(Boolean)
      .flatMap((pid) => procTable.find(pid) ?? []),
  find(pid) {
    const line = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "latin1"));
    // The command name, in brackets, may itself hold spaces and brackets.
    const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ", 36);
    // A thread can be looked up like a process, but has no signal to send when it ends.
    if (!fields || fields[0] === "Z" || fields[0] === "X" || fields[35] === "-1") return undefined;
    const [parent, session, start] = [Number(fields[1]), Number(fields[3]), Number(fields[19])];
    return { pid, parent, session, start };
  },
  environmentOf: (pid) => unlessGone(() => readFileSync(`/proc/${pid}/environ`, "latin1")) ?? "",
  outputsOf: (pid) =>
    [1, 2].flatMap((fd) => unlessGone(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? []),
  bootId: () =>
    unlessGone(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()) ?? "",
};

function ps(args: string[]): string {
  const env = { LC_ALL: "C", TZ: "UTC" };
  return spawnSync("/bin/ps", args, { env, encoding: "utf8", maxBuffer: 2 ** 26 }).stdout ?? "";
}

function listWithPs(selection: string[]): ProcessInfo[] {
  const columns = ["pid", "ppid", "pgid", "stat", "lstart"].flatMap((name) => ["-o", `${name}=`]);
  return ps([...selection, ...columns])
    .split("\n")
    .flatMap((line) => {
      const [pid, parent, group, state, ...started] = line.trim().split(/\s+/);
      if (!state || state.startsWith("Z")) return [];
      const start = Date.parse(`${started.join(" ")} UTC`);
      return { pid: Number(pid), parent: Number(parent), session: Number(group), start };
    });
}

/** For systems with no /proc, which means macOS. */
export const psTable: ProcessTable = {
  list: () => listWithPs(["-A"]),
  find: (pid) => listWithPs(["-p", String(pid)])[0],
  environmentOf: (pid) => ps(["eww", "-o", "command=", "-p", String(pid)]).replace(/\s/g, "\0"),
  outputsOf: () => [],
  bootId: () => "", // `ps` gives start times as dates
};

export const processTable: ProcessTable = process.platform === "linux" ? procTable : psTable;

/** Names one process for good: no later process has the same identity. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

export function identify(pid: number): ProcessIdentity {
  const start = processTable.find(pid)?.start ?? "gone";
  return { pid, started: `${start}.${processTable.bootId()}` };
}

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  return !started.startsWith("gone") && identify(pid).started === started;
}
