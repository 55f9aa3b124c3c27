// Cleans up after landings that a power cut interrupted. Each landing has a folder in .git that its
// script removes on exit, so a leftover folder marks an interrupted landing.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { commonFolderOf, type Repository } from "../../store/project.ts";
import {
  CLOCK_TICK_MS,
  isFolder,
  listFolder,
  lstatIfPresent,
  readJson,
  remove,
  writeJson,
} from "../../system/files.ts";
import { identify, isAlive, type ProcessIdentity } from "../../system/process/table.ts";

interface Script {
  shell: ProcessIdentity;
  branch: string | undefined;
  /** The files that the script will write, relative to the repository's top level. */
  toWrite: string[];
}

/** A script takes its locks and writes its files within this time of starting. */
const SCRIPT_TIME_MS = 10_000;

function landingsFolder({ gitFolder }: Repository): string {
  return join(gitFolder, "trackloop", "landings");
}

/** Returns a new landing's folder. It is beside the index, so that a rename can replace that. */
export function beginLanding(repository: Repository): string {
  const folder = join(landingsFolder(repository), randomUUID());
  writeJson(join(folder, "owner.json"), identify(process.pid));
  return folder;
}

export function noteScript(folder: string, script: Script): void {
  writeJson(join(folder, "script.json"), script);
}

/** Waits for running landing scripts, and removes what interrupted scripts left behind. */
export async function settleLandings(repository: Repository): Promise<void> {
  for (const name of listFolder(landingsFolder(repository))) {
    const folder = join(landingsFolder(repository), name);
    const scriptFile = join(folder, "script.json");
    const script = readJson<Script>(scriptFile);
    if (!script) {
      const owner = readJson<ProcessIdentity>(join(folder, "owner.json"));
      if (owner && !isAlive(owner)) remove(folder);
      continue;
    }
    while (isAlive(script.shell)) await sleep(10);
    if (!isFolder(folder)) continue;

    const began = (lstatIfPresent(scriptFile)?.mtimeMs ?? 0) - CLOCK_TICK_MS;
    const span = { from: began, to: began + SCRIPT_TIME_MS };
    removeRefLocks(repository, script.branch, span);
    // Remove only empty files: the script's index lock, and files that git had just begun to write.
    const files = script.toWrite.map((path) => join(repository.top, path));
    for (const file of [...files, join(repository.gitFolder, "index.lock")]) {
      if (lstatIfPresent(file)?.size === 0) removeIfMadeDuring(file, span);
    }
    remove(folder);
  }
}

export interface Span {
  from: number;
  to: number;
}

export function removeRefLocks(
  repository: Repository,
  branch: string | undefined,
  span: Span,
): void {
  removeIfMadeDuring(join(repository.gitFolder, "HEAD.lock"), span);
  if (branch) removeIfMadeDuring(join(commonFolderOf(repository), `${branch}.lock`), span);
}

export function removeIfMadeDuring(file: string, { from, to }: Span): void {
  const madeAt = lstatIfPresent(file)?.mtimeMs ?? 0;
  if (madeAt >= from && madeAt <= to) remove(file);
}
