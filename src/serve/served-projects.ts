import { type Project, projectAt } from "../store/project.ts";
import { type Registry, readRegistry } from "../store/registry.ts";
import { errorMessage } from "../system/errors.ts";
import { isFolder, stampOf } from "../system/files.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { checkpointFile, readCheckpoint } from "./projects/checkpoint.ts";
import { earliestReview } from "./projects/rotation.ts";
import { closedLoopIsOn, jobsOf, type ScheduleInputs } from "./schedule/jobs.ts";
import type { Agenda } from "./schedule/scheduler.ts";

interface LoadedProject {
  /** The last tracks.yaml that could be read. */
  registry: Registry | undefined;
  version: string;
  /** The current error, and when it was last seen. */
  fault?: { message: string; at: number };
}

/** The daemon's own project and the registered projects, reloaded when their files change. */
export class ServedProjects {
  private readonly root: string;
  private readonly warn: (message: string) => void;
  private readonly known = new Map<string, LoadedProject>();
  private checkpoint = readCheckpoint();
  private checkpointVersion = "";

  /** Errors at the start are thrown. Later errors only cause warnings. */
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

  get scheduleInputs(): ScheduleInputs {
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
    return { jobs: jobsOf(this.scheduleInputs), reviewAt: earliestReview(this.checkpoint), now };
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
    // Retry after an error, since a problem with git can be fixed without changing tracks.yaml.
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
        `${root}: ${fault.message}. ${registry ? "Its previous settings stay in use." : "It is left out."}`,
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
