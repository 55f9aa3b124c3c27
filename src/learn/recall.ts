// Picks the hints and skills for a prompt, and updates their trust once the outcome is known.

import type { Emit } from "../attempt/events.ts";
import type { Recalled } from "../attempt/workflow.ts";
import type { MemoryTrial } from "../store/progress.ts";
import type { Project } from "../store/project.ts";
import type { Track } from "../store/track.ts";
import { paragraphs } from "../system/text.ts";
import { afterTrial, changeBreaker, nextGetsMemory, readBreaker } from "./memory/breaker.ts";
import { confirm, distrust, unlessUnwritable } from "./memory/changes.ts";
import { readMemory } from "./memory/read.ts";
import { asHints, observationsForPrompt } from "./memory/search.ts";
import { matchingSkills, readSkills, skillForPrompt } from "./skills/skill.ts";

const NOTHING = "Earlier runs have left nothing that bears on this.";

/** Writes nothing, so that a dry run can call it. */
export function recall(track: Track, query: string, task?: string): Recalled {
  const { project, settings, progress } = track;
  const usesMemory = settings.memory !== "off";
  const breaker = readBreaker(project);
  const found =
    usesMemory && !breaker.tripped
      ? observationsForPrompt(project, query, { track: track.id, task })
      : [];
  const underWay = task === undefined || task === progress.task?.id ? progress.trial : undefined;
  const withMemory = underWay?.withMemory ?? nextGetsMemory(breaker);
  const observations = withMemory ? found : [];

  const { skills: all, faults } = readSkills(project);
  const skills = matchingSkills(all, query, settings.task_type ?? settings.workflow);
  const hints = asHints(observations);
  return {
    hints: hints || NOTHING,
    text:
      paragraphs(...skills.map((skill) => skillForPrompt(track.paths, skill)), hints) || NOTHING,
    trial:
      found.length > 0 ? { withMemory, observations: observations.map(({ id }) => id) } : undefined,
    skills: skills.map(({ name }) => name),
    skillsFor: [...new Set(skills.flatMap(({ failureClasses }) => failureClasses))],
    warnings: [...(usesMemory ? readMemory(project).faults : []), ...faults],
  };
}

/**
 * Call this after a verdict. Adjusts the trust of the hints that were used, and updates the
 * breaker.
 */
export function settleTrial(
  project: Project,
  { withMemory, observations }: MemoryTrial,
  failed: boolean,
  emit: Emit,
): void {
  for (const id of observations) {
    const changed = unlessUnwritable(
      () => (failed ? distrust(project, id) : confirm(project, id)),
      (message) => emit({ type: "warning", message }),
    );
    if (changed?.what === "removed") {
      emit({ type: "memory", what: "removed", id, title: changed.observation.title });
    }
  }

  const wasTripped = readBreaker(project).tripped;
  const { tripped } = changeBreaker(project, (old) => afterTrial(old, { withMemory, failed }));
  if (tripped && !wasTripped) {
    emit({
      type: "warning",
      message:
        "Runs fail more often with memory than without, so it is switched off. Look through `./loop memory list`, then `./loop memory breaker --reset`.",
    });
  }
}
