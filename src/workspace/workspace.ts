import type { Project } from "../store/project.ts";
import type { Change } from "./change.ts";

/**
 * The project's files, as a series of snapshots. The user's index, stash and HEAD stay as they are.
 */
export interface Workspace {
  readonly project: Project;
  /** Records the files as they are now. Equal content gives an equal id. */
  snapshot(): Promise<string>;
  /** Makes the next snapshot apply the ignore rules again, even to files already recorded. */
  refresh(): void;
  has(snapshot: string): Promise<boolean>;
  changes(from: string, to: string): Promise<Change[]>;
  /** The snapshot with these changes made to it. No file is touched. */
  amend(snapshot: string, changes: Change[]): Promise<string>;
  /** A unified diff of these paths, cut off somewhere after `limit` characters. */
  diff(range: { from: string; to: string; paths: string[]; limit: number }): Promise<string>;
  /** Overwrites these files from the snapshot. The caller must have saved their content. */
  checkOut(snapshot: string, paths: string[]): Promise<void>;
}
