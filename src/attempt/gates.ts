import type { Attempt } from "./attempt.ts";
import type { Refusal } from "./workflow.ts";

/** Examines the attempt's work, and says why it cannot be accepted, if it cannot. */
export type Gate = (attempt: Attempt) => Promise<Refusal | undefined> | Refusal | undefined;

/** The first refusal ends it, so cheap gates belong before costly ones. */
export async function runGates(attempt: Attempt, gates: Gate[]): Promise<Refusal | undefined> {
  for (const gate of gates) {
    const refusal = await gate(attempt);
    if (refusal) return refusal;
  }
  return undefined;
}
