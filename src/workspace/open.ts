import type { TrackPaths } from "../store/paths.ts";
import { FolderWorkspace } from "./folder-workspace.ts";
import { GitWorkspace } from "./git-workspace.ts";
import type { Workspace } from "./workspace.ts";

export function openWorkspace({ site, snapshots }: TrackPaths): Workspace {
  return site.repository
    ? new GitWorkspace(site, site.repository, snapshots)
    : new FolderWorkspace(site, snapshots);
}
