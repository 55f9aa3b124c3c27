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

/** A plan only says how each criterion is checked. What they are is the assessment's to say. */
export function underAssessment(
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
  return written && underAssessment(readAssessment(track), written);
}

/** For the phases that come after Plan. */
export function planOf(track: Track): Plan {
  const plan = planIfAny(track);
  if (plan) return plan;
  throw new InputError(
    "the plan is gone",
    "Put it back: the history has it, in the record of the Plan phase.",
    { file: displayPath(track.project, track.paths.plan) },
  );
}

/** Without the keys that say nothing. */
export function asYaml(value: Assessment | Plan | Step): string {
  const isSilent = (item: unknown): boolean =>
    item === false || (Array.isArray(item) && item.length === 0);
  return stringify(value, (_key, item) => (isSilent(item) ? undefined : item), { lineWidth: 0 });
}

/**
 * Files are redacted as they are written. Were it left until then, a secret could break the YAML,
 * and the plan would read back as if a person had edited it.
 */
export function asSaved<T extends Assessment | Plan>(value: T): T {
  return JSON.parse(redactedJson(value));
}
