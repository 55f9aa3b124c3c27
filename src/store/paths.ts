import { join } from "node:path";
import { listFolder, readJson } from "../system/files.ts";
import { type CheckoutRecord, projectIn } from "./checkouts.ts";
import { projectInOldWorktree } from "./old-worktrees.ts";
import { JOURNAL_FOLDER, type Project } from "./project.ts";

/** The paths of a track's files. Building them reads no file, so recovery can always use them. */
export class TrackPaths {
  readonly project: Project;
  readonly id: string;
  /** For a job, the track that it works for. Otherwise this track itself. */
  readonly parent: TrackPaths;

  readonly folder: string;
  readonly meta: string;
  readonly goal: string;
  readonly completion: string;
  readonly next: string;
  readonly reflection: string;
  readonly artifacts: string;
  readonly history: string;
  /** These three belong to the build workflow. */
  readonly assessment: string;
  readonly plan: string;
  readonly scorecard: string;
  /** The tasks that were fetched from a forge. */
  readonly forgeTasks: string;

  /** The remaining paths are in the project's state folder, outside the working tree. */
  readonly state: string;
  readonly lock: string;
  readonly journal: string;
  readonly progress: string;
  readonly steps: string;
  readonly notes: string;
  readonly snapshots: string;
  readonly guardCopies: string;
  readonly checkoutFile: string;
  readonly lastRun: string;

  constructor(project: Project, id: string) {
    this.project = project;
    this.id = id;

    const [, parentId, job = ""] = /^@(.+)@([^@]+)$/.exec(id) ?? [];
    this.parent = parentId ? new TrackPaths(project, parentId) : this;
    if (this.isJob) this.folder = join(this.parent.history, "lanes", job);
    else if (isBackgroundJob(id))
      this.folder = join(project.loopFolder, "logs", "errands", id.slice(1));
    else this.folder = join(project.tracksFolder, id);
    this.meta = join(this.folder, "meta.yaml");
    this.goal = join(this.parent.folder, "current.md");
    this.completion = join(this.parent.folder, "completion.md");
    this.next = join(this.folder, "next.md");
    this.reflection = join(this.folder, "reflection.md");
    this.artifacts = join(this.folder, "artifacts");
    this.history = join(this.folder, "history");
    this.assessment = join(this.parent.folder, "assessment.yaml");
    this.plan = join(this.parent.folder, "plan.yaml");
    this.scorecard = join(this.folder, "scorecard.md");
    this.forgeTasks = join(project.loopFolder, "cache", "forge", `${this.parent.id}.json`);

    this.state = join(project.stateFolder, "tracks", id);
    this.lock = join(this.parent.state, "lock");
    this.journal = join(this.state, JOURNAL_FOLDER);
    this.progress = join(this.state, "progress.json");
    this.steps = join(this.state, "steps.jsonl");
    this.notes = join(this.parent.state, "notes");
    this.snapshots = join(this.state, "snapshots");
    this.guardCopies = join(this.state, "guarded");
    this.checkoutFile = join(this.state, "checkout.json");
    this.lastRun = join(this.state, "last-run.json");
  }

  /** Exists while a committing track runs, or has unfinished work. */
  get checkoutRecord(): CheckoutRecord | undefined {
    return readJson<CheckoutRecord>(this.checkoutFile);
  }

  /** Where the agent works: the project itself, or its counterpart in a private checkout. */
  get checkout(): Project {
    const { project, checkoutRecord: record } = this;
    if (!record?.folder) return projectInOldWorktree(this) ?? project;
    return projectIn(record.base ? project : { ...project, repository: undefined }, record.folder);
  }

  /** Whether the agent has a private checkout. */
  get isIsolated(): boolean {
    return this.checkout !== this.project;
  }

  get isJob(): boolean {
    return this.parent !== this;
  }

  draft(iteration: number): string {
    return join(this.artifacts, `v${iteration}.md`);
  }
}

/** Every track that has ever run here, registered or not. */
export function tracksWithState(project: Project): TrackPaths[] {
  return listFolder(join(project.stateFolder, "tracks")).map((id) => new TrackPaths(project, id));
}

/** A background job is a hidden track for trackloop's own model calls. */
export function backgroundJobId(name: string): string {
  return `@${name}`;
}

export function isBackgroundJob(trackId: string): boolean {
  return trackId.startsWith("@");
}
