import * as z from "zod/mini";
import type { IterationResult } from "../../attempt/workflow.ts";
import { text, texts } from "../../store/settings/fields.ts";
import { readGoal, type Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { oneLine } from "../../system/text.ts";
import { asSaved, asYaml, withAssessment, writtenPlan } from "./assessment.ts";
import type { Criterion } from "./plan.ts";
import { askBlocked, type Building, goTo } from "./state.ts";

const replySchema = z
  .object({
    goal: z.optional(text),
    criteria: z._default(
      z.array(z.object({ text, regression: z._default(z.boolean(), false) })),
      [],
    ),
    findings: z._default(texts, []),
    commit_subject: z.optional(z.string()),
    question: z.optional(z.string()),
  })
  .check(
    z.refine(
      ({ criteria, question }) => criteria.length > 0 || !!question?.trim(),
      "give at least one criterion, or a question",
    ),
  );

/** Phase 1: reads the repository, and settles the goal and the criteria that show it is met. */
export async function assess(building: Building): Promise<IterationResult> {
  const { track, work, agents, readers, record, current, state } = building;
  // A build that is taken up again after its commit starts from the code as it is now.
  if (!current.isOpen) work.restartAt(work.now);

  const once = `assessor ${hashOf([readGoal(track), state.notes])}`;
  const answer = await readers.askForData({
    role: "assessor",
    prompt: agents.opening.prompt,
    schema: replySchema,
    once,
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };
  const {
    goal = readGoal(track),
    criteria,
    findings,
    question = "",
    commit_subject,
  } = answer.reply;
  if (criteria.length === 0) return askBlocked(building, question);

  // If the user wrote a plan with criteria of its own, those are used.
  const earlier = writtenPlan(track);
  const isUsers = earlier && !state.planSeen && earlier.criteria.length > 0;
  const assessment = asSaved({
    goal,
    criteria: isUsers ? earlier.criteria : numberedCriteria(track, criteria),
    findings,
  });
  if (earlier && !isUsers) {
    state.planSeen = hashOf(withAssessment(assessment, earlier));
    state.planFaults = ["This plan is from before the goal was last assessed. Write a new one."];
  }
  state.subject = commit_subject?.trim() || undefined;

  for (const { id, text } of assessment.criteria) {
    record.notice(`  ${id}: ${oneLine(text)}`);
  }
  return goTo(building, "plan", {
    files: [{ file: track.paths.assessment, text: asYaml(assessment) }],
  });
}

/** The user's own criteria come first, word for word. */
function numberedCriteria(
  { criteria: { completion } }: Track,
  proposed: Omit<Criterion, "id">[],
): Criterion[] {
  const users = completion.map((text) => ({ text, regression: false }));
  return [...users, ...proposed.filter(({ text }) => !completion.includes(text))].map(
    (criterion, index) => ({ id: `c${index + 1}`, ...criterion }),
  );
}
