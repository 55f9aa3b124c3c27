// File helpers. They are synchronous, so that they can run under the state lock.

import fs from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { promisify } from "node:util";
import { errorCode, unlessMissing } from "./errors.ts";

/** File timestamps are coarse: two changes within this time may get the same one. */
export const CLOCK_TICK_MS = 20;

export function lstatIfPresent(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

export function statIfPresent(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(path, { throwIfNoEntry: false }));
}

/** A string that changes whenever the file is written or replaced. Empty for a missing file. */
export function stampOf(file: string): string {
  const stats = statIfPresent(file);
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
}

export function isFile(path: string): boolean {
  return statIfPresent(path)?.isFile() ?? false;
}

export function isFolder(path: string): boolean {
  return statIfPresent(path)?.isDirectory() ?? false;
}

export function isLink(path: string): boolean {
  return lstatIfPresent(path)?.isSymbolicLink() ?? false;
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith("../") && !isAbsolute(route);
}

/** Whether the path is one of these entries, or lies below one. */
export function isWithin(entries: string[], path: string): boolean {
  return entries.some((entry) => isInside(entry, path));
}

/** The folder itself, then each one above it. */
export function foldersUpFrom(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpFrom(parent)];
}

export function listFolder(folder: string): string[] {
  return unlessMissing(() => fs.readdirSync(folder)) ?? [];
}

export function listEntries(folder: string): fs.Dirent[] {
  return unlessMissing(() => fs.readdirSync(folder, { withFileTypes: true })) ?? [];
}

/** Lists the files and links at or below `path`. Not fast-glob, since `skip` is a function. */
export function walkFiles(path: string, skip: (path: string) => boolean = () => false): string[] {
  const stats = skip(path) ? undefined : lstatIfPresent(path);
  if (!stats) return [];
  if (!stats.isDirectory()) return [path];
  return listFolder(path).flatMap((name) => walkFiles(join(path, name), skip));
}

export function touch(path: string): void {
  fs.utimesSync(path, new Date(), new Date());
}

export function makeFolder(folder: string): void {
  fs.mkdirSync(folder, { recursive: true });
}

/** Removes a file or a whole folder, even if it is, holds or lies in a read-only folder. */
export function remove(path: string): void {
  const removeAll = (): void =>
    unlessMissing(() => fs.rmSync(path, { recursive: true, force: true }));
  try {
    removeAll();
  } catch (error) {
    // Some versions of Node report a file that they may not remove as a folder that is not empty.
    if (!["EACCES", "EPERM", "ENOTEMPTY"].includes(errorCode(error) ?? "")) throw error;
    const restoreMode = makeWritable(dirname(path));
    try {
      makeTreeWritable(path);
      removeAll();
    } finally {
      restoreMode?.();
    }
  }
}

/** Lets `write` create or replace these files in read-only folders, which stay read-only after. */
export async function withWritableFolders(
  files: string[],
  write: () => Promise<void> | void,
): Promise<void> {
  // Where a file's folder is missing, it has to be created in the nearest one that exists.
  const folders = [...new Set(files.map(dirname))].flatMap(
    (folder) => foldersUpFrom(folder).find(isFolder) ?? [],
  );
  const restorers = folders.flatMap((folder) => makeWritable(folder) ?? []);
  try {
    await write();
  } finally {
    for (const restoreMode of restorers) restoreMode();
  }
}

const OWNER_ACCESS = 0o700;

/**
 * Gives the owner full access to a folder, and returns a function that restores the mode. Returns
 * undefined if the folder is another user's, or needs no change.
 */
function makeWritable(folder: string): (() => void) | undefined {
  const stats = statIfPresent(folder);
  if (!stats || stats.uid !== process.geteuid?.()) return undefined;
  if ((stats.mode & OWNER_ACCESS) === OWNER_ACCESS) return undefined;
  fs.chmodSync(folder, stats.mode | OWNER_ACCESS);
  return () => unlessMissing(() => fs.chmodSync(folder, stats.mode));
}

/** Links are not followed, so nothing outside `path` changes. */
function makeTreeWritable(path: string): void {
  if (!lstatIfPresent(path)?.isDirectory()) return;
  makeWritable(path);
  for (const entry of listEntries(path)) {
    if (entry.isDirectory()) makeTreeWritable(join(path, entry.name));
  }
}

/** Reads a JSON file that trackloop wrote itself, so its shape is trusted. */
export function readJson<T>(file: string): T | undefined {
  const text = unlessMissing(() => fs.readFileSync(file, "utf8"));
  return text ? (JSON.parse(text) as T) : undefined;
}

export function readRange(file: string, start: number, length: number): Buffer {
  return withOpenFile(file, "r", (fd) => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, fs.readSync(fd, bytes, 0, length, start));
  });
}

export function withOpenFile<T>(file: string, flags: string, use: (fd: number) => T): T {
  const fd = fs.openSync(file, flags);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Makes a file's content, or a folder's list of names, survive a power cut. */
export function flush(path: string): void {
  withOpenFile(path, "r", fs.fsyncSync);
}

/** Flushes the paths concurrently, skipping those that are missing. */
export async function flushAll(paths: string[]): Promise<void> {
  const flushOne = async (path: string): Promise<void> => {
    const fd = unlessMissing(() => fs.openSync(path, "r"));
    if (fd !== undefined) await promisify(fs.fsync)(fd).finally(() => fs.closeSync(fd));
  };
  await Promise.all([...new Set(paths)].map(flushOne));
}

/** Writes a file that has no readers yet. The caller must flush it. */
export function writeUnflushed(file: string, content: string | Buffer, mode?: number): void {
  fs.writeFileSync(file, content);
  if (mode !== undefined) fs.chmodSync(file, mode);
}

/** Writes and flushes a file that has no readers yet. */
export function writeFlushed(file: string, content: string | Buffer, mode?: number): void {
  withOpenFile(file, "w", (fd) => {
    fs.writeFileSync(fd, content);
    if (mode !== undefined) fs.fchmodSync(fd, mode);
    fs.fsyncSync(fd);
  });
}

/**
 * Replaces a file atomically, following links and keeping its mode. Not write-file-atomic, which
 * installs signal handlers and leaves randomly named files behind after a crash.
 */
export function writeAtomic(file: string, content: string | Buffer): void {
  const target = followLinks(file);
  const mode = statIfPresent(target)?.mode;
  replaceVia(target, (temporary) => writeFlushed(temporary, content, mode));
}

export function writeJson(file: string, value: unknown): void {
  writeAtomic(file, JSON.stringify(value));
}

export function followLinks(path: string): string {
  return unlessMissing(() => fs.realpathSync.native(path)) ?? path;
}

/** Copies a file, or a link as a link, and shares its blocks where the file system can. */
export function copyAtomic(source: string, target: string): void {
  replaceVia(target, (temporary) => {
    if (fs.lstatSync(source).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(source), temporary);
    else fs.copyFileSync(source, temporary, fs.constants.COPYFILE_FICLONE);
  });
}

/** A rename that also works from one file system to another. */
export function move(source: string, target: string): void {
  makeFolder(dirname(target));
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    copyAtomic(source, target);
    flush(target);
    remove(source);
  }
}

export const TEMPORARY_SUFFIX = ".trackloop-tmp";

/** Lets `fill` make the new file beside `target`, then swaps it in. */
export function replaceVia(target: string, fill: (temporary: string) => void): void {
  // The name is fixed, so that the next write clears what a crash left behind.
  const temporary = join(dirname(target), `.${basename(target)}${TEMPORARY_SUFFIX}`);
  makeFolder(dirname(target));
  remove(temporary);
  try {
    fill(temporary);
    fs.renameSync(temporary, target);
  } catch (error) {
    remove(temporary);
    throw error;
  }
}
