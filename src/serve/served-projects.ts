import { type Project, projectAt } from "../store/project.ts";
import { type Registry, readRegistry } from "../store/registry.ts";
import { errorMessage } from "../system/errors.ts";
import { isFolder, stampOf } from "../system/files.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { checkpointFile, readCheckpoint } from "./projects/checkpoint.ts";
import { earliestReview } from "./projects/rotation.ts";
import { closedLoopIsOn, type Household, jobsOf } from "./schedule/jobs.ts";
import type { Agenda } from "./schedule/scheduler.ts";

interface Known {
  /** The last one that could be read. */
  registry: Registry | undefined;
  version: string;
  /** What is wrong with it now, and since when that is known. */
  fault?: { message: string; at: number };
}

/** The daemon's own project and the registered ones, kept up with their files. */
export class ServedProjects {
  private readonly root: string;
  private readonly warn: (message: string) => void;
  private readonly known = new Map<string, Known>();
  private checkpoint = readCheckpoint();
  private checkpointVersion = "";

  /** Faults that are there at the start are thrown. Later ones are warnings. */
  constructor(own: Project, warn: (message: string) => void) {
    this.root = own.root;
    this.warn = warn;
    const registry = readRegistry(own);
    for (const warning of registry.warnings) warn(warning);
    this.known.set(own.root, { registry, version: versionOf(own.registryFile) });
  }

  async refresh(now: number): Promise<void> {
    this.refreshCheckpoint();
    const roots = new Set([this.root, ...this.checkpoint.projects.map(({ path }) => path)]);
    for (const root of this.known.keys()) if (!roots.has(root)) this.known.delete(root);
    for (const root of roots) await this.refreshProject(root, now);
  }

  get registries(): Registry[] {
    return [...this.known.values()].flatMap(({ registry }) => registry ?? []);
  }

  registryOf(root: string): Registry | undefined {
    return this.known.get(root)?.registry;
  }

  get household(): Household {
    const registered = new Set(this.checkpoint.projects.map(({ path }) => path));
    return {
      root: this.root,
      schedule: this.registryOf(this.root)?.value.schedule ?? {},
      makesSignals: closedLoopIsOn(process.env),
      projects: this.registries.map(({ project: { root }, value }) => ({
        root,
        isRegistered: registered.has(root),
        hasRadar: value.radar !== undefined,
      })),
    };
  }

  agenda(now: number): Agenda {
    return { jobs: jobsOf(this.household), reviewAt: earliestReview(this.checkpoint), now };
  }

  private refreshCheckpoint(): void {
    const version = versionOf(checkpointFile());
    if (version === this.checkpointVersion) return;
    this.checkpointVersion = version;
    try {
      this.checkpoint = readCheckpoint();
    } catch (error) {
      this.warn(`${errorMessage(error)}. The projects stay as they were.`);
    }
  }

  private async refreshProject(root: string, now: number): Promise<void> {
    const before = this.known.get(root);
    const version = versionOf(`${root}/tracks.yaml`);
    // A fault of git's can be fixed without touching tracks.yaml.
    const isWorthRetrying = before?.fault && now - before.fault.at > MINUTE_MS;
    if (before?.version === version && !isWorthRetrying) return;
    try {
      if (!isFolder(root)) throw new Error("its folder is gone");
      const registry = readRegistry(before?.registry?.project ?? (await projectAt(root)));
      this.known.set(root, { registry, version });
    } catch (error) {
      const fault = { message: errorMessage(error), at: now };
      const registry = version === MISSING ? undefined : before?.registry;
      this.known.set(root, { registry, version, fault });
      if (fault.message === before?.fault?.message) return;
      this.warn(
        `${root}: ${fault.message}. ${registry ? "Its last settings hold." : "It is left out."}`,
      );
    }
  }
}

const MISSING = "missing";

function versionOf(file: string): string {
  try {
    return stampOf(file) || MISSING;
  } catch {
    return MISSING; // a folder that we may not enter
  }
}
