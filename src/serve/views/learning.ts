import { isOwnFile, requireOwnFile } from "../../engine/history/own-files.ts";
import { readBreaker } from "../../learn/memory/breaker.ts";
import { readMemory } from "../../learn/memory/read.ts";
import { readSignals, signalFiles } from "../../learn/signals/signal.ts";
import type { Project } from "../../store/project.ts";
import type { Learning } from "./types.ts";

const MAX_OBSERVATIONS = 200;
const MAX_SIGNALS = 50;

export function learningView(project: Project): Learning {
  const { observations, faults } = readMemory(project);
  const own = observations.filter(({ file }) => isOwnFile(project, file));
  for (const file of signalFiles(project)) requireOwnFile(project, file);
  const signals = readSignals(project);
  return {
    observations: own
      .sort((a, b) => b.trust - a.trust)
      .slice(0, MAX_OBSERVATIONS)
      .map(({ file: _file, ...observation }) => observation),
    observationCount: own.length,
    unreadable: faults.length + observations.length - own.length,
    isMemoryOff: readBreaker(project).tripped ?? false,
    signals: signals.slice(-MAX_SIGNALS).reverse(),
    signalCount: signals.length,
  };
}
