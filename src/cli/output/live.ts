import { spentInWords } from "../../attempt/budget.ts";
import type { RunEvent } from "../../attempt/events.ts";
import type { Spent } from "../../store/settings/schema.ts";
import { clock } from "../../system/clock.ts";
import { formatDuration } from "../../system/duration.ts";
import { oneLine } from "../../system/text.ts";
import { setStatusLine } from "./print.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 125;
const SEPARATOR = " · ";
const LEAST_ROOM_FOR_ACTION = 18;

export function canShowLive(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== "dumb";
}

/**
 * The status line below the log. It shows the iteration, elapsed time, spend and current action.
 */
export class LiveView {
  private readonly began = clock.now();
  private readonly timer = setInterval(() => this.draw(), FRAME_MS).unref();
  private frame = 0;
  private iteration = "";
  private action = "starting";
  private waitingUntil: number | undefined;
  private spent: Spent | undefined;

  update(event: RunEvent): void {
    if (event.type === "iteration.start") {
      this.iteration = `iteration ${event.iteration}${event.cap ? `/${event.cap}` : ""}`;
    }
    if (event.type === "call.start") this.action = `${event.role}: ${event.agent} is working`;
    if (event.type === "call.action") this.action = `${event.tool} ${event.detail}`;
    if (event.type === "check.start") this.action = `checking ${event.name}`;
    if (event.type === "call.end" || event.type === "check.end") this.action = "";
    this.waitingUntil = event.type === "wait" ? Date.parse(event.until) : undefined;
  }

  spend(spent: Spent | undefined): void {
    this.spent = spent;
  }

  close(): void {
    clearInterval(this.timer);
    setStatusLine(undefined);
  }

  private draw(): void {
    const seconds = (ms: number): string =>
      formatDuration(Math.max(0, Math.round(ms / 1000)) * 1000);
    const action = this.waitingUntil
      ? `waiting ${seconds(this.waitingUntil - clock.now())}`
      : this.action;
    const facts = [
      this.iteration,
      seconds(clock.now() - this.began),
      spentInWords(this.spent, "short") ?? "",
    ];
    const width = (process.stderr.columns || 80) - 3;
    setStatusLine(
      `${FRAMES[this.frame++ % FRAMES.length]} ${fit(facts.filter(Boolean), action, width)}`,
    );
  }
}

/** Drops facts from the end until the action has room in the terminal. */
function fit(facts: string[], action: string, width: number): string {
  const needed =
    facts.join(SEPARATOR).length +
    SEPARATOR.length +
    Math.min(action.length, LEAST_ROOM_FOR_ACTION);
  if (facts.length > 1 && needed > width) return fit(facts.slice(0, -1), action, width);
  return oneLine([...facts, action].filter(Boolean).join(SEPARATOR), Math.max(width, 1));
}
