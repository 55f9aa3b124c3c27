import { dirname, resolve } from "node:path";
import type { Project } from "../store/project.ts";
import {
  foldersUpFrom,
  isFolder,
  isInside,
  listFolder,
  lstatIfPresent,
  remove,
  walkFiles,
  withWritableFolders,
} from "../system/files.ts";
import { type Change, pathsOf } from "./change.ts";
import { saveFiles } from "./save.ts";
import type { Workspace } from "./workspace.ts";

export interface Undone {
  changes: Change[];
  /** The command that restores the undone work. Undefined if only deletions were undone. */
  restoreCommand: string | undefined;
}

export interface UndoRequest {
  /** The paths in `changes` are relative to this project's root. */
  project: Project;
  /** The private checkout, if any of the changed files are in one. */
  checkout?: Project;
  changes: Change[];
  reason: string;
  /** Writes the earlier versions of these paths. */
  putBack(paths: string[]): Promise<void> | void;
}

/**
 * Undoes changes. Every file is saved first, because an edit may be the user's and not the agent's.
 */
export async function undo({
  project,
  checkout = project,
  changes,
  reason,
  putBack,
}: UndoRequest): Promise<Undone | undefined> {
  if (changes.length === 0) return undefined;
  const absolute = ({ path }: Change): string => resolve(project.root, path);
  const returning = changes.filter((change) => change.before);
  const added = changes.filter((change) => !change.before).map(absolute);
  const obstacles = returning.flatMap((change) => obstacleTo(absolute(change)) ?? []);

  const endangered = [...changes.map(absolute), ...obstacles.flatMap((path) => walkFiles(path))];
  const restoreCommand = await saveFiles(checkout, [...new Set(endangered)], reason);
  for (const path of [...added, ...obstacles]) remove(path);
  if (returning.length > 0) {
    await withWritableFolders(returning.map(absolute), () => putBack(pathsOf(returning)));
  }
  return { changes, restoreCommand };
}

/** Returns these changes to how `snapshot` has them. */
export async function undoToSnapshot(
  workspace: Workspace,
  snapshot: string,
  request: Omit<UndoRequest, "putBack">,
): Promise<Undone | undefined> {
  const undone = await undo({
    ...request,
    putBack: (paths) => workspace.checkOut(snapshot, paths),
  });
  removeEmptiedFolders(
    request.project.root,
    pathsOf(request.changes.filter(({ before }) => !before)),
  );
  return undone;
}

/** Removes the folders that these removed files left empty, as git does. */
export function removeEmptiedFolders(root: string, removed: string[]): void {
  for (const path of removed) {
    for (
      let folder = dirname(resolve(root, path));
      !isInside(folder, root) && listFolder(folder).length === 0;
      folder = dirname(folder)
    ) {
      remove(folder);
    }
  }
}

/** What blocks writing `file`: a folder at its path, or a file in place of a parent folder. */
function obstacleTo(file: string): string | undefined {
  if (lstatIfPresent(file)?.isDirectory()) return file;
  return foldersUpFrom(dirname(file)).find((folder) => lstatIfPresent(folder) && !isFolder(folder));
}
