import { basename, join } from "node:path";
import { listFolder, lstatIfPresent, move, writeAtomic } from "../system/files.ts";
import type { TrackPaths } from "./paths.ts";
import { readSteps, stepLine } from "./progress.ts";
import { readAgentText } from "./track.ts";

// File names of iteration records and drafts. A record is never overwritten.

function stem(iteration: number): string {
  return `iter-${String(iteration).padStart(3, "0")}`;
}

export function recordFile(paths: TrackPaths, iteration: number): string {
  return join(paths.history, `${stem(iteration)}.md`);
}

/** iter-001-fail.md, then iter-001-fail-2.md, and so on. */
export function nextFailRecordFile(paths: TrackPaths, iteration: number): string {
  for (let number = 1; ; number++) {
    const name = `${stem(iteration)}-fail${number > 1 ? `-${number}` : ""}.md`;
    if (!lstatIfPresent(join(paths.history, name))) return join(paths.history, name);
  }
}

export interface RecordFile {
  file: string;
  iteration: number;
  counted: boolean;
}

/** Lists the records, oldest first. */
export function listRecords(paths: TrackPaths): RecordFile[] {
  return listFolder(paths.history)
    .flatMap((name) => {
      const [, number, failed, repeat = 1] = /^iter-(\d+)(-fail(?:-(\d+))?)?\.md$/.exec(name) ?? [];
      const order = failed ? Number(repeat) : Number.MAX_SAFE_INTEGER;
      return number
        ? { file: join(paths.history, name), iteration: Number(number), counted: !failed, order }
        : [];
    })
    .sort((a, b) => a.iteration - b.iteration || a.order - b.order);
}

/** A file that belongs to a record, such as iter-001.stdout.log. */
export function besideRecord(record: string, ending: string): string {
  return record.replace(/\.md$/, `.${ending}`);
}

export function hasText(file: string): boolean {
  return readAgentText(file) !== "";
}

/** The newest draft that is not blank, up to that of `iteration`. */
export function latestDraft(paths: TrackPaths, iteration: number): string | undefined {
  if (hasText(paths.draft(iteration))) return paths.draft(iteration);
  return listFolder(paths.artifacts)
    .map(draftNumber)
    .filter((number) => number < iteration)
    .sort((a, b) => b - a)
    .map((number) => paths.draft(number))
    .find(hasText);
}

function draftNumber(name: string): number {
  return Number(/^v(\d+)\.md$/.exec(name)?.[1]);
}

/**
 * Moves the records and drafts after `iteration` into a new folder, and returns that folder. This
 * frees their numbers after meta.yaml was set back, by git or by hand.
 */
export function setAsideAfter(paths: TrackPaths, iteration: number): string | undefined {
  const steps = readSteps(paths);
  const kept = steps.filter((step) => step.iteration <= iteration);
  if (kept.length < steps.length) writeAtomic(paths.steps, kept.map(stepLine).join(""));

  const records = listFolder(paths.history).filter(
    (name) => Number(/^iter-(\d+)/.exec(name)?.[1]) > iteration,
  );
  if (!records.some((name) => /^iter-\d+\.md$/.test(name))) return undefined;

  const drafts = listFolder(paths.artifacts).filter((name) => draftNumber(name) > iteration);
  const folder = join(paths.history, `earlier-${new Date().toISOString().replace(/[:.]/g, "-")}`);
  const files = [
    // Drafts move first: after a crash, the remaining records make the next run finish the move.
    ...drafts.map((name) => join(paths.artifacts, name)),
    ...records.map((name) => join(paths.history, name)),
  ];
  for (const file of files) move(file, join(folder, basename(file)));
  return folder;
}
