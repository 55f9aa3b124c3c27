import { closeSync } from "node:fs";
import { STOPS } from "../engine/stops.ts";
import { printProgress, setStatusLine } from "./output/print.ts";

const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"] as const;

/**
 * The first signal aborts, so that the agent is stopped and the attempt recorded. A second Ctrl-C
 * exits at once.
 */
export function abortOnSignals(): AbortController {
  const controller = new AbortController();
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (name === "SIGHUP") process.once("exit", closeTerminal);
      // After this exit the watchdog ends the agent, and the next run writes the record.
      if (name === "SIGINT" && controller.signal.aborted) {
        setStatusLine(undefined);
        process.exit(STOPS.interrupted.exitCode);
      }
      if (name === "SIGINT") {
        printProgress("\nStopping. Press Ctrl-C again to exit at once.", "warn");
      }
      controller.abort(name);
    });
  }
  return controller;
}

/** Node resets the terminal when it exits, and crashes if the terminal has hung up. */
function closeTerminal(): void {
  for (const fd of [0, 1, 2]) closeSync(fd);
}
