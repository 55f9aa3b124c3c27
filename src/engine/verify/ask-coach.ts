// `verify --review`. An agent's call needs a project to keep its record in, and the user's folder
// must stay as it is. So the change is committed in a scratch copy, which becomes that project.

import type { Answer } from "../../attempt/agents.ts";
import { checkoutsFolder } from "../../store/checkouts.ts";
import { type Project, projectAt } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { renderPrompt } from "../../store/templates.ts";
import { loadTrack } from "../../store/track.ts";
import { isFile, remove, writeAtomic } from "../../system/files.ts";
import { git, NO_HOOKS } from "../../system/git.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { clip, fenced, KIB, NONE, numbered, oneLine, paragraphs } from "../../system/text.ts";
import { resultsForPrompt } from "../../verify/checks.ts";
import { describeChanges } from "../../verify/describe-changes.ts";
import { describeDemand, describeProof } from "../../verify/proof/describe.ts";
import { type Finding, leadingTo, resultOf } from "../../verify/proof/finding.ts";
import { type Citable, excuseFor, faultsOfApproval } from "../../verify/qa-gate.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { type Verdict, verdictSchema } from "../../verify/verdict.ts";
import { Checkout } from "../../workspace/checkout/checkout.ts";
import { commitAsTrackloop } from "../../workspace/commit.ts";
import { type BackgroundJobRequest, runBackgroundJob } from "../background-job.ts";
import type { Subject } from "./subject.ts";
import type { Verification } from "./verify-change.ts";

const CRITERIA = [
  "The change does what it sets out to do, correctly, and its tests would notice if it did not.",
];

export async function askCoach(
  subject: Subject,
  change: Comparison,
  verification: Verification,
  request: Pick<BackgroundJobRequest, "flags" | "emit" | "controller">,
): Promise<Answer<Verification>> {
  const toExcuse = leadingTo("review", verification.findings);
  const prompt = await promptFor(subject, change, verification, toExcuse);
  const project = await scratchProject(subject, change);
  try {
    const registry = readRegistry(project);
    const id = registry.ids.find((each) => each === subject.track?.id);
    const serves = id ? { serves: loadTrack(registry, id, request.flags) } : {};
    return await runBackgroundJob(
      { ...request, ...serves, project, name: "verify", title: "Review", roles: ["coach"] },
      async ({ track, readers }) => {
        const answer = await readers.askForData({ role: "coach", prompt, schema: verdictSchema });
        if (!answer.ok) return answer;
        const { root, repository } = track.paths.checkout;
        const citable: Citable = {
          criteria: CRITERIA.length,
          checks: verification.checks.map(({ check }) => check.name),
          probes: [],
          root,
          within: [repository?.top ?? root],
          toExcuse: [], // one that it leaves out simply stays a finding
        };
        return { ok: true, reply: afterVerdict(verification, answer.reply, citable) };
      },
    );
  } finally {
    remove(checkoutsFolder(project));
  }
}

async function promptFor(
  { project, repository, base }: Subject,
  { workspace, start, now, changes }: Comparison,
  verification: Verification,
  toExcuse: Finding[],
): Promise<string> {
  const log = ["log", "--reverse", "--format=%B", `${base.commit}..HEAD`];
  const commits = await git(log, { cwd: repository.top });
  return renderPrompt(project, "change-coach", {
    commits: commits ? fenced(clip(commits, 16 * KIB)) : "Nothing is committed yet.",
    criteria: numbered(CRITERIA),
    changes: await describeChanges(workspace, { from: start, to: now, changes }),
    checks: resultsForPrompt(verification.checks) || NONE,
    test_guard: paragraphs(describeProof(verification), describeDemand(toExcuse)),
  });
}

async function scratchProject(
  { project, head }: Subject,
  { workspace, now }: Comparison,
): Promise<Project> {
  const checkout = new Checkout(project, makeTemporaryFolder("review"));
  await checkout.switchTo({ head, tree: now, objects: workspace.objectsFolder });
  const options = { cwd: checkout.top, config: [NO_HOOKS] };
  const commit = await commitAsTrackloop(options, {
    tree: now,
    parent: head,
    message: "The change",
  });
  await git(["update-ref", "HEAD", commit], options);
  const scratch = await projectAt(checkout.root);
  if (!isFile(scratch.registryFile)) writeAtomic(scratch.registryFile, "version: 1\n");
  return scratch;
}

function afterVerdict(
  verification: Verification,
  verdict: Verdict,
  citable: Citable,
): Verification {
  const faults = verdict.decision === "APPROVE" ? faultsOfApproval(verdict, citable) : undefined;
  const message = faults
    ? `The Coach's approval is void: ${faults.join("; ")}.`
    : "The Coach did not approve.";
  const isApproved = faults?.length === 0;
  const open = leadingTo("review", verification.findings);
  const excusing = (finding: Finding): Finding => {
    const reason = open.includes(finding) && excuseFor(finding, verdict, citable);
    return reason ? { ...finding, excused: `the Coach: ${oneLine(reason, 400)}` } : finding;
  };
  const findings: Finding[] = isApproved
    ? verification.findings.map(excusing)
    : [
        ...verification.findings,
        { kind: "coach_refused", message, evidence: faults ? [] : [verdict.feedback ?? ""] },
      ];
  return {
    ...verification,
    findings,
    remarks: [...verification.remarks, ...(isApproved ? ["the Coach approved"] : [])],
    result: resultOf(findings, verification.isShown),
  };
}
