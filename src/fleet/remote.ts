// Fetching and pushing. A track's two refs on the remote alone decide which iterations count.

import { branchOf } from "../store/checkouts.ts";
import { clock } from "../system/clock.ts";
import { transfer } from "../workspace/transfer.ts";
import type { Remote } from "./address.ts";

const PUSH_TRIES = 4;
const PUSH_PAUSE_MS = 1000;

/** A track's two refs, as names or as commit ids. An empty id means that the ref does not exist. */
export interface Refs {
  branch: string;
  workInProgressRef: string;
}

export function refsOf(id: string): Refs {
  const branch = branchOf({ id });
  return { branch: `refs/heads/${branch}`, workInProgressRef: `refs/trackloop/${branch}` };
}

export async function remoteTips(remote: Remote, id: string, cwd: string): Promise<Refs> {
  const refs = refsOf(id);
  const listed = await transfer(["ls-remote", "--", remote.url, ...Object.values(refs)], cwd);
  const lines = listed.split("\n").map((line) => line.split("\t"));
  const tipOf = (ref: string): string => lines.find(([, name]) => name === ref)?.[0] ?? "";
  return { branch: tipOf(refs.branch), workInProgressRef: tipOf(refs.workInProgressRef) };
}

export interface Push {
  remote: Remote;
  id: string;
  /** The refs as fetched. The push succeeds only if the remote's refs are still the same. */
  lease: Refs;
  tips: Refs;
  /** More refspecs. Their names are unique, so they need no lease. */
  extra: string[];
  cwd: string;
  env: Record<string, string>;
}

/** Moves both refs or neither. False if somebody else has moved one since the fetch. */
export async function pushWithLease(push: Push): Promise<boolean> {
  const { remote, id, lease, tips, extra, cwd, env } = push;
  const refs = refsOf(id);
  const both = ["branch", "workInProgressRef"] as const;
  const leases = both.map((key) => `--force-with-lease=${refs[key]}:${lease[key]}`);
  const refspecs = [...both.map((key) => `${tips[key]}:${refs[key]}`), ...extra];
  const flags = ["-q", "--atomic", "--no-follow-tags", ...leases];
  for (let tries = 1; ; tries++) {
    try {
      await transfer(["push", ...flags, "--", remote.url, ...refspecs], cwd, { env });
      return true;
    } catch (error) {
      // Look at the refs instead of parsing git's error. The push may have succeeded and only its
      // response been lost.
      const now = await remoteTips(remote, id, cwd).catch(() => lease);
      if (now.workInProgressRef === tips.workInProgressRef) return true;
      if (both.some((key) => now[key] !== lease[key])) return false;
      if (tries === PUSH_TRIES) throw error;
      await clock.sleep(PUSH_PAUSE_MS * tries);
    }
  }
}
