// The guard undoes changes that an agent or a check makes to protected files. Its state is kept on
// disk beside the journal, so that another process can enforce it after a crash.

import { chmodSync } from "node:fs";
import { join, resolve } from "node:path";
import { Journal } from "../store/journal.ts";
import { tracksWithState } from "../store/paths.ts";
import { displayPath, type Project } from "../store/project.ts";
import { YamlFile } from "../store/settings/yaml-file.ts";
import { withStateLock } from "../store/state-lock.ts";
import {
  followLinks,
  isInside,
  readJson,
  remove,
  statIfPresent,
  writeAtomic,
  writeJson,
} from "../system/files.ts";
import { type Change, compareManifests, type Manifest } from "../workspace/change.ts";
import { FileCopies, versionOf } from "../workspace/file-copies.ts";
import { type Undone, undo } from "../workspace/undo.ts";
import { linksAbove, linkTargets, protectedFiles } from "./protected-files.ts";

/** Records the current content of the protected files. */
export function raiseGuard(journal: Journal): void {
  const { paths } = journal;
  withStateLock(paths.project, () => {
    const files = protectedFiles(journal);
    const all = [...files, ...linkTargets(files), ...linksAbove(paths.checkout.root, files)];
    writeJson(journal.guardFile, new FileCopies(paths.guardCopies).keep(all));
  });
}

/** Stops protecting the files. Call this only while no agent or check runs. */
export function lowerGuard(journal: Journal): void {
  withStateLock(journal.paths.project, () => remove(journal.guardFile));
}

/** Also protects these files, if they exist. */
export function extendGuard(journal: Journal, files: string[]): void {
  withStateLock(journal.paths.project, () => {
    const added = new FileCopies(journal.paths.guardCopies).keep(files);
    writeJson(journal.guardFile, { ...added, ...readJson<Manifest>(journal.guardFile) });
  });
}

/** Undoes changes to protected files. After a crash, `isAgents` excludes the user's edits. */
export function enforceGuard(
  journal: Journal,
  isAgents: (change: Change) => boolean = () => true,
): Promise<Undone | undefined> {
  const { project, checkout, guardCopies, id } = journal.paths;
  const putBack = (paths: string[]): void => {
    // Read again: `new` may have amended tracks.yaml while we were saving.
    const expected = readJson<Manifest>(journal.guardFile) ?? {};
    for (const file of paths.map((path) => resolve(project.root, path))) {
      const version = expected[file];
      if (version) new FileCopies(guardCopies).putBack(file, version);
    }
  };
  return undo({
    project,
    checkout,
    changes: withStateLock(project, () => protectedChanges(journal)).filter(isAgents),
    reason: `protected files, as changed in iteration ${journal.entry.iteration} of ${id}`,
    putBack: (paths) => withStateLock(project, () => putBack(paths)),
  });
}

/** Makes the current content of these files the content that the guard expects. */
export function acceptChanges(journal: Journal, files: string[]): void {
  if (files.length === 0) return;
  withStateLock(journal.paths.project, () => {
    const accepted = new FileCopies(journal.paths.guardCopies).keep(files);
    writeJson(journal.guardFile, { ...readJson<Manifest>(journal.guardFile), ...accepted });
  });
}

/** The path of the guard's saved copy of the file. */
export function guardedCopyOf({ paths, guardFile }: Journal, file: string): string | undefined {
  return new FileCopies(paths.guardCopies).fileOf(readJson<Manifest>(guardFile)?.[file]);
}

export function protectedChanges(journal: Journal): Change[] {
  const { paths, guardFile } = journal;
  const expected = readJson<Manifest>(guardFile);
  if (!expected) return [];
  const files = [...new Set([...Object.keys(expected), ...protectedFiles(journal)])];
  // Files behind a swapped-in symlink live somewhere else, so only the link itself is undone.
  const swapped = linksAbove(paths.checkout.root, files).filter(
    (link) => versionOf(link) !== expected[link],
  );
  const ours = files.filter((file) => !swapped.some((link) => isInside(link, file)));
  const actual: Manifest = {};
  for (const file of [...ours, ...swapped]) {
    const version = versionOf(file);
    if (version) actual[file] = version;
  }
  return compareManifests(expected, actual).map((change) => ({
    ...change,
    path: displayPath(paths.project, change.path),
  }));
}

/**
 * Edits tracks.yaml on trackloop's behalf. The edit is also applied to every active guard's saved
 * copy, so the guards accept it and still undo an agent's changes to the file.
 */
export function editRegistry(project: Project, edit: (file: YamlFile) => void): void {
  const edited = (file: string): Buffer => {
    const yaml = YamlFile.read(file, "tracks.yaml");
    edit(yaml);
    return yaml.toBytes();
  };
  const registry = followLinks(project.registryFile);
  withStateLock(project, () => {
    writeAtomic(registry, edited(registry));
    for (const journal of tracksWithState(project).flatMap((paths) => Journal.find(paths) ?? [])) {
      const expected = readJson<Manifest>(journal.guardFile);
      const copies = new FileCopies(journal.paths.guardCopies);
      const copy = copies.fileOf(expected?.[registry]);
      if (!copy) continue;
      const amended = join(project.stateFolder, "amended.yaml");
      writeAtomic(amended, edited(copy));
      chmodSync(amended, statIfPresent(registry)?.mode ?? 0o644);
      writeJson(journal.guardFile, { ...expected, [registry]: copies.keep([amended])[amended] });
      remove(amended);
    }
  });
}
