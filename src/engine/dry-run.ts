import { commandLineOf, missingProgram } from "../agents/agent.ts";
import { routeOf } from "../agents/routing/route.ts";
import { invocationFor } from "../attempt/call.ts";
import { Journal } from "../store/journal.ts";
import { checkOverrides } from "../store/templates.ts";
import type { Track } from "../store/track.ts";
import { workflowOf } from "../workflows/index.ts";
import { reasonToStop } from "./reason-to-stop.ts";

export interface DryRun {
  iteration: number;
  prompt: string;
  agent: string | undefined;
  command: string[] | undefined;
  checks: string[];
  estimated_tokens: number;
  warnings: string[];
}

const BYTES_PER_TOKEN = 4;

/** Describes the next iteration. It calls no agent, needs none installed, and writes nothing. */
export function dryRun(track: Track): DryRun {
  const warnings = [...track.warnings, ...checkOverrides(track.project)];
  const { role, prompt, recalled } = workflowOf(track).open(track);
  warnings.push(...(recalled?.warnings ?? []), ...(workflowOf(track).warnings?.(track) ?? []));
  const { chosen, candidates } = routeOf(track, role);
  const choice = chosen ?? candidates[0];
  const line =
    choice &&
    commandLineOf(choice.agent, {
      ...invocationFor(track, track.meta.spent),
      addFile: (name) => `<${name}>`,
      prompt,
      model: choice.model,
      promptFile: "<prompt file>",
    });

  const stop = reasonToStop(track);
  if (stop) warnings.push(`A run would stop before this iteration. ${stop.detail}`);
  if (Journal.find(track.paths)) {
    warnings.push(
      "An attempt is running or was interrupted, so the next prompt may differ from this one.",
    );
  }
  if (track.progress.held) {
    warnings.push("A claim of done waits for its review, so a run would start there.");
  }
  const missing = choice && missingProgram(choice.agent, track.project.root);
  if (missing) warnings.push(`${missing} is not installed.`);
  return {
    iteration: track.meta.iteration + 1,
    prompt,
    agent: choice?.agent.name,
    command: line?.argv.map((word) => (word === prompt ? "<prompt>" : word)),
    checks: track.settings.checks.map(({ run }) => run),
    estimated_tokens: Math.ceil(Buffer.byteLength(prompt) / BYTES_PER_TOKEN),
    warnings,
  };
}
