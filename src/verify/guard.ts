import { chmodSync } from "node:fs";
import { join, resolve } from "node:path";
import { Journal } from "../store/journal.ts";
import { tracksWithState } from "../store/paths.ts";
import { displayPath, type Project } from "../store/project.ts";
import { YamlFile } from "../store/settings/yaml-file.ts";
import { inTurn } from "../store/turn.ts";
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

// The guard keeps all it knows in the journal, so that a later process can enforce it after a
// crash.

export function raiseGuard(journal: Journal): void {
  const { paths } = journal;
  inTurn(paths.project, () => {
    const files = protectedFiles(journal);
    const all = [...files, ...linkTargets(files), ...linksAbove(paths.checkout.root, files)];
    writeJson(journal.guardFile, new FileCopies(paths.guardCopies).keep(all));
  });
}

/** For a time in which no agent or check runs. */
export function lowerGuard(journal: Journal): void {
  inTurn(journal.paths.project, () => remove(journal.guardFile));
}

/** From now on these files, where they exist, may not change either. */
export function extendGuard(journal: Journal, files: string[]): void {
  inTurn(journal.paths.project, () => {
    const added = new FileCopies(journal.paths.guardCopies).keep(files);
    writeJson(journal.guardFile, { ...added, ...readJson<Manifest>(journal.guardFile) });
  });
}

/**
 * Undoes changes to protected files. After a crash, `isAgents` leaves the user's later edits alone.
 */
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
    changes: inTurn(project, () => protectedChanges(journal)).filter(isAgents),
    reason: `protected files, as changed in iteration ${journal.entry.iteration} of ${id}`,
    putBack: (paths) => inTurn(project, () => putBack(paths)),
  });
}

/** The guard takes these files as they are now. */
export function acceptChanges(journal: Journal, files: string[]): void {
  if (files.length === 0) return;
  inTurn(journal.paths.project, () => {
    const accepted = new FileCopies(journal.paths.guardCopies).keep(files);
    writeJson(journal.guardFile, { ...readJson<Manifest>(journal.guardFile), ...accepted });
  });
}

/** The copy of what the guard expects the file to hold. */
export function guardedCopyOf({ paths, guardFile }: Journal, file: string): string | undefined {
  return new FileCopies(paths.guardCopies).fileOf(readJson<Manifest>(guardFile)?.[file]);
}

export function protectedChanges(journal: Journal): Change[] {
  const { paths, guardFile } = journal;
  const expected = readJson<Manifest>(guardFile);
  if (!expected) return [];
  const files = [...new Set([...Object.keys(expected), ...protectedFiles(journal)])];
  // What shows through a link that was swapped in belongs elsewhere, and is not ours to undo.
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
 * trackloop's own edit of tracks.yaml. It is also made in what every raised guard expects, so it
 * trips none, and whatever else an agent has done to the file is still undone.
 */
export function editRegistry(project: Project, edit: (file: YamlFile) => void): void {
  const edited = (file: string): Buffer => {
    const yaml = YamlFile.read(file, "tracks.yaml");
    edit(yaml);
    return yaml.toBytes();
  };
  const registry = followLinks(project.registryFile);
  inTurn(project, () => {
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
