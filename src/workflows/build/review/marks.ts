// Marks each criterion by what its check did. A model can lower a mark, but never raise it.

import type { Checks } from "../../../attempt/checks.ts";
import type { Guard } from "../../../attempt/guard.ts";
import type { Check } from "../../../store/settings/resolve.ts";
import { MachineError } from "../../../system/errors.ts";
import { oneLine } from "../../../system/text.ts";
import { type CheckResult, failures, resultInWords } from "../../../verify/checks.ts";
import { permittedCheck } from "../../../verify/model-commands.ts";
import {
  type Outcome,
  type SortedChanges,
  sortChanges,
} from "../../../verify/test-guard/harness.ts";
import { Trials } from "../../../verify/test-guard/trials.ts";
import type { Change } from "../../../workspace/change.ts";
import { toleratedChecks, worsened } from "../../committing/baseline.ts";
import type { Criterion } from "../plan.ts";
import type { Reviewing } from "./reviewing.ts";

export type Mark = "✅" | "⚠️" | "❓";

export interface Marked {
  criterion: Criterion;
  mark: Mark;
  evidence: string;
}

/** What a check did in private checkouts. */
export interface Trial {
  /** The control run. If it fails, a failure on the starting code proves nothing. */
  passesOnNewCode: boolean;
  passesOnOldCode: boolean;
  /** Undefined if no test is new or changed. */
  passesWithNewTests: boolean | undefined;
}

export interface Observed {
  /** The check's result on the final code. Undefined if the check may not be run. */
  result: CheckResult | undefined;
  /** The check failed before any work, is allowed to go on failing, and is no worse. */
  isTolerated: boolean;
  isUnmetForCritic: boolean;
  /** A string says why no trial could be made. */
  trial: Trial | string;
}

export function markOf(
  criterion: Criterion,
  { result, isTolerated, isUnmetForCritic, trial }: Observed,
): Marked {
  const marked = (mark: Mark, evidence: string): Marked => ({ criterion, mark, evidence });
  const check = `\`${oneLine(criterion.check ?? "")}\``;

  if (result && !result.passed && !isTolerated) {
    return marked("⚠️", `${check} ${resultInWords(result)}.`);
  }
  if (isUnmetForCritic) return marked("⚠️", "The critic found it unmet.");
  if (!criterion.check) return marked("❓", "It has no check.");
  if (!result) return marked("❓", `${check} may not be run; \`allow_commands\` can allow it.`);
  if (!result.passed) {
    return marked(
      "❓",
      `${check} failed before any work, and still does, which \`baseline: tolerate\` allows.`,
    );
  }

  const passed = `${check} ${resultInWords(result)} on the final code`;
  if (criterion.regression) {
    return marked("✅", `${passed}; as a regression criterion it need not fail before.`);
  }
  if (typeof trial === "string") {
    return marked("❓", `${passed}, but could not be tried on the starting code: ${trial}`);
  }
  if (!trial.passesOnNewCode) {
    return marked(
      "❓",
      `${passed}, but cannot pass in a private checkout, so failing on the starting code shows nothing; \`copy\`, \`build\` or \`setup\` may help.`,
    );
  }
  if (trial.passesWithNewTests === false) {
    return marked("✅", `${passed}, and with the new tests failed on the starting code.`);
  }
  if (trial.passesOnOldCode) {
    return marked(
      "❓",
      `${passed}, but was green before any work${trial.passesWithNewTests ? ", also with the new tests" : ""}.`,
    );
  }
  if (trial.passesWithNewTests) {
    return marked(
      "❓",
      `${passed}, but so it does on the starting code, given only the new tests and scripts.`,
    );
  }
  return marked("✅", `${passed}, and failed on the starting code.`);
}

export async function markCriteria(
  { track, checks, guard, plan, review }: Reviewing,
  results: CheckResult[],
): Promise<Marked[]> {
  const resultOf = ({ check }: Criterion): CheckResult | undefined => {
    const permitted = permittedCheck(check, track.settings);
    return results.find((result) => result.check.run === permitted?.run);
  };
  const toTry = plan.criteria
    .filter(({ regression }) => !regression)
    .flatMap((criterion) => resultOf(criterion) ?? [])
    .filter(({ passed }) => passed);
  const trials = await tryOnStartingCode(checks, guard, [
    ...new Set(toTry.map(({ check }) => check)),
  ]);

  return plan.criteria.map((criterion, index) => {
    const result = resultOf(criterion);
    const trial =
      typeof trials === "string"
        ? trials
        : ((result && trials.get(result.check)) ?? "it was not tried");
    const isTolerated =
      !!result && toleratedChecks(track).includes(result.check.name) && !worsened(track, [result]);
    return markOf(criterion, {
      result,
      isTolerated,
      isUnmetForCritic: review.unmet.includes(index + 1),
      trial,
    });
  });
}

async function tryOnStartingCode(
  runner: Checks,
  guard: Guard,
  checks: Check[],
): Promise<Map<Check, Trial> | string> {
  if (checks.length === 0) return new Map();
  const comparison = await runner.comparison(checks);
  const trials = new Trials(comparison, runner.announcing());

  try {
    const sorted = withoutPrograms(await sortChanges(comparison));
    const mixed = sorted.tests.length > 0 ? await trials.newTestsOnOldCode(sorted) : [];
    const tried = new Map<Check, Trial>();
    for (const [at, check] of checks.entries()) {
      const withNewTests = (await tryWithNewScripts(runner, check, sorted)) ?? mixed[at];
      const own = new Trials(await runner.comparison([check]), runner.announcing());
      // Once the new tests have failed, the starting code by itself has nothing to add.
      const isRed = withNewTests?.passed === false;
      const passesOnOldCode = !isRed && failures(await own.recallStartingCode()).length === 0;
      const failed = isRed ? [withNewTests] : passesOnOldCode ? [] : await own.startingCode();
      tried.set(check, {
        passesOnNewCode: (await own.confirmed(failed)).length === failed.length,
        passesOnOldCode,
        passesWithNewTests: withNewTests?.passed,
      });
    }
    return tried;
  } catch (error) {
    if (error instanceof MachineError) return error.message;
    throw error;
  } finally {
    await guard.enforce();
  }
}

/**
 * A check may run the very program that was changed. Such a file is new code, and not a new test.
 */
function withoutPrograms(sorted: SortedChanges): SortedChanges {
  const isKept = ({ path }: Change): boolean =>
    sorted.isTest(path) || !sorted.scripts.includes(path);
  return { ...sorted, tests: sorted.tests.filter(isKept), harness: sorted.harness.filter(isKept) };
}

/**
 * A check that runs a new script fails on the starting code merely because the script is missing.
 * So for that check, the script is treated as a new test and is copied to the starting code too.
 */
async function tryWithNewScripts(
  runner: Checks,
  check: Check,
  sorted: SortedChanges,
): Promise<Outcome | undefined> {
  const comparison = await runner.comparison([check]);
  const { source, scripts } = await sortChanges(comparison);
  const added = source.filter(({ path, before }) => !before && scripts.includes(path));
  if (added.length === 0) return undefined;

  const trials = new Trials(comparison, runner.announcing());
  const [outcome] = await trials.newTestsOnOldCode({
    ...sorted,
    tests: [...sorted.tests, ...added],
  });
  return outcome;
}
