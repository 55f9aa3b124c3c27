import { appendEvent, type BusEvent } from "../store/bus.ts";
import type { Journal } from "../store/journal.ts";
import type { Undone } from "../workspace/undo.ts";
import type { Emit } from "./events.ts";
import { announceReversal, type Findings } from "./findings.ts";

/** Reports what an attempt does: to the screen, to its history record, and to the event bus. */
export class Recorder {
  readonly findings: Findings = { sections: [], reversals: [], checks: [] };

  constructor(
    private readonly journal: Journal,
    readonly emit: Emit,
  ) {}

  /** On the screen only. */
  notice(message: string): void {
    this.emit({ type: "notice", message });
  }

  /** In the history record only. */
  addSection(title: string, body: string): void {
    this.findings.sections.push({ title, body });
  }

  warn(message: string): void {
    this.emit({ type: "warning", message });
    this.addSection("Warning", message);
  }

  /** Names the files that were put back, with the command that restores what they held. */
  reportUndone(reason: string, undone: Undone | undefined): void {
    if (!undone) return;
    this.findings.reversals.push({ ...undone, reason });
    announceReversal(this.emit, { ...undone, reason });
  }

  publish(event: Omit<BusEvent, "ts" | "actor">): void {
    appendEvent(this.journal.paths.project, busEvent(this.journal, event));
  }
}

export function busEvent(
  { entry, paths }: Journal,
  event: Omit<BusEvent, "ts" | "actor">,
): BusEvent {
  const { id, taskType, iteration, task } = entry;
  return {
    ts: new Date().toISOString(),
    actor: "agent-loop",
    task_id: id,
    task_type: taskType,
    track: paths.parent.id,
    lane: paths.isJob || undefined,
    iteration,
    task,
    ...event,
  };
}
