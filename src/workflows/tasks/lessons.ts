// Passes what went wrong during a task on to memory.

import type { Ruling } from "../../attempt/claim.ts";
import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import type { Task } from "../../backlog/task.ts";
import {
  applyDecisions,
  type Curation,
  decisionsIn,
  learnsMemory,
} from "../../learn/memory/curator.ts";
import { curateFindings, noteFinding, noteRefusal } from "../../learn/memory/pending.ts";
import type { MemoryState } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { clip, KIB, paragraphs } from "../../system/text.ts";

type Learner = ReadOnlyTools & { progress: MemoryState };

function aboutTask(track: Track, task: Task): Omit<Curation, "outcome" | "findings"> {
  const subject = paragraphs(task.title, clip(task.description, 2 * KIB));
  return { subject, track: track.id, task: task.id };
}

/** If the verdict has `observations` of its own, the curator is not called for it. */
export async function learnFromReview(
  tools: Learner,
  task: Task,
  { verdict, refusal }: Ruling,
): Promise<void> {
  const { track, record, progress } = tools;
  if (!learnsMemory(track)) return;

  if (verdict?.observations) {
    applyDecisions(tools, decisionsIn(verdict.observations), aboutTask(track, task));
  } else {
    if (refusal) noteRefusal(progress, refusal, record.findings.checks);
    for (const { text } of verdict?.findings ?? []) noteFinding(progress, text);
  }
  // Refusals that no Coach saw wait for the next verdict, or for the task's end.
  if (verdict && !(refusal && verdict.observations)) {
    await curateTask(
      tools,
      task,
      refusal ? "The Coach refused it." : "It was approved in the end.",
    );
  }
}

export function curateTask(tools: Learner, task: Task, outcome: string): Promise<void> {
  return curateFindings(tools, tools.progress, { ...aboutTask(tools.track, task), outcome });
}
