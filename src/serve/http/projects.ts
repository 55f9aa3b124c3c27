import { basename } from "node:path";
import type { Project } from "../../store/project.ts";
import { hashOf } from "../../system/hash.ts";
import { isHalted, needsOf } from "../views/attention.ts";
import { ProjectReader } from "../views/project-reader.ts";
import type { ProjectSummary } from "../views/types.ts";
import { HttpError } from "./access.ts";

/** The projects that the dashboard may show. Requests name a project by a key, never by a path. */
export class Projects {
  private readonly home: ProjectReader;
  private readonly registered: () => Project[];
  private others = new Map<string, ProjectReader>();

  constructor(home: Project, registered: () => Project[]) {
    this.home = new ProjectReader(home);
    this.registered = registered;
  }

  /** The daemon's own project has the empty key. */
  reader(key: string): ProjectReader {
    const reader = key ? this.currentOthers().get(key) : this.home;
    if (reader) return reader;
    throw new HttpError(404, "that project is not registered", "See `./loop projects list`.");
  }

  summaries(): Promise<ProjectSummary[]> {
    const readers = [["", this.home] as const, ...this.currentOthers()];
    return Promise.all(
      readers.map(async ([key, reader]) => {
        const { root } = reader.project;
        return { key, name: basename(root), root, troubles: await problemCountOf(reader) };
      }),
    );
  }

  private currentOthers(): Map<string, ProjectReader> {
    const projects = this.registered().filter(({ root }) => root !== this.home.project.root);
    this.others = new Map(
      projects.map((project) => {
        const key = hashOf(project.root);
        return [key, this.others.get(key) ?? new ProjectReader(project)];
      }),
    );
    return this.others;
  }
}

async function problemCountOf(reader: ProjectReader): Promise<number> {
  try {
    const tracks = await reader.summaries();
    return tracks.reduce(
      (sum, track) => sum + needsOf(track) + (track.parked || Number(isHalted(track))),
      0,
    );
  } catch {
    // An unreadable project counts as one problem, and its own page shows the error.
    return 1;
  }
}
