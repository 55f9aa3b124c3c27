// Writes the results of checks and criteria as JUnit XML.

import { resolve } from "node:path";
import type { Results } from "../store/progress.ts";
import { writeAtomic } from "../system/files.ts";
import { redact } from "../system/redact.ts";
import { withoutControls } from "../system/text.ts";

interface Case {
  name: string;
  durationMs?: number;
  outcome: "passed" | "failure" | "skipped";
  message?: string;
  output?: string | undefined;
}

export function writeJunit(file: string, track: string, { checks, criteria }: Results): void {
  const checkCases = checks.map(
    ({ name, passed, result, duration_ms, output }): Case => ({
      name,
      durationMs: duration_ms,
      outcome: passed ? "passed" : "failure",
      message: result,
      output,
    }),
  );
  // A criterion counts as skipped until a reviewer has judged it.
  const criterionCases = criteria.map(
    ({ text, met, reason }): Case => ({
      name: text,
      outcome: met === undefined ? "skipped" : met ? "passed" : "failure",
      message: reason ?? "no reviewer has judged it",
    }),
  );
  const suites = [suite(`${track}.checks`, checkCases), suite(`${track}.criteria`, criterionCases)];
  const all = totals([...checkCases, ...criterionCases]);
  writeAtomic(
    resolve(file),
    `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="${escaped(track)}" ${all}>\n${suites.join("")}</testsuites>\n`,
  );
}

function suite(name: string, cases: Case[]): string {
  const lines = cases.map(({ name: title, durationMs = 0, outcome, message = "", output = "" }) => {
    const inside =
      outcome === "passed"
        ? ""
        : `<${outcome} message="${escaped(message)}">${escaped(output)}</${outcome}>`;
    return `    <testcase classname="${escaped(name)}" name="${escaped(title)}" time="${durationMs / 1000}">${inside}</testcase>\n`;
  });
  return `  <testsuite name="${escaped(name)}" ${totals(cases)}>\n${lines.join("")}  </testsuite>\n`;
}

function totals(cases: Case[]): string {
  const count = (outcome: Case["outcome"]): number =>
    cases.filter((each) => each.outcome === outcome).length;
  return `tests="${cases.length}" failures="${count("failure")}" errors="0" skipped="${count("skipped")}"`;
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

function escaped(text: string): string {
  return withoutControls(redact(text))
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "") // XML cannot represent these characters
    .replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}
