import type { CriterionReport } from "../store/progress.ts";
import type { Role } from "../store/settings/schema.ts";
import {
  bullets,
  clip,
  fenced,
  KIB,
  numbered,
  oneLine,
  paragraphs,
  shortList,
} from "../system/text.ts";
import { resultsForPrompt } from "../verify/checks.ts";
import { describeChanges } from "../verify/describe-changes.ts";
import { faultsOfApproval } from "../verify/qa-gate.ts";
import type { TestGuardReport } from "../verify/test-guard/compare.ts";
import { type Verdict, verdictSchema } from "../verify/verdict.ts";
import type { Answer } from "./ask.ts";
import type { Attempt } from "./attempt.ts";
import type { Request } from "./call.ts";
import { loadJudge, runProbes } from "./check.ts";
import { askJudge } from "./judge.ts";
import type { Refusal } from "./workflow.ts";

/** The placeholders that every reviewer's template shares. */
export type Dossier = Record<"criteria" | "changes" | "checks" | "probes" | "test_guard", string>;

export interface Reviewer {
  role: Role;
  criteria: string[];
  prompt(dossier: Dossier): string;
  once?: Request["once"];
}

export interface Review {
  /** Undefined if the reviewer changed files. */
  verdict?: Verdict;
  /** Undefined if the work is approved. */
  refusal?: Refusal;
}

const FEEDBACK_LIMIT = 6 * KIB;
const MOST_FILES_LISTED = 200;

/** Gets a verdict on the work, and holds an approval to the QA gate. */
export async function review(
  attempt: Attempt,
  reviewer: Reviewer,
  tests: TestGuardReport | undefined,
  toJustify: string[],
): Promise<Answer<Review>> {
  const { role, criteria } = reviewer;
  const { settings } = attempt.track;
  const prompt = reviewer.prompt(
    await gatherDossier(attempt, criteria, describeTests(tests, toJustify)),
  );
  const checkout = await loadJudge(attempt);
  const agents = attempt.track.paths.checkout;
  const { root, top } = checkout?.checkout ?? {
    root: agents.root,
    top: agents.repository?.top,
  };
  const answer = await askJudge(attempt, {
    checkout,
    role,
    prompt,
    schema: verdictSchema,
    once: reviewer.once,
  });
  if (!answer.ok) return answer;

  attempt.findings.judgedBy = role;
  const refused = (reason: string, verdict?: Verdict): Answer<Review> => ({
    ok: true,
    reply: {
      verdict,
      refusal: { category: "review_refused", reason: clip(reason, FEEDBACK_LIMIT) },
    },
  });
  if (answer.reply.void) return refused(`The ${role} changed files, so its verdict is void.`);

  const verdict = answer.reply.data;
  attempt.addSection(
    `Verdict of the ${role}`,
    paragraphs(
      fenced(JSON.stringify(verdict, null, 2), "json"),
      numbered(criteria.map((text) => oneLine(text, 1000))),
    ),
  );
  attempt.findings.criteria = reportCriteria(criteria, verdict);
  if (verdict.decision !== "APPROVE") {
    return refused(`The ${role} said ${verdict.decision}: ${verdict.feedback}`, verdict);
  }

  const faults = faultsOfApproval(verdict, {
    criteria: criteria.length,
    checks: settings.checks.map(({ name }) => name),
    probes: settings.probes.map(({ name }) => name),
    root,
    within: [top ?? root],
    toJustify,
  });
  if (faults.length === 0) return { ok: true, reply: { verdict } };
  attempt.findings.criteria = undefined;
  return refused(`The ${role}'s approval is void: ${faults.join("; ")}.`, verdict);
}

/** A refusal that names no criterion counts against them all. */
function reportCriteria(
  criteria: string[],
  { criteria: said = [], feedback = "" }: Verdict,
): CriterionReport[] {
  return criteria.map((text, index) => {
    const entry = said.find(({ id }) => id === index + 1);
    const met = said.length > 0 ? entry?.met : false;
    return {
      text,
      met,
      reason:
        met === undefined
          ? undefined
          : oneLine(met ? (entry?.evidence.join(", ") ?? "") : feedback, 500),
    };
  });
}

async function gatherDossier(
  attempt: Attempt,
  criteria: string[],
  testGuard: string,
): Promise<Dossier> {
  const probes = await runProbes(attempt);
  if (probes.length > 0) attempt.addSection("Probes", resultsForPrompt(probes, "probe"));
  return {
    criteria: numbered(criteria),
    changes: await describeWork(attempt),
    checks: describeChecks(attempt),
    probes: resultsForPrompt(probes, "probe") || "There are none.",
    test_guard: testGuard,
  };
}

function describeChecks({ findings, candidate }: Attempt): string {
  const { checks, writtenByChecks: written = [] } = findings;
  if (checks.length === 0) return "There are none, so your verdict is the only gate.";
  return paragraphs(
    resultsForPrompt(checks),
    candidate !== undefined &&
      written.length > 0 &&
      `The checks wrote these files, which are not in the commit: ${shortList(written, 40)}. Refuse if one belongs in it, as a test's snapshot does.`,
  );
}

/** The change since the start, for a prompt. */
export async function describeWork(attempt: Attempt): Promise<string> {
  const changes = await attempt.work();
  return describeChanges(attempt.run.workspace, { from: attempt.start, to: attempt.now, changes });
}

function describeTests(report: TestGuardReport | undefined, toJustify: string[]): string {
  if (!report) return "The tests were not compared with the starting code.";
  const demand =
    toJustify.length > 0 &&
    `To approve, tie each of these files to the criterion that called for its change, in \`test_changes\`. If no criterion does, refuse.\n${bullets(toJustify.slice(0, MOST_FILES_LISTED))}`;
  return paragraphs(describeTestGuard(report), demand);
}

export function describeTestGuard({
  result,
  findings,
  remarks,
  removedAssertions,
}: TestGuardReport): string {
  return paragraphs(
    `Compared with where the work started, the result is: ${result}.`,
    findings.length > 0 && `The test guard found:\n${bullets(findings)}`,
    bullets(remarks),
    removedAssertions.length > 0 &&
      `These lines went from the tests:\n${fenced(removedAssertions.join("\n"))}`,
  );
}
