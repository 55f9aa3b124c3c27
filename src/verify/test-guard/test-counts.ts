// Reads how many tests ran from what a test runner printed. Skipped tests did not run.

import type { TestCount } from "../../store/progress.ts";

type Counts = Pick<TestCount, "ran" | "failed">;

function sum(output: string, pattern: RegExp): number {
  return [...output.matchAll(pattern)].reduce((total, [, amount]) => total + Number(amount), 0);
}

function occurrences(output: string, pattern: RegExp): number {
  return output.match(pattern)?.length ?? 0;
}

/** Makes a parser for a runner's summary. `line` finds it, and `patterns` read its numbers. */
function summary(line: RegExp, patterns: { ran: RegExp; failed: RegExp; skipped?: RegExp }) {
  return (output: string): Counts | undefined => {
    const text = output.match(line)?.join("\n");
    if (!text) return undefined;
    const skipped = patterns.skipped ? sum(text, patterns.skipped) : 0;
    return { ran: sum(text, patterns.ran) - skipped, failed: sum(text, patterns.failed) };
  };
}

const PASSED_AND_FAILED = { ran: /(\d+) (?:passed|failed)/g, failed: /(\d+) failed/g };

// node:test counts a file in which no test ran, or which did not load, as one test of that name.
const FILE_AS_TEST =
  /^(ok|not ok|✔|✖) (?:\d+ - )?(\/.*\.[cm]?[jt]s|\S*(?:test|spec)\S*\.[cm]?[jt]s)(?: \([\d.]+m?s\))?$/gm;

function filesAsTests(output: string): Map<string, boolean> {
  return new Map(
    [...output.matchAll(FILE_AS_TEST)].map(([, mark, file = ""]) => [
      file,
      mark === "ok" || mark === "✔",
    ]),
  );
}

function nodeTest(output: string): Counts | undefined {
  const counts = summary(/^[#ℹ] (pass|fail|cancelled) +\d+$/gm, {
    ran: /(\d+)/g,
    failed: /(?:fail|cancelled) +(\d+)/g,
  })(output);
  return counts && { ...counts, ran: Math.max(0, counts.ran - filesAsTests(output).size) };
}

function goTest(output: string): Counts | undefined {
  if (output.includes("=== RUN")) {
    // Not anchored: a result follows a test's unfinished line, and with -json it is inside a string.
    return {
      ran: occurrences(output, /--- (PASS|FAIL): /g),
      failed: occurrences(output, /--- FAIL: | \[(build|setup) failed\]/g),
    };
  }
  // Without -v, Go reports only packages.
  if (!/^(ok|FAIL|\?) *\t\S+\s/m.test(output)) return undefined;
  const ran = occurrences(output, /^(ok|FAIL) *\t\S+\t(\(cached\)|[\d.]+s)(?!.*no tests to run)/gm);
  return { ran, failed: occurrences(output, /^FAIL\t/gm) };
}

const RUNNERS: ((output: string) => Counts | undefined)[] = [
  nodeTest,
  goTest,
  summary(/^\s*Tests:? +\d+ [a-z]+.*$/gm, PASSED_AND_FAILED), // jest, vitest
  summary(/^test result: .*$/gm, PASSED_AND_FAILED), // cargo
  // pytest, where an error is a fixture or a file that failed before any test could run
  summary(/^[= ]*(\d+ [a-z ]+(, \d+ [a-z ]+)*|no tests ran) in [\d.]+ ?s.*$/gm, {
    ran: PASSED_AND_FAILED.ran,
    failed: /(\d+) (?:failed|error)/g,
  }),
  summary(/^\s+\d+ (passing|failing)\b/gm, { ran: /(\d+)/g, failed: /(\d+) failing/g }), // mocha
  summary(/^ \d+ (pass|fail)$/gm, { ran: /(\d+)/g, failed: /(\d+) fail/g }), // bun
  // unittest
  summary(/^(Ran \d+ tests? in .*|(OK|FAILED) \(\w+=.*\))$/gm, {
    ran: /Ran (\d+)/g,
    failed: /[(,] ?(?:failures|errors)=(\d+)/g,
    skipped: /skipped=(\d+)/g,
  }),
  // RSpec, minitest, ExUnit, bats
  summary(/^\d+ (examples?|runs|tests?|specs?), .*\d+ failures?.*$/gm, {
    ran: /^(\d+)/gm,
    failed: /(\d+) (?:failure|error)/g,
    skipped: /(\d+) (?:pending|skip|excluded)/g,
  }),
  // Maven, PHPUnit
  summary(/^(\[\w+\] )?(Tests( run)?: \d+, (?!.*Time elapsed).*|OK \(\d+ tests?,.*)$/gm, {
    ran: /(?:Tests(?: run)?: |OK \()(\d+)/g,
    failed: /(?:Failures|Errors): (\d+)/g,
    skipped: /Skipped: (\d+)/g,
  }),
  summary(/^(Passed|Failed)! +- .*$/gm, {
    ran: /(?:Passed|Failed): +(\d+)/g,
    failed: /Failed: +(\d+)/g,
  }), // dotnet
];

/** Parsers for custom runners, tried only if no known runner is recognised. */
const FALLBACK_PARSERS = [
  summary(/^.*\b\d+ (tests? )?passed\b.*$/gm, {
    ran: /(\d+) (?:tests? )?(?:passed|failed)/g,
    failed: /(\d+) (?:tests? )?failed/g,
  }),
  (output: string): Counts | undefined => {
    const ran = occurrences(output, /^(not )?ok \d+(?!.*# *(skip|todo))/gim);
    return ran > 0 ? { ran, failed: occurrences(output, /^not ok \d+/gm) } : undefined;
  },
];

/** What a tool that runs several packages' scripts puts before each line of their output. */
const PREFIXES = [
  /^[\w@.][\w@./-]* (?:[\w-]+:)?(?:test|check|spec|unit|e2e|cover|verify|ci\b)[\w:.-]*: /, // pnpm
  /^@?[\w./-]+:[a-z][\w:.-]*: /, // turbo
  /^@[\w.-]+\/[\w.-]+: /, // lerna, nx
  /^(?:➤ YN\d+: )?\[[\w@./:-]+ *\]:? /, // concurrently, yarn
];

function withoutPrefix(line: string): string {
  return line.replace(PREFIXES.find((prefix) => prefix.test(line)) ?? "", "");
}

const LONGEST_SUMMARY = 1000;

/** Undefined if the output has no recognisable test summary. */
export function countTests(printed: string): TestCount | undefined {
  const output = printed
    .split("\n")
    .filter((line) => line.length <= LONGEST_SUMMARY)
    .map(withoutPrefix)
    .join("\n");
  const known = RUNNERS.flatMap((read) => read(output) ?? []);
  const found =
    known.length > 0 ? known : FALLBACK_PARSERS.flatMap((read) => read(output) ?? []).slice(0, 1);
  if (found.length === 0) return undefined;
  return {
    ran: found.reduce((total, { ran }) => total + ran, 0),
    failed: found.reduce((total, { failed }) => total + failed, 0),
    silentFiles: [...filesAsTests(output)].flatMap(([file, passed]) => (passed ? file : [])),
  };
}
