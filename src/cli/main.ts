import { CommanderError } from "commander";
import { watchdog } from "../system/process/watchdog.ts";
import { reportFailure } from "./output/failure.ts";
import { ignoreClosedOutput } from "./output/print.ts";
import { buildProgram } from "./program.ts";

/** Runs one command line, and sets the exit code. */
export async function main(args: string[]): Promise<void> {
  const fail = (error: unknown): number => reportFailure(error, args.includes("--json"));
  ignoreClosedOutput();
  // After such an exit the watchdog ends the child processes, and the next run recovers.
  process.on("uncaughtException", (error) => process.exit(fail(error)));
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    // Commander also throws once it has printed help or the version.
    if (!(error instanceof CommanderError)) process.exitCode = fail(error);
  }
  await watchdog.dismiss();
}
