// The gates that need no model. `verify` and every workflow judge a change through `prove`.

import type { ProofResult } from "../../store/progress.ts";
import { visible } from "../../store/settings/resolve.ts";
import { MachineError } from "../../system/errors.ts";
import { hashOf } from "../../system/hash.ts";
import { literalPattern } from "../../system/literal-pattern.ts";
import { pathsOf } from "../../workspace/change.ts";
import { excerptOf, failures, resultInWords } from "../checks.ts";
import {
  type Compared,
  type CompareRequest,
  compareRuns,
  MOST_FAILURES_NAMED,
} from "../test-guard/compare.ts";
import { type SortedChanges, sortChanges } from "../test-guard/harness.ts";
import { removedAssertions } from "../test-guard/removed-assertions.ts";
import { type Diff, readDiff } from "./diff.ts";
import { type Finding, filesOf, inFiles, leadingTo, resultOf } from "./finding.ts";
import { type MutationLimits, tryMutants } from "./mutate.ts";
import { applyRules } from "./rules/index.ts";

export interface Proof extends Compared {
  result: ProofResult;
  hasChecks: boolean;
  unexamined: Diff["unexamined"];
  /** Every line with an assertion that the tests no longer have, in any language. */
  removedAssertions: string[];
  /** A hash of the files under review. A person's approval is valid only for this exact content. */
  hash: string;
}

export interface ProofRequest extends CompareRequest {
  mutation?: MutationLimits | undefined;
}

export async function prove(request: ProofRequest): Promise<Proof> {
  const sorted = await sortChanges(request);
  const diff = await readDiff(request, sorted);
  const read = await applyRules(diff);

  const ran: Compared = { findings: [], remarks: [], isShown: false };
  for (const result of failures(request.results)) {
    const message = `${result.check.name} ${resultInWords(result)}.`;
    // Lines of dots and the like would push the failure off the screen.
    const output = excerptOf(result).replace(/^[^\p{L}\p{N}\n^]*\n/gmu, "");
    ran.findings.push({ kind: "checks_failed", message, evidence: [output] });
  }
  try {
    const open = withoutHiddenChecks(request);
    if (ran.findings.length === 0 && open.results.length > 0) {
      await compareRuns(open, sorted, ran);
      if (request.mutation) await tryMutants(open, request.mutation, { diff, sorted }, ran);
    }
  } catch (error) {
    if (!(error instanceof MachineError)) throw error;
    const { harness, tests, source } = sorted;
    ran.isInconclusive = true;
    ran.findings.push({
      kind: "check_changed",
      ...inFiles(pathsOf(harness.length > 0 ? harness : [...tests, ...source])),
      message: `The comparison with the starting code could not run: ${error.message}`,
      evidence: [],
    });
  }

  // A test that was failing before shows the change as well as a new one does.
  const findings = merged(read, ran).filter(({ kind }) => kind !== "no_test" || !ran.isShown);
  return {
    ...ran,
    findings,
    result: resultOf(findings, ran.isShown),
    hasChecks: request.results.length > 0,
    unexamined: diff.unexamined,
    removedAssertions: await removedAssertions(request, sorted),
    hash: hashOfReviewed(findings, sorted, ran),
  };
}

/** The agent cannot have weakened a hidden check, and a comparison would tell it about the tests. */
function withoutHiddenChecks(request: ProofRequest): ProofRequest {
  const { settings, results } = request;
  return {
    ...request,
    settings: { ...settings, checks: visible(settings.checks) },
    results: results.filter(({ check }) => !check.hidden),
  };
}

function hashOfReviewed(
  findings: Finding[],
  { harness, tests, source }: SortedChanges,
  ran: Compared,
): string {
  const versions = new Map(
    [...harness, ...tests, ...source].map(({ path, after }) => [path, after]),
  );
  const reviewed = new Set(leadingTo("review", findings).flatMap(filesOf));
  const content = [...new Set([...versions.keys(), ...reviewed])]
    .filter((path) => reviewed.has(path))
    .map((path) => [path, versions.has(path) ? versions.get(path) : "ignored"]);
  // Stored approvals hold this hash, with these words in it.
  return hashOf([ran.isInconclusive ? "inconclusive" : "bent", content]);
}

/**
 * One cause gives one finding, so a run that only confirms a rule becomes that rule's evidence. It
 * must confirm nothing more, since excusing the rule's finding then excuses the run's too.
 */
function merged(read: Finding[], { findings: ran, lostTests = 0 }: Compared): Finding[] {
  const silenced = read.filter(({ kind }) => kind === "test_skipped" || kind === "test_deleted");
  const named = read.filter(({ tests }) => tests);
  const namesIn = (findings: Finding[]): string[] => findings.flatMap(({ tests = [] }) => tests);
  const causeOf = ({ kind, evidence }: Finding): Finding | undefined => {
    if (kind === "test_deleted")
      return lostTests <= namesIn(silenced).length ? silenced[0] : undefined;
    if (kind !== "expectations_changed") {
      return kind === "check_changed" ? undefined : read.find((finding) => finding.kind === kind);
    }
    const isNamed = (line: string): boolean =>
      namesIn(named).some((name) =>
        new RegExp(`[ :]${literalPattern(name)}($| \\(| - | \\.\\.\\.)`).test(line),
      );
    const areAllKnown = evidence.length > 0 && evidence.length < MOST_FAILURES_NAMED;
    return areAllKnown && evidence.every(isNamed) ? named[0] : undefined;
  };

  const own = ran.filter((finding) => {
    const cause = causeOf(finding);
    cause?.evidence.push(finding.message);
    return !cause;
  });
  const weakened = own.filter(({ kind }) => kind === "check_weakened").flatMap(filesOf);
  const isSaidBetter = ({ kind, file = "" }: Finding): boolean =>
    kind === "check_changed" && weakened.includes(file);
  return [...read.filter((finding) => !isSaidBetter(finding)), ...own];
}
