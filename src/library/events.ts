// Turns the engine's events into the library's smaller, public set, and delivers them to `onEvent`.

import type { Emit, RunEvent as EngineEvent } from "../attempt/events.ts";
import { redacted } from "./json.ts";
import type { RunEvent, RunOptions } from "./types.ts";

/** Keeps an error in the caller's `onEvent` out of the engine, where it could cut a landing short. */
export class EventListener {
  private readonly unfinished = new Set<Promise<void>>();
  private failure: { error: unknown } | undefined;

  constructor(
    private readonly onEvent: RunOptions["onEvent"],
    private readonly stopRun: () => void,
  ) {}

  readonly emit: Emit = (engineEvent) => {
    const event = publicEvent(engineEvent);
    if (!event || this.failure) return;
    const delivery = this.deliver(redacted({ ...event, lane: engineEvent.lane }));
    this.unfinished.add(delivery);
    void delivery.then(() => this.unfinished.delete(delivery));
  };

  /** Waits for the promises that `onEvent` returned, and throws its first error. */
  async finish(): Promise<void> {
    await Promise.all(this.unfinished);
    if (this.failure) throw this.failure.error;
  }

  private async deliver(event: RunEvent): Promise<void> {
    try {
      await this.onEvent?.(event);
    } catch (error) {
      this.failure ??= { error };
      this.stopRun();
    }
  }
}

function publicEvent(event: EngineEvent): RunEvent | undefined {
  switch (event.type) {
    case "run.start":
      return pick(event, "type", "track", "workflow", "agent", "model");
    case "notice":
    case "warning":
      return { type: `run.${event.type}`, message: event.message.trim() };
    case "outage":
      return { type: "run.warning", message: event.message };
    case "wait":
      return { type: "run.wait", ...pick(event, "until", "duration_ms") };
    case "iteration.start":
      return pick(event, "type", "iteration", "task", "title");
    case "iteration.end":
      return pick(event, "type", "iteration", "counted", "record");
    case "call.start":
      return pick(event, "type", "role", "agent", "model");
    case "call.end":
      return pick(event, "type", "role", "exit_code", "duration_ms", "cost_usd");
    case "check.end":
      return pick(event, "type", "name", "passed", "duration_ms", "output");
    case "claim.refused":
      return pick(event, "type", "reason");
    case "undone":
      return { type: "changes.undone", ...pick(event, "reason", "files", "restore_command") };
    case "task.landed":
      return pick(event, "type", "task", "title", "commit");
    case "task.parked":
      return pick(event, "type", "task", "reason", "restore");
    default:
      return undefined;
  }
}

function pick<T, Key extends keyof T>(value: T, ...keys: Key[]): Pick<T, Key> {
  return Object.fromEntries(keys.map((key) => [key, value[key]])) as Pick<T, Key>;
}
