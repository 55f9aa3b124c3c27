import { explainFailure } from "../../library/failure.ts";
import { indented, printJson, printProgress } from "./print.ts";

/** Prints what went wrong and what to do about it, and returns the exit code. */
export function reportFailure(error: unknown, asJson: boolean): number {
  const { exitCode, message, remedy, place } = explainFailure(error);
  printProgress(`error: ${message}`, "bad");
  printProgress(indented(remedy));
  if (asJson) printJson({ type: "error", exit_code: exitCode, message, remedy, ...place });
  return exitCode;
}
