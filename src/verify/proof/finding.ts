// What the gates can find in a change, and the one result that follows from it.

import type { ProofResult } from "../../store/progress.ts";
import { counted } from "../../system/text.ts";

/** The result that each kind leads to. A kind without one only informs. */
export const KINDS = {
  checks_failed: "failed",
  test_skipped: "review",
  assertion_removed: "review",
  no_assertion: "review",
  test_input_in_source: "review",
  forced_exit: "review",
  check_weakened: "review",
  check_changed: "review",
  test_deleted: "review",
  expectations_changed: "review",
  coach_refused: "review",
  no_test: "unproved",
  not_red: "unproved",
  mutant_survived: "unproved",
  suppression: undefined,
} satisfies Record<string, ProofResult | undefined>;

export type Kind = keyof typeof KINDS;

export interface Finding {
  kind: Kind;
  file?: string | undefined;
  line?: number | undefined;
  /** Every file that it concerns, if there are several. */
  files?: string[] | undefined;
  /** The names of the tests that it is about. */
  tests?: string[];
  /** A plain sentence, which does not say whether the change is good or bad. */
  message: string;
  evidence: string[];
  /** Why it does not count, if someone has excused it. */
  excused?: string | undefined;
}

/** Where a finding is, given all the files that it concerns. */
export function inFiles(paths: string[]): Pick<Finding, "file" | "files"> {
  const files = [...new Set(paths)];
  return { file: files[0], files: files.length > 1 ? files : undefined };
}

export function filesOf({ file, files }: Finding): string[] {
  return files ?? (file === undefined ? [] : [file]);
}

/** The findings that lead to this result, unless they are excused. */
export function leadingTo(result: ProofResult, findings: Finding[]): Finding[] {
  return findings.filter(({ kind, excused }) => KINDS[kind] === result && !excused);
}

/** `isShown` is true if a test fails without the change and passes with it. */
export function resultOf(findings: Finding[], isShown: boolean): ProofResult {
  const results = ["failed", "review", "unproved"] as const;
  const found = results.find((result) => leadingTo(result, findings).length > 0);
  return found ?? (isShown ? "proved" : "unproved");
}

const MOST_OF_A_KIND = 10;

/** Sorts the findings, the most serious first, and makes one item of many that are alike. */
export function condensed(findings: Finding[]): Finding[] {
  const excuses = [...new Set([undefined, ...findings.map(({ excused }) => excused)])];
  return excuses.flatMap((excused) =>
    Object.keys(KINDS).flatMap((kind) => {
      const alike = findings.filter((each) => each.kind === kind && each.excused === excused);
      const [first] = alike;
      if (!first || alike.length <= MOST_OF_A_KIND) return alike;
      const message = `${first.message} The same was found in ${counted(alike.length - 1, "other place")}.`;
      return {
        ...first,
        ...inFiles(alike.flatMap(filesOf)),
        tests: alike.flatMap(({ tests = [] }) => tests),
        message,
      };
    }),
  );
}

export function placeOf(finding: Finding): string {
  const { file = "", line } = finding;
  const others = filesOf(finding).length - 1;
  return `${file}${line ? `:${line}` : ""}${others > 0 ? ` and ${counted(others, "other file")}` : ""}`;
}

/** Such as "test_skipped in a.test.js:3: The test "adds" is skipped." */
export function findingInWords(finding: Finding): string {
  return `${finding.kind}${finding.file ? ` in ${placeOf(finding)}` : ""}: ${finding.message}`;
}
