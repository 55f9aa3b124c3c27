// Keeps the machine from going to sleep during a run.

import { join } from "node:path";
import { runProcess } from "./process/run.ts";
import { makeTemporaryFolder } from "./process/temporary.ts";
import { findProgram } from "./shell.ts";
import { KIB, oneLine, readTail } from "./text.ts";

/** The longest that a timer can wait: about 24 days. */
const FOREVER_MS = 2 ** 31 - 1;

const INHIBITORS: [program: string, ...args: string[]][] = [
  ["caffeinate", "-i", "-w", String(process.pid)],
  [
    ...(["systemd-inhibit", "--what=idle:sleep", "--mode=block", "--who=trackloop"] as const),
    ...["--why=A loop is running", "sleep", String(Math.floor(FOREVER_MS / 1000))],
  ],
];

/** Without systemd, as in most containers, nothing puts the machine to sleep either. */
const NO_SERVICE = /connect to .*bus|not been booted with systemd/i;

/**
 * Holds an inhibitor, if one is installed, until the returned function is called. It is an ordinary
 * child process, so the watchdog ends it if trackloop is killed.
 */
export function keepAwake(onFailure: (message: string) => void): () => Promise<void> {
  const argv = INHIBITORS.find(([program]) => findProgram(program, "/"));
  if (!argv) return async () => {};

  const controller = new AbortController();
  const stdoutFile = join(makeTemporaryFolder("awake"), "output");
  const held = runProcess({
    ...{ argv, cwd: "/", env: {}, stdoutFile },
    signal: controller.signal,
    timeoutMs: FOREVER_MS,
  }).then(
    ({ ending, exitCode }) => {
      const said = oneLine(readTail(stdoutFile, KIB));
      if (ending !== "exited" || exitCode === 0 || NO_SERVICE.test(said)) return;
      onFailure(
        `The machine may sleep during this run, because ${argv[0]} failed: ${said || `exit code ${exitCode}`}. \`keep_awake: false\` hides this warning.`,
      );
    },
    () => {}, // a fault such as a full disk will stop the run itself
  );
  return () => {
    controller.abort();
    return held;
  };
}
