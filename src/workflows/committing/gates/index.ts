import { firstRefusal, type Refusal } from "../../../attempt/workflow.ts";
import { conflictMarkers } from "./conflict-markers.ts";
import type { Gate, ProposedChange } from "./gate.ts";
import { nestedRepositories } from "./nested-repositories.ts";
import { secrets } from "./secrets.ts";

/** Every change passes these, in this order, before any hook, check or reviewer is spent on it. */
const GATES: Gate[] = [conflictMarkers, secrets, nestedRepositories];

export function runGates(change: ProposedChange): Promise<Refusal | undefined> {
  return firstRefusal(...GATES.map((gate) => () => gate(change)));
}
