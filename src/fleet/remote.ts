// Talking to the remote. Its two refs for a track are the only authority on what is recorded.

import { join } from "node:path";
import { branchOf } from "../store/checkouts.ts";
import { clock } from "../system/clock.ts";
import { MachineError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { NO_HOOKS } from "../system/git.ts";
import { runProcess } from "../system/process/run.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { withoutPasswords } from "../system/redact.ts";
import { MIB, oneLine, readClipped } from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import type { Remote } from "./address.ts";

const TRANSFER_TIMEOUT_MS = 30 * MINUTE_MS;
const PUSH_TRIES = 4;
const PUSH_PAUSE_MS = 1000;

/** A value for each of a track's refs. As commits, "" says that the ref does not exist. */
export interface Refs {
  branch: string;
  carry: string;
}

export function refsOf(id: string): Refs {
  const branch = branchOf({ id });
  return { branch: `refs/heads/${branch}`, carry: `refs/trackloop/${branch}` };
}

/** Git over the network: it has a time limit, and cannot ask for a password. */
export async function transfer(args: string[], cwd: string, env = {}): Promise<string> {
  const folder = makeTemporaryFolder("transfer");
  const [stdoutFile, stderrFile] = [join(folder, "out"), join(folder, "err")];
  try {
    const { exitCode, ending } = await runProcess({
      argv: ["git", "-c", NO_HOOKS, "-c", "gc.auto=0", "-c", "maintenance.auto=false", ...args],
      cwd,
      env: { GIT_TERMINAL_PROMPT: "0", ...env },
      stdoutFile,
      stderrFile,
      timeoutMs: TRANSFER_TIMEOUT_MS,
      signal: new AbortController().signal,
    });
    if (exitCode === 0) return readClipped(stdoutFile, MIB);
    const why = ending === "timeout" ? "it timed out" : readClipped(stderrFile, MIB);
    throw new MachineError(`git ${args[0]} failed: ${oneLine(withoutPasswords(why), 600)}`);
  } finally {
    remove(folder);
  }
}

export async function tipsAt(remote: Remote, id: string, cwd: string): Promise<Refs> {
  const refs = refsOf(id);
  const listed = await transfer(["ls-remote", "--", remote.url, refs.branch, refs.carry], cwd);
  const lines = listed.split("\n").map((line) => line.split("\t"));
  const tipOf = (ref: string): string => lines.find(([, name]) => name === ref)?.[0] ?? "";
  return { branch: tipOf(refs.branch), carry: tipOf(refs.carry) };
}

export interface Push {
  remote: Remote;
  id: string;
  /** What was fetched. The push happens only if the remote still has exactly this. */
  lease: Refs;
  tips: Refs;
  /** Refs with unique names, which need no lease. */
  extra: string[];
  cwd: string;
  env: Record<string, string>;
}

/** Moves both refs or neither. False if somebody else has moved one since the fetch. */
export async function pushWithLease(push: Push): Promise<boolean> {
  const { remote, id, lease, tips, extra, cwd, env } = push;
  const refs = refsOf(id);
  const args = [
    ...["push", "-q", "--atomic", "--no-follow-tags"],
    `--force-with-lease=${refs.branch}:${lease.branch}`,
    `--force-with-lease=${refs.carry}:${lease.carry}`,
    ...["--", remote.url, `${tips.branch}:${refs.branch}`, `${tips.carry}:${refs.carry}`, ...extra],
  ];
  for (let tries = 1; ; tries++) {
    try {
      await transfer(args, cwd, env);
      return true;
    } catch (error) {
      // The refs tell what happened better than git's words, and only the answer may have got lost.
      const now = await tipsAt(remote, id, cwd).catch(() => lease);
      if (now.carry === tips.carry) return true;
      if (now.branch !== lease.branch || now.carry !== lease.carry) return false;
      if (tries === PUSH_TRIES) throw error;
      await clock.sleep(PUSH_PAUSE_MS * tries);
    }
  }
}
