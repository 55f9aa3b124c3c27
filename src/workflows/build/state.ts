// The state of a build, and its transitions from one phase to another.

import type { Stop } from "../../attempt/stop.ts";
import type { CountedResult, Refusal } from "../../attempt/workflow.ts";
import { blockedQuestion, type Question } from "../../store/approvals.ts";
import type { BuildState, Phase } from "../../store/build-state.ts";
import type { Track } from "../../store/track.ts";
import { isFile } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { clip, fenced, KIB, oneLine } from "../../system/text.ts";
import type { CommitTools } from "../committing/tools.ts";
import { planIfAny } from "./assessment.ts";

/** The tools and the state that a phase of a build works with. */
export interface Building extends CommitTools {
  state: BuildState;
}

export const MAX_REVISIONS = 3;
export const MAX_ITERATES = 5;

export function freshState(phase: Phase): BuildState {
  return {
    phase,
    revisions: 0,
    planFaults: [],
    done: [],
    iterates: 0,
    faults: [],
    notes: [],
    troubles: [],
    actions: {},
  };
}

/**
 * The saved state. If a person has edited or removed the assessment or the plan, it goes back to
 * that phase.
 */
export function stateOf(track: Track): BuildState {
  const { progress, paths } = track;
  const state = progress.build ?? freshState("plan");
  if (["assess", "act", "learn"].includes(state.phase)) return state;
  if (!isFile(paths.assessment)) return { ...state, phase: "assess" };

  const plan = planIfAny(track);
  if ((plan && hashOf(plan)) === state.planSeen) return state;
  return {
    ...state,
    phase: "plan",
    revisions: 0,
    planFaults: [],
    refusedPlan: undefined,
    review: undefined,
    planSeen: plan && hashOf(plan),
  };
}

/** Ends the iteration. Do not checkpoint after this: the phase may change only with the record. */
export function goTo(
  { iteration, work, state }: Building,
  phase: Phase,
  more: Partial<CountedResult> = {},
): CountedResult {
  state.phase = phase;
  return {
    counts: true,
    fingerprint: hashOf([iteration, work.now]),
    meta: { phase },
    ...more,
  };
}

/** The phase is taken up again once a person has answered. */
export function askPerson(
  building: Building,
  question: Question,
  more: Partial<CountedResult> = {},
): CountedResult {
  const stop: Stop = { reason: "needs_person", detail: question.question };
  return goTo(building, building.state.phase, { question, stop, ...more });
}

export function askBlocked(building: Building, why: string): CountedResult {
  return askPerson(building, blockedQuestion(building.iteration, why));
}

/** Reports that something was sent back, and keeps the reason for the Learn phase. */
export function reportSentBack({ record, state }: Building, what: string, reason: string): void {
  record.emit({ type: "sent_back", what, reason: clip(reason.split("\n\n")[0] ?? "", KIB) });
  record.addSection(`Sent back: ${what}`, fenced(reason));
  state.troubles.push(`${what}: ${oneLine(reason, 400)}`);
}

/** The build has failed. It ends with exit 3, after Learn. */
export function giveUp(
  building: Building,
  { detail, resumeAt }: { detail: string; resumeAt: Phase },
  more: Partial<CountedResult>,
): CountedResult {
  building.state.ending = { reason: "no_progress", detail, resumeAt };
  return goTo(building, "learn", more);
}

/** Work has shown that the plan cannot be carried out. This uses up a revision. */
export function backToPlan(
  building: Building,
  refusal: Refusal,
  more: Partial<CountedResult> = {},
): CountedResult {
  const { state } = building;
  state.planFaults = [refusal.reason];
  state.step = undefined;
  if (++state.revisions <= MAX_REVISIONS) return goTo(building, "plan", { refusal, ...more });

  const detail = `The plan was revised ${MAX_REVISIONS} times, and still fails: ${oneLine(refusal.reason, 400)}`;
  return giveUp(building, { detail, resumeAt: "plan" }, { refusal, ...more });
}
