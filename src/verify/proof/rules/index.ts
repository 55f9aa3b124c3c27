import type { Diff, Rule } from "../diff.ts";
import type { Finding } from "../finding.ts";
import { changedChecks } from "./changed-checks.ts";
import { emptyTests } from "./empty-tests.ts";
import { forcedExits } from "./forced-exits.ts";
import { deletedTests, removedAssertions } from "./removed-tests.ts";
import { skippedTests } from "./skipped-tests.ts";
import { suppressions } from "./suppressions.ts";
import { detectedTests, testInputs } from "./test-inputs.ts";
import { untestedSource } from "./untested-source.ts";

const RULES: Rule[] = [
  skippedTests,
  removedAssertions,
  emptyTests,
  testInputs,
  detectedTests,
  forcedExits,
  changedChecks,
  deletedTests,
  untestedSource,
  suppressions,
];

export async function applyRules(diff: Diff): Promise<Finding[]> {
  return (await Promise.all(RULES.map((rule) => rule(diff)))).flat();
}
