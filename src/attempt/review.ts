import type { CriterionReport } from "../store/progress.ts";
import type { Role } from "../store/settings/schema.ts";
import { clip, fenced, KIB, numbered, oneLine, paragraphs, shortList } from "../system/text.ts";
import { resultsForPrompt } from "../verify/checks.ts";
import { describeChanges } from "../verify/describe-changes.ts";
import { describeDemand, describeFindings, describeProof } from "../verify/proof/describe.ts";
import type { Finding } from "../verify/proof/finding.ts";
import type { Proof } from "../verify/proof/prove.ts";
import { faultsOfApproval } from "../verify/qa-gate.ts";
import { type Verdict, verdictSchema } from "../verify/verdict.ts";
import type { Answer } from "./agents.ts";
import type { Attempt } from "./attempt.ts";
import type { CallRequest } from "./call.ts";
import type { Findings } from "./findings.ts";
import type { Work } from "./work.ts";
import type { Refusal } from "./workflow.ts";

/** The placeholders that every reviewer's template shares. */
export type Evidence = Record<"criteria" | "changes" | "checks" | "probes" | "test_guard", string>;

export interface Reviewer {
  role: Role;
  criteria: string[];
  prompt(evidence: Evidence): string;
  once?: CallRequest["once"];
}

export interface Review {
  /** Undefined if the reviewer changed files. */
  verdict?: Verdict;
  /** Undefined if the work is approved. */
  refusal?: Refusal;
}

const FEEDBACK_LIMIT = 6 * KIB;

/** Gets a verdict on the work. An approval counts only if it cites evidence for each criterion. */
export async function review(
  { track, work, checks, readers, record }: Attempt,
  reviewer: Reviewer,
  proof: Proof | undefined,
  toExcuse: Finding[],
): Promise<Answer<Review>> {
  const { role, criteria, once } = reviewer;
  const { settings, paths } = track;
  const probes = await checks.runProbes();
  if (probes.length > 0) record.addSection("Probes", resultsForPrompt(probes, "probe"));
  const prompt = reviewer.prompt({
    criteria: numbered(criteria),
    changes: await describeWork(work),
    checks: describeChecks(record.findings, work.lastCandidate !== undefined),
    probes: resultsForPrompt(probes, "probe") || "There are none.",
    test_guard: proof
      ? paragraphs(describeProof(proof), describeDemand(toExcuse))
      : "The tests were not compared with the starting code.",
  });
  const judge = await checks.loadJudge();
  const { root } = judge?.checkout ?? paths.checkout;
  const top = judge?.checkout.top ?? paths.checkout.repository?.top;
  const answer = await readers.ask({ judge, role, prompt, schema: verdictSchema, once });
  if (!answer.ok) return answer;

  record.findings.judgedBy = role;
  const refused = (reason: string, verdict?: Verdict): Answer<Review> => ({
    ok: true,
    reply: {
      verdict,
      refusal: { category: "review_refused", reason: clip(reason, FEEDBACK_LIMIT) },
    },
  });
  if (answer.reply.void) return refused(`The ${role} changed files, so its verdict is void.`);

  const verdict = answer.reply.data;
  record.addSection(
    `Verdict of the ${role}`,
    paragraphs(
      fenced(JSON.stringify(verdict, null, 2), "json"),
      numbered(criteria.map((text) => oneLine(text, 1000))),
    ),
  );
  record.findings.criteria = reportCriteria(criteria, verdict);
  if (verdict.decision !== "APPROVE") {
    return refused(`The ${role} said ${verdict.decision}: ${verdict.feedback}`, verdict);
  }

  const faults = faultsOfApproval(verdict, {
    criteria: criteria.length,
    checks: settings.checks.map(({ name }) => name),
    probes: settings.probes.map(({ name }) => name),
    root,
    within: [top ?? root],
    toExcuse,
  });
  if (faults.length === 0) return { ok: true, reply: { verdict } };
  record.findings.criteria = undefined;
  return refused(
    paragraphs(`The ${role}'s approval is void: ${faults.join("; ")}.`, describeFindings(toExcuse)),
    verdict,
  );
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

function describeChecks(findings: Findings, willCommit: boolean): string {
  const { checks, writtenByChecks: written = [] } = findings;
  if (checks.length === 0) return "There are none, so your verdict is the only gate.";
  return paragraphs(
    resultsForPrompt(checks),
    willCommit &&
      written.length > 0 &&
      `The checks wrote these files, which are not in the commit: ${shortList(written, 40)}. Refuse if one belongs in it, as a test's snapshot does.`,
  );
}

/** The change since the start, for a prompt. */
export async function describeWork(work: Work): Promise<string> {
  const changes = await work.changes();
  return describeChanges(work.workspace, { from: work.start, to: work.now, changes });
}
