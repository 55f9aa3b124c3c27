import type { Answer } from "../../attempt/agents.ts";
import type { CallRequest } from "../../attempt/call.ts";
import type { Guard } from "../../attempt/guard.ts";
import type { Recorder } from "../../attempt/recorder.ts";
import type { Work } from "../../attempt/work.ts";
import { type Refusal, refusalForFailedCall } from "../../attempt/workflow.ts";
import type { EditState } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { undoToSnapshot } from "../../workspace/undo.ts";
import type { CurrentTask } from "./current-task.ts";
import type { Editor } from "./editor.ts";
import { stopIfGitIsElsewhere } from "./repository.ts";

export interface Edited {
  /** The agent's reply. It is empty after a timeout. */
  message: string;
  /** Set if the call timed out, or touched protected files. */
  refusal: Refusal | undefined;
}

/** Undoing a change to .gitignore can reveal further files. */
const UNDO_PASSES = 3;

/**
 * A build is made of many edits, each by one call. This keeps track of the latest, so that it can be
 * examined and undone by itself, also after a crash.
 */
export class Edits {
  constructor(
    private readonly track: Track,
    private readonly iteration: number,
    private readonly current: CurrentTask,
    private readonly editor: Editor,
    private readonly work: Work,
    private readonly guard: Guard,
    private readonly record: Recorder,
    private readonly saved: EditState,
  ) {}

  /** The name of the edit that is under way. */
  get name(): string | undefined {
    return this.saved.editing?.name;
  }

  async make(request: CallRequest & { once: string }): Promise<Answer<Edited>> {
    this.begin(request.once);
    const earlier = this.record.findings.reversals.length;
    await this.current.takeUp(this.track.id);
    const { answer } = await this.editor.ask(request);
    await stopIfGitIsElsewhere(this.track);
    if (answer.ok) {
      const refusal = this.guard.tampering(earlier);
      return { ok: true, reply: { message: answer.reply.message, refusal } };
    }

    // A timeout refuses only this edit. Any other failure would hit the next call too.
    const refusal = refusalForFailedCall(answer.stop);
    if (!refusal) return answer;
    return { ok: true, reply: { message: "", refusal } };
  }

  /** If a crash cut short an edit of this name, it goes on from where it began. */
  begin(once: string): void {
    const name = `${this.iteration} ${once}`;
    const { now: from, start } = this.work;
    if (this.name !== name) this.saved.editing = { name, from, start };
  }

  end(): void {
    this.saved.editing = undefined;
  }

  /** The snapshot before the latest edit, with what the user has changed since. */
  async before(): Promise<string> {
    const { workspace, start, now } = this.work;
    const { editing } = this.saved;
    if (!editing) return now;
    const users = await workspace.changes(editing.start, start);
    return users.length > 0 ? workspace.amend(editing.from, users) : editing.from;
  }

  async changes(): Promise<Change[]> {
    const { work } = this;
    return work.among(await work.workspace.changes(await this.before(), work.now));
  }

  /** Saves and undoes the latest edit, except in files that `stays` accepts. Returns what it undid. */
  async undo(reason: string, stays: (path: string) => boolean = () => false): Promise<string[]> {
    const { work, record } = this;
    const undone: string[] = [];
    for (let pass = 0; pass < UNDO_PASSES; pass++) {
      const changes = (await this.changes()).filter(({ path }) => !stays(path));
      if (changes.length === 0) break;

      work.prepareToEdit();
      const request = { project: work.paths.checkout, changes, reason };
      record.reportUndone(
        reason,
        await undoToSnapshot(work.workspace, await this.before(), request),
      );
      undone.push(...pathsOf(changes));
      work.workspace.refresh();
      await work.observe();
    }
    return undone;
  }
}
