// Claude Code can end a turn in order to wait for its own background tasks. It prints a result then,
// and another after the turn that their ending starts.

import { readStatus } from "../message.ts";

interface BackgroundTask {
  task_id?: string;
  task_type?: string;
  /** Housekeeping, which the agent does not wait for. */
  ambient?: boolean;
}

export interface TaskLine extends BackgroundTask {
  subtype?: string;
  is_backgrounded?: boolean;
  tasks?: BackgroundTask[];
  patch?: { status?: string };
}

export class BackgroundTasks {
  private running: BackgroundTask[] = [];

  /** Call this with each `system` line. */
  note(line: TaskLine): void {
    const { subtype, task_id, patch } = line;
    if (subtype === "background_tasks_changed") this.running = line.tasks ?? [];
    else if (subtype === "task_started" && line.is_backgrounded !== false) this.running.push(line);
    else if (
      subtype === "task_notification" ||
      /completed|failed|killed/.test(patch?.status ?? "")
    ) {
      this.running = this.running.filter((task) => task.task_id !== task_id);
    }
  }

  /** An agent that gives its status does not wait for a shell, which may be a server that never ends. */
  areAwaitedAfter(reply: string): boolean {
    const hasEnded = readStatus(reply).said !== "continue";
    return this.running.some(
      ({ task_type, ambient }) => !ambient && !(hasEnded && task_type === "local_bash"),
    );
  }
}
