import type { Summary } from "../../library/types.ts";
import { counted } from "../../system/text.ts";
import { printResult, type Tone } from "./print.ts";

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
