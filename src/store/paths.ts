import { join } from "node:path";
import { listFolder, readJson } from "../system/files.ts";
import { type CheckoutRecord, projectIn } from "./checkouts.ts";
import { projectInOldWorktree } from "./old-worktrees.ts";
import { JOURNAL_FOLDER, type Project } from "./project.ts";

/** Where a track's files are. It needs no file to be readable, so recovery can use it too. */
export class TrackPaths {
  readonly project: Project;
  readonly id: string;
  /** For a lane, the track that it works for. Otherwise this track itself. */
  readonly home: TrackPaths;

  readonly folder: string;
  readonly meta: string;
  readonly goal: string;
  readonly completion: string;
  readonly next: string;
  readonly reflection: string;
  readonly artifacts: string;
  readonly history: string;
  /** A build's. */
  readonly assessment: string;
  readonly plan: string;
  readonly scorecard: string;

  /** What follows is private, and lies in the project's state folder. */
  readonly state: string;
  readonly lock: string;
  readonly journal: string;
  readonly progress: string;
  readonly steps: string;
  readonly notes: string;
  readonly snapshots: string;
  readonly guardCopies: string;
  readonly checkoutFile: string;

  constructor(project: Project, id: string) {
    this.project = project;
    this.id = id;

    const [, homeId, lane = ""] = /^@(.+)@([^@]+)$/.exec(id) ?? [];
    this.home = homeId ? new TrackPaths(project, homeId) : this;
    if (this.isLane) this.folder = join(this.home.history, "lanes", lane);
    else if (isErrand(id)) this.folder = join(project.loopFolder, "logs", "errands", id.slice(1));
    else this.folder = join(project.tracksFolder, id);
    this.meta = join(this.folder, "meta.yaml");
    this.goal = join(this.home.folder, "current.md");
    this.completion = join(this.home.folder, "completion.md");
    this.next = join(this.folder, "next.md");
    this.reflection = join(this.folder, "reflection.md");
    this.artifacts = join(this.folder, "artifacts");
    this.history = join(this.folder, "history");
    this.assessment = join(this.home.folder, "assessment.yaml");
    this.plan = join(this.home.folder, "plan.yaml");
    this.scorecard = join(this.folder, "scorecard.md");

    this.state = join(project.stateFolder, "tracks", id);
    this.lock = join(this.home.state, "lock");
    this.journal = join(this.state, JOURNAL_FOLDER);
    this.progress = join(this.state, "progress.json");
    this.steps = join(this.state, "steps.jsonl");
    this.notes = join(this.home.state, "notes");
    this.snapshots = join(this.state, "snapshots");
    this.guardCopies = join(this.state, "guarded");
    this.checkoutFile = join(this.state, "checkout.json");
  }

  /** There is one while a committing track runs, or has unfinished work. */
  get checkout(): CheckoutRecord | undefined {
    return readJson<CheckoutRecord>(this.checkoutFile);
  }

  /** Where the agent works: the project itself, or its counterpart in a private checkout. */
  get site(): Project {
    const { project, checkout } = this;
    if (!checkout?.folder) return projectInOldWorktree(this) ?? project;
    return projectIn(
      checkout.base ? project : { ...project, repository: undefined },
      checkout.folder,
    );
  }

  /** Whether the agent has a private checkout. */
  get isIsolated(): boolean {
    return this.site !== this.project;
  }

  get isLane(): boolean {
    return this.home !== this;
  }

  draft(iteration: number): string {
    return join(this.artifacts, `v${iteration}.md`);
  }
}

/** Every track that has ever run here, registered or not. */
export function tracksWithState(project: Project): TrackPaths[] {
  return listFolder(join(project.stateFolder, "tracks")).map((id) => new TrackPaths(project, id));
}

/** An errand is a hidden track for trackloop's own model calls. */
export function errandId(name: string): string {
  return `@${name}`;
}

export function isErrand(trackId: string): boolean {
  return trackId.startsWith("@");
}
