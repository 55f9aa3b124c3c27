import { randomUUID } from "node:crypto";
import { type Answer, ask } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply, Request } from "../../attempt/call.ts";
import { noteEffort } from "../../learn/export/effort.ts";
import type { TaskInProgress } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import { positionOf, stagedPaths, usersRefs } from "../../workspace/branch.ts";
import { afterAgent, workIn } from "../../workspace/check-outputs.ts";
import { reclaim, reflogActionOf } from "./reclaim.ts";
import { agentsRepositoryOf, gitWorkspaceOf } from "./repository.ts";
import {
  disownCaches,
  ignoredPaths,
  keepIgnoredFiles,
  nameChangesInUsersFolder,
  protectUsersFiles,
} from "./users-files.ts";

export interface Worked {
  answer: Answer<Reply>;
  /** Whether this call changed the workspace. */
  changed: boolean;
}

/**
 * Notes where git stands, so that what an agent does to it can be told from what was there. `own`
 * are files and folders that are never its work.
 */
export async function takeUpTask(
  attempt: Attempt,
  id: string,
  own: string[],
): Promise<TaskInProgress> {
  const { track, run, progress } = attempt;
  const { isIsolated, checkout } = track.paths;
  const repository = agentsRepositoryOf(track);
  const { head = "", branch } = (await positionOf(repository)) ?? {};
  const refs = isIsolated ? undefined : await usersRefs(repository);
  const staged = isIsolated ? [] : await stagedPaths(repository);
  const here = { head, branch, refs, staged, branches: Object.keys(refs ?? {}) };
  if (progress.task?.id === id) return Object.assign(progress.task, here);

  const ignored = await ignoredPaths(track, run.workspace);
  const { created, rewritten } = progress.checkOutputs;
  // The user may have committed a file that the checks once created.
  const tracked = created.length > 0 ? await gitWorkspaceOf(attempt).fileSizes(head) : undefined;
  progress.checkOutputs = {
    created: created.filter((path) => !tracked?.has(path)),
    rewritten,
    spared: [...own.map((file) => displayPath(checkout, file)), ...ignored],
  };
  progress.feedback = [];
  progress.handedIn = undefined;
  progress.task = {
    id,
    token: randomUUID(),
    firstHead: head,
    ...here,
    ignoredFiles: isIsolated ? {} : keepIgnoredFiles(track, ignored),
    staying: [],
    isCalling: false,
    attempts: 0,
    slices: 0,
  };
  return progress.task;
}

/** Calls a role that edits, and leaves its change as plain, uncommitted edits. */
export async function callWorker(
  attempt: Attempt,
  task: TaskInProgress,
  request: Request,
): Promise<Worked> {
  const { track, run, progress } = attempt;
  const isInPlace = !track.paths.isIsolated;
  const began = Date.now();
  task.isCalling = isInPlace;
  attempt.settleChecks();

  const env = { GIT_REFLOG_ACTION: reflogActionOf(task) };
  const answer = await ask(attempt, { ...request, env }).finally(
    () => isInPlace && reclaim(track, task, run.emit),
  );

  run.workspace.refresh(); // it may have changed what git ignores
  const changes = await attempt.observe();
  progress.checkOutputs = afterAgent(progress.checkOutputs, changes);
  await disownCaches(attempt);
  const changed = workIn(track.project, changes, progress.checkOutputs).length > 0;
  if (isInPlace) await protectUsersFiles(attempt, task, changes);
  else if (!changed) await nameChangesInUsersFolder(attempt, began);
  if (answer.ok) noteEffort(attempt, request, answer.reply);
  attempt.checkpoint();
  return { answer, changed };
}
