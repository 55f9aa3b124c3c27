// Reads the machine's process table. Libraries such as ps-list give no session, environment or open
// files, which are how escaped descendants are found.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  parent: number;
  /** The session id. On macOS, where `ps` does not give one, the process group. */
  session: number;
  /** The start time, in the system's own unit. It tells apart processes that had the same pid. */
  start: number;
}

/** The machine's live processes. Zombies have ended, and are left out. */
export interface ProcessTable {
  list(): ProcessInfo[];
  find(pid: number): ProcessInfo | undefined;
  /** The process's `NAME=value` entries, each followed by a NUL. Empty if they cannot be read. */
  environmentOf(pid: number): string;
  /** The files or pipes that the process's stdout and stderr are connected to. */
  outputsOf(pid: number): string[];
  /** Start times can be compared only within one boot. */
  bootId(): string;
}

/** Any read can fail, because the process has ended or belongs to another user. */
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
    const line = unlessGone(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
    // The command name, in brackets, may itself hold spaces and brackets.
    const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ", 36);
    // Skip zombies, and threads: those have an entry in /proc too, with an exit signal of -1.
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

/** Identifies a process even after its pid has been reused, or the machine has restarted. */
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
