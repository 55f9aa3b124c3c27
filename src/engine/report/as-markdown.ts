// The report as Markdown. Whatever an agent or a task file wrote stays text in it.

import { escapeMarkdown, inlineCode } from "../../system/markdown.ts";
import { bullets, fenced, paragraphs } from "../../system/text.ts";
import type { TaskHistory } from "../history/types.ts";
import { proofInWords, sizeInWords } from "../history/words.ts";
import { causeOfStop, excusedIn, shortSha, totalsInWords } from "./as-text.ts";
import type { Report } from "./report.ts";

export function reportAsMarkdown(report: Report): string {
  const { tracks, questions, parked, landed, skipped, open } = report;
  const titled = ({ title, id }: TaskHistory): string =>
    `${escapeMarkdown(title)} (${inlineCode(id)})`;
  const part = (title: string, ...items: string[]): string | false =>
    items.some(Boolean) && paragraphs(`### ${title}`, ...items);
  const row = (task: TaskHistory): string => {
    const excused = excusedIn(task).map(escapeMarkdown).join("<br>");
    return `| ${[titled(task), shortSha(task), sizeInWords(task) ?? "", proofInWords(task), excused].join(" | ")} |`;
  };
  const table = [
    "| task | commit | size | proof | findings |",
    "|---|---|---|---|---|",
    ...landed.map(row),
  ];

  const text = paragraphs(
    `## trackloop: ${tracks.map(({ id, headline }) => `${escapeMarkdown(id)}: ${headline}`).join("; ")}`,
    ...tracks.map((track) => {
      const cause = causeOfStop(report, track);
      return cause && escapeMarkdown(`${track.id}: ${cause}`);
    }),
    part(
      "Needs you",
      ...questions.map(({ title, track, question, evidence, command }) =>
        paragraphs(
          `**${escapeMarkdown(title ?? track)}** asks:`,
          fenced([question, ...evidence].join("\n")),
          fenced(command, "sh"),
        ),
      ),
      ...parked.map((task) =>
        paragraphs(
          `${titled(task)} is parked:`,
          fenced(task.reason ?? ""),
          fenced(task.command, "sh"),
        ),
      ),
    ),
    part("Landed", landed.length > 0 ? table.join("\n") : ""),
    part(
      "Skipped",
      bullets(skipped.map((task) => `${titled(task)}: ${escapeMarkdown(task.reason ?? "")}`)),
    ),
    part("Open", bullets(open.map(titled))),
    escapeMarkdown(totalsInWords(report)),
  );
  return `${text}\n`;
}
