import { ftruncateSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  flush,
  flushAll,
  followLinks,
  isFolder,
  isInside,
  lstatIfPresent,
  makeFolder,
  move,
  readJson,
  remove,
  statIfPresent,
  withOpenFile,
  writeAtomic,
  writeUnflushed,
} from "../system/files.ts";
import { sizeOf } from "../system/text.ts";
import { backUp } from "./backup.ts";
import { appendEvent, type BusEvent, busFile, isClosing, readEvents } from "./bus.ts";
import type { Journal } from "./journal.ts";
import type { TrackPaths } from "./paths.ts";
import type { Meta } from "./settings/schema.ts";
import { readMeta } from "./track.ts";

/** Idempotent steps, so that recovery can repeat all of them after a crash. */
interface Plan {
  moves: { from: string; to: string }[];
  appends: { file: string; offset: number; text: string }[];
  removals: string[];
  meta: Partial<Meta>;
  /** Listed separately, because JSON drops keys whose value is undefined. */
  metaKeysRemoved: string[];
  closingEvent: BusEvent;
}

const PLAN = "commit.json";
const STAGED_PLAN = "commit.staged";
const STAGED_META = "meta.staged";

/**
 * Writes an attempt's record atomically. Each file is first staged in the journal, where a full
 * disk does no harm. The transaction is committed once its plan is saved.
 */
export class Transaction {
  private readonly journal: Journal;
  private readonly moves: Plan["moves"] = [];
  private readonly appends: Plan["appends"] = [];
  private readonly removals: string[] = [];

  constructor(journal: Journal) {
    this.journal = journal;
    makeFolder(journal.paths.journal); // an agent may have deleted even this
  }

  write(file: string, content: string): void {
    const staged = this.journal.file(`staged-${this.moves.length}`);
    writeUnflushed(staged, content);
    this.moves.push({ from: staged, to: file });
  }

  move(from: string, to: string): void {
    this.moves.push({ from, to });
  }

  append(file: string, text: string): void {
    this.appends.push({ file, offset: sizeOf(file), text });
  }

  remove(file: string): void {
    this.removals.push(file);
  }

  async commit(meta: Partial<Meta>, closingEvent: BusEvent): Promise<void> {
    const { journal, moves, appends, removals } = this;
    const metaKeysRemoved = Object.entries(meta).flatMap(([key, value]) =>
      value === undefined ? key : [],
    );
    const plan: Plan = { moves, appends, removals, meta, metaKeysRemoved, closingEvent };
    stageMeta(journal, plan);
    writeUnflushed(journal.file(STAGED_PLAN), JSON.stringify(plan));
    const sources = moves.map(({ from }) => from).filter((from) => lstatIfPresent(from)?.isFile());
    await flushAll([...sources, journal.file(STAGED_META), journal.file(STAGED_PLAN)]);

    renameSync(journal.file(STAGED_PLAN), journal.file(PLAN));
    flush(journal.paths.journal);
    await applyPlan(journal, plan, closingEvent);
  }
}

/**
 * Finishes a transaction that crashed after its plan was saved. Returns false if there is no plan.
 */
export async function finishTransaction(journal: Journal): Promise<boolean> {
  const plan = readJson<Plan>(journal.file(PLAN));
  if (!plan) return false;
  // Staged afresh, since the user may have edited meta.yaml after the crash.
  if (lstatIfPresent(journal.file(STAGED_META))) {
    stageMeta(journal, plan);
    flush(journal.file(STAGED_META));
  }
  await applyPlan(journal, plan, eventsOf(journal).some(isClosing) ? undefined : plan.closingEvent);
  return true;
}

export function eventsOf({ paths, entry }: Journal): BusEvent[] {
  const { events } = readEvents(paths.project, Date.parse(entry.startedAt));
  return events.filter((event) => event.task_id === entry.id);
}

/** For a change of state that touches meta.yaml alone. The caller holds the track's lock. */
export function updateMeta(paths: TrackPaths, changes: Partial<Meta>): void {
  writeAtomic(paths.meta, changedMeta(paths, changes));
}

function changedMeta(paths: TrackPaths, changes: object): Buffer {
  const { file } = readMeta(paths);
  file.set({ ...changes, updated_at: new Date().toISOString() });
  return file.toBytes();
}

function stageMeta(journal: Journal, plan: Plan): void {
  const { paths } = journal;
  const removed = Object.fromEntries(plan.metaKeysRemoved.map((key) => [key, undefined]));
  const content = changedMeta(paths, { ...plan.meta, ...removed });
  writeUnflushed(journal.file(STAGED_META), content, statIfPresent(paths.meta)?.mode);
}

/** `event` is the attempt's closing event, or undefined if the bus already has it. */
async function applyPlan(journal: Journal, plan: Plan, event: BusEvent | undefined): Promise<void> {
  const { paths } = journal;
  const moves = [...plan.moves, { from: journal.file(STAGED_META), to: followLinks(paths.meta) }];
  // Steps that need disk space come first, so that a full disk cannot leave half a record visible.
  for (const { file, offset, text } of plan.appends) appendAt(file, offset, text);
  const folders = new Set(moves.map(({ to }) => dirname(to)));
  for (const folder of folders) makeFolder(folder);

  for (const { from, to } of moves) {
    if (!lstatIfPresent(from)) continue;
    if (isFolder(to)) move(to, `${to}.${Date.now()}`);
    move(from, to);
  }
  for (const file of plan.removals) remove(file);
  if (event) appendEvent(paths.project, event);

  const touched = moves.flatMap(({ from, to }) => [from, to]);
  backUp(
    paths.project,
    touched.filter((file) => isInside(paths.folder, file)),
  );
  await flushAll([...folders, ...plan.appends.map(({ file }) => file), busFile(paths.project)]);
  journal.close();
}

function appendAt(file: string, offset: number, text: string): void {
  withOpenFile(file, "a", (fd) => {
    ftruncateSync(fd, offset);
    writeFileSync(fd, text);
  });
}

/** Whether the transaction's plan was saved, so that recovery only has to finish it. */
export function isCommitted(journal: Journal): boolean {
  return lstatIfPresent(journal.file(PLAN)) !== undefined;
}
