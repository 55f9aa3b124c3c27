import { reportLines } from "../../engine/report/as-text.ts";
import { makeReport } from "../../engine/report/report.ts";
import type { Summary } from "../../library/types.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { counted } from "../../system/text.ts";
import { printResult, type Tone } from "./print.ts";

/** What a run of tasks has left for a person, and what it has landed. */
export async function printShortReport(track: Track, sinceMs: number): Promise<void> {
  if (track.settings.workflow !== "tasks") return;
  try {
    const report = await makeReport([track], { sinceMs, cwd: process.cwd() });
    for (const [text, tone] of reportLines(report, "short")) printResult(text, tone);
  } catch (error) {
    // The user may be halfway through an edit of the task file. The summary still counts.
    if (!(error instanceof InputError)) throw error;
  }
}

export function printSummary(summary: Summary, spent: string | undefined): void {
  const { track, headline, iteration, exit_code, detail, advice, draft, record, next } = summary;
  printResult(
    `\n${track}: ${headline}, after ${counted(iteration, "iteration")} (exit ${exit_code})`,
    toneOf(summary),
  );
  for (const line of [
    detail,
    advice,
    spent && `Spent:  ${spent}`,
    draft && `Draft:  ${draft}`,
    record && `Record: ${record}`,
    ...(summary.pull_requests ?? []).map((url) => `PR:     ${url}`),
  ]) {
    if (line) printResult(line);
  }
  printResult(`Next:   ${next}`, "strong");
}

function toneOf({ complete, exit_code, status }: Summary): Tone {
  if (complete) return "good";
  if (exit_code === 0) return "plain";
  return status === "error" ? "bad" : "warn";
}
