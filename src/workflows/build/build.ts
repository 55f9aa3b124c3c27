import type { Attempt } from "../../attempt/attempt.ts";
import type { Run } from "../../attempt/run.ts";
import type { IterationResult, Opening, Workflow } from "../../attempt/workflow.ts";
import { curatorPrompt } from "../../learn/memory/curator.ts";
import type { BuildState, Phase } from "../../store/build-state.ts";
import { type Note, readNotes } from "../../store/notes.ts";
import { saveProgress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { bullets } from "../../system/text.ts";
import { adoptTestCommand, withBaseline } from "../committing/baseline.ts";
import {
  beforeIteration,
  guardedInCheckout,
  openWorkingCheckout,
  resumeCheckout,
} from "../committing/checkout/choose.ts";
import { commitTools } from "../committing/tools.ts";
import { actionsToRun, runActions } from "./actions.ts";
import { assess } from "./assess.ts";
import { planOf } from "./assessment.ts";
import { execute } from "./execute.ts";
import { fix } from "./fix.ts";
import { stateAfterLanding } from "./landed.ts";
import { learn, recordFailure } from "./learn.ts";
import { makePlan } from "./planning.ts";
import {
  assessorPrompt,
  criticPromptInOutline,
  curationOf,
  fixPrompt,
  nextStepPrompt,
  plannerPrompt,
  recallForBuild,
} from "./prompts.ts";
import { reviewBuild } from "./review/review.ts";
import { type Building, stateOf } from "./state.ts";

interface PhaseRule {
  name: string;
  number?: number;
  /** The role that the phase calls first, and its prompt. */
  open(track: Track, state: BuildState): Pick<Opening, "role" | "prompt">;
  run(building: Building): Promise<IterationResult>;
}

const PHASES: Record<Phase, PhaseRule> = {
  assess: {
    name: "Assess",
    number: 1,
    open: (track, state) => ({ role: "assessor", prompt: assessorPrompt(track, state) }),
    run: assess,
  },
  plan: {
    name: "Plan",
    number: 2,
    open: (track, state) => ({ role: "planner", prompt: plannerPrompt(track, state) }),
    run: makePlan,
  },
  execute: {
    name: "Execute",
    number: 3,
    open: (track, state) => ({ role: "implementer", prompt: nextStepPrompt(track, state) }),
    run: execute,
  },
  review: {
    name: "Review",
    number: 4,
    open: (track, state) => ({ role: "critic", prompt: criticPromptInOutline(track, state) }),
    run: reviewBuild,
  },
  iterate: {
    name: "Iterate",
    number: 5,
    open: (track, state) => ({ role: "implementer", prompt: fixPrompt(track, state) }),
    run: fix,
  },
  act: {
    name: "Gated actions",
    open: (track) => ({ role: "implementer", prompt: describeActions(track) }),
    run: runActions,
  },
  learn: {
    name: "Learn",
    number: 6,
    open: (track, state) => ({
      role: "curator",
      prompt: curatorPrompt(track.project, curationOf(track, state)),
    }),
    run: learn,
  },
};

/** Takes one sentence to a planned, reviewed commit. An iteration is one phase. */
export const build: Workflow = {
  defaultCap: undefined,
  commits: true,
  roles: ({ settings }) => [
    "assessor",
    "planner",
    "plan-critic",
    "implementer",
    "critic",
    ...(settings.optimize ? (["optimizer"] as const) : []),
    ...(settings.thorough ? (["fact-checker", "simplifier"] as const) : []),
    "curator",
  ],
  prepare,
  beforeIteration: async (track, run) => {
    if (!["act", "learn"].includes(stateOf(track).phase)) await beforeIteration(track, run, []);
  },
  open,
  iterate,
};

async function prepare(given: Track, run: Run): Promise<void> {
  const { phase } = stateOf(given);
  const progress = structuredClone(given.progress);
  // These phases commit nothing, so they need no preflight and no new checkout.
  if (phase === "learn" || phase === "act") return resumeCheckout(given, run, progress);
  await openWorkingCheckout(given, run, progress, []);

  const landed = !progress.build && (await stateAfterLanding(given));
  if (landed) return saveProgress(given.paths, { ...progress, build: landed });

  const track = adoptTestCommand(given, run.emit);
  saveProgress(track.paths, progress.task ? progress : await withBaseline(track, run, progress));
}

/** The build's state with the user's new notes added, so that every later role gets them too. */
function stateWith(track: Track, notes: Note[]): BuildState {
  const state = structuredClone(stateOf(track));
  return { ...state, notes: [...new Set([...state.notes, ...notes.map(({ text }) => text)])] };
}

function open(track: Track): Opening {
  const { paths } = track;
  const notes = readNotes(paths);
  const state = stateWith(track, notes);
  return {
    ...PHASES[state.phase].open(track, state),
    phase: PHASES[state.phase].name,
    notes,
    recalled: ["assess", "plan", "execute", "iterate"].includes(state.phase)
      ? recallForBuild(track, state)
      : undefined,
    guarded: [paths.assessment, paths.plan, paths.scorecard, ...guardedInCheckout(track)],
  };
}

async function iterate(attempt: Attempt): Promise<IterationResult> {
  const { track, agents, record, progress } = attempt;
  const state = stateWith(track, agents.opening.notes);
  progress.build = state;
  const { name, number, run } = PHASES[state.phase];
  record.emit({ type: "phase", name, number });

  const result = await run({ ...commitTools(attempt), state });
  if (!result.counts) recordFailure(track, state, result.stop);
  return result;
}

function describeActions(track: Track): string {
  const commands = actionsToRun(track, planOf(track)).map(({ run }) => run);
  return `No agent is called. Each of these runs once a person has approved it:\n${bullets(commands)}\n`;
}
