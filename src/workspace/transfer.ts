import { join } from "node:path";
import { MachineError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { NO_HOOKS } from "../system/git.ts";
import { runProcess } from "../system/process/run.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import { withoutPasswords } from "../system/redact.ts";
import { MIB, oneLine, readClipped, readTail } from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";

const TRANSFER_TIMEOUT_MS = 30 * MINUTE_MS;

interface TransferOptions {
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** The repository's `pre-push` hook runs. */
  runsHooks?: boolean;
}

/**
 * Runs a git command that uses the network, with a timeout and without password prompts. It is a
 * supervised process, so that a timeout also ends ssh and credential helpers.
 */
export async function transfer(
  args: string[],
  cwd: string,
  { env, signal = new AbortController().signal, runsHooks }: TransferOptions = {},
): Promise<string> {
  const folder = makeTemporaryFolder("transfer");
  const [stdoutFile, stderrFile] = [join(folder, "out"), join(folder, "err")];
  const config = [...(runsHooks ? [] : [NO_HOOKS]), "gc.auto=0", "maintenance.auto=false"];
  try {
    const { exitCode, ending } = await runProcess({
      argv: ["git", ...config.flatMap((setting) => ["-c", setting]), ...args],
      env: { GIT_TERMINAL_PROMPT: "0", ...env },
      ...{ cwd, stdoutFile, stderrFile, signal },
      timeoutMs: TRANSFER_TIMEOUT_MS,
    });
    signal.throwIfAborted();
    if (exitCode === 0) return readClipped(stdoutFile, MIB);
    const printed = `${runsHooks ? readTail(stdoutFile, 300) : ""} ${readClipped(stderrFile, MIB)}`;
    const why = ending === "timeout" ? "it timed out" : printed;
    throw new MachineError(`git ${args[0]} failed: ${oneLine(withoutPasswords(why), 600)}`);
  } finally {
    remove(folder);
  }
}
