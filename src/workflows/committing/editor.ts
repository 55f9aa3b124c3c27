import type { Answer } from "../../attempt/agents.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { CallRequest, Reply } from "../../attempt/call.ts";
import { noteEffort } from "../../learn/export/effort.ts";
import { abandonWork } from "./abandon.ts";
import type { CurrentTask } from "./current-task.ts";
import { reflogActionOf, takeBackGitChanges } from "./git-changes.ts";
import { excludeToolCaches, nameChangesInUsersFolder, protectUsersFiles } from "./users-files.ts";

export interface Worked {
  answer: Answer<Reply>;
  /** Whether this call changed the workspace. */
  changed: boolean;
}

/** Calls the roles that edit files, and undoes their work when it is given up. */
export class Editor {
  constructor(
    private readonly attempt: Attempt,
    private readonly current: CurrentTask,
  ) {}

  /** Whatever the agent does with git, its change ends up as plain, uncommitted edits. */
  async ask(request: CallRequest): Promise<Worked> {
    const { track, agents, work, record, progress } = this.attempt;
    const task = this.current.state;
    const isInPlace = !track.paths.isIsolated;
    const began = Date.now();
    task.isCalling = isInPlace;
    work.prepareToEdit();

    const env = { ...request.env, GIT_REFLOG_ACTION: reflogActionOf(task) };
    const answer = await agents
      .ask({ ...request, env })
      .finally(() => isInPlace && takeBackGitChanges(track, task, record.emit));

    work.workspace.refresh(); // the agent may have changed what git ignores
    const changes = await work.observeAgent();
    await excludeToolCaches(work, task);
    const changed = work.among(changes).length > 0;
    if (isInPlace) await protectUsersFiles(work, task, changes, record);
    else if (!changed) await nameChangesInUsersFolder(track.project, began, record);
    if (answer.ok)
      noteEffort(progress, track, work, { ...request, ...answer.reply, task: task.id });
    work.checkpoint();
    return { answer, changed };
  }

  /**
   * Saves all the work on the task, and undoes it. Returns the command that brings it back.
   * `feedback` is saved first, so that even after a crash the agent learns why its work is gone.
   */
  async abandon(reason: string, feedback?: string[]): Promise<string | undefined> {
    const { track, agents, work, record, progress } = this.attempt;
    if (feedback) progress.feedback = feedback;
    agents.hold(undefined); // after a crash, half-undone work must not go to review
    work.prepareToEdit();
    const undone = await abandonWork(track, work.workspace, progress, reason);
    record.reportUndone(reason, undone);
    work.workspace.refresh();
    await work.observe();
    return undone?.restoreCommand;
  }
}
