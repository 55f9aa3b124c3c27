import { randomUUID } from "node:crypto";
import type { Work } from "../../attempt/work.ts";
import type { HandedIn, TaskInProgress, TaskState } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { redact } from "../../system/redact.ts";
import { positionOf, stagedPaths, usersRefs } from "../../workspace/branch.ts";
import type { Change } from "../../workspace/change.ts";
import { pin } from "../../workspace/checkout/agent-checkout.ts";
import { commitAsTrackloop } from "../../workspace/commit.ts";
import { agentsRepositoryOf, repositoryOf } from "./repository.ts";
import { ignoredPaths, keepIgnoredFiles, untrackedInWork } from "./users-files.ts";

/** The piece of work that will become one commit: a task, a build, or a round of optimizing. */
export class CurrentTask {
  constructor(
    private readonly track: Track,
    private readonly work: Work,
    private readonly saved: TaskState,
  ) {}

  get isOpen(): boolean {
    return this.saved.task !== undefined;
  }

  get state(): TaskInProgress {
    if (this.saved.task) return this.saved.task;
    throw new Error("no task has been taken up");
  }

  /** The finished work, if it is waiting to land. */
  get handedIn(): HandedIn | undefined {
    return this.saved.handedIn;
  }

  /**
   * Begins the task, or goes on with it. It notes where git stands, to tell later what an agent did
   * to it. `own` are absolute paths that never count as the agent's work.
   */
  async takeUp(id: string, own: string[] = []): Promise<void> {
    const { track, work, saved } = this;
    const { isIsolated, checkout } = track.paths;
    const repository = agentsRepositoryOf(track);
    const { head = "", branch } = (await positionOf(repository)) ?? {};
    const refs = isIsolated ? undefined : await usersRefs(repository);
    const staged = isIsolated ? [] : await stagedPaths(repository);
    const here = { head, branch, refs, staged, branches: Object.keys(refs ?? {}) };
    if (saved.task?.id === id) {
      Object.assign(saved.task, here);
      return;
    }

    const ignored = await ignoredPaths(track, work.workspace);
    // The user may have committed a file that the checks once created.
    const tracked =
      work.checkOutputs.created.length > 0 ? await work.git.fileSizes(head) : undefined;
    work.reclassify(({ created, rewritten }) => ({
      created: created.filter((path) => !tracked?.has(path)),
      rewritten,
      spared: [...own.map((file) => displayPath(checkout, file)), ...ignored],
    }));
    saved.handedIn = undefined;
    saved.task = {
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
  }

  /** The files among the agent's changes that are the user's, and untracked. */
  untrackedFiles(): Promise<Set<string>> {
    return untrackedInWork(this.work, this.saved.task);
  }

  /** The work, less the changes to the user's untracked files. */
  async changesToCommit(): Promise<Change[]> {
    const untracked = await this.untrackedFiles();
    return (await this.work.changes()).filter(({ path }) => !untracked.has(path));
  }

  /** The base commit's tree with these changes, stored in the user's repository. */
  async treeWith(changes: Change[]): Promise<string> {
    const { git } = this.work;
    const tree = await git.amend(this.state.head, changes);
    await git.publish(tree, this.state.head);
    return tree;
  }

  /** Makes a commit of the work that is on no branch, and has not been through any hook. */
  async commitAside(): Promise<string> {
    const tree = await this.treeWith(await this.changesToCommit());
    const { top: cwd } = repositoryOf(this.track);
    return commitAsTrackloop(
      { cwd },
      { tree, parent: this.state.head, message: "Work in progress" },
    );
  }

  /** Keeps the finished work as a commit, so that it outlasts this attempt. */
  async handIn(message: string, refusal?: string): Promise<void> {
    const commit = await this.commitAside();
    await pin(this.track.paths, "work", commit);
    this.saved.handedIn = { commit, base: this.state.head, message: redact(message), refusal };
  }

  /** The finished work could not land, and is the agent's again. */
  withdraw(): void {
    this.saved.handedIn = undefined;
  }

  close(): void {
    this.saved.task = undefined;
  }
}
