import { closeSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { builtInAgent } from "../agents/agent.ts";
import { Transcript } from "../agents/transcript.ts";
import { jobsOf } from "../store/jobs.ts";
import { type CallEntry, Journal } from "../store/journal.ts";
import { ownerOf } from "../store/lock.ts";
import type { TrackPaths } from "../store/paths.ts";
import { unlessMissing } from "../system/errors.ts";
import { isFile, listFolder } from "../system/files.ts";

export type FollowEvent =
  /** Announces the call whose output follows. For a parallel job, `lane` names its task or step. */
  | { type: "call"; iteration: number; role: string; agent: string; lane?: string | undefined }
  | { type: "output"; text: string }
  | { type: "record"; name: string };

interface FollowedCall {
  key: string;
  streams: Stream[];
}

const POLL_MS = 100;
const block = Buffer.allocUnsafe(64 * 1024);

/**
 * Streams a running loop's output from another process, by reading its journals. It returns when
 * that loop ends.
 */
export async function follow(
  paths: TrackPaths,
  see: (followed: FollowEvent) => void,
  signal?: AbortSignal,
): Promise<void> {
  const records = new Set(listFolder(paths.history));
  const calls = new Calls(see);

  for (let isRunning = true; isRunning && !signal?.aborted; await sleep(POLL_MS)) {
    isRunning = ownerOf(paths.lock) !== undefined;
    calls.drain();
    for (const name of listFolder(paths.history)) {
      if (!name.endsWith(".md") || records.has(name)) continue;
      records.add(name);
      see({ type: "record", name });
    }
    calls.update([paths, ...jobsOf(paths)]);
  }
  calls.update([]);
}

/** Follows the latest call of a track, and of each of its parallel jobs. */
class Calls {
  private readonly see: (followed: FollowEvent) => void;
  private readonly byTrack = new Map<string, FollowedCall>();
  /** The call that was announced last. */
  private announced: string | undefined;

  constructor(see: (followed: FollowEvent) => void) {
    this.see = see;
  }

  /** Passes on all new output. The files stay readable after the journal is removed, being open. */
  drain(): void {
    for (const { streams } of this.byTrack.values()) for (const stream of streams) stream.drain();
  }

  update(tracks: TrackPaths[]): void {
    for (const id of this.byTrack.keys()) {
      if (!tracks.some((paths) => paths.id === id)) this.drop(id);
    }
    for (const journal of tracks.flatMap((paths) => Journal.find(paths) ?? [])) this.join(journal);
    this.drain();
  }

  private join(journal: Journal): void {
    const { paths, entry } = journal;
    const call = entry.calls.at(-1);
    const key = `${entry.id} ${call?.number}`;
    if (!call || this.byTrack.get(paths.id)?.key === key) return;
    if (!isFile(journal.streamFile(call, "stderr"))) return;

    const { role, agent } = call;
    const lane = paths.isJob ? (entry.task ?? basename(paths.folder)) : undefined;
    const announce = (): void => {
      if (this.announced === key) return;
      this.announced = key;
      this.see({ type: "call", iteration: entry.iteration, role, agent, lane });
    };
    this.drop(paths.id);
    announce();
    const streams = openStreams(journal, call, (text) => {
      announce();
      this.see({ type: "output", text });
    });
    this.byTrack.set(paths.id, { key, streams });
  }

  private drop(id: string): void {
    for (const stream of this.byTrack.get(id)?.streams ?? []) {
      stream.drain();
      stream.close();
    }
    this.byTrack.delete(id);
  }
}

interface Stream {
  drain(): void;
  close(): void;
}

function openStreams(journal: Journal, call: CallEntry, show: (text: string) => void): Stream[] {
  const asText = (): ((bytes: Buffer) => void) => {
    const decoder = new StringDecoder();
    return (bytes) => show(decoder.write(bytes));
  };
  const receivers = { stdout: asEvents(call, show) ?? asText(), stderr: asText() };
  return (["stdout", "stderr"] as const).flatMap((name) => {
    const fd = unlessMissing(() => openSync(journal.streamFile(call, name), "r"));
    if (fd === undefined) return [];
    const drain = (): void => {
      for (let size = readSync(fd, block); size > 0; size = readSync(fd, block)) {
        receivers[name](block.subarray(0, size));
      }
    };
    return { drain, close: () => closeSync(fd) };
  });
}

/** Turns a CLI's JSON lines into its text and its tool calls. Undefined for a plain-text agent. */
function asEvents(
  call: CallEntry,
  show: (text: string) => void,
): ((bytes: Buffer) => void) | undefined {
  const reader = builtInAgent(call.adapter)?.adapter.reader();
  if (!reader?.line) return undefined;
  let said = "";
  const transcript = new Transcript(reader, (event) => {
    if (event.type === "tool_call") show(`\n> ${event.tool} ${event.detail}\n`);
    if (event.type === "error") show(`\n${event.message}\n`);
    if (event.type !== "text") return;
    // Some CLIs send a growing text, others one whole text after another.
    show(event.text.startsWith(said) ? event.text.slice(said.length) : `\n${event.text}`);
    said = event.text;
  });
  return (bytes) => transcript.push(bytes);
}
