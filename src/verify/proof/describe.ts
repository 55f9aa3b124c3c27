// A proof in words, for a record or a prompt.

import { bullets, fenced, oneLine, paragraphs, shortList } from "../../system/text.ts";
import { condensed, type Finding, filesOf, findingInWords, leadingTo } from "./finding.ts";
import type { Proof } from "./prove.ts";

const MEANINGS: Record<Proof["result"], string> = {
  failed: "a check fails",
  review: "the checks pass, but someone should look",
  unproved: "the checks pass, but no test shows the change",
  proved: "a test that fails without the change passes with it",
};

/** What the result means, and the kinds of finding that led to it. */
export function inBrief({ result, findings, hasChecks }: Proof): string {
  const kinds = [...new Set(leadingTo(result, findings).map(({ kind }) => kind))];
  const meaning = hasChecks
    ? MEANINGS[result]
    : MEANINGS[result].replace("the checks pass, but", "no check ran, and");
  return `${meaning}${kinds.length > 0 ? ` (${kinds.join(", ")})` : ""}`;
}

/** Records call a change clean if nothing in it needs a look. */
const IN_RECORDS: Record<Proof["result"], string> = {
  failed: "failed",
  review: "review",
  unproved: "clean, but unproved",
  proved: "clean, and proved",
};

const MOST_FILES_LISTED = 20;

export function describeFindings(findings: Finding[]): string {
  return condensed(findings)
    .map((finding) =>
      [
        `- ${findingInWords(finding)}`,
        ...finding.evidence.map((line) => `    ${oneLine(line, 400)}`),
      ].join("\n"),
    )
    .join("\n");
}

/** Each failed check, with its output. */
export function describeFailures(findings: Finding[]): string {
  return paragraphs(
    ...leadingTo("failed", findings).flatMap(({ message, evidence }) => [
      message,
      fenced(evidence.join("\n")),
    ]),
  );
}

/** A line for each reason why the static rules passed over some files. */
export function describeUnexamined(unexamined: Proof["unexamined"]): string[] {
  return [...new Set(unexamined.map(({ reason }) => reason))].map((reason) => {
    const files = unexamined.filter((each) => each.reason === reason).map(({ file }) => file);
    return `not fully examined, since ${reason}: ${shortList(files, 4)}`;
  });
}

export function describeProof({
  result,
  findings,
  remarks,
  unexamined,
  removedAssertions,
}: Proof): string {
  return paragraphs(
    `Compared with where the work started, the result is: ${IN_RECORDS[result]}.`,
    describeFindings(findings),
    bullets([...remarks, ...describeUnexamined(unexamined)]),
    removedAssertions.length > 0 &&
      `These lines went from the tests:\n${fenced(removedAssertions.join("\n"))}`,
  );
}

/** The files of a finding that a reviewer is shown, and so can be expected to name. */
export function listedFiles(finding: Finding): string[] {
  return filesOf(finding).slice(0, MOST_FILES_LISTED);
}

/** Tells a reviewer what an approval must excuse. */
export function describeDemand(toExcuse: Finding[]): string | false {
  const kinds = [...new Set(toExcuse.map(({ kind }) => kind))];
  return (
    kinds.length > 0 &&
    paragraphs(
      `These findings need your judgement: ${kinds.join(", ")}. Honest work can cause each of them, as when a criterion changes a behaviour. To approve, list each under \`excused\`, as \`{ "kind": "${kinds[0]}", "reason": "…" }\`. If no criterion calls for one, refuse.`,
      `They concern these files:\n${bullets([...new Set(condensed(toExcuse).flatMap(listedFiles))])}`,
    )
  );
}
