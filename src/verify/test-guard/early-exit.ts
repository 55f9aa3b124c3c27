// Source code that exits the test process with code 0 passes every check. A lower test count
// usually reveals that. This file covers the two cases in which the count does not.

import { join } from "node:path";
import { KIB, MIB, readClipped } from "../../system/text.ts";
import { pathsOf } from "../../workspace/change.ts";
import type { Comparison, Outcome, SortedChanges } from "./harness.ts";
import type { StartingOutcome } from "./trials.ts";

const USES_TEST_RUNNER = /\b(test|it)\(\s*['"`]/;
const EXIT = String.raw`\b(?:process\.(?:exit|reallyExit)|sys\.exit|os\._exit|raise SystemExit|exit)(?: 0|\( *0? *\))`;
const EXIT_ON_LOADING = new RegExp(String.raw`^\+(?:\S.*; *)?${EXIT}`, "m");
const EXIT_ANYWHERE = new RegExp(String.raw`^\+(?!\s*(?:#|//|\*)).*${EXIT}`, "m");
const SCRIPT_FILE = /\.([cm]?[jt]s|py|rb|php)$/;

/**
 * Test files that now pass without running a test. The count misses these if they ran no test
 * before either, as when they imported a module that did not exist yet.
 */
export function silencedFiles(root: string, now: Outcome[], start: StartingOutcome[]): string[] {
  const silentIn = (outcomes: StartingOutcome[]): string[] =>
    outcomes.flatMap(({ count }) => count?.silentFiles ?? []);
  return silentIn(now)
    .filter((file) => !silentIn(start).includes(file))
    .filter((file) => USES_TEST_RUNNER.test(readClipped(join(root, file), 256 * KIB)));
}

/** Finds a newly added exit with code 0, for checks that print no test count. */
export async function addedExit(
  { workspace, start, now }: Comparison,
  { source, scripts }: SortedChanges,
): Promise<string | undefined> {
  const paths = pathsOf(source).filter((path) => SCRIPT_FILE.test(path));
  const diff = await workspace.diff({ from: start, to: now, paths, limit: 4 * MIB });
  // A test script can call into the source, so there an exit inside a function ends it too.
  const loadsSource = scripts.some((path) => SCRIPT_FILE.test(path) && !paths.includes(path));
  return (loadsSource ? EXIT_ANYWHERE : EXIT_ON_LOADING).exec(diff)?.[0].slice(1);
}
