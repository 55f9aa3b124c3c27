import { textIn } from "../../learn/signals/outcome.ts";
import { awaitsReview, type BusEvent, isClosing } from "../../store/bus.ts";

const STREAK_LENGTH = 3;

/** Counts each task type's errors in a row. */
export class Streaks {
  private readonly open = new Map<string, { length: number; beganAt: number }>();

  /** Returns when the streak began, if this event is its third error. */
  see(event: BusEvent): number | undefined {
    if (!isClosing(event) || awaitsReview(event)) return undefined;
    const taskType = textIn(event.task_type) ?? "unknown";
    if (event.type !== "task.error") {
      this.open.delete(taskType);
      return undefined;
    }
    const streak = this.open.get(taskType) ?? { length: 0, beganAt: Date.parse(event.ts) };
    this.open.set(taskType, streak);
    return ++streak.length === STREAK_LENGTH ? streak.beganAt : undefined;
  }
}
