// `signals --verify`: checks that events are recorded and mined on schedule. It writes nothing.

import { countEvents } from "../../store/bus.ts";
import type { Project } from "../../store/project.ts";
import { clock } from "../../system/clock.ts";
import { formatDuration } from "../../system/duration.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { counted } from "../../system/text.ts";
import { previewSignals } from "./mine.ts";
import { recentRunTimes } from "./run-log.ts";
import { readSignals } from "./signal.ts";

/** A scheduled run may be this much later than its cadence, as a factor. */
const LATENESS_ALLOWED = 1.5;

interface Finding {
  detail: string;
  /** Set only if the condition failed. */
  remedy?: string;
}

export interface Condition extends Finding {
  name: string;
  passed: boolean;
}

const CONDITIONS: Record<string, (project: Project, cadenceMs: number) => Finding> = {
  bus(project) {
    const events = countEvents(project);
    const detail = `The bus has ${counted(events, "event")}.`;
    return events > 0 ? { detail } : { detail, remedy: "Run a track, with `./loop`." };
  },

  signals(project) {
    const { length } = readSignals(project);
    const detail = `.loop/training has ${counted(length, "signal")}.`;
    const remedy = "Run `./loop signals --since 0h`, once some attempts have been judged.";
    return length > 0 ? { detail } : { detail, remedy };
  },

  cadence(project, cadenceMs) {
    const remedy = `Schedule \`./loop signals\` to run every ${formatDuration(cadenceMs)}.`;
    const [last, previous] = recentRunTimes(project).reverse();
    if (last === undefined) return { detail: "The log shows no run.", remedy };

    const age = Math.max(0, clock.now() - last);
    const gap = Math.max(0, last - (previous ?? last));
    const after = previous === undefined ? "" : `, ${formatDuration(gap)} after the one before`;
    const detail = `The last run was ${formatDuration(age)} ago${after}.`;
    return Math.max(age, gap) <= LATENESS_ALLOWED * cadenceMs ? { detail } : { detail, remedy };
  },

  dry_run(project, cadenceMs) {
    const { events, signals } = previewSignals(project, cadenceMs);
    return {
      detail: `A dry run reads ${counted(events, "event")}, and would emit ${counted(signals.length, "signal")}.`,
    };
  },
};

export function verifyClosedLoop(project: Project, cadenceMs: number): Condition[] {
  return Object.entries(CONDITIONS).map(([name, examine]) => {
    try {
      const finding = examine(project, cadenceMs);
      return { name, passed: finding.remedy === undefined, ...finding };
    } catch (error) {
      const remedy = error instanceof InputError ? error.remedy : "Fix that, and verify again.";
      return { name, passed: false, detail: errorMessage(error), remedy };
    }
  });
}
