import { shortList } from "../../../system/text.ts";
import { pathsOf } from "../../../workspace/change.ts";
import { isInNestedRepository } from "../users-files.ts";
import type { Gate } from "./gate.ts";

/** Refuses changes inside a submodule or another nested repository, which our commit cannot hold. */
export const nestedRepositories: Gate = ({ track, changes }) => {
  const nested = pathsOf(changes).filter((path) => isInNestedRepository(track, path));
  if (nested.length === 0) return undefined;
  return {
    category: "commit_refused",
    reason: `These files are in another git repository, so this one's commit cannot hold them: ${shortList(nested)}.`,
  };
};
