import { backUp, restoreMissing, userDeletableFolders } from "../store/backup.ts";
import type { Journal } from "../store/journal.ts";
import type { Progress } from "../store/progress.ts";
import { displayPath } from "../store/project.ts";
import { counted, shortList } from "../system/text.ts";
import { enforceGuard, lowerGuard, raiseGuard } from "../verify/guard.ts";
import { type Change, describeChange } from "../workspace/change.ts";
import { PROTECTED_FILES_CHANGED, READER_WROTE, RESET_BY_GIT } from "./findings.ts";
import { excuseChanges } from "./innocent-changes.ts";
import type { Recorder } from "./recorder.ts";
import type { Refusal } from "./workflow.ts";

/** Keeps agents and checks from changing protected files, such as the settings and the task file. */
export class Guard {
  private isOwnTick: ((change: Change) => boolean) | undefined;

  constructor(
    private readonly journal: Journal,
    private readonly record: Recorder,
    private readonly progress: Readonly<Pick<Progress, "task" | "startedFrom">>,
  ) {}

  /** Undoes what the last process did to protected files, and restores our files that it deleted. */
  async enforce(): Promise<void> {
    const { journal, record, isOwnTick } = this;
    const { paths, entry } = journal;
    const { project } = paths;
    record.reportUndone(RESET_BY_GIT, await excuseChanges(journal, this.progress));
    if (isOwnTick && (await enforceGuard(journal, isOwnTick))) {
      record.addSection(
        "Unticked",
        "The agent marked its own task done. Only the runner does that, so it was put back, with no penalty.",
      );
    }
    record.reportUndone(PROTECTED_FILES_CHANGED, await enforceGuard(journal));

    const restored = restoreMissing(project, userDeletableFolders(paths));
    if (restored.length > 0) {
      const names = restored.map((path) => displayPath(project, path));
      record.warn(
        `${counted(names.length, "file")} of trackloop's had been deleted, and came back from the backup: ${shortList(names, 3)}`,
      );
    }
    backUp(project, [paths.next, ...(entry.draft ? [entry.draft.file] : [])]);
  }

  /** During `call`, an agent may tick its own task. The tick is undone, but is not tampering. */
  async excusingTicks<T>(
    isOwnTick: (change: Change) => boolean,
    call: () => Promise<T>,
  ): Promise<T> {
    this.isOwnTick = isOwnTick;
    const result = await call();
    this.isOwnTick = undefined;
    return result;
  }

  /** Refuses the work if protected files were changed. The first `earlier` reversals do not count. */
  tampering(earlier = 0): Refusal | undefined {
    const forbidden = this.record.findings.reversals
      .slice(earlier)
      .filter(({ reason }) => [PROTECTED_FILES_CHANGED, READER_WROTE].includes(reason));
    const files = new Set(forbidden.flatMap(({ changes }) => changes.map(describeChange)));
    if (files.size === 0) return undefined;
    const reason = `Protected files were changed, and have been put back: ${shortList([...files])}. An iteration that does this completes nothing.`;
    return { category: "tampering", reason };
  }

  /** Stops guarding, for a time in which only trackloop or the user changes files. */
  lower(): void {
    lowerGuard(this.journal);
  }

  /** Guards the files as they are now. */
  raise(): void {
    raiseGuard(this.journal);
  }
}
