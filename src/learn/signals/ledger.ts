// Records which events earlier runs of `signals` have consumed. Events are identified by a hash of
// their content, so each counts once even if it arrives late or the bus is trimmed. There is one
// file of hashes for each day, so a run reads only the days in its window.

import { fsyncSync, ftruncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BusEvent } from "../../store/bus.ts";
import type { Project } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { makeFolder, readJson, readRange, withOpenFile, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { sizeOf } from "../../system/text.ts";
import { DAY_MS } from "../../system/time-units.ts";
import type { Cluster } from "./clusters.ts";
import type { Signal } from "./signal.ts";

const HASH_DIGITS = 16;
const MAX_HASHES_HELD = 50_000;

/** The content of ledger.json. Writing that file is what commits a run. */
interface Saved {
  /** The committed length of each day's file. Anything beyond it was left by a crashed run. */
  lengths: Record<number, number>;
  open: Cluster[];
  /** Signals that are committed, but perhaps not yet written or handed to the hook. */
  outbox: Signal[];
}

interface Day {
  hashes: Set<string>;
  added: string[];
}

export function ledgerFolder(project: Project): string {
  return join(project.stateFolder, "signals");
}

export class Ledger {
  readonly saved: Saved;
  private readonly folder: string;
  private readonly days = new Map<number, Day>();

  /** In "write" mode, the caller must hold the lock. */
  constructor(
    project: Project,
    private readonly mode: "read" | "write",
  ) {
    this.folder = ledgerFolder(project);
    try {
      this.saved = readJson<Saved>(this.file) ?? { lengths: {}, open: [], outbox: [] };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw new InputError(
        "the list of consumed events is damaged",
        "Delete this file to start over. Events that were consumed then count again.",
        { file: this.file },
      );
    }
  }

  /** False if the event has been consumed before. */
  consume(event: BusEvent): boolean {
    const { hashes, added } = this.day(Math.floor(Date.parse(event.ts) / DAY_MS));
    const hash = hashOf(event).slice(0, HASH_DIGITS);
    if (hashes.has(hash)) return false;
    hashes.add(hash);
    added.push(hash);
    return true;
  }

  commit(changes: Partial<Pick<Saved, "open" | "outbox">>): void {
    this.flushDays();
    writeJson(this.file, Object.assign(this.saved, changes));
  }

  private get file(): string {
    return join(this.folder, "ledger.json");
  }

  private fileOf(day: number): string {
    return join(this.folder, "consumed", String(day));
  }

  private lengthOf(day: number): number {
    return Math.min(this.saved.lengths[day] ?? 0, sizeOf(this.fileOf(day)));
  }

  private day(number: number): Day {
    const held = this.days.get(number);
    if (held) return held;
    const count = [...this.days.values()].reduce((sum, { hashes }) => sum + hashes.size, 0);
    if (count > MAX_HASHES_HELD) this.flushDays();

    const length = this.lengthOf(number);
    const text = length > 0 ? readRange(this.fileOf(number), 0, length).toString() : "";
    const day = { hashes: new Set(text.split("\n")), added: [] };
    this.days.set(number, day);
    return day;
  }

  private flushDays(): void {
    for (const [number, { added }] of this.days) {
      if (this.mode === "read" || added.length === 0) continue;
      const length = this.lengthOf(number);
      const text = `${added.join("\n")}\n`;
      makeFolder(join(this.folder, "consumed"));
      withOpenFile(this.fileOf(number), "a", (fd) => {
        ftruncateSync(fd, length);
        writeFileSync(fd, text);
        fsyncSync(fd);
      });
      this.saved.lengths[number] = length + text.length;
    }
    this.days.clear();
  }
}
