// The report for a terminal or a notification.

import { formatEstimate } from "../../agents/usage.ts";
import { formatDuration, formatTime } from "../../system/duration.ts";
import { counted, oneLine, shortList } from "../../system/text.ts";
import type { TaskHistory } from "../history/types.ts";
import { proofInWords, sizeInWords } from "../history/words.ts";
import type { Question, Report } from "./report.ts";

export type Line = [text: string, tone?: "good" | "warn" | "faint" | "strong"];

/** How many of each list are shown. Questions are never cut, nor is the whole form's list of parked tasks. */
const MOST = { whole: 12, short: 5 };

/** The short form ends a run, whose summary has its headline and its cost. */
export function reportLines(report: Report, form: "whole" | "short"): Line[] {
  const { questions, parked, landed, skipped, open, tracks } = report;
  const name = ({ track, id }: { track: string; id: string }): string =>
    tracks.length > 1 ? `${track}: ${id}` : id;
  const list = <T>(items: T[], linesOf: (item: T) => Line[], most = MOST[form]): Line[] => {
    const rest = items.length - most;
    const where = form === "short" ? "`./loop report`" : "--markdown or --json";
    const more: Line[] = rest > 0 ? [[`  and ${rest} more; see ${where}`, "faint"]] : [];
    return [...items.slice(0, most).flatMap(linesOf), ...more];
  };
  const part = (title: string, count: number, lines: Line[]): Line[] =>
    count > 0 ? [[`\n${title} (${count})`, "strong"], ...lines] : [];

  const needs = [
    ...questions.flatMap((question) => questionLines(question, tracks.length > 1)),
    ...list(
      parked,
      (task) => [
        [`  ✗ ${oneLine(task.title, 70)} [${name(task)}] is parked`, "warn"],
        [`    ${oneLine(task.reason ?? "", form === "short" ? 160 : 400)}`],
        [`    ${task.command}`, "faint"],
      ],
      form === "whole" ? parked.length : MOST.short,
    ),
  ];
  const body = [
    ...part("Needs you", questions.length + parked.length, needs),
    ...part(
      "Landed",
      landed.length,
      list(landed, (task) => landedLines(task, name(task))),
    ),
  ];
  if (form === "short") return body;

  const idle =
    tracks.length > MOST.short
      ? tracks.filter(({ headline }) => /^(complete|ready)/.test(headline))
      : [];
  return [
    ...tracks
      .filter((track) => !idle.includes(track))
      .flatMap((track): Line[] => {
        const cause = causeOfStop(report, track);
        return [
          [`${track.id}: ${track.headline}`, "strong"],
          ...(cause ? [[`  ${cause}`] satisfies Line] : []),
        ];
      }),
    ...(idle.length > 0
      ? [[`${counted(idle.length, "track")} complete or ready`, "strong"] satisfies Line]
      : []),
    ...body,
    ...part(
      "Skipped",
      skipped.length,
      list(skipped, (task) => [
        [`  - ${oneLine(task.title, 70)} [${name(task)}]: ${oneLine(task.reason ?? "")}`],
      ]),
    ),
    ...part("Open", open.length, [[`  ${shortList(open.map(name), 6)}`]]),
    [`\n${totalsInWords(report)}`, "faint"],
  ];
}

/** Why the track stopped, unless its questions or its parked tasks say that. */
export function causeOfStop(
  { questions, parked }: Report,
  { id, detail }: Report["tracks"][number],
): string | undefined {
  const needs = [...questions.filter(({ kind }) => kind !== "proposal"), ...parked];
  return detail && !needs.some(({ track }) => track === id) ? oneLine(detail, 400) : undefined;
}

export function questionLines(
  { track, task, title, question, evidence, command }: Question,
  namesTrack: boolean,
): Line[] {
  const about = [namesTrack && track, task].filter(Boolean).join(": ");
  return [
    [`  ? ${title ? `${oneLine(title, 70)} ` : ""}${about ? `[${about}] ` : ""}asks:`, "warn"],
    ...[question, ...evidence].map((text): Line => [`    ${text}`]),
    [`    ${command}`, "faint"],
  ];
}

function landedLines(task: TaskHistory, name: string): Line[] {
  const facts = [proofInWords(task), sizeInWords(task)].filter(Boolean).join("; ");
  return [
    [
      `  ${shortSha(task)} ${oneLine(task.title, 70)} [${name}]: ${facts}`,
      task.proof === "review" ? "warn" : task.proof === "proved" ? "good" : undefined,
    ],
    ...excusedIn(task).map((text): Line => [`    ${oneLine(text, 300)}`]),
  ];
}

export function shortSha({ commit, attempts }: TaskHistory): string {
  return (commit?.sha ?? attempts.findLast((each) => each.commit)?.commit ?? "").slice(0, 7);
}

export function excusedIn({ findings }: TaskHistory): string[] {
  return findings.flatMap(({ kind, place, excused }) =>
    excused ? `excused ${kind}${place ? ` in ${place}` : ""}: ${excused}` : [],
  );
}

export function totalsInWords({ since, durationMs, usd }: Report): string {
  const cost = usd === null ? "no agent reported a cost" : formatEstimate(usd);
  return `Since ${formatTime(Date.parse(since))}: ${formatDuration(durationMs)} of work; ${cost}.`;
}
