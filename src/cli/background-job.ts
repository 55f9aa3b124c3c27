import type { Answer } from "../attempt/agents.ts";
import type { ReadOnlyTools } from "../attempt/read-only.ts";
import type { Stop } from "../attempt/stop.ts";
import { type BackgroundJobRequest, runBackgroundJob } from "../engine/background-job.ts";
import { EXIT, STOPS } from "../engine/stops.ts";
import { interruptedExitCode } from "../library/summary.ts";
import { type RunOptions, settingsFrom } from "./flags.ts";
import { printJson, printResult } from "./output/print.ts";
import { reporter } from "./output/progress.ts";
import { abortOnSignals } from "./signals.ts";

/**
 * Runs a background job and passes its result to `show`. If the job stops early, this prints the
 * reason and returns the exit code that a run would have.
 */
export async function runBackgroundJobCommand<T>(
  options: RunOptions,
  job: Pick<BackgroundJobRequest, "project" | "name" | "title" | "roles">,
  work: (tools: ReadOnlyTools) => Promise<Answer<T>>,
  show: (result: T) => Promise<void> | void,
): Promise<number> {
  const controller = abortOnSignals();
  const answer = await runBackgroundJob(
    { ...job, flags: settingsFrom(options), emit: reporter(options), controller },
    work,
  );
  if (!answer.ok) return reportBackgroundJobStop(job.name, answer.stop, controller.signal, options);

  await show(answer.reply);
  return EXIT.ok;
}

export function reportBackgroundJobStop(
  name: string,
  stop: Stop,
  signal: AbortSignal,
  options: RunOptions,
): number {
  const { reason, detail, remedy = STOPS[reason].advice } = stop;
  const exitCode = reason === "interrupted" ? interruptedExitCode(signal) : STOPS[reason].exitCode;
  if (options.json) {
    printJson({ type: "summary", exit_code: exitCode, reason, detail, advice: remedy });
  } else {
    printResult(
      `${name}: ${STOPS[reason].headline} (exit ${exitCode})\n${detail}\n${remedy ?? ""}`.trim(),
      "bad",
    );
  }
  return exitCode;
}
