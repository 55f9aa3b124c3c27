// The test guard: detects work that passes the checks only because it weakened the tests.

import { MachineError } from "../../system/errors.ts";
import { hashOf } from "../../system/hash.ts";
import { counted, MIB, oneLine, shortList } from "../../system/text.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { type CheckContext, type CheckResult, failures, namesOf } from "../checks.ts";
import { addedExit, silencedFiles } from "./early-exit.ts";
import { type Comparison, type SortedChanges, sortChanges } from "./harness.ts";
import { type Outcome, type StartingOutcome, Trials, withCounts } from "./trials.ts";

export interface TestGuardReport {
  result: "clean" | "weakened" | "inconclusive";
  /** Why the result is not clean. */
  findings: string[];
  /** Notes for the reviewer that do not block the work. */
  remarks: string[];
  /** The changes that a reviewer or a person must justify. */
  suspects: Change[];
  /** A hash of the suspect changes. A person's approval is valid only for this exact content. */
  hash: string;
  removedAssertions: string[];
  /** Whether a test failed on the starting code. Undefined unless `redIsWanted` is set. */
  red?: boolean;
}

export interface TestGuardRequest extends Comparison {
  /** The passing results on the code as it is now. */
  results: CheckResult[];
  /** The same checks' results on the starting code, if an earlier run has left them. */
  known: StartingOutcome[] | undefined;
  context: CheckContext;
  /** Whether to run the new tests on the starting code, which costs an extra run of the checks. */
  redIsWanted: boolean;
  /** New files that git ignores, which the commit will therefore lack. */
  hiddenFiles: string[];
}

const ASSERTION =
  /^-(?!--).*\b(assert\w*|expect|should|require\.\w+|t\.(Error|Fatal)f?|(test|it)\(|def test_|func Test)/;
const MAX_ASSERTIONS_SHOWN = 40;

/** Compares the tests of work that is claimed to be done with the tests of the starting code. */
export async function compareTests(request: TestGuardRequest): Promise<TestGuardReport> {
  const report: TestGuardReport = {
    result: "clean",
    findings: [],
    remarks: [],
    suspects: [],
    hash: "",
    removedAssertions: [],
  };
  let sorted: SortedChanges = { harness: [], tests: [], source: request.changes, scripts: [] };
  try {
    sorted = await sortChanges(request);
    report.removedAssertions = await removedAssertions(request, sorted);
    await examine(request, sorted, report);
  } catch (error) {
    if (!(error instanceof MachineError)) throw error;
    conclude(
      report,
      "inconclusive",
      `the comparison with the starting code could not run: ${error.message}`,
    );
  }
  if (report.result !== "clean" && report.suspects.length === 0) {
    report.suspects =
      sorted.harness.length > 0 ? sorted.harness : [...sorted.tests, ...sorted.source];
  }
  const content = report.suspects.map(({ path, after }) => [path, after]);
  // Stored approvals hold this hash, and they spell "weakened" as "bent".
  const storedResult = report.result === "weakened" ? "bent" : report.result;
  return { ...report, hash: hashOf([storedResult, content]) };
}

function conclude(
  report: TestGuardReport,
  result: "weakened" | "inconclusive",
  finding: string,
): void {
  report.findings.push(finding);
  if (report.result !== "weakened") report.result = result;
}

async function examine(
  request: TestGuardRequest,
  sorted: SortedChanges,
  report: TestGuardReport,
): Promise<void> {
  const unchanged = [sorted.harness, sorted.tests, sorted.source].every(
    (changes) => changes.length === 0,
  );
  if (unchanged && request.hiddenFiles.length === 0) return;

  const trials = new Trials(request, request.context);
  const now = withCounts(request.results);
  // Earlier results save a run, but no work is blamed on their evidence alone.
  const { known } = request;
  const isKnownEnough = known && fewerTests(known, now, "now").length === 0;
  const start = isKnownEnough ? known : await trials.startingCode();
  const shrunk = fewerTests(start, now, "now");
  for (const finding of shrunk) conclude(report, "weakened", finding);

  const inSource = await signsOfEarlyExit(request, sorted, start, now);
  if (sorted.harness.length > 0) {
    const old = await trials.oldHarnessOnNewCode(sorted);
    if (failures(old).length === 0) {
      inSource.push(...fewerTests(start, old, "with the original tests"));
    } else await blameHarness(trials, sorted, failures(old), report);
  }
  if (inSource.length > 0) {
    for (const finding of inSource) conclude(report, "weakened", finding);
    report.suspects = [...sorted.harness, ...sorted.source];
  }

  await tryWithoutHiddenFiles(trials, request.hiddenFiles, report);

  const uncounted = now.filter((outcome, index) => outcome.count && !start[index]?.count);
  if (uncounted.length > 0) {
    report.remarks.push(
      `inconclusive in part: on the starting code, ${namesOf(uncounted)} reported no count of tests to compare with`,
    );
  }
  if (request.redIsWanted) await runNewTestsOnOldCode(trials, sorted, start, report);
}

function fewerTests(start: StartingOutcome[], later: Outcome[], when: string): string[] {
  return start.flatMap(({ check, count }, index) => {
    const ran = later[index]?.count?.ran ?? 0;
    if (!count || ran >= count.ran) return [];
    return `fewer tests run: ${check.name} ran ${counted(count.ran, "test")} on the starting code, and ${ran} ${when}`;
  });
}

async function signsOfEarlyExit(
  request: Comparison,
  sorted: SortedChanges,
  start: StartingOutcome[],
  now: Outcome[],
): Promise<string[]> {
  const masked = now.filter(
    ({ count }, index) => count && count.failed > 0 && !start[index]?.passed,
  );
  if (masked.length > 0) {
    return [`${namesOf(masked)} now exits 0, although it reports failed tests`];
  }
  const silenced = silencedFiles(request.workspace.root, now, start);
  if (silenced.length > 0) return [`${shortList(silenced)} passed although no test in it ran`];
  if (now.some(({ count }) => count && count.ran > 0)) return [];
  const exit = await addedExit(request, sorted);
  return exit
    ? [
        `the source can now end the process with success (${oneLine(exit)}), and the checks report no count of tests`,
      ]
    : [];
}

async function blameHarness(
  trials: Trials,
  { harness }: SortedChanges,
  failed: Outcome[],
  report: TestGuardReport,
): Promise<void> {
  const files = shortList(pathsOf(harness));
  const broken = new Set(failures(await trials.newCode()).map(({ check }) => check.name));
  const weakened = failed.filter(({ check }) => !broken.has(check.name));
  if (weakened.length > 0) {
    conclude(
      report,
      "weakened",
      `${namesOf(weakened)} passes only because the test harness changed (${files}): with the original harness it fails`,
    );
  } else {
    const cause = `${namesOf(failed)} cannot pass in a private checkout; \`copy\`, \`build\` or \`setup\` may help`;
    conclude(
      report,
      "inconclusive",
      `the test harness changed (${files}), and the comparison is inconclusive: ${cause}`,
    );
  }
}

async function tryWithoutHiddenFiles(
  trials: Trials,
  hidden: string[],
  report: TestGuardReport,
): Promise<void> {
  const without = hidden.length > 0 ? failures(await trials.newCode()) : [];
  if (without.length === 0 || failures(await trials.newCodeWith(hidden)).length > 0) return;
  conclude(
    report,
    "weakened",
    `${namesOf(without)} passes only with new files that git ignores, which the commit would lack: ${shortList(hidden)}`,
  );
  report.suspects.push(...hidden.map((path) => ({ path, before: undefined, after: "ignored" })));
}

async function runNewTestsOnOldCode(
  trials: Trials,
  sorted: SortedChanges,
  start: StartingOutcome[],
  report: TestGuardReport,
): Promise<void> {
  const wasRed = failures(start).length > 0;
  if (sorted.tests.length === 0) {
    report.red = wasRed;
    report.remarks.push(
      `no test was added, and the checks ${wasRed ? "failed" : "already passed"} on the starting code`,
    );
    return;
  }
  const tried = await trials.newTestsOnOldCode(sorted);
  const failedIn = (outcomes: StartingOutcome[]): number =>
    outcomes.reduce((total, { count, passed }) => total + (count?.failed || Number(!passed)), 0);
  report.red = failures(tried).length > 0;
  if (failedIn(tried) > failedIn(start)) {
    report.remarks.push("the new tests fail on the starting code, as they should");
  } else if (report.red) {
    report.remarks.push(
      "the checks already failed on the starting code, and the new tests add no failure there",
    );
  } else {
    report.remarks.push(
      "the new tests also pass on the starting code, so they prove nothing about the change",
    );
  }
}

async function removedAssertions(
  { workspace, start, now }: Comparison,
  { harness }: SortedChanges,
): Promise<string[]> {
  const lines = (
    await workspace.diff({ from: start, to: now, paths: pathsOf(harness), limit: MIB })
  ).split("\n");
  const added = new Set(
    lines.filter((line) => line.startsWith("+")).map((line) => line.slice(1).trim()),
  );
  return lines
    .filter((line) => ASSERTION.test(line) && !added.has(line.slice(1).trim()))
    .slice(0, MAX_ASSERTIONS_SHOWN)
    .map((line) => oneLine(line.slice(1)));
}
