import type { Answer } from "../../../attempt/agents.ts";
import type { IterationResult } from "../../../attempt/workflow.ts";
import { planOf } from "../assessment.ts";
import { askPerson, type Building } from "../state.ts";
import { criticise } from "./critic.ts";
import { checkFacts } from "./fact-check.ts";
import { autoResolve, forgetRounds, optimizeBuild, safeFindings, simplify } from "./polish.ts";
import { report } from "./report.ts";
import type { Reviewing } from "./reviewing.ts";
import { Validator, validateBuild } from "./validate.ts";

interface SubStep {
  name: string;
  /** Why it does not run. */
  skip?(reviewing: Reviewing): Promise<string | false>;
  /** Returns what came of it, in a line. */
  run(reviewing: Reviewing): Promise<Answer<string>>;
}

/**
 * Work that has failed goes to Iterate and is reviewed again, so polishing it now would be wasted.
 */
async function nothingToPolish({ work, review }: Reviewing): Promise<string | false> {
  if (review.faults.length > 0) return "the work has already failed this Review";
  return (await work.isEmpty()) && "nothing was changed";
}

const SUB_STEPS: SubStep[] = [
  { name: "Critic", run: criticise },
  { name: "Validate", run: validateBuild },
  {
    name: "Optimize",
    skip: async (reviewing) =>
      reviewing.track.settings.optimize ? nothingToPolish(reviewing) : "`optimize` is not set",
    run: optimizeBuild,
  },
  { name: "Fact-check", skip: nothingToPolish, run: checkFacts },
  { name: "Simplify", skip: nothingToPolish, run: simplify },
  {
    name: "Auto-resolve",
    skip: async (reviewing) =>
      (await nothingToPolish(reviewing)) ||
      (safeFindings(reviewing).length === 0 && "no finding is marked safe"),
    run: autoResolve,
  },
];

/** Phase 4. Each finished sub-step is saved, so that a crash repeats none. */
export async function reviewBuild(building: Building): Promise<IterationResult> {
  const { work, edits, progress, run } = building;
  const reviewing = await beginReview(building);
  const { review } = reviewing;

  for (const { name, skip, run: runSubStep } of SUB_STEPS.slice(review.outcomes.length)) {
    const skipped = (await skip?.(reviewing)) || undefined;
    run.emit({ type: "phase.step", name, skipped });
    const answer: Answer<string> = skipped
      ? { ok: true, reply: `skipped: ${skipped}` }
      : await runSubStep(reviewing);
    if (!answer.ok) return { counts: false, stop: answer.stop };
    if (reviewing.question) {
      building.state.review = undefined;
      return askPerson(building, reviewing.question);
    }

    review.outcomes.push(`${name}: ${answer.reply}`);
    review.work = await work.hash();
    edits.end();
    forgetRounds(progress);
    work.checkpoint();
  }

  run.emit({ type: "phase.step", name: "Report" });
  return report(reviewing);
}

async function beginReview(building: Building): Promise<Reviewing> {
  const { track, work, current, edits, progress, state } = building;
  await current.takeUp(track.id);

  // If the work has changed outside a sub-step, the critic has not read it, and Review starts over.
  const hash = await work.hash();
  const review =
    state.review && (state.review.work === hash || edits.name)
      ? state.review
      : { work: hash, outcomes: [], faults: [], findings: [], unmet: [] };
  if (review !== state.review) forgetRounds(progress);
  state.review = review;

  const plan = planOf(track);
  return { ...building, plan, review, validator: new Validator(building, plan) };
}
