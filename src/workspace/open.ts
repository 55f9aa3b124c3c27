import type { TrackPaths } from "../store/paths.ts";
import { FolderWorkspace } from "./folder-workspace.ts";
import { GitWorkspace } from "./git-workspace.ts";
import type { Workspace } from "./workspace.ts";

export function openWorkspace({ checkout, snapshots }: TrackPaths): Workspace {
  return checkout.repository
    ? new GitWorkspace(checkout, checkout.repository, snapshots)
    : new FolderWorkspace(checkout, snapshots);
}
