import type { Usage } from "../store/bus.ts";
import { readRange } from "../system/files.ts";
import { LineSplitter } from "../system/process/lines.ts";
import { Tail } from "../system/process/tail.ts";
import { KIB, MIB, readTail, sizeOf } from "../system/text.ts";
import type { Action, AgentError, AgentEvent, Reader } from "./adapter.ts";

/** Longer lines are skipped to bound memory. They are tool output, such as a whole file. */
const LONGEST_EVENT = MIB;
const LONGEST_MESSAGE = MIB;
const MAX_DENIALS = 100;

/**
 * Collects a call's final message, usage, error and denials as output streams in. It never keeps
 * the whole output, so memory stays bounded.
 */
export class Transcript {
  usage: Usage | undefined;
  costUsd: number | undefined;
  error: AgentError | undefined;
  hasUsedTools = false;
  hasRecovered = false;
  readonly denials: Action[] = [];
  private lastText = "";
  private result: string | undefined;
  private isWaiting = false;

  private readonly tail = new Tail(LONGEST_MESSAGE);
  private readonly errorLines: LineSplitter | undefined;
  private readonly lines: LineSplitter | undefined;

  constructor(
    private readonly reader: Reader,
    private readonly onEvent: (event: AgentEvent) => void,
  ) {
    this.lines = reader.line && new LineSplitter(LONGEST_EVENT, (line) => this.readLine(line));
    this.errorLines =
      reader.errorLine &&
      new LineSplitter(64 * KIB, (line) => this.emitAll(() => reader.errorLine?.(line)));
  }

  /** The agent's final message. */
  get message(): string {
    return this.result ?? this.lastText;
  }

  get finished(): boolean {
    return this.result !== undefined && !this.isWaiting;
  }

  push(stdout: Buffer): void {
    this.lines?.push(stdout);
    if (!this.lines || this.reader.keepsOutput) this.tail.push(stdout);
  }

  pushStderr(stderr: Buffer): undefined {
    this.errorLines?.push(stderr);
  }

  end(files: { stderrFile: string }): void {
    this.lines?.endLine();
    this.emitAll(() =>
      this.reader.end?.({
        stdout: this.tail.toString(),
        stderr: readTail(files.stderrFile, LONGEST_MESSAGE),
      }),
    );
  }

  private readLine(line: string): void {
    if (line.startsWith("{")) this.emitAll(() => this.reader.line?.(JSON.parse(line)));
  }

  private emitAll(read: () => AgentEvent[] | undefined): void {
    let events: AgentEvent[];
    try {
      events = read() ?? [];
    } catch {
      return; // CLIs print banners and change their events; unreadable lines stay in the log
    }
    for (const event of events) {
      this.record(event);
      this.onEvent(event);
    }
  }

  private record(event: AgentEvent): void {
    if (event.type === "text") this.lastText = String(event.text);
    else if (event.type === "result") {
      this.result = String(event.message);
      this.isWaiting = event.isWaiting === true;
    } else if (event.type === "resumed") {
      this.isWaiting = true;
      this.error = undefined;
    } else if (event.type === "recovered") {
      this.hasRecovered = true;
      this.error = undefined;
    } else if (event.type === "tool_call") this.hasUsedTools = true;
    else if (event.type === "error") this.error = event;
    else if (event.type === "denial" && this.denials.length < MAX_DENIALS) {
      this.denials.push(event);
    } else if (event.type === "usage") {
      this.usage = event.usage;
      this.costUsd = event.costUsd;
    }
  }
}

/** Parses a call's log files again, to recover what an interrupted call had reported. */
export function replay(
  reader: Reader,
  files: { stdoutFile: string; stderrFile: string },
): Transcript {
  const transcript = new Transcript(reader, () => {});
  const size = sizeOf(files.stdoutFile);
  for (let at = 0; at < size; at += MIB) transcript.push(readRange(files.stdoutFile, at, MIB));
  transcript.end(files);
  return transcript;
}
