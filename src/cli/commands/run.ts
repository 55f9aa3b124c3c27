import { spentInWords } from "../../attempt/budget.ts";
import { explainFailure } from "../../library/failure.ts";
import { runToSummary } from "../../library/run.ts";
import { latestResults } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import type { RunOptions } from "../flags.ts";
import { canShowLive, LiveView } from "../output/live.ts";
import { printJson } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { writeFailureToStepSummary, writeStepSummary } from "../output/step-summary.ts";
import { printShortReport, printSummary } from "../output/summary.ts";
import { abortOnSignals } from "../signals.ts";
import { showDryRun } from "./dry-run.ts";
import { runAll } from "./run-all.ts";

export function run(options: RunOptions): Promise<number> {
  return options.all
    ? runAll(options, (own, controller) => runAndPrint(own, { controller }))
    : runAndPrint(options, {});
}

export function step(options: RunOptions): Promise<number> {
  return runAndPrint(options, { isSingleStep: true });
}

async function runAndPrint(
  options: RunOptions,
  { controller, isSingleStep }: { controller?: AbortController; isSingleStep?: boolean },
): Promise<number> {
  if (options.dryRun) return showDryRun(options);
  const live =
    canShowLive() && !options.json && !options.quiet && !options.label ? new LiveView() : undefined;
  const startedAt = Date.now();
  let spent: string | undefined;
  let ran: Track | undefined;

  try {
    const summary = await runToSummary({
      flags: options,
      cwd: process.cwd(),
      isSingleStep,
      controller: controller ?? abortOnSignals(),
      emit: reporter(options, live),
      onSpend: (total) => live?.spend(total),
      onSummary(ended, track) {
        live?.close();
        ran = track;
        spent = spentInWords(track.meta.spent);
        writeStepSummary(ended, spent, latestResults(track));
      },
    });
    if (options.json) printJson(summary);
    else {
      if (ran && summary.reason && summary.record) await printShortReport(ran, startedAt);
      printSummary(summary, spent);
    }
    return summary.exit_code;
  } catch (error) {
    live?.close();
    const { message, remedy } = explainFailure(error);
    try {
      writeFailureToStepSummary(message, remedy);
    } catch {
      // The original error is the one to report.
    }
    throw error;
  }
}
