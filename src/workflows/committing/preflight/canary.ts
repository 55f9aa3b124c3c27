// The canary: checks that pass on broken source are testing another copy of it, or nothing. This
// only warns, since a check may have good reason to skip some files.

import { appendFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isOwnPath } from "../../../store/project.ts";
import type { Track } from "../../../store/track.ts";
import { lstatIfPresent } from "../../../system/files.ts";
import { gitList } from "../../../system/git.ts";
import { JudgeCheckout } from "../../../verify/checkout/judge-checkout.ts";
import { failures } from "../../../verify/checks.ts";
import { isRunnerConfiguration, testMatcher } from "../../../verify/test-guard/conventions.ts";
import { contextBeforeAttempts } from "../baseline.ts";
import type { PreflightRun } from "./preflight.ts";

const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|rb|php|swift|cs|c|cc|cpp|ex)$/;
/** Breaking these would fail a check before it reached the code. */
const TOOLING = /(^|\/)(\.[^/]+|[^/]+\.config\.\w+|setup\.py|build\.rs|scripts\/.*)$/;
const GARBAGE = "\n)]} trackloop canary {[(\n";

/** Breaks every source file that is no test, in a private checkout, and runs the checks that pass. */
export async function canaryWarning(
  track: Track,
  run: PreflightRun,
  head: string,
): Promise<string | undefined> {
  const green = (run.preflight?.results ?? []).filter(
    ({ passed, check }) => passed && !check.hidden,
  );
  if (green.length === 0) return undefined;
  const isTest = testMatcher(track.settings.tests);
  const context = {
    ...contextBeforeAttempts(track, run),
    cacheFolder: undefined,
    onResult: undefined,
    onStart: ({ name }: { name: string }) =>
      run.emit({ type: "check.start", name: `${name} (canary)` }),
  };

  return JudgeCheckout.use(track, async (judge) => {
    const { top, root } = judge.checkout;
    await judge.load({ head }, context);
    const files = (await gitList(["ls-files", "-z"], judge.checkout.gitOptions()))
      .filter((path) => SOURCE.test(path) && !TOOLING.test(path))
      .filter((path) => !isTest(path) && !isRunnerConfiguration(path))
      .map((path) => join(top, path))
      .filter(
        (file) => lstatIfPresent(file)?.isFile() && !isOwnPath(track.project, relative(root, file)),
      );
    if (files.length === 0) return undefined;

    for (const file of files) appendFileSync(file, GARBAGE);
    for (const { check } of green) {
      if (failures(await judge.run([{ ...check, retries: 0 }], context)).length > 0)
        return undefined;
    }
    return "The checks still pass in a private checkout when every source file in it is broken. They may be testing another copy, such as an installed one, or nothing at all.";
  });
}
