import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { Work } from "../../attempt/work.ts";
import type { IterationResult } from "../../attempt/workflow.ts";
import { displayPath } from "../../store/project.ts";
import { text } from "../../store/settings/fields.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { bullets, clip, counted, fenced, KIB, oneLine } from "../../system/text.ts";
import { permittedCheck } from "../../verify/model-commands.ts";
import { verdictShape } from "../../verify/verdict.ts";
import { agentsRepositoryOf } from "../committing/repository.ts";
import { asSaved, asYaml, planIfAny, readAssessment, withAssessment } from "./assessment.ts";
import { approachShape, commandsIn, type Plan } from "./plan.ts";
import { type Violation, verifyPlan } from "./plan-rules.ts";
import { planCriticPrompt, plannerPrompt } from "./prompts.ts";
import { type Building, backToPlan, goTo, MAX_REVISIONS, reportSentBack } from "./state.ts";

const plannerSchema = z.object({
  criteria: z._default(z.array(z.object({ id: text, check: z.optional(text) })), []),
  ...approachShape,
});

const planVerdictSchema = verdictShape.check(
  z.refine(
    ({ decision, feedback }) => decision === "APPROVE" || !!feedback?.trim(),
    "a refusal needs `feedback`",
  ),
);

/** Phase 2: gets a plan past plan-verify and the plan-critic. */
export async function makePlan(building: Building): Promise<IterationResult> {
  const { track, work, record, state } = building;

  // A plan that a person wrote or edited is judged as it is, and its file is not rewritten.
  let users = state.planFaults.length === 0 ? planIfAny(track) : undefined;
  for (;;) {
    const draft: Answer<Plan> = users ? { ok: true, reply: users } : await draftPlan(building);
    if (!draft.ok) return { counts: false, stop: draft.stop };
    const plan = draft.reply;
    const judged = await faultsOfPlan(building, plan);
    if (!judged.ok) return { counts: false, stop: judged.stop };

    const files = users ? [] : [{ file: track.paths.plan, text: asYaml(plan) }];
    state.planFaults = judged.reply;
    if (judged.reply.length === 0) {
      Object.assign(state, { planSeen: hashOf(plan), refusedPlan: undefined, review: undefined });
      record.addSection("Plan", fenced(asYaml(plan), "yaml"));
      record.notice(
        `  ✓ ${displayPath(track.project, track.paths.plan)}: ${counted(plan.steps.length, "step")}`,
      );
      return goTo(building, "execute", { files });
    }

    const reason = bullets(judged.reply);
    reportSentBack(building, "the plan", `\n${reason}`);
    if (state.revisions >= MAX_REVISIONS) {
      Object.assign(state, { planSeen: hashOf(plan), refusedPlan: undefined });
      return backToPlan(building, { category: "plan_refused", reason }, { files });
    }
    state.revisions++;
    state.refusedPlan = asYaml(plan);
    users = undefined;
    work.checkpoint();
  }
}

async function draftPlan({ track, readers, state }: Building): Promise<Answer<Plan>> {
  const assessment = readAssessment(track);
  const answer = await readers.askForData({
    role: "planner",
    prompt: plannerPrompt(track, state),
    schema: plannerSchema,
    once: `planner ${hashOf([state.revisions, assessment])}`,
  });
  return answer.ok
    ? { ok: true, reply: asSaved(withAssessment(assessment, answer.reply)) }
    : answer;
}

/** The rules come first, since they cost nothing. */
async function faultsOfPlan(building: Building, plan: Plan): Promise<Answer<string[]>> {
  const { track, work, readers, record, state } = building;
  const byRule = [...(await violationsOf(track, work, plan)), ...forbiddenCommands(building, plan)];
  if (byRule.length > 0) return { ok: true, reply: byRule };

  const answer = await readers.askForData({
    role: "plan-critic",
    prompt: planCriticPrompt(track, state, plan),
    schema: planVerdictSchema,
    once: `plan-critic ${hashOf([state.revisions, plan])}`,
  });
  if (!answer.ok) return answer;

  const { decision, criteria = [], feedback } = answer.reply;
  record.findings.judgedBy = "plan-critic";
  const isApproved = decision === "APPROVE" && criteria.every(({ met }) => met);
  return {
    ok: true,
    reply: isApproved
      ? []
      : [
          `The plan-critic refused it: ${clip(feedback || "one of its questions is not met", 6 * KIB)}`,
        ],
  };
}

async function violationsOf(track: Track, work: Work, plan: Plan): Promise<string[]> {
  const context = {
    root: track.paths.checkout.root,
    top: agentsRepositoryOf(track).top,
    protect: track.settings.protect,
  };
  const hasWork = !(await work.isEmpty());
  // The planner cannot reword the goal or the criteria. And a file that the plan calls new does
  // exist once the work has begun.
  const isExcused = ({ rule, path }: Violation): boolean =>
    path[0] === "goal" ||
    (path[0] === "criteria" && path[2] === "text") ||
    (rule === "false-claim" && hasWork);

  return verifyPlan(plan, context)
    .filter((violation) => !isExcused(violation))
    .map(({ step, message, rule }) => `${step ? `step ${step}: ` : ""}${message} [${rule}]`);
}

/**
 * The planner is told once. A command that it keeps anyway is not run, and the scorecard says so.
 */
function forbiddenCommands({ track, state }: Building, plan: Plan): string[] {
  const forbidden = commandsIn(plan).filter((command) => !permittedCheck(command, track.settings));
  if (forbidden.length === 0 || state.wasToldOfCommands || state.revisions >= MAX_REVISIONS) {
    return [];
  }

  state.wasToldOfCommands = true;
  return forbidden.map(
    (command) =>
      `\`${oneLine(command)}\` may not be run, so what it checks would stay unverified [forbidden-command]`,
  );
}
