// Whether a skill helps, as far as the bus can tell.

import { walkEvents } from "../../store/bus.ts";
import type { Project } from "../../store/project.ts";
import { isInfrastructure } from "../failure-kind.ts";
import { isTrainingMaterial, type Outcome, outcomeOf } from "../signals/outcome.ts";
import type { Skill } from "./skill.ts";

/** The attempts whose outcome says something about the work. */
export function judgedAttempts(project: Project, sinceMs = 0): Outcome[] {
  const outcomes: Outcome[] = [];
  walkEvents(project, sinceMs, (event) => {
    const outcome = isTrainingMaterial(event) && outcomeOf(event);
    if (outcome && !isInfrastructure(outcome.failure?.category ?? "")) outcomes.push(outcome);
  });
  return outcomes;
}

export interface Tally {
  attempts: number;
  failed: number;
}

export interface SkillUsage {
  uses: number;
  /** Attempts at the skill's types of task, before the skill was first loaded. */
  before: Tally;
  /** Attempts that loaded the skill. */
  since: Tally;
}

export function usageOf({ name, taskTypes }: Skill, attempts: Outcome[]): SkillUsage {
  const loaded = attempts.filter(({ skills }) => skills.includes(name));
  const types = new Set([...taskTypes, ...loaded.map(({ taskType }) => taskType)]);
  const firstUse = loaded[0]?.atMs ?? Number.POSITIVE_INFINITY;
  const tally = (some: Outcome[]): Tally => ({
    attempts: some.length,
    failed: some.filter(({ failure }) => failure).length,
  });
  return {
    uses: loaded.length,
    before: tally(attempts.filter(({ atMs, taskType }) => atMs < firstUse && types.has(taskType))),
    since: tally(loaded),
  };
}
