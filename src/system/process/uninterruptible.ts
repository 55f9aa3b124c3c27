// For the one step that must not stop halfway: updating the user's files, index and branch.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { environmentWithoutGit } from "../git.ts";
import { SH } from "../shell.ts";
import { identify, type ProcessIdentity } from "./table.ts";

export interface ScriptRequest {
  script: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Called before the script begins, so that the caller can record the shell's identity. */
  beforeStart(shell: ProcessIdentity): void;
}

/**
 * Runs a short shell script that finishes even if trackloop is killed. It has a session of its own,
 * and lacks the mark by which the watchdog finds the processes to end.
 */
export async function runToCompletion(
  request: ScriptRequest,
): Promise<{ exitCode: number; output: string }> {
  const script = `read -r start || exit 1\ntrap '' PIPE\nexec 2>&1\n${request.script}`;
  const child = spawn(SH, ["-c", script, "trackloop-landing"], {
    cwd: request.cwd,
    env: { ...environmentWithoutGit(), LC_ALL: "C", ...request.env },
    detached: true,
    stdio: ["pipe", "pipe", "ignore"],
  });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
  });
  const closed = once(child, "close");
  try {
    if (child.pid) request.beforeStart(identify(child.pid));
    child.stdin.write("\n");
  } finally {
    child.stdin.on("error", () => {}).end();
  }
  const [code] = await closed;
  return { exitCode: code ?? 128, output: output.trim() };
}
