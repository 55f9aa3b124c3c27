// The three forms of `verify`'s answer: for a terminal, as JSON and as Markdown.

import type { Subject } from "../../engine/verify/subject.ts";
import type { Verification } from "../../engine/verify/verify-change.ts";
import { escapeMarkdown } from "../../system/markdown.ts";
import { quoteWord } from "../../system/shell.ts";
import { bullets, counted, fenced, paragraphs } from "../../system/text.ts";
import { reportOf, resultInWords } from "../../verify/checks.ts";
import { describeUnexamined, inBrief } from "../../verify/proof/describe.ts";
import { condensed, type Finding, KINDS, leadingTo, placeOf } from "../../verify/proof/finding.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { indented, printResult, type Tone } from "./print.ts";

const LOOKS: Record<Verification["result"], { mark: string; emoji: string; tone: Tone }> = {
  failed: { mark: "✗", emoji: "❌", tone: "bad" },
  review: { mark: "!", emoji: "⚠️", tone: "warn" },
  unproved: { mark: "?", emoji: "❔", tone: "plain" },
  proved: { mark: "✓", emoji: "✅", tone: "good" },
};

export function describeSubject({ base }: Subject, { changes }: Comparison): string {
  const where = `${base.commit.slice(0, 8)}, the last commit shared with ${base.ref}`;
  return changes.length > 0
    ? `${counted(changes.length, "file")} changed since ${where}.`
    : `Nothing has changed since ${where}. To verify the last commit, add --base HEAD~1.`;
}

function notesOf({ remarks, unexamined }: Verification): string[] {
  return [...remarks, ...describeUnexamined(unexamined)];
}

export function printVerification(verification: Verification): void {
  const { result, checks, findings } = verification;
  for (const each of checks.filter(({ passed }) => passed && result !== "failed")) {
    printResult(`✓ ${each.check.name} ${resultInWords(each)}`, "good");
  }
  for (const finding of condensed(findings)) {
    const { kind, message, evidence, excused } = finding;
    const level = excused ? undefined : KINDS[kind];
    const { mark, tone } = level ? LOOKS[level] : { mark: "·", tone: "faint" as const };
    printResult(`\n${mark} ${kind}  ${placeOf(finding)}`.trimEnd(), tone);
    printResult(indented(`${message}${excused ? ` Excused: ${excused}` : ""}`));
    if (evidence.join("")) printResult(indented(evidence.join("\n"), "    "), "faint");
  }
  const notes = notesOf(verification);
  if (notes.length > 0) printResult(`\n${bullets(notes)}`, "faint");
  printResult(
    `\n${result}: ${inBrief(verification)}`,
    result === "unproved" ? "strong" : LOOKS[result].tone,
  );

  const open = new Set(
    leadingTo("review", findings).map(({ kind }) => `--allow ${quoteWord(kind)}`),
  );
  if (result === "review") printResult(`If that is all intended, add ${[...open].join(" ")}`);
}

export function asJson(
  { base }: Subject,
  { changes }: Comparison,
  verification: Verification,
  exitCode: number,
): object {
  const { result, findings, checks, remarks, unexamined } = verification;
  return {
    result,
    exit_code: exitCode,
    base,
    files_changed: changes.length,
    findings: condensed(findings),
    checks: checks.map(reportOf),
    notes: remarks,
    not_examined: unexamined,
  };
}

export function asMarkdown(
  subject: Subject,
  change: Comparison,
  verification: Verification,
): string {
  const { result, checks, findings } = verification;
  const item = (finding: Finding): string => {
    const { kind, file, message, evidence, excused } = finding;
    const place = file ? ` in ${escapeMarkdown(placeOf(finding))}` : "";
    const excuse = excused ? ` _Excused: ${escapeMarkdown(excused)}_` : "";
    const shown = evidence.join("") && `\n\n${indented(fenced(evidence.join("\n")))}`;
    return `- **\`${kind}\`**${place}: ${escapeMarkdown(message)}${excuse}${shown}`;
  };
  const text = paragraphs(
    `## ${LOOKS[result].emoji} trackloop: ${result}`,
    escapeMarkdown(
      `${inBrief(verification).replace(/^./, (first) => first.toUpperCase())}. ${describeSubject(subject, change)}`,
    ),
    ...condensed(findings).map(item),
    checks.length + notesOf(verification).length > 0 && "Checks and notes:",
    bullets(
      [
        ...checks.map((each) => `${each.check.name} ${resultInWords(each)}`),
        ...notesOf(verification),
      ].map(escapeMarkdown),
    ),
  );
  return `${text}\n`;
}
