// `./loop log --task`: one task's attempts, from the first to where it stands now.

import { join } from "node:path";
import { formatShortEstimate } from "../../agents/usage.ts";
import type { Entry, TaskHistory } from "../../engine/history/types.ts";
import { attemptTitle, proofInWords, sizeInWords } from "../../engine/history/words.ts";
import { shortSha } from "../../engine/report/as-text.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { formatDuration, formatTime } from "../../system/duration.ts";
import { counted } from "../../system/text.ts";
import { printResult, type Tone } from "./print.ts";

const TONES: Partial<Record<Entry["result"], Tone>> = {
  accepted: "good",
  refused: "warn",
  asked: "warn",
  failed: "bad",
};

const joined = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(", ");

export function printTaskStory({ project, paths }: Track, task: TaskHistory): void {
  const { attempts, usd, seconds } = task;
  printResult(`${task.title} [${task.id}]`, "strong");
  printResult(
    joined(
      counted(attempts.length, "attempt"),
      seconds > 0 && formatDuration(seconds * 1000),
      usd !== null && formatShortEstimate(usd),
    ),
  );

  for (const attempt of attempts) {
    const { at, result, reason, decision, checks, findings, record } = attempt;
    printResult(`\n${attemptTitle(attempt)}: ${result}`, TONES[result]);
    const facts = joined(
      at && formatTime(Date.parse(at)),
      checks.of > 0 && `${checks.good} of ${counted(checks.of, "check")} passed`,
      decision && `the verdict was ${decision}`,
      attempt.usd !== null && formatShortEstimate(attempt.usd),
    );
    if (facts) printResult(`  ${facts}`);
    if (reason) printResult(`  ${reason}`);
    for (const { kind, place, message, excused } of findings) {
      printResult(
        `  ${kind}${place ? ` in ${place}` : ""}: ${message}${excused ? ` Excused: ${excused}` : ""}`,
      );
    }
    printResult(`  ${displayPath(project, join(paths.history, `${record}.md`))}`, "faint");
  }
  printResult(`\n${standingOf(task)}`, "strong");
  if (task.restore) printResult(`To bring its work back: ${task.restore}`);
}

function standingOf(task: TaskHistory): string {
  const { group, reason, question, droppedBy } = task;
  if (group === "landed")
    return `It landed as ${shortSha(task)}: ${joined(proofInWords(task), sizeInWords(task))}.`;
  if (group === "asking") return `It asks: ${question?.question}`;
  if (group === "done") return "It is ticked, but not by this track.";
  const earlier =
    droppedBy && group !== "skipped" ? ` Its commit ${shortSha(task)} was dropped.` : "";
  return `It is ${group}${reason ? `: ${reason}` : "."}${earlier}`;
}
