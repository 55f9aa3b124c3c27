import {
  appendFileSync,
  linkSync,
  lutimesSync,
  readFileSync,
  renameSync,
  type Stats,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import {
  copyAtomic,
  isFile,
  isFolder,
  isLink,
  listFolder,
  lstatIfPresent,
  makeFolder,
  readRange,
  remove,
  TEMPORARY_SUFFIX,
  walkFiles,
  writeAtomic,
} from "../system/files.ts";
import { hashFile } from "../system/hash.ts";
import { MIB, sizeOf } from "../system/text.ts";
import {
  addingCopy,
  changeTimeOf,
  forgetListing,
  hasSettled,
  listingOf,
} from "./backup-listing.ts";
import { type TrackPaths, tracksWithState } from "./paths.ts";
import type { Project } from "./project.ts";
import { withStateLock } from "./state-lock.ts";

// A copy of trackloop's own files in the state folder, from which files that an agent deleted are
// restored. What the user deletes between runs stays deleted.

const LINK_ABOVE_BYTES = MIB;
const OVERLAP_BYTES = 512;

export function backupOf(project: Project, path: string): string {
  return join(project.stateFolder, "backup", relative(project.root, path));
}

/** Makes the backup equal to the working tree. */
export function backUpAll(project: Project): void {
  const { root, tracksFolder, loopFolder } = project;
  const tracks = listFolder(tracksFolder)
    .map((name) => join(tracksFolder, name))
    .filter((folder) => isFile(join(folder, "meta.yaml")));
  const scripts = [join(root, "loop"), join(root, "runner")].filter(isFile);
  const disposable = (path: string): boolean =>
    path === join(loopFolder, "cache") ||
    /\/(node_modules|\.git)$/.test(path) ||
    path.endsWith(TEMPORARY_SUFFIX);

  withStateLock(project, () => {
    const present = [...tracks, join(tracksFolder, ".gitignore"), loopFolder, ...scripts].flatMap(
      (path) => walkFiles(path, disposable),
    );
    // Prune only when no attempt is open: a running agent may have just deleted the missing file.
    if (!tracksWithState(project).some((track) => isFolder(track.journal))) {
      const wanted = new Set(present.map((path) => backupOf(project, path)));
      for (const copy of walkFiles(backupOf(project, root))) if (!wanted.has(copy)) remove(copy);
    }
    backUp(project, present);
  });
}

/** Brings the copies of these files up to date. The copy of a missing file is dropped. */
export function backUp(project: Project, files: string[]): void {
  withStateLock(project, () => {
    for (const file of files) {
      const copy = backupOf(project, file);
      const stats = lstatIfPresent(file);
      const old = lstatIfPresent(copy);
      const isKept = stats?.isFile() || stats?.isSymbolicLink();
      if (old && (!isKept || old.isDirectory())) {
        remove(copy);
        forgetListing(dirname(copy));
      }
      if (stats && isKept && !looksTheSame(stats, old)) {
        addingCopy(copy, () => store(file, copy, stats));
      }
    }
  });
}

/** Whether the file is there, and differs from its copy in size or time. It reads neither. */
export function mayDifferFromBackup(project: Project, file: string): boolean {
  const stats = lstatIfPresent(file);
  return !!stats && !looksTheSame(stats, lstatIfPresent(backupOf(project, file)));
}

function looksTheSame(file: Stats, copy: Stats | undefined): boolean {
  return copy?.size === file.size && Math.abs(copy.mtimeMs - file.mtimeMs) < 0.01;
}

function store(file: string, copy: string, stats: Stats): void {
  if (file.endsWith(".jsonl") && continues(file, copy)) {
    appendFileSync(copy, readRange(file, sizeOf(copy), stats.size - sizeOf(copy)));
  } else if (file.endsWith(".log") && stats.size > LINK_ABOVE_BYTES && link(file, copy)) {
    return;
  } else if (!isSharedAndEqual(copy, file, stats)) {
    copyAtomic(file, copy);
  }
  lutimesSync(copy, stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/**
 * Whether the copy is hard-linked (see `shareTranscript`) and has the file's content. Replacing
 * such a copy would break the link, and store the text twice.
 */
function isSharedAndEqual(copy: string, file: string, stats: Stats): boolean {
  const old = lstatIfPresent(copy);
  if (!old?.isFile() || old.nlink < 2 || old.size !== stats.size || old.mode !== stats.mode) {
    return false;
  }
  return hashFile(copy) === hashFile(file);
}

/** Hard-links a large log instead of copying it, which is safe because logs are never edited. */
function link(file: string, copy: string): boolean {
  try {
    remove(copy);
    makeFolder(dirname(copy));
    linkSync(file, copy);
    return true;
  } catch {
    return false;
  }
}

/** Whether `file` is `copy` with perhaps more lines after it. */
function continues(file: string, copy: string): boolean {
  const size = sizeOf(copy);
  if (size === 0 || sizeOf(file) < size) return false;
  const length = Math.min(size, OVERLAP_BYTES);
  return readRange(file, size - length, length).equals(readRange(copy, size - length, length));
}

/** Restores a deleted or emptied bus from the backup, keeping the lines written since. */
export function restoreBus(project: Project, file: string): void {
  const copy = backupOf(project, file);
  if (sizeOf(copy) === 0 || continues(file, copy)) return;
  const kept = readFileSync(copy, "utf8").split("\n").filter(Boolean);
  const known = new Set(kept);
  const present = isFile(file) ? readFileSync(file, "utf8").split("\n") : [];
  const lines = [...kept, ...present.filter((line) => line && !known.has(line))];
  writeAtomic(file, `${lines.join("\n")}\n`);
}

/**
 * Folders whose missing files must not be restored. While the agent works in a private checkout,
 * only the user can have deleted an observation or a skill.
 */
export function userDeletableFolders({ project, checkout }: TrackPaths): string[] {
  return checkout === project
    ? []
    : ["memory", "skills"].map((name) => join(project.loopFolder, name));
}

/** Restores every deleted file outside the `except` paths, and returns the restored paths. */
export function restoreMissing(project: Project, except: string[] = []): string[] {
  return withStateLock(project, () => restoreFolder(project, project.root, except));
}

/** The change times of leaf folders that were last seen complete, so that they are not reread. */
const completeAt = new Map<string, number>();

function restoreFolder(project: Project, folder: string, except: string[]): string[] {
  const changedAt = changeTimeOf(folder);
  if (changedAt !== undefined && completeAt.get(folder) === changedAt) return [];

  const { files, folders } = listingOf(backupOf(project, folder));
  const hasExceptions = except.some((path) => dirname(path) === folder);
  if (hasSettled(changedAt) && folders.length === 0 && !hasExceptions && !isLink(folder)) {
    completeAt.set(folder, changedAt);
  }

  const present = new Set(listFolder(folder));
  const wanted = (names: string[]): string[] =>
    names.map((name) => join(folder, name)).filter((path) => !except.includes(path));
  const missing = wanted(
    [...files].filter((name) => !present.has(name) && !name.endsWith(TEMPORARY_SUFFIX)),
  );
  for (const path of missing) copyAtomic(backupOf(project, path), path);

  const below = wanted(folders).flatMap((path) => {
    // If a file has taken the folder's place, rename the file instead of deleting it.
    if (present.has(basename(path)) && !isFolder(path)) renameSync(path, `${path}.${Date.now()}`);
    return restoreFolder(project, path, except);
  });
  return [...missing, ...below];
}
