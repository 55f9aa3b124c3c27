import { join, relative } from "node:path";
import * as z from "zod/mini";
import type { Answer } from "../../../attempt/agents.ts";
import { describeWork } from "../../../attempt/review.ts";
import { overridesFolder, renderPrompt } from "../../../store/templates.ts";
import { readGoal } from "../../../store/track.ts";
import { isFile } from "../../../system/files.ts";
import { bullets, counted, fenced, NONE, oneLine, paragraphs } from "../../../system/text.ts";
import { type CheckResult, resultsForPrompt } from "../../../verify/checks.ts";
import { isCitable } from "../../../verify/qa-gate.ts";
import { type Claim, claimsSchema } from "../../../verify/verdict.ts";
import { agentsRepositoryOf } from "../../committing/repository.ts";
import { failReview, type Reviewing } from "./reviewing.ts";

const factsSchema = z.object({ claims: claimsSchema });

/**
 * Traces every figure and claim that the change shows to users. The runner looks each source up.
 * Unless the build is thorough, the critic has listed the claims already.
 */
export async function checkFacts(reviewing: Reviewing): Promise<Answer<string>> {
  const { track, record, review, validator } = reviewing;
  const { results } = await validator.runAll();
  // A critic.md of the user's own may not ask for claims.
  const isOwnCritic = isFile(join(overridesFolder(track.project), "critic.md"));
  const needsCall = track.settings.thorough || (isOwnCritic && !review.claims);
  if (!needsCall && !review.claims) return { ok: true, reply: "the critic listed no claims" };
  const answer: Answer<{ claims: Claim[] }> = needsCall
    ? await askFactChecker(reviewing, results)
    : { ok: true, reply: { claims: review.claims ?? [] } };
  if (!answer.ok) return answer;

  const citable = {
    checks: results.map(({ check }) => check.name),
    probes: track.settings.probes.map(({ name }) => name),
    root: track.paths.checkout.root,
    within: [agentsRepositoryOf(track).top, track.paths.folder],
  };
  const whyUntraced = ({ where, source = "", supported }: Claim): string | undefined => {
    if (!source.trim() || source.trim() === where.trim()) return "has no source";
    if (!isCitable(source.trim(), citable)) return `cites ${oneLine(source)}, which does not exist`;
    return supported ? undefined : `is not borne out by ${oneLine(source)}`;
  };

  const { claims } = answer.reply;
  const untraced = claims.flatMap((each) => {
    const why = whyUntraced(each);
    return why ? `"${oneLine(each.claim)}" at ${oneLine(each.where)} ${why}` : [];
  });
  record.addSection("Claims", fenced(JSON.stringify(claims, null, 2), "json"));
  if (untraced.length === 0) {
    return { ok: true, reply: `${counted(claims.length, "claim")} traced` };
  }

  const reason = `The change tells users what nothing supports. Correct it, remove it, or add its source:\n${bullets(untraced)}`;
  return {
    ok: true,
    reply: failReview(reviewing, "Fact-check", { category: "unsupported_claim", reason }),
  };
}

async function askFactChecker(
  { track, work, checks, readers }: Reviewing,
  results: CheckResult[],
): Promise<Answer<{ claims: Claim[] }>> {
  const probes = await checks.runProbes();
  const prompt = renderPrompt(track.project, "fact-checker", {
    request: readGoal(track),
    request_file: relative(track.paths.checkout.root, track.paths.goal),
    changes: await describeWork(work),
    checks: paragraphs(resultsForPrompt(results), resultsForPrompt(probes, "probe")) || NONE,
  });
  const once = `fact-checker ${await work.hash()}`;
  return readers.askForData({ role: "fact-checker", prompt, schema: factsSchema, once });
}
