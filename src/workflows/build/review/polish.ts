// The sub-steps that edit approved work. No critic reads these edits, so each stays only if all
// that passed before still does.

import type { Answer } from "../../../attempt/agents.ts";
import type { CallRequest } from "../../../attempt/call.ts";
import { describeWork } from "../../../attempt/review.ts";
import { headlineOf, type Refusal } from "../../../attempt/workflow.ts";
import { describeWorkplace } from "../../../attempt/workplace.ts";
import type { WorkflowState } from "../../../store/progress.ts";
import { renderPrompt } from "../../../store/templates.ts";
import { numbered, shortList } from "../../../system/text.ts";
import { commandsForPrompt } from "../../../verify/checks.ts";
import { pathsOf } from "../../../workspace/change.ts";
import { conventionsOf } from "../../committing/guidance.ts";
import { faultOfUnreviewedEdit } from "../../committing/unreviewed-edit.ts";
import { afterRound, gainInWords, measure, runRound } from "../../optimize/round.ts";
import { resolvingPrompt } from "../prompts.ts";
import { reportSentBack } from "../state.ts";
import type { Reviewing } from "./reviewing.ts";

function validating({ validator }: Reviewing): () => Promise<Refusal | undefined> {
  return async () => (await validator.runAll()).refusal;
}

export async function optimizeBuild(reviewing: Reviewing): Promise<Answer<string>> {
  const { track, work, checks, record, progress, state } = reviewing;
  const settings = track.settings.optimize;
  if (!settings) throw new Error("Optimize ran with no `optimize` setting");

  if (!progress.optimizing) {
    const first = await measure(checks, settings);
    if (typeof first === "string") {
      record.warn(`Nothing was optimized. ${first}`);
      return { ok: true, reply: `not run. ${first}` };
    }
    progress.optimizing = { first, best: first, rounds: [] };
  }
  while (progress.optimizing.rounds.length < settings.rounds) {
    const answer = await runRound(reviewing, {
      settings,
      state: progress.optimizing,
      notes: state.notes,
      validate: validating(reviewing),
    });
    if (!answer.ok) return answer;
    progress.optimizing = afterRound(progress.optimizing, answer.reply);
    work.checkpoint();
  }
  record.addSection("Rounds", numbered(progress.optimizing.rounds));
  return { ok: true, reply: gainInWords(progress.optimizing) };
}

/** Makes the next Optimize step measure the work afresh. */
export function forgetRounds(state: Pick<WorkflowState, "optimizing">): void {
  state.optimizing = undefined;
}

export async function simplify(reviewing: Reviewing): Promise<Answer<string>> {
  const { track, work, plan } = reviewing;
  if (!track.settings.thorough) return { ok: true, reply: "left to the critic's findings" };
  const prompt = renderPrompt(track.project, "simplifier", {
    goal: plan.goal,
    conventions: conventionsOf(track),
    workplace: describeWorkplace(track),
    changes: await describeWork(work),
    checks: commandsForPrompt(track.settings.checks),
  });
  const answer = await polish(reviewing, "Simplify", { role: "simplifier", prompt });
  return answer.ok ? { ok: true, reply: answer.reply.outcome } : answer;
}

export function safeFindings({ review }: Reviewing): string[] {
  return review.findings.filter(({ safe }) => safe).map(({ text }) => text);
}

export async function autoResolve(reviewing: Reviewing): Promise<Answer<string>> {
  const { track, work, state, review } = reviewing;
  const prompt = resolvingPrompt(
    track,
    state,
    safeFindings(reviewing),
    pathsOf(await work.changes()),
  );
  const answer = await polish(reviewing, "Auto-resolve", { role: "implementer", prompt });
  if (!answer.ok) return answer;

  if (answer.reply.stays) review.findings = review.findings.filter(({ safe }) => !safe);
  return { ok: true, reply: answer.reply.outcome };
}

/** Has a role edit the work. It may change only files that the build has changed already. */
async function polish(
  reviewing: Reviewing,
  name: string,
  request: CallRequest,
): Promise<Answer<{ stays: boolean; outcome: string }>> {
  const { work, edits } = reviewing;
  const answer = await edits.make({ ...request, once: `${name} ${reviewing.review.work}` });
  if (!answer.ok) return answer;

  const reviewed = new Set(pathsOf(await work.workspace.changes(work.start, await edits.before())));
  await edits.undo(`${name} may edit only the files that were reviewed`, (path) =>
    reviewed.has(path),
  );
  const changed = pathsOf(await edits.changes());
  if (changed.length === 0) {
    return { ok: true, reply: { stays: false, outcome: "nothing was changed" } };
  }

  const fault = await faultOfUnreviewedEdit(reviewing, answer.reply, validating(reviewing));
  if (!fault) return { ok: true, reply: { stays: true, outcome: `changed ${shortList(changed)}` } };

  reportSentBack(reviewing, name, fault.reason);
  await edits.undo(`the edit of ${name} did not hold up`);
  return { ok: true, reply: { stays: false, outcome: `undone. ${headlineOf(fault.reason)}` } };
}
