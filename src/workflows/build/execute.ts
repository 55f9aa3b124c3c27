import { readStatus } from "../../agents/message.ts";
import type { IterationResult, Refusal } from "../../attempt/workflow.ts";
import { redact } from "../../system/redact.ts";
import { counted, oneLine, paragraphs, shortList } from "../../system/text.ts";
import { permittedCheck } from "../../verify/model-commands.ts";
import { redChecks } from "../committing/baseline.ts";
import { unownedCallers } from "../committing/unreviewed-edit.ts";
import { settleDecisions } from "./actions.ts";
import { planOf } from "./assessment.ts";
import { ownerTest } from "./ownership.ts";
import type { Plan, Step } from "./plan.ts";
import { stepPrompt } from "./prompts.ts";
import { askBlocked, type Building, backToPlan, goTo, reportSentBack } from "./state.ts";
import { draftInJobs, takeDraft } from "./step-jobs.ts";
import { nextWave, type PlacedStep } from "./waves.ts";

/** Phase 3: one wave of steps. */
export async function execute(building: Building): Promise<IterationResult> {
  const { track, work, edits, record, state } = building;
  const plan = planOf(track);
  const undecided = settleDecisions(building, plan);
  if (undecided) return undecided;

  const wave = nextWave(plan, state.done);
  const stop = await draftInJobs(building, plan, wave);
  if (stop) return { counts: false, stop };

  for (const placed of wave) {
    const { id, title } = placed.step;
    record.emit({
      type: "phase.step",
      name: `Step ${oneLine(id, 40)}${title ? `: ${oneLine(title, 80)}` : ""}`,
    });
    const unfinished = await runStep(building, plan, placed);
    if (unfinished) return unfinished;

    state.done.push(placed.key);
    state.step = undefined;
    edits.end();
    work.checkpoint();
  }
  return goTo(building, nextWave(plan, state.done).length > 0 ? "execute" : "review");
}

/** Tries the step until it is done. If it cannot be done, returns how the iteration ends. */
async function runStep(
  building: Building,
  plan: Plan,
  placed: PlacedStep,
): Promise<IterationResult | undefined> {
  const { track, work, edits, state } = building;
  const { step, key } = placed;
  const isLast = nextWave(plan, [...state.done, key]).length === 0;

  for (;;) {
    const tries = state.step?.key === key ? state.step.tries : 0;
    const prompt = stepPrompt(track, state, plan, placed);
    const once = `step ${key} ${tries}`;
    const answer =
      (await takeDraft(building, placed, once)) ??
      (await edits.make({ role: "implementer", prompt, once }));
    if (!answer.ok) return { counts: false, stop: answer.stop };

    const unowned = await undoUnownedEdits(building, step);
    const status = readStatus(answer.reply.message);
    if (status.said === "blocked") return askBlocked(building, status.why);

    const refusal = answer.reply.refusal ?? (await faultOfStep(building, step, isLast));
    if (!refusal) return undefined;

    reportSentBack(building, `step ${step.id}`, refusal.reason);
    const feedback = paragraphs(refusal.reason, unowned);
    if (tries + 1 >= track.settings.max_attempts) {
      const reason = `Step ${step.id} failed ${counted(tries + 1, "time")}. Its work so far is in the working tree. ${feedback}`;
      return backToPlan(building, { ...refusal, reason });
    }
    state.step = { key, tries: tries + 1, feedback: redact(feedback) };
    work.checkpoint();
  }
}

/**
 * Undoes edits to files that the step does not own, and returns a note on that for the implementer.
 */
async function undoUnownedEdits(
  { edits, state }: Building,
  step: Step,
): Promise<string | undefined> {
  const unowned = await edits.undo(
    `step ${step.id} does not own these files`,
    ownerTest(step.owns),
  );
  if (unowned.length === 0) return undefined;

  const report = `Edits outside the step's \`owns\` were put back: ${shortList(unowned)}.`;
  state.troubles.push(`step ${step.id}: ${report}`);
  return report;
}

async function faultOfStep(
  { track, work, checks, record }: Building,
  step: Step,
  isLast: boolean,
): Promise<Refusal | undefined> {
  const { settings } = track;
  const isOwned = ownerTest(step.owns);
  // Only this step may touch these files, so every change to them is its work.
  const changes = (await work.changes()).filter(({ path }) => isOwned(path));
  const scope = await unownedCallers(work, { since: work.start, changes }, isOwned);
  if (scope) {
    const promise = step.internal_only
      ? "The step is `internal_only`, so it may change none that is used elsewhere."
      : "The step must own every caller.";
    return { ...scope, reason: `${scope.reason}\n${promise} Keep the signature as it was.` };
  }

  const check = permittedCheck(step.check, settings);
  if (!check) {
    record.warn(
      `The check of step ${step.id} may not be run: ${oneLine(step.check ?? "")}. \`allow_commands\` can allow it.`,
    );
    return undefined;
  }
  // Review begins with the track's own checks, on this very code.
  if (isLast && !settings.thorough && settings.checks.includes(check)) return undefined;
  const results = await checks.runCommands([check], "cached if unchanged");
  Object.assign(record.findings, { checks: results, judgedBy: "execution" });
  return redChecks(track, checks.results);
}
