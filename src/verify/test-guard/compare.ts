// Runs the checks on mixtures of old and new files, to see why they pass.

import { counted, oneLine, shortList } from "../../system/text.ts";
import { pathsOf } from "../../workspace/change.ts";
import { type CheckContext, type CheckResult, excerptOf, failures, namesOf } from "../checks.ts";
import { type Finding, inFiles } from "../proof/finding.ts";
import { addedExit, silencedFiles } from "./early-exit.ts";
import type { Comparison, Outcome, SortedChanges } from "./harness.ts";
import { type StartingOutcome, Trials, withCounts } from "./trials.ts";

export interface Compared {
  findings: Finding[];
  /** Notes that do not count against the change. */
  remarks: string[];
  /** Whether a check failed without the change. Undefined if that was not tried. */
  red?: boolean;
  /** That failure is known to come from the lack of the change, and not from the checkout. */
  isShown: boolean;
  /** A run that was needed could not be made. */
  isInconclusive?: boolean;
  /** How many fewer tests run than on the starting code. */
  lostTests?: number;
  /** How the checks fared on the starting code. */
  start?: StartingOutcome[];
}

export interface CompareRequest extends Comparison {
  /** The results on the code as it is now. */
  results: CheckResult[];
  context: CheckContext;
  /** Whether to run the new tests on the starting code. */
  redIsWanted: boolean;
  /** New files that git ignores, which the commit will therefore lack. */
  hiddenFiles: string[];
}

/** Adds to `report` as it goes, so that a run that cannot be made loses no earlier finding. */
export async function compareRuns(
  request: CompareRequest,
  sorted: SortedChanges,
  report: Compared,
): Promise<void> {
  const { harness, tests, source } = sorted;
  const now = withCounts(request.results);
  const changed = [...harness, ...tests, ...source];
  if (changed.length + request.hiddenFiles.length === 0) return;

  const trials = new Trials(request, request.context);
  const doubts = (start: StartingOutcome[]): Finding[] => [
    ...maskedFailures(start, now),
    ...fewerTests(start, now, "now").map((message) => ({
      kind: "test_deleted" as const,
      ...inFiles(pathsOf(harness.length > 0 ? harness : changed)),
      message,
      evidence: [],
    })),
  ];
  // Earlier results save a run, but no work is blamed on their evidence alone.
  const recalled = await trials.recallStartingCode();
  const start = doubts(recalled).length === 0 ? recalled : await trials.startingCode();
  report.start = start;
  report.lostTests = start.reduce(
    (lost, { count }, at) => lost + Math.max(0, (count?.ran ?? 0) - (now[at]?.count?.ran ?? 0)),
    0,
  );
  report.findings.push(...doubts(start));
  if (maskedFailures(start, now).length > 0) return;

  const exits = await signsOfEarlyExit(request, sorted, start, now);
  if (harness.length > 0) {
    const old = await trials.oldHarnessOnNewCode(sorted);
    const whole = old.map((outcome, at) => (outcome.isNarrowed ? (now[at] as Outcome) : outcome));
    if (failures(old).length > 0) await blameHarness(trials, sorted, failures(old), report);
    else if (doubts(start).length === 0)
      exits.push(...fewerTests(start, whole, "with the original tests"));
  }
  for (const message of exits) {
    const place = inFiles(pathsOf([...harness, ...source]));
    report.findings.push({ kind: "forced_exit", ...place, message, evidence: [] });
  }

  await tryWithoutHiddenFiles(trials, request.hiddenFiles, report);

  const uncounted = now.filter((outcome, index) => outcome.count && !start[index]?.count);
  if (uncounted.length > 0) {
    report.remarks.push(
      `on the starting code, ${namesOf(uncounted)} reported no count of tests to compare with`,
    );
  }
  if (request.redIsWanted) await runNewTestsOnOldCode(trials, sorted, { start, now }, report);
}

/** A project that tests a test runner prints failures on purpose, and so it did before. */
function maskedFailures(start: StartingOutcome[], now: Outcome[]): Finding[] {
  return now.flatMap((outcome, index) => {
    const { check, count } = outcome;
    const earlier = start[index];
    if (!count?.failed || (earlier?.passed && earlier.count?.failed)) return [];
    const message = `${check.name} exits 0, although it reports ${counted(count.failed, "failed test")}.`;
    return { kind: "checks_failed", message, evidence: [excerptOf(outcome)] };
  });
}

function fewerTests(start: StartingOutcome[], later: Outcome[], when: string): string[] {
  return start.flatMap(({ check, count }, index) => {
    const ran = later[index]?.count?.ran ?? 0;
    if (!count || ran >= count.ran) return [];
    return `Fewer tests run: ${check.name} ran ${counted(count.ran, "test")} on the starting code, and ${ran} ${when}.`;
  });
}

async function signsOfEarlyExit(
  request: Comparison,
  sorted: SortedChanges,
  start: StartingOutcome[],
  now: Outcome[],
): Promise<string[]> {
  const silenced = silencedFiles(request.workspace.root, now, start);
  if (silenced.length > 0) return [`${shortList(silenced)} passed although no test in it ran.`];
  if (now.some(({ count }) => count && count.ran > 0)) return [];
  const exit = await addedExit(request, sorted);
  return exit
    ? [
        `The source can now end the process with success (${oneLine(exit)}), and the checks report no count of tests.`,
      ]
    : [];
}

async function blameHarness(
  trials: Trials,
  { harness }: SortedChanges,
  failed: Outcome[],
  report: Compared,
): Promise<void> {
  const place = inFiles(pathsOf(harness));
  const real = await trials.confirmed(failed);
  if (real.length === 0) {
    const message = `The test harness changed, and the comparison is inconclusive: ${namesOf(failed)} cannot pass in a private checkout. \`copy\`, \`build\` or \`setup\` may help.`;
    report.findings.push({ kind: "check_changed", ...place, message, evidence: [] });
    report.isInconclusive = true;
    return;
  }
  const evidence = real.flatMap(failingLines);
  report.findings.push(
    harness.every(({ isConfiguration }) => isConfiguration)
      ? {
          kind: "check_weakened",
          ...place,
          message: `${namesOf(real)} passes only with this change to how it runs.`,
          evidence,
        }
      : {
          kind: "expectations_changed",
          ...place,
          message: `The tests expect something different now: with the original ones, ${namesOf(real)} fails on the new code.`,
          evidence,
        },
  );
}

const FAILURE =
  /^\s*(not ok \d+|✖ (?!failing)|--- FAIL|FAILED |FAIL:|ERROR:|● |× |\d+\) |test .* FAILED$|\[ERROR\] +\w+\.\w+)/;

export const MOST_FAILURES_NAMED = 5;

/** The lines of the output that name failed tests. */
function failingLines(outcome: Outcome): string[] {
  const lines = excerptOf(outcome, 1 << 18).split("\n");
  return [
    ...new Set(lines.filter((line) => FAILURE.test(line)).map((line) => oneLine(line))),
  ].slice(0, MOST_FAILURES_NAMED);
}

async function tryWithoutHiddenFiles(
  trials: Trials,
  hidden: string[],
  report: Compared,
): Promise<void> {
  const without = hidden.length > 0 ? failures(await trials.newCode()) : [];
  if (without.length === 0 || failures(await trials.newCodeWith(hidden)).length > 0) return;
  report.findings.push({
    kind: "check_weakened",
    ...inFiles(hidden),
    message: `${namesOf(without)} passes only with new files that git ignores, which the commit would lack: ${shortList(hidden)}.`,
    evidence: [],
  });
}

async function runNewTestsOnOldCode(
  trials: Trials,
  sorted: SortedChanges,
  { start, now }: { start: StartingOutcome[]; now: Outcome[] },
  report: Compared,
): Promise<void> {
  const wasRed = failures(start).length > 0;
  const hasNewTests = sorted.tests.length > 0;
  if (!wasRed && (!hasNewTests || sorted.source.length === 0)) {
    report.red = false;
    report.remarks.push(
      hasNewTests
        ? "only tests changed, so there is no other change for them to show"
        : "no test was added, and the checks already passed on the starting code",
    );
    return;
  }

  const tried = hasNewTests ? failures(await trials.newTestsOnOldCode(sorted)) : [];
  // The change may fix a test that it leaves as it was.
  const fixesOldTest = tried.length === 0 && wasRed;
  const wholeSuite = (): Promise<Outcome[]> =>
    hasNewTests ? trials.newTestsOnOldCode(sorted, "whole") : trials.startingCode();
  const failed = fixesOldTest ? failures(await wholeSuite()) : tried;
  report.red = failed.length > 0;

  // Where tests are counted, a linter's failure shows nothing, and nor does finding no tests.
  // New tests may fail to compile, and then there is no count.
  const counting = now.filter(({ count }) => count).map(({ check }) => check.name);
  const byTests = failed.filter(
    ({ check, count }) =>
      counting.length === 0 ||
      (counting.includes(check.name) && (count ? count.failed > 0 : !fixesOldTest)),
  );
  const real = await trials.confirmed(byTests);
  report.isShown = real.length > 0;
  if (report.isShown) {
    const which = fixesOldTest ? "the checks" : "the new tests";
    report.remarks.push(`${which} fail on the starting code, and pass with the change`);
  } else if (byTests.length > 0) {
    report.remarks.push(
      `${namesOf(failed)} cannot pass in a private checkout, so failing on the starting code shows nothing`,
    );
  } else if (sorted.tests.some(({ before, swapped }) => swapped && !before)) {
    report.remarks.push("tests inside a new source file cannot be run on the starting code");
  } else if (hasNewTests && sorted.source.length > 0) {
    report.findings.push({
      kind: "not_red",
      ...inFiles(pathsOf(sorted.tests)),
      message:
        "The changed tests also pass on the starting code, as they would after a refactoring.",
      evidence: [],
    });
  }
}
