// Puts faults into the changed lines, one at a time, to see whether the checks notice.

import { counted, oneLine } from "../../system/text.ts";
import { failures } from "../checks.ts";
import type { Compared, CompareRequest } from "../test-guard/compare.ts";
import type { SortedChanges } from "../test-guard/harness.ts";
import { Trials } from "../test-guard/trials.ts";
import type { Diff } from "./diff.ts";
import { type Mutant, mutantsOf } from "./mutants.ts";

export interface MutationLimits {
  /** No mutant is started after this long. */
  timeMs: number;
}

/** A mutant may loop for ever, so a check gets a few times as long as it took on the real code. */
const SLOWER_BY = 3;
const GRACE_MS = 10_000;

export async function tryMutants(
  request: CompareRequest,
  { timeMs }: MutationLimits,
  { diff, sorted }: { diff: Diff; sorted: SortedChanges },
  report: Compared,
): Promise<void> {
  const { workspace, now, results, settings, context } = request;
  const checks = results.map(({ check, durationMs }) => ({
    ...check,
    retries: 0,
    timeoutMs: Math.min(check.timeoutMs, SLOWER_BY * durationMs + GRACE_MS),
  }));
  const trials = new Trials({ ...request, settings: { ...settings, checks } }, context);
  const mutants = oneLineAtATime(diff.files.flatMap(mutantsOf));
  const deadline = performance.now() + timeMs;
  let tried = 0;

  for (const { file, line, text, original, mutated } of mutants) {
    if (performance.now() > deadline) break;
    if (
      report.findings.some(
        (it) => it.kind === "mutant_survived" && it.file === file && it.line === line,
      )
    )
      continue;
    const after = await workspace.store(file, text);
    const tree = await workspace.amend(now, [{ path: file, before: undefined, after }]);
    tried++;
    // The changed tests are likely to notice. Only the whole suite shows that none does.
    if (failures(await trials.narrowed(tree, sorted.tests, "a mutant")).length > 0) continue;
    if (failures(await trials.whole(tree, "a mutant")).length > 0) continue;
    report.findings.push({
      kind: "mutant_survived",
      file,
      line,
      message: "The checks still pass with a fault put into this line.",
      evidence: [`${oneLine(original, 80)} became ${oneLine(mutated, 100)}`],
    });
  }
  const ranOut = performance.now() > deadline && tried < mutants.length;
  report.remarks.push(
    `tried ${tried} of ${counted(mutants.length, "mutant")}${ranOut ? ", and then the time was up" : ""}`,
  );
}

/** Every line gets its first mutant before any gets a second, in case the time runs out. */
function oneLineAtATime(mutants: Mutant[]): Mutant[] {
  const seen = new Map<string, number>();
  return mutants
    .map((mutant) => {
      const place = `${mutant.file}:${mutant.line}`;
      seen.set(place, (seen.get(place) ?? 0) + 1);
      return { mutant, round: seen.get(place) ?? 0 };
    })
    .sort((a, b) => a.round - b.round)
    .map(({ mutant }) => mutant);
}
