import { join, relative } from "node:path";
import { MIB, readClipped, shortList } from "../../../system/text.ts";
import { agentsRepositoryOf } from "../repository.ts";
import type { Gate } from "./gate.ts";

/** Refuses work that still holds the conflict markers of a rebase. */
export const conflictMarkers: Gate = ({ track, root, conflicts }) => {
  const { top } = agentsRepositoryOf(track);
  const marked = conflicts
    .map((path) => join(top, path))
    .filter((file) => /^(<{7}|>{7}) /m.test(readClipped(file, 16 * MIB)))
    .map((file) => relative(root, file));
  if (marked.length === 0) return undefined;
  return {
    category: "conflict",
    reason: `These files still hold conflict markers: ${shortList(marked)}.`,
  };
};
