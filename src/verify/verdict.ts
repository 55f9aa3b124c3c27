import * as z from "zod/mini";
import { text } from "../store/settings/fields.ts";

const criterionNumber = z.int().check(z.gte(1));

const proposal = z.object({
  title: z.string(),
  description: z.optional(z.string()),
  criteria: z.optional(z.array(z.string())),
  weight: z.optional(z.number()),
  confidence: z.optional(z.number()),
});

const field = z.optional(z.string());

/** A lesson or decision for memory. It is loosely typed, so that it never invalidates a verdict. */
export const observationSchema = z.union([
  z.string(),
  z.object({
    action: field,
    id: field,
    title: field,
    text: field,
    scope: field,
    area: field,
    priority: field,
  }),
]);
export type ProposedObservation = z.infer<typeof observationSchema>;

/** What a change tells users, each with the source that bears it out. */
export const claimsSchema = z.array(
  z.object({ claim: text, where: text, source: field, supported: z.boolean() }),
);
export type Claim = z.infer<typeof claimsSchema>[number];

/** The one shape in which every judging role replies. */
export const verdictShape = z.object({
  decision: z.enum(["APPROVE", "FIX", "REVERT"]),
  criteria: z.optional(
    z.array(
      z.object({
        id: criterionNumber,
        met: z.boolean(),
        evidence: z._default(z.array(z.string()), []),
      }),
    ),
  ),
  edge_cases: z.optional(z.string()),
  security: z.optional(z.string()),
  feedback: z.optional(z.string()),
  already_done: z.optional(z.boolean()),
  test_changes: z.optional(z.array(z.object({ file: z.string(), criterion: criterionNumber }))),
  /** Findings of the gates that the task calls for. Without `file`, all of that kind. */
  excused: z.optional(z.array(z.object({ kind: z.string(), file: field, reason: field }))),
  /** For a build that has no fact-checker of its own. */
  claims: z.optional(claimsSchema),
  /** Minor problems. A `safe` finding can be fixed without a decision and changes no behaviour. */
  findings: z.optional(
    z.array(z.object({ text: z.string(), safe: z._default(z.boolean(), false) })),
  ),
  tasks: z.optional(z.array(z.union([z.string(), proposal]))),
  observations: z.optional(z.array(observationSchema)),
});

export type Verdict = z.infer<typeof verdictShape>;

export const verdictSchema = verdictShape.check((context) => {
  const verdict = context.value;
  const needed =
    verdict.decision === "APPROVE"
      ? (["criteria", "edge_cases", "security"] as const)
      : (["feedback"] as const);
  for (const key of needed) {
    const value = verdict[key];
    if (typeof value === "string" ? value.trim() : value) continue;
    const message = `needed, and not empty, when the decision is ${verdict.decision}`;
    context.issues.push({ code: "custom", path: [key], message, input: value });
  }
});
