// Tells a person of each change of state in a run. A send that fails only warns.

import type { Emit, RunEvent } from "../../attempt/events.ts";
import type { NotifySettings } from "../../store/settings/notify.ts";
import { type Routing, readMeta, type Track } from "../../store/track.ts";
import { formatDuration, formatTime } from "../../system/duration.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { oneLine, withoutControls, withoutFences } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { questionsOf, retryCommand } from "../report/report.ts";
import { CHANNELS, type Message } from "./channels.ts";

const LONG_WAIT_MS = 5 * MINUTE_MS;

export type Watched = Routing & Pick<Track, "id" | "paths" | "meta">;

export class Notifier {
  /** What waited for a person when we last looked. */
  private known: Set<string>;
  private isWaiting = false;
  /** Each channel's messages go out in order, while the run goes on. */
  private readonly queues = new Map<keyof NotifySettings, Promise<void>>();
  /** A channel that has hung once would hold up the end of the run with every further message. */
  private readonly hung = new Set<keyof NotifySettings>();

  constructor(
    private readonly track: Watched,
    private readonly emit: Emit,
  ) {
    this.known = new Set(this.needsIn(track).keys());
  }

  see(event: RunEvent & { lane?: string }): void {
    if (this.channels.length === 0) return;
    if (event.type === "wait" && event.duration_ms >= LONG_WAIT_MS && !this.isWaiting) {
      this.isWaiting = true;
      const body = `No model is available. It tries again at ${formatTime(Date.parse(event.until))}.`;
      this.send({
        event: "wait",
        title: `waiting ${formatDuration(event.duration_ms)} for a limit`,
        body,
      });
    }
    if (event.type === "call.end" && event.exit_code === 0) this.isWaiting = false;
    if (event.type === "iteration.end" && !event.lane) this.sendNewNeeds();
  }

  send({ title, body, command, event }: Omit<Message, "track">): void {
    const { id: track, settings } = this.track;
    const clean = (text: string): string => redact(withoutControls(text));
    const message = {
      event,
      track,
      title: oneLine(clean(`${track}: ${title}`)),
      body: clean(body),
      command: command && clean(command),
    };
    for (const name of this.channels) {
      const sending = async (): Promise<void> => {
        if (!this.hung.has(name)) await CHANNELS[name](message, settings.notify?.[name] ?? "");
      };
      const earlier = this.queues.get(name) ?? Promise.resolve();
      this.queues.set(
        name,
        earlier.then(sending).catch((error) => this.warn(name, error)),
      );
    }
  }

  /** Waits until every message has gone out, or has failed. */
  async finish(): Promise<void> {
    await Promise.all(this.queues.values());
  }

  private get channels(): (keyof NotifySettings)[] {
    return (Object.keys(CHANNELS) as (keyof NotifySettings)[]).filter(
      (name) => this.track.settings.notify?.[name],
    );
  }

  private warn(name: keyof NotifySettings, error: Error): void {
    if (error.name === "TimeoutError") this.hung.add(name);
    const why = this.hung.has(name)
      ? "it did not answer, and gets no more from this run"
      : errorMessage(error.cause ?? error);
    this.emit({ type: "warning", message: `A message to notify.${name} was not sent: ${why}.` });
  }

  private sendNewNeeds(): void {
    try {
      const needs = this.needsIn({ ...this.track, meta: readMeta(this.track.paths).value });
      for (const [key, message] of needs) if (!this.known.has(key)) this.send(message);
      this.known = new Set(needs.keys());
    } catch (error) {
      // The agent of a parallel job may have broken a file. The next iteration's end looks again.
      if (!(error instanceof InputError)) throw error;
    }
  }

  /** A task that is parked because it asks a question gets one message, not two. */
  private needsIn(track: Watched): Map<string, Omit<Message, "track">> {
    const needs = new Map<string, Omit<Message, "track">>();
    if (this.channels.length === 0) return needs;
    const { root } = track.project;
    const questions = questionsOf(track, [], root);
    for (const { id, asked_at, task, kind, question, evidence, command } of questions) {
      const title =
        kind === "proposal" ? "a task is proposed" : `${task ?? "the agent"} has a question`;
      needs.set(`${id} ${asked_at}`, {
        event: "question",
        title,
        body: [question, ...evidence].join("\n"),
        command,
      });
    }
    for (const { task, reason, restore } of track.meta.parked ?? []) {
      if (questions.some((each) => each.task === task)) continue;
      const command = retryCommand(track, task, root);
      needs.set(`${task} ${restore}`, {
        event: "parked",
        title: `${task} is parked`,
        body: withoutFences(reason),
        command,
      });
    }
    return needs;
  }
}
