import { join } from "node:path";
import { remove, withWritableFolders } from "../system/files.ts";
import { type Change, pathsOf } from "./change.ts";
import { removeEmptiedFolders } from "./undo.ts";
import type { Workspace } from "./workspace.ts";

/** Applies these changes from the snapshot `source`. The caller must have saved the old content. */
export async function writeChanges(
  workspace: Workspace,
  source: string,
  changes: Change[],
): Promise<void> {
  const { root } = workspace.project;
  const removed = pathsOf(changes.filter(({ after }) => !after));
  const written = pathsOf(changes.filter(({ after }) => after));
  for (const path of removed) remove(join(root, path));
  removeEmptiedFolders(root, removed);
  await withWritableFolders(
    written.map((path) => join(root, path)),
    () => workspace.checkOut(source, written),
  );
}
