// Three kinds of action need a person's approval: a decision with major impact on users, a deploy,
// and an irreversible delete. An approval is for one action on one commit, and is used once.
// The approval is also the permission: were `allow_commands` needed, the agent could run it unasked.

import type { CountedResult, IterationResult } from "../../attempt/workflow.ts";
import { answerFor } from "../../store/approvals.ts";
import { displayPath } from "../../store/project.ts";
import { type Check, plainCheck } from "../../store/settings/resolve.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { shortList } from "../../system/text.ts";
import { failures, resultsForPrompt } from "../../verify/checks.ts";
import { branchTip } from "../committing/repository.ts";
import { planOf } from "./assessment.ts";
import type { Plan, PlannedAction } from "./plan.ts";
import { askPerson, type Building, backToPlan, goTo, reportSentBack } from "./state.ts";

/** Call it before any step. Returns how the iteration ends, unless every decision is approved. */
export function settleDecisions(building: Building, plan: Plan): CountedResult | undefined {
  const { track, state } = building;
  for (const { description } of plan.actions.filter(({ kind }) => kind === "decision")) {
    const hash = hashOf(["decision", plan.goal, description]);
    const answer = answerFor(track.meta, hash);
    if (answer === "approved") continue;
    if (!answer) {
      const evidence = [`the plan: ${displayPath(track.project, track.paths.plan)}`];
      return askPerson(building, {
        kind: "decision",
        question: `The plan makes a decision with major impact on users: ${description} Go ahead?`,
        evidence,
        hash,
      });
    }

    const reason = `A person has rejected this decision, so plan without it: ${description}`;
    reportSentBack(building, "the plan", reason);
    state.review = undefined;
    return backToPlan(building, { category: "plan_refused", reason });
  }
  return undefined;
}

/** The commands to run after the commit: the plan's actions, then the user's own `deploy`. */
export function actionsToRun(
  { settings }: Track,
  { actions }: Plan,
): (PlannedAction & { run: string })[] {
  const planned = actions.flatMap(({ run, ...action }) =>
    run && action.kind !== "decision" && run !== settings.deploy ? { ...action, run } : [],
  );
  return settings.deploy
    ? [
        ...planned,
        {
          id: "deploy",
          kind: "deploy",
          description: "It is the track's `deploy` command.",
          run: settings.deploy,
        },
      ]
    : planned;
}

const LAST_TRY: Record<"started" | "failed", string> = {
  started: "It was started before, and trackloop was interrupted: it may or may not have finished.",
  failed: "It was run before, and failed. The last record has its output.",
};

export async function runActions(building: Building): Promise<IterationResult> {
  const { track, state } = building;
  const head = await branchTip(track);
  const rejected: string[] = [];

  for (const { id, kind, description, run } of actionsToRun(track, planOf(track))) {
    const key = hashOf([id, kind, run]);
    for (let earlier = state.actions[key]; earlier?.last !== "done"; earlier = state.actions[key]) {
      const tries = earlier?.tries ?? 0;
      const hash = hashOf([key, head, tries, state.passedIn]);
      const answer = answerFor(track.meta, hash);
      if (answer === "rejected" || earlier?.last === "rejected") {
        state.actions[key] = { tries, last: "rejected" };
        rejected.push(id);
        break;
      }
      if (!answer) {
        const evidence = [
          description,
          `on commit ${head.slice(0, 10)}${state.commit && state.commit !== head ? `, which is not the one that was reviewed (${state.commit.slice(0, 10)})` : ""}`,
          state.ending?.detail ?? "",
          earlier ? LAST_TRY[earlier.last] : "",
        ];
        const question = `May this ${kind === "deploy" ? "deploy" : "irreversible delete"} run? ${run}`;
        return askPerson(building, { kind, question, evidence, hash }, { keepsResults: true });
      }
      await runAction(building, key, { ...plainCheck(run, id), timeoutMs: track.settings.timeout });
    }
  }

  if (state.ending && rejected.length > 0) {
    state.ending.detail += ` A person rejected: ${shortList(rejected)}.`;
  }
  return goTo(building, "learn", { keepsResults: true });
}

/** The approval is used up before the command starts, so that a crash cannot run it twice. */
async function runAction(building: Building, key: string, command: Check): Promise<void> {
  const { work, checks, record, state } = building;
  const tries = (state.actions[key]?.tries ?? 0) + 1;
  state.actions[key] = { tries, last: "started" };
  work.checkpoint();

  const results = await checks.runAction(command);
  const hasFailed = failures(results).length > 0;
  state.actions[key] = { tries, last: hasFailed ? "failed" : "done" };
  if (hasFailed) state.troubles.push(`action ${command.name} failed`);
  work.checkpoint();
  record.addSection(`Action ${command.name}`, resultsForPrompt(results));
  record.findings.judgedBy = "manual";
}
