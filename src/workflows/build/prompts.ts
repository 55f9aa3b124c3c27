// Each role gets only the context that it needs.

import { join, relative } from "node:path";
import type { Evidence } from "../../attempt/review.ts";
import type { Recalled } from "../../attempt/workflow.ts";
import { describeWorkplace } from "../../attempt/workplace.ts";
import type { Curation } from "../../learn/memory/curator.ts";
import { recall } from "../../learn/recall.ts";
import type { BuildState } from "../../store/build-state.ts";
import { learningsFolder } from "../../store/project.ts";
import { type Check, plainCheck } from "../../store/settings/resolve.ts";
import { renderPrompt } from "../../store/templates.ts";
import { readGoal, readUserText, type Track } from "../../store/track.ts";
import { listEntries, listFolder } from "../../system/files.ts";
import {
  bullets,
  clip,
  fenced,
  KIB,
  NONE,
  numbered,
  paragraphs,
  shortList,
} from "../../system/text.ts";
import { buildAndChecks } from "../../verify/checkout/build-command.ts";
import { commandsForPrompt } from "../../verify/checks.ts";
import { permittedInWords } from "../../verify/model-commands.ts";
import { describeBaseline } from "../committing/baseline.ts";
import { conventionsOf } from "../committing/guidance.ts";
import { asYaml, planOf, readAssessment, writtenPlan } from "./assessment.ts";
import { workOfOtherTracks } from "./other-tracks.ts";
import type { Criterion, Plan } from "./plan.ts";
import { MAX_ITERATES } from "./state.ts";
import { nextWave, type PlacedStep, placeSteps } from "./waves.ts";

const FEEDBACK_LIMIT = 32 * KIB;
const MAX_NAMES = 80;

function notesOf({ notes }: BuildState): string {
  return paragraphs(...notes) || NONE;
}

function criteriaList(criteria: Criterion[]): string {
  return (
    bullets(
      criteria.map(
        ({ id, text, regression }) =>
          `${id}: ${text}${regression ? " (regression: it holds already)" : ""}`,
      ),
    ) || NONE
  );
}

function protectedList({ settings }: Track): string {
  return bullets([
    "tracks.yaml, each track's folder in tracks/, .loop/ and .learnings/",
    "git's hooks",
    ...settings.protect,
  ]);
}

export function assessorPrompt(track: Track, state: BuildState): string {
  const { project, paths, criteria } = track;
  const names = listEntries(paths.checkout.root)
    .filter(({ name }) => name !== ".git")
    .map((entry) => `${entry.name}${entry.isDirectory() ? "/" : ""}`);
  const learnings = listFolder(learningsFolder(project)).map((name) =>
    relative(paths.checkout.root, join(learningsFolder(project), name)),
  );
  return renderPrompt(project, "assessor", {
    request: paragraphs(readGoal(track), readUserText(project, paths.completion)),
    given_criteria: bullets(criteria.completion) || NONE,
    lessons: recallForBuild(track, state).text,
    top_level: shortList(names, MAX_NAMES),
    conventions: conventionsOf(track),
    checks: commandsForPrompt(buildAndChecks(track)),
    baseline: describeBaseline(track, "build"),
    learnings: shortList(learnings, MAX_NAMES) || NONE,
    other_tracks: bullets(workOfOtherTracks(track)) || NONE,
    notes: notesOf(state),
  });
}

export function plannerPrompt(track: Track, state: BuildState): string {
  const { goal, criteria, findings } = readAssessment(track);
  const earlier = state.refusedPlan ?? readUserText(track.project, track.paths.plan);
  const revision =
    state.planFaults.length > 0 &&
    paragraphs(
      "This plan was sent back. Give the whole plan again, fixed. Work on a step is kept while it, and every step before it, stays as it is.",
      fenced(earlier, "yaml"),
      clip(bullets(state.planFaults), FEEDBACK_LIMIT),
    );
  return renderPrompt(track.project, "planner", {
    goal,
    criteria: criteriaList(criteria),
    findings: bullets(findings) || NONE,
    conventions: conventionsOf(track),
    lessons: recallForBuild(track, state).text,
    commands: permittedInWords(track.settings),
    baseline: describeBaseline(track, "build"),
    protected: protectedList(track),
    other_tracks: bullets(workOfOtherTracks(track)) || NONE,
    revision: revision || "This is the first draft.",
    notes: notesOf(state),
  });
}

export function planCriticPrompt(track: Track, state: BuildState, plan: Plan): string {
  return renderPrompt(track.project, "plan-critic", {
    request: readGoal(track),
    findings: bullets(readAssessment(track).findings) || NONE,
    plan: fenced(asYaml(plan), "yaml"),
    notes: notesOf(state),
  });
}

interface Assignment {
  assignment: string;
  criteria: Criterion[];
  /** The files that it may change. */
  scope: string;
  checks: Check[];
  feedback?: string | undefined;
}

function implementerPrompt(track: Track, state: BuildState, plan: Plan, given: Assignment): string {
  return renderPrompt(track.project, "implementer", {
    goal: plan.goal,
    conventions: conventionsOf(track),
    assumptions: bullets(plan.assumptions) || NONE,
    protected: protectedList(track),
    baseline: describeBaseline(track, "build"),
    lessons: recallForBuild(track, state).text,
    assignment: given.assignment,
    workplace: describeWorkplace(track),
    criteria: criteriaList(given.criteria),
    scope: given.scope,
    checks: commandsForPrompt(given.checks),
    feedback: clip(paragraphs(given.feedback, track.progress.lastFailure), FEEDBACK_LIMIT) || NONE,
    notes: notesOf(state),
  });
}

export function stepPrompt(
  track: Track,
  state: BuildState,
  plan: Plan,
  { step, key }: PlacedStep,
): string {
  const others = placeSteps(plan)
    .filter((other) => other.key !== key)
    .map(
      (other) =>
        `${other.step.id} (${state.done.includes(other.key) ? "done" : "to come"}): ${other.step.title ?? shortList(other.step.owns)}`,
    );
  return implementerPrompt(track, state, plan, {
    assignment: paragraphs(
      `Step ${step.id} of the plan: ${step.title ?? ""}`,
      step.description,
      others.length > 0 && `The other steps are not yours:\n${bullets(others)}`,
    ),
    criteria: plan.criteria.filter(({ id }) => step.covers.includes(id)),
    scope: `Only these. An edit to any other file is put back.\n${bullets(step.owns)}`,
    checks: step.check ? [plainCheck(step.check)] : [],
    feedback:
      state.step?.key === key
        ? `Your last try is in the working tree, and was refused. ${state.step.feedback}`
        : undefined,
  });
}

export function nextStepPrompt(track: Track, state: BuildState): string {
  const plan = planOf(track);
  const [next] = nextWave(plan, state.done);
  return next
    ? stepPrompt(track, state, plan, next)
    : "Every step is done, so no agent is called.\n";
}

export function fixPrompt(track: Track, state: BuildState): string {
  const plan = planOf(track);
  return implementerPrompt(track, state, plan, {
    assignment: `The plan has been carried out, and its change is uncommitted in the working tree. Review failed it. Fix the causes below. This is round ${state.iterates + 1} of at most ${MAX_ITERATES}.`,
    criteria: plan.criteria,
    scope: `Any that the fixing needs. The plan's are: ${shortList(
      plan.steps.flatMap(({ owns }) => owns),
      MAX_NAMES,
    )}.`,
    checks: buildAndChecks(track),
    feedback: paragraphs(...state.faults),
  });
}

export function resolvingPrompt(
  track: Track,
  state: BuildState,
  findings: string[],
  files: string[],
): string {
  return implementerPrompt(track, state, planOf(track), {
    assignment: `The uncommitted change in the working tree is approved. Its critic marked these findings as safe to apply. Apply them, and change no behaviour:\n${bullets(findings)}`,
    criteria: [],
    scope: `Only these. An edit to any other file is put back.\n${bullets(files)}`,
    checks: buildAndChecks(track),
  });
}

export function criticPrompt(
  track: Track,
  state: BuildState,
  evidence: Evidence,
  unplanned: string[],
): string {
  const plan = planOf(track);
  return renderPrompt(track.project, "critic", {
    ...evidence,
    request: readGoal(track),
    conventions: conventionsOf(track),
    plan: fenced(asYaml(plan), "yaml"),
    further_duties: track.settings.thorough
      ? ""
      : renderPrompt(track.project, "critic-alone", {
          request_file: relative(track.paths.checkout.root, track.paths.goal),
        }).trimEnd(),
    unplanned: shortList(unplanned, MAX_NAMES) || NONE,
    baseline: describeBaseline(track, "build"),
    notes: notesOf(state),
  });
}

/** For a dry run, which takes no diff and runs no check. */
export function criticPromptInOutline(track: Track, state: BuildState): string {
  const later = "(filled in when the review runs)";
  const criteria = numbered(planOf(track).criteria.map(({ text }) => text));
  return criticPrompt(
    track,
    state,
    { criteria, changes: later, checks: later, probes: later, test_guard: later },
    [],
  );
}

export function curationOf(track: Track, { ending, troubles }: BuildState): Curation {
  return {
    subject: clip(readGoal(track), 4 * KIB),
    outcome: ending?.detail ?? NONE,
    findings: troubles,
    track: track.id,
  };
}

/** Gives the same lessons to every prompt of an iteration, so that its record can list them. */
export function recallForBuild(track: Track, { phase, faults }: BuildState): Recalled {
  const steps = phase === "assess" ? [] : (writtenPlan(track)?.steps ?? []);
  return recall(
    track,
    paragraphs(
      clip(readGoal(track), 2 * KIB),
      ...steps.map(({ title }) => title),
      phase === "iterate" && faults[0],
    ),
  );
}
