// Copies a dependency folder into a private checkout, and tells cheaply whether one has changed.

import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { setImmediate as letOthersRun } from "node:timers/promises";
import { unlessMissing } from "../../system/errors.ts";
import { followLinks, isInside, listEntries, makeFolder } from "../../system/files.ts";
import { type Relocation, relocate } from "../../system/relocation.ts";
import { KIB } from "../../system/text.ts";

/** Build tools keep their output in these, directly under node_modules. */
export const OUTPUT_IN_DEPENDENCIES = [".cache", ".tmp", ".vite", ".vite-temp"];

const LARGEST_REPOINTED = 256 * KIB;
const ENTRIES_BETWEEN_PAUSES = 500;

/** The files in which installers record the project's path. */
const RECORDS_A_PATH =
  /\/(\.?bin\/[^/]+|\.env[^/]*|__editable__[^/]*|[^/]*\.(pth|egg-link|cfg)|direct_url\.json|\.modules\.yaml)$/;

/** Visits every entry below `folder` except caches, each folder before its content. */
async function walk(
  folder: string,
  visit: (path: string, entry: fs.Dirent) => void,
): Promise<void> {
  const pending = [folder];
  let seen = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    const isNodeModules = basename(next) === "node_modules";
    for (const entry of listEntries(next)) {
      const { name } = entry;
      if (name === "__pycache__" || (isNodeModules && OUTPUT_IN_DEPENDENCIES.includes(name))) {
        continue;
      }
      const path = `${next}/${name}`;
      unlessMissing(() => visit(path, entry));
      if (entry.isDirectory()) pending.push(path);
      // Other jobs' output and timers must not wait for a large folder.
      if (++seen % ENTRIES_BETWEEN_PAUSES === 0) await letOthersRun();
    }
  }
}

/**
 * A hash that changes when any file at or below `path` does. It uses ctime, which cannot be set.
 */
export async function stampOfTree(path: string): Promise<string> {
  const hash = createHash("sha256");
  const add = (file: string): void => {
    const { size, ctimeMs } = fs.lstatSync(file);
    hash.update(`${file} ${size} ${ctimeMs}\n`);
  };
  const real = followLinks(path);
  unlessMissing(() => fs.lstatSync(real).isDirectory() || add(real));
  await walk(real, (file, entry) => entry.isDirectory() || add(file));
  return hash.digest("hex");
}

/**
 * Copies a file or folder, and rewrites paths into the user's folder to point at the checkout. Not
 * fs.cp, which cannot rewrite content. Not a link, since writes would reach the user's files.
 */
export async function copyRepointed(
  given: string,
  target: string,
  relocation: Relocation,
): Promise<void> {
  const source = followLinks(given);
  makeFolder(dirname(target));
  if (fs.statSync(source, { throwIfNoEntry: false })?.isFile()) {
    return copyFile(source, target, relocation);
  }
  makeFolder(target);
  await walk(source, (path, entry) => {
    const copy = join(target, path.slice(source.length));
    if (entry.isDirectory()) fs.mkdirSync(copy);
    else if (entry.isFile()) copyFile(path, copy, relocation);
    else if (entry.isSymbolicLink()) fs.symlinkSync(linkTarget(path, source, relocation), copy);
  });
}

function copyFile(source: string, target: string, relocation: Relocation): void {
  const { size, mode } = fs.statSync(source);
  // A short path such as /app also occurs in packages' own code, where it means something else.
  const isDistinct = relocation.from.every((path) => path.lastIndexOf("/") > 0);
  if (size <= LARGEST_REPOINTED && (isDistinct || RECORDS_A_PATH.test(source))) {
    const bytes = fs.readFileSync(source);
    const needsRepointing = relocation.from.some((path) => bytes.includes(path)) && isUtf8(bytes);
    const content = needsRepointing ? relocate(bytes.toString(), relocation) : bytes;
    fs.writeFileSync(target, content, { mode });
  } else {
    fs.copyFileSync(source, target, fs.constants.COPYFILE_FICLONE);
  }
}

/** A relative link that leaves the project, as `file:../sibling` makes, must keep its target. */
function linkTarget(link: string, copied: string, relocation: Relocation): string {
  const written = fs.readlinkSync(link);
  if (isAbsolute(written)) return relocate(written, relocation);
  const target = resolve(dirname(link), written);
  return [copied, ...relocation.from].some((folder) => isInside(folder, target)) ? written : target;
}
