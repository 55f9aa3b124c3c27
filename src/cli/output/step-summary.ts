import { appendFileSync } from "node:fs";
import type { Summary } from "../../library/types.ts";
import type { Results } from "../../store/progress.ts";
import { escapeMarkdown } from "../../system/markdown.ts";
import { redact } from "../../system/redact.ts";
import { counted, fenced, paragraphs } from "../../system/text.ts";

/** Under GitHub Actions, adds the run's result to the job's summary page. */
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
        `| ${mark(passed)} | check | ${escapeMarkdown(name)} | ${escapeMarkdown(result)} |`,
    ),
    ...criteria.map(
      ({ text, met, reason }) =>
        `| ${mark(met)} | criterion | ${escapeMarkdown(text)} | ${escapeMarkdown(reason ?? "not judged")} |`,
    ),
  ];
  append(
    `## ${complete ? "✅" : exit_code === 0 || exit_code === 8 ? "⏸️" : "❌"} trackloop: ${escapeMarkdown(track)}: ${headline}`,
    [counted(iteration, "iteration"), `exit code ${exit_code}`, spent && escapeMarkdown(spent)]
      .filter(Boolean)
      .join(" · "),
    detail && fenced(detail),
    advice,
    rows.length > 0 && ["| | kind | what | result |", "|---|---|---|---|", ...rows].join("\n"),
    ...checks.flatMap(({ name, output }) =>
      output ? [`Output of ${escapeMarkdown(name)}:`, fenced(output)] : [],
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
  // A nested trackloop, started by an agent or a check, must not write to the job's summary.
  if (file && !process.env.TRACKLOOP_ROLE) {
    appendFileSync(file, `${redact(paragraphs(...parts))}\n\n`);
  }
}
