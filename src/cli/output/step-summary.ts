import { appendFileSync } from "node:fs";
import type { Summary } from "../../library/types.ts";
import type { Results } from "../../store/progress.ts";
import { redact } from "../../system/redact.ts";
import { counted, fenced, oneLine, paragraphs } from "../../system/text.ts";

/** Under GitHub Actions, adds to the page that the job shows. */
export function writeStepSummary(
  summary: Summary,
  spent: string | undefined,
  { checks, criteria }: Results,
): void {
  const { track, headline, iteration, exit_code, complete, detail, advice, next } = summary;
  const mark = (good: boolean | undefined): string =>
    good === undefined ? "❓" : good ? "✅" : "❌";
  const rows = [
    ...checks.map(
      ({ name, passed, result }) =>
        `| ${mark(passed)} | check | ${inert(name)} | ${inert(result)} |`,
    ),
    ...criteria.map(
      ({ text, met, reason }) =>
        `| ${mark(met)} | criterion | ${inert(text)} | ${inert(reason ?? "not judged")} |`,
    ),
  ];
  append(
    `## ${complete ? "✅" : exit_code === 0 || exit_code === 8 ? "⏸️" : "❌"} trackloop: ${inert(track)}: ${headline}`,
    [counted(iteration, "iteration"), `exit code ${exit_code}`, spent && inert(spent)]
      .filter(Boolean)
      .join(" · "),
    detail && fenced(detail),
    advice,
    rows.length > 0 && ["| | kind | what | result |", "|---|---|---|---|", ...rows].join("\n"),
    ...checks.flatMap(({ name, output }) =>
      output ? [`Output of ${inert(name)}:`, fenced(output)] : [],
    ),
    "Next:",
    fenced(next, "sh"),
  );
}

export function writeFailureToStepSummary(message: string, remedy: string): void {
  append("## ❌ trackloop could not run", fenced(`${message}\n${remedy}`));
}

function append(...parts: Parameters<typeof paragraphs>): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  // A trackloop that an agent or a check runs is not the job's own.
  if (file && !process.env.TRACKLOOP_ROLE) {
    appendFileSync(file, `${redact(paragraphs(...parts))}\n\n`);
  }
}

/** Text that cannot become markup, or break out of its table cell. */
function inert(text: string): string {
  return oneLine(text, 300).replace(/[\\`*_[\]<>|&$~]/g, "\\$&");
}
