import { readStatus } from "../../agents/message.ts";
import type { IterationResult } from "../../attempt/workflow.ts";
import { subjectIn } from "../committing/commit-message.ts";
import { askBlocked, type Building, goTo, reportSentBack } from "./state.ts";

/** Phase 5, Iterate: fixes what Review failed. It works alone, so it may edit any file. */
export async function fix(building: Building): Promise<IterationResult> {
  const { agents, edits, state } = building;
  const answer = await edits.make({
    role: "implementer",
    prompt: agents.opening.prompt,
    once: "iterate",
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };

  const { message, refusal } = answer.reply;
  const status = readStatus(message);
  edits.end();
  if (status.said === "blocked") return askBlocked(building, status.why);

  state.iterates++;
  state.subject = subjectIn(message) ?? state.subject;
  if (refusal) reportSentBack(building, `Iterate ${state.iterates}`, refusal.reason);
  return goTo(building, "review", { refusal, keepsResults: true });
}
