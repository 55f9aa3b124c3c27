import * as z from "zod/mini";
import { text, texts } from "../../store/settings/fields.ts";
import { readSettingsFile, type SettingsFile } from "../../store/settings/read.ts";
import { ACTION_KINDS } from "../../store/settings/schema.ts";

// Keys that a sound plan needs are optional in this schema, so that plan-rules.ts can report all
// that are missing at once.

const step = z.object({
  id: text,
  title: z.optional(text),
  description: z.optional(text),
  owns: z._default(texts, []),
  depends_on: z._default(texts, []),
  covers: z._default(texts, []),
  check: z.optional(text),
  internal_only: z._default(z.boolean(), false),
});

export const criterionSchema = z.object({
  id: text,
  text,
  check: z.optional(text),
  regression: z._default(z.boolean(), false),
});

/** An action needs a person's approval. A decision comes before the work, the others after it. */
const action = z.object({
  id: text,
  kind: z.enum(ACTION_KINDS),
  description: text,
  run: z.optional(text),
});

/** The part of a plan that is the planner's to choose. */
export const approachShape = {
  alternatives: z._default(
    z.array(z.object({ option: text, rejected_because: z.optional(text) })),
    [],
  ),
  assumptions: z._default(texts, []),
  steps: z._default(z.array(step), []),
  actions: z._default(z.array(action), []),
};

const planSchema = z.object({
  goal: text,
  criteria: z._default(z.array(criterionSchema), []),
  ...approachShape,
});

export type Plan = z.infer<typeof planSchema>;
export type Step = z.infer<typeof step>;
export type Criterion = z.infer<typeof criterionSchema>;
export type PlannedAction = z.infer<typeof action>;

/** The checks of its criteria and steps, each once. */
export function commandsIn({ criteria, steps }: Plan): string[] {
  return [...new Set([...criteria, ...steps].flatMap(({ check }) => check ?? []))];
}

export function readPlan(path: string, name: string): SettingsFile<Plan> {
  return readSettingsFile({ path, name, ifMissing: "Check the path." }, planSchema);
}
