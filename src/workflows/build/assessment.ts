// assessment.yaml holds the goal and the criteria. Once it is written, no agent can change them.

import { stringify } from "yaml";
import * as z from "zod/mini";
import { displayPath } from "../../store/project.ts";
import { text, texts } from "../../store/settings/fields.ts";
import { readSettingsFile } from "../../store/settings/read.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { isFile } from "../../system/files.ts";
import { redactedJson } from "../../system/redact.ts";
import { type Criterion, criterionSchema, type Plan, readPlan, type Step } from "./plan.ts";

const assessmentSchema = z.object({
  goal: text,
  criteria: z.array(criterionSchema).check(z.minLength(1, "at least one criterion")),
  findings: z._default(texts, []),
});

export type Assessment = z.infer<typeof assessmentSchema>;

export function readAssessment({ project, paths }: Track): Assessment {
  const source = {
    path: paths.assessment,
    name: displayPath(project, paths.assessment),
    ifMissing: "Run again, and the goal is assessed afresh.",
  };
  return readSettingsFile(source, assessmentSchema).value;
}

/**
 * Combines the two files. The goal and the criteria come from the assessment. The plan adds only
 * how each criterion is checked, and the steps.
 */
export function withAssessment(
  { goal, criteria }: Assessment,
  {
    criteria: checked,
    ...approach
  }: Omit<Plan, "goal" | "criteria"> & { criteria: Pick<Criterion, "id" | "check">[] },
): Plan {
  const { alternatives, assumptions, steps, actions } = approach;
  return {
    goal,
    criteria: criteria.map(({ id, text, regression, check }) => ({
      id,
      text,
      check: check ?? checked.find((each) => each.id === id)?.check,
      regression,
    })),
    alternatives,
    assumptions,
    steps,
    actions,
  };
}

export function writtenPlan({ project, paths }: Track): Plan | undefined {
  return isFile(paths.plan)
    ? readPlan(paths.plan, displayPath(project, paths.plan)).value
    : undefined;
}

export function planIfAny(track: Track): Plan | undefined {
  const written = writtenPlan(track);
  return written && withAssessment(readAssessment(track), written);
}

/** Throws if there is no plan, so use it only after the Plan phase. */
export function planOf(track: Track): Plan {
  const plan = planIfAny(track);
  if (plan) return plan;
  throw new InputError(
    "the plan is gone",
    "Put it back: the history has it, in the record of the Plan phase.",
    { file: displayPath(track.project, track.paths.plan) },
  );
}

/** Leaves out keys that are false or empty lists. */
export function asYaml(value: Assessment | Plan | Step): string {
  const isSilent = (item: unknown): boolean =>
    item === false || (Array.isArray(item) && item.length === 0);
  return stringify(value, (_key, item) => (isSilent(item) ? undefined : item), { lineWidth: 0 });
}

/**
 * Redacts secrets before the value is hashed or turned into YAML. Redacting only the written file
 * could break its YAML, and the plan would then read back as if a person had edited it.
 */
export function asSaved<T extends Assessment | Plan>(value: T): T {
  return JSON.parse(redactedJson(value));
}
