import { pathsOf } from "./change.ts";
import type { Workspace } from "./workspace.ts";

const STATE_FILES = /^tracks\/[^/]+\/(meta\.yaml|next\.md|reflection\.md)$/;

/**
 * Adds the user's edits, made between two snapshots while no agent ran, to the `start` snapshot. A
 * test that the user added is then guarded, and a test that they removed is not blamed on the
 * agent. Files that the agent had changed are left out, so a user's edit cannot hide that change.
 */
export async function withUsersChanges(
  workspace: Workspace,
  start: string,
  { from, to }: { from: string; to: string },
): Promise<string> {
  const since = (await workspace.changes(from, to)).filter(({ path }) => !STATE_FILES.test(path));
  if (since.length === 0) return start;
  const agents = new Set(pathsOf(await workspace.changes(start, from)));
  return workspace.amend(
    start,
    since.filter(({ path }) => !agents.has(path)),
  );
}
