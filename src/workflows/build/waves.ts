// The order in which a plan's steps run. A wave is a set of steps that can run in parallel.

import { hashOf } from "../../system/hash.ts";
import type { Plan, Step } from "./plan.ts";

export interface PlacedStep {
  step: Step;
  /** From 1. A step's dependencies are all in earlier waves. */
  wave: number;
  /** A hash of this step and all before it. Finished work is kept while the key stays the same. */
  key: string;
}

/** The plan has passed plan-verify, so it has no cycle. */
export function placeSteps({ steps }: Plan): PlacedStep[] {
  const waves = new Map<string, number>();
  const waveOf = (id: string): number => {
    const needs = steps.find((step) => step.id === id)?.depends_on ?? [];
    const wave = waves.get(id) ?? 1 + Math.max(0, ...needs.map(waveOf));
    waves.set(id, wave);
    return wave;
  };

  let key = "";
  return steps
    .toSorted((a, b) => waveOf(a.id) - waveOf(b.id))
    .map((step) => {
      const { id, title, description, owns, depends_on, covers, check } = step;
      key = hashOf([key, id, title, description, owns, depends_on, covers, check]);
      return { step, wave: waveOf(id), key };
    });
}

/** What is left of the first unfinished wave. */
export function nextWave(plan: Plan, done: string[]): PlacedStep[] {
  const open = placeSteps(plan).filter(({ key }) => !done.includes(key));
  return open.filter(({ wave }) => wave === open[0]?.wave);
}
