// What memory has yet to hear about the work under way: the findings that wait for the curator, and
// which observations were in the prompts.

import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import type { MemoryState, MemoryTrial } from "../../store/progress.ts";
import { redact } from "../../system/redact.ts";
import { clip, KIB, paragraphs } from "../../system/text.ts";
import { type CheckResult, failures, resultsForPrompt } from "../../verify/checks.ts";
import { type Curation, curate, learnsMemory, MAX_FINDINGS } from "./curator.ts";

/** Keeps a finding until it is curated. */
export function noteFinding(state: MemoryState, finding: string): void {
  state.uncurated = [...(state.uncurated ?? []), redact(finding)].slice(-MAX_FINDINGS);
}

/** Keeps a refusal, with enough of the failed checks' output to learn from. */
export function noteRefusal(state: MemoryState, refusal: Refusal, checks: CheckResult[]): void {
  const output = refusal.category === "checks_failed" && resultsForPrompt(failures(checks));
  noteFinding(state, clip(paragraphs(refusal.reason, output), 3 * KIB));
}

/** Hands the waiting findings to the curator. If the call is interrupted, they go on waiting. */
export async function curateFindings(
  tools: ReadOnlyTools,
  state: MemoryState,
  about: Omit<Curation, "findings">,
  further: string[] = [],
): Promise<void> {
  const findings = [...(state.uncurated ?? []), ...further];
  if (findings.length > 0 && learnsMemory(tools.track)) await curate(tools, { ...about, findings });
  state.uncurated = undefined;
}

/** Adds the observations that a prompt holds to those of earlier prompts for the same work. */
export function noteTrial(state: MemoryState, trial: MemoryTrial | undefined): void {
  if (!trial) return;
  const observations = new Set([...(state.trial?.observations ?? []), ...trial.observations]);
  state.trial = { ...trial, observations: [...observations] };
}

/** Once the work is accepted or refused, returns the trial that the ruling counts for. */
export function endTrial(state: MemoryState): MemoryTrial | undefined {
  const { trial } = state;
  state.trial = undefined;
  return trial;
}
