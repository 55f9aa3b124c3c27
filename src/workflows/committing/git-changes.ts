// In place, an agent shares the user's repository. This takes back what it did there.

import type { Emit } from "../../attempt/events.ts";
import type { TaskInProgress } from "../../store/progress.ts";
import type { Repository } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { tryGit } from "../../system/git.ts";
import { shellLine } from "../../system/shell.ts";
import { reclaimBranch, stagedPaths, unstage, usersRefs } from "../../workspace/branch.ts";
import { aboutSavedCommits } from "../../workspace/checkout/agent-checkout.ts";
import { saveCommit } from "../../workspace/save.ts";

/** The agent runs with this GIT_REFLOG_ACTION, so that the reflog shows which commits it made. */
export function reflogActionOf(task: TaskInProgress): string {
  return `trackloop-player-${task.token}`;
}

/**
 * After the agent's call, or a crash in it: what it committed or staged becomes a plain change in
 * the working tree again, to be reviewed. Commits that cannot be taken back are noted in `task`.
 */
export async function takeBackGitChanges(
  { paths }: Track,
  task: TaskInProgress,
  emit: Emit,
): Promise<void> {
  const { repository } = paths.checkout;
  if (!repository) return;
  const { position, savedAs, staying } = await reclaimBranch(
    repository,
    task,
    reflogActionOf(task),
  );
  if (savedAs) emit({ type: "notice", message: aboutSavedCommits([savedAs]) });
  const before = new Set(task.staged);
  await unstage(
    repository,
    (await stagedPaths(repository)).filter((path) => !before.has(path)),
  );
  for (const message of await saveLostRefs(repository, task)) emit({ type: "warning", message });
  task.head = position.head;
  task.staying.push(...staying);
  task.isCalling = false;
}

/** Saves branches, tags and stashes that are gone. The user may have removed them, so they stay gone. */
async function saveLostRefs(repository: Repository, task: TaskInProgress): Promise<string[]> {
  const now = await usersRefs(repository);
  const isKept = async (then: string, later: string | undefined): Promise<boolean> =>
    later === then ||
    (later !== undefined &&
      (await tryGit(["merge-base", "--is-ancestor", then, later], { cwd: repository.top }))
        .exitCode === 0);

  const messages: string[] = [];
  for (const [name, id] of Object.entries(task.refs ?? {})) {
    if (name === task.branch || (await isKept(id, now[name]))) continue;
    if ((await tryGit(["cat-file", "-e", id], { cwd: repository.top })).exitCode !== 0) {
      messages.push(
        `Your ${name} was removed during the agent's call, and git no longer has ${id}.`,
      );
      continue;
    }
    await saveCommit(repository, id);
    const restore = name.startsWith("stash ") ? ["stash", "store", id] : ["update-ref", name, id];
    const what = name.replace("refs/heads/", "branch ").replace("refs/tags/", "tag ");
    messages.push(
      `Your ${what} was ${now[name] ? "rewritten" : "removed"} during the agent's call. To bring it back: ${shellLine(["git", ...restore])}`,
    );
  }
  return messages;
}
