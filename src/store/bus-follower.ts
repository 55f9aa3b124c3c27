import { fstatSync, readSync } from "node:fs";
import { unlessMissing } from "../system/errors.ts";
import { statIfPresent, withOpenFile } from "../system/files.ts";
import { LineSplitter } from "../system/process/lines.ts";
import {
  archivesSince,
  BLOCK_BYTES,
  type BusEvent,
  busFile,
  LONGEST_LINE,
  parseEvent,
} from "./bus.ts";
import type { Project } from "./project.ts";

export interface BusListener {
  /** Discard all events so far: the bus is about to be read again from its start. */
  restart(): void;
  hear(event: BusEvent): void;
}

/**
 * Delivers each event once as the bus grows and rolls over. Not a tail library: those watch one
 * file asynchronously, and miss what was archived between two reads.
 */
export class BusFollower {
  private readonly project: Project;
  private readonly listener: BusListener;
  private readonly lines = new LineSplitter(LONGEST_LINE, (line) => this.receive(line));
  private readonly block = Buffer.allocUnsafeSlow(BLOCK_BYTES);
  /** The file that was read last, and how far. */
  private place: { inode: number; offset: number } | undefined;

  constructor(project: Project, listener: BusListener) {
    this.project = project;
    this.listener = listener;
  }

  catchUp(): void {
    const live = statIfPresent(busFile(this.project));
    if (live?.ino === this.place?.inode && live?.size === this.place?.offset) return;

    const archives = archivesSince(this.project, 0);
    const files = [...archives, busFile(this.project)];
    const at = files.findLastIndex((file) => this.continuesIn(file));
    if (at < 0) {
      this.lines.endLine();
      this.place = undefined;
      this.listener.restart();
    }
    for (const file of files.slice(Math.max(at, 0))) {
      unlessMissing(() => withOpenFile(file, "r", (fd) => this.readOn(fd)));
    }
    // If the bus rolled over during this call, lines may have been missed. Start over next time.
    if (archivesSince(this.project, 0).length !== archives.length) this.place = undefined;
  }

  /** Rolling over renames the file, so its inode finds it among the archives. */
  private continuesIn(file: string): boolean {
    const stats = statIfPresent(file);
    return !!stats && stats.ino === this.place?.inode && stats.size >= this.place.offset;
  }

  private readOn(fd: number): void {
    const inode = fstatSync(fd).ino;
    if (this.place?.inode !== inode) {
      this.lines.endLine();
      this.place = { inode, offset: 0 };
    }
    for (;;) {
      const size = readSync(fd, this.block, 0, this.block.length, this.place.offset);
      if (size === 0) return;
      this.place.offset += size;
      this.lines.push(this.block.subarray(0, size));
    }
  }

  private receive(line: string): void {
    const event = parseEvent(line);
    if (event) this.listener.hear(event);
  }
}
