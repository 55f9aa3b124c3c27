import type { Ruling } from "../../attempt/claim.ts";
import type { Recorder } from "../../attempt/recorder.ts";
import type { Check } from "../../store/settings/resolve.ts";
import { fenced, oneLine } from "../../system/text.ts";
import { type CheckResult, failures, namesOf } from "../../verify/checks.ts";

interface Aspect {
  name: string;
  /** Undefined if it was not reached, or there is nothing to test. */
  passed: boolean | undefined;
  note: string;
}

export interface QualityFacts extends Ruling {
  checks: CheckResult[];
  wereChecksSkipped: boolean;
  tolerated: string[];
  attempt: number;
  maxAttempts: number;
}

const COMPILES = /\b(build|compile|tsc|type-?check|types|mypy|pyright|vet|cargo check)\b/i;

/**
 * Sums up a ruling under eight fixed headings, which the record and the event bus call "gates". It
 * only reports. What can refuse a change is in committing/gates/ and attempt/claim.ts.
 */
export function reportQuality(record: Recorder, facts: QualityFacts): void {
  const gates = aspectsOf(facts);
  record.addSection("Gates", fenced(inWords(gates)));
  record.publish({
    type: "evidence.write",
    status: facts.refusal ? "error" : "accepted",
    gates: Object.fromEntries(gates.map(({ name, passed }) => [name, passed ?? null])),
  });
}

function aspectsOf(facts: QualityFacts): Aspect[] {
  const { verdict, refusal, checks } = facts;
  const category = refusal?.category;
  const approves = verdict && verdict.decision === "APPROVE";
  const isCompile = ({ name, run }: Check): boolean => COMPILES.test(name) || COMPILES.test(run);
  const examined = (text: string | undefined): Omit<Aspect, "name"> => ({
    passed: text ? true : undefined,
    note: text ?? "not examined",
  });
  const met = verdict?.criteria?.filter((criterion) => criterion.met).length;

  const tests = checksAspect(
    checks.filter(({ check }) => !isCompile(check)),
    facts,
  );
  const testsWeakened = category === "tests_bent" || category === "not_red";
  return [
    {
      name: "requirements",
      passed: verdict && approves && category !== "review_refused",
      note: met === undefined ? "not judged" : `${met} judged as met`,
    },
    {
      name: "compile",
      ...checksAspect(
        checks.filter(({ check }) => isCompile(check)),
        facts,
      ),
    },
    {
      name: "tests",
      ...(testsWeakened ? { passed: false, note: "refused by the test guard" } : tests),
    },
    { name: "edge_cases", ...examined(verdict?.edge_cases) },
    {
      name: "security",
      ...(category === "secret"
        ? { passed: false, note: "the scan found a secret" }
        : examined(verdict?.security)),
    },
    { name: "approval", passed: approves, note: verdict?.decision ?? "no verdict" },
    {
      name: "turn_limit",
      passed: facts.attempt <= facts.maxAttempts,
      note: `attempt ${facts.attempt} of ${facts.maxAttempts}`,
    },
    {
      name: "fresh_context",
      passed: verdict && true,
      note: verdict ? "a new process, without the Player's transcript" : "no verdict",
    },
  ];
}

function checksAspect(
  results: CheckResult[],
  { tolerated, wereChecksSkipped }: QualityFacts,
): Omit<Aspect, "name"> {
  if (wereChecksSkipped)
    return { passed: undefined, note: "the work was refused before the checks" };
  if (results.length === 0) return { passed: undefined, note: "no such check" };
  const failed = failures(results);
  if (failed.length === 0) return { passed: true, note: namesOf(results) };
  const isTolerated = failed.every(({ check }) => tolerated.includes(check.name));
  return {
    passed: false,
    note: `${namesOf(failed)} failed${isTolerated ? ", as before the task, which is tolerated" : ""}`,
  };
}

function inWords(gates: Aspect[]): string {
  const word = (passed: Aspect["passed"]): string =>
    passed === undefined ? "not tested" : passed ? "passed" : "failed";
  return gates
    .map(
      ({ name, passed, note }) => `${name.replace("_", " ")}: ${word(passed)} (${oneLine(note)})`,
    )
    .join("\n");
}
