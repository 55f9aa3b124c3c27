import type { Refusal } from "../../../attempt/workflow.ts";
import type { Track } from "../../../store/track.ts";
import type { Change } from "../../../workspace/change.ts";

/** A change that is about to become a candidate commit. */
export interface ProposedChange {
  track: Track;
  /** The folder that holds the changed files. */
  root: string;
  /** The commit that the change is made on. */
  base: string;
  /** The added, changed and deleted files, with paths from `root`. */
  changes: Change[];
  /** The files that conflicted when the change was last rebased, from the repository's top level. */
  conflicts: string[];
}

/** Says why a change may not be committed, or returns undefined. The agent is told the reason. */
export type Gate = (change: ProposedChange) => Promise<Refusal | undefined> | Refusal | undefined;
