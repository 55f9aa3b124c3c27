// The journal's file format: one JSON line is appended for each version of a value. If a crash
// tears the last line, the line before it applies.

import { fdatasyncSync, readFileSync, writeFileSync } from "node:fs";
import { unlessMissing } from "../system/errors.ts";
import { withOpenFile, writeAtomic } from "../system/files.ts";
import { KIB, sizeOf } from "../system/text.ts";

const START_AFRESH_ABOVE = 256 * KIB;

/** The newline comes first, so that a new version never joins a torn line. */
export function versionLine(value: object): string {
  return `\n${JSON.stringify(value)}`;
}

export function saveVersion(file: string, value: object): void {
  const size = sizeOf(file);
  if (size === 0 || size > START_AFRESH_ABOVE) {
    writeAtomic(file, versionLine(value));
    return;
  }
  withOpenFile(file, "a", (fd) => {
    writeFileSync(fd, versionLine(value));
    fdatasyncSync(fd);
  });
}

export function latestVersion<T>(file: string): T | undefined {
  const lines = unlessMissing(() => readFileSync(file, "utf8").split("\n")) ?? [];
  for (const line of lines.reverse()) {
    try {
      return JSON.parse(line) as T;
    } catch {
      // Torn by a crash, or still being written.
    }
  }
  return undefined;
}
