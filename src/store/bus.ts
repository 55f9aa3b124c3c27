// The bus is the project's event log, .loop/state.jsonl. It rolls over into .loop/logs/bus/.

import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { MachineError, unlessMissing } from "../system/errors.ts";
import {
  flush,
  listFolder,
  makeFolder,
  move,
  statIfPresent,
  withOpenFile,
} from "../system/files.ts";
import { LineSplitter } from "../system/process/lines.ts";
import { redactedJson } from "../system/redact.ts";
import { KIB, MIB, sizeOf } from "../system/text.ts";
import { backUp, restoreBus } from "./backup.ts";
import type { Project } from "./project.ts";
import { withStateLock } from "./state-lock.ts";

/** Tokens. `input` leaves out what was read from, or written to, the provider's cache. */
export interface Usage {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

export interface Evidence {
  score: number;
  checks: Record<string, boolean>;
}

/** One line of .loop/state.jsonl. Other programs append too, so `type` may be anything. */
export interface BusEvent {
  ts: string;
  actor: string;
  type: string;
  task_id?: string;
  task_type?: string;
  status?: "accepted" | "running" | "done" | "error" | "blocked";
  verifier?: string;
  evidence?: Evidence;
  skills_loaded?: string[];
  /** The failure classes that those skills were written for. */
  skills_for?: string[];
  context_bytes?: number;
  duration_ms?: number;
  track?: string;
  /** The backlog's id of the task. `task_id` is the attempt's. */
  task?: string;
  /** Whether each gate passed. Null for a gate that did not run. */
  gates?: Record<string, boolean | null>;
  iteration?: number;
  /** The attempt ran in a parallel job, which counts its own iterations. */
  lane?: boolean;
  role?: string;
  agent?: string;
  model?: string;
  usage?: Usage;
  cost_usd?: number;
  tool?: string;
  /** On `check.flaky`: the check that passed only on a retry. */
  check?: string;
  error?: string;
  category?: string;
  /** What kind of failure it was, as the failure classifier sees it. */
  failure_class?: string;
  /** On `loop.scheduled`: what the daemon started, and why. */
  job?: string;
  trigger?: string;
}

const ROLL_OVER_BYTES = 4 * MIB;
export const BLOCK_BYTES = 256 * KIB;
export const LONGEST_LINE = 4 * MIB;
const NEWLINE = 0x0a;

export function busFile(project: Project): string {
  return join(project.loopFolder, "state.jsonl");
}

function archiveFolder(project: Project): string {
  return join(project.loopFolder, "logs", "bus");
}

export function appendEvent(project: Project, event: BusEvent): void {
  const file = busFile(project);
  withStateLock(project, () => {
    makeFolder(project.loopFolder);
    restoreBus(project, file);
    if (sizeOf(file) >= ROLL_OVER_BYTES) rollOver(project);
    withOpenFile(file, "a+", (fd) => appendLine(fd, redactedJson(event)));
    backUp(project, [file]);
  });
}

export function isClosing(event: BusEvent): boolean {
  return event.type === "task.complete" || event.type === "task.error";
}

/** The attempt left its work for a later review, so it is neither a success nor a failure. */
export function awaitsReview(event: BusEvent): boolean {
  return event.type === "task.complete" && event.status === "running";
}

function appendLine(fd: number, line: string): void {
  const { size } = fstatSync(fd);
  const last = Buffer.from([NEWLINE]);
  if (size > 0) readSync(fd, last, 0, 1, size - 1);
  const bytes = Buffer.from(`${last[0] === NEWLINE ? "" : "\n"}${line}\n`);
  if (writeSync(fd, bytes) === bytes.length) return;
  ftruncateSync(fd, size);
  throw new MachineError("no space left to write the state bus");
}

/** An archive's name holds the time at which it was closed, so readers can skip old archives. */
function rollOver(project: Project): void {
  const archive = join(archiveFolder(project), `state-${Date.now()}.jsonl`);
  flush(busFile(project)); // the last writer may not find the file to flush it after the move
  move(busFile(project), archive);
  backUp(project, [archive, busFile(project)]);
}

export interface BusReading {
  events: BusEvent[];
  /** Lines that were torn, or were no event. */
  skipped: number;
}

export function readEvents(project: Project, sinceMs = 0): BusReading {
  const events: BusEvent[] = [];
  const { skipped } = walkEvents(project, sinceMs, (event) => events.push(event));
  return { events, skipped };
}

/** This reads the whole bus, archives included. */
export function countEvents(project: Project): number {
  return walkEvents(project, 0, () => {}).events;
}

export interface BusTally {
  events: number;
  /** Invalid lines among those read. Reading may begin a little before `sinceMs`. */
  skipped: number;
}

/** Visits the events since an instant, as they were written, in flat memory. */
export function walkEvents(
  project: Project,
  sinceMs: number,
  visit: (event: BusEvent) => void,
): BusTally {
  const tally = { events: 0, skipped: 0 };
  const receive = (line: string): void => {
    if (!line.trim()) return;
    const event = parseEvent(line);
    if (!event) tally.skipped++;
    else if (Date.parse(event.ts) >= sinceMs) {
      tally.events++;
      visit(event);
    }
  };
  const walk = (fd: number): void => {
    const lines = new LineSplitter(LONGEST_LINE, receive, () => tally.skipped++);
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    for (let at = startOfRecent(fd, sinceMs); ; ) {
      const size = readSync(fd, block, 0, block.length, at);
      if (size === 0) break;
      lines.push(block.subarray(0, size));
      at += size;
    }
    lines.endLine();
  };

  // Opened before the archives are listed, so that rolling over meanwhile hides nothing.
  const live = unlessMissing(() => openSync(busFile(project), "r"));
  try {
    const liveInode = live === undefined ? undefined : fstatSync(live).ino;
    for (const file of archivesSince(project, sinceMs)) {
      if (statIfPresent(file)?.ino !== liveInode) withOpenFile(file, "r", walk);
    }
    if (live !== undefined) walk(live);
  } finally {
    if (live !== undefined) closeSync(live);
  }
  return tally;
}

export function archivesSince(project: Project, sinceMs: number): string[] {
  return listFolder(archiveFolder(project))
    .filter((name) => Number(/^state-(\d+)\.jsonl$/.exec(name)?.[1]) >= sinceMs)
    .sort()
    .map((name) => join(archiveFolder(project), name));
}

/**
 * Finds where to start reading, by going back from the end until a whole block is older than
 * `sinceMs`. A binary search would not work, because events can be appended out of order.
 */
function startOfRecent(fd: number, sinceMs: number): number {
  if (sinceMs <= 0) return 0;
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  for (let at = fstatSync(fd).size - BLOCK_BYTES; at > 0; at -= BLOCK_BYTES) {
    const bytes = block.subarray(0, readSync(fd, block, 0, block.length, at));
    const firstLine = bytes.indexOf(NEWLINE) + 1;
    if (isAllOlder(bytes.toString("utf8", firstLine).split("\n"), sinceMs)) return at + firstLine;
  }
  return 0;
}

/** False for a block that has no valid event, since its age is unknown. */
function isAllOlder(lines: string[], sinceMs: number): boolean {
  let sawEvent = false;
  for (const line of lines) {
    const event = parseEvent(line);
    if (event && Date.parse(event.ts) >= sinceMs) return false;
    sawEvent ||= event !== undefined;
  }
  return sawEvent;
}

export function parseEvent(line: string): BusEvent | undefined {
  try {
    const event = JSON.parse(line.trim()) as BusEvent;
    const isEvent = typeof event.type === "string" && typeof event.ts === "string";
    return isEvent && Date.parse(event.ts) ? event : undefined;
  } catch {
    return undefined;
  }
}
