import { basename, join } from "node:path";
import { jobsWithRecords, timeOf } from "../../engine/history/attempts.ts";
import { landedSince, latestWork, startOfNight } from "../../engine/history/night.ts";
import type { TaskHistory } from "../../engine/history/types.ts";
import { recallSecrets } from "../../store/known-secrets.ts";
import { TrackPaths } from "../../store/paths.ts";
import type { Project } from "../../store/project.ts";
import { chooseTrack, type Registry, readRegistry } from "../../store/registry.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { Activity } from "./activity.ts";
import { type DependsOn, FileCache } from "./file-cache.ts";
import { withLiveState } from "./live-state.ts";
import { summaryOf, unreadableSummary } from "./summary.ts";
import { taskFiles, taskRow, tasksOf } from "./tasks.ts";
import { loadOwnTrack } from "./track.ts";
import type { Overview, TrackSummary } from "./types.ts";

interface LoadedTrack {
  paths: TrackPaths;
  summary: TrackSummary;
  tasks: TaskHistory[];
  workedAt: number;
}

/** The overview is fetched every 1.5 seconds. A track's own page lists all its tasks. */
const MOST_LISTED = 100;

/** Reads one project for the dashboard. */
export class ProjectReader {
  readonly project: Project;
  private readonly activity: Activity;
  private readonly listed: FileCache<{
    registry: Registry;
    tracks: FileCache<Promise<LoadedTrack>>[];
  }>;

  constructor(project: Project) {
    this.project = project;
    this.activity = new Activity(project);
    this.listed = new FileCache((dependsOn) => {
      dependsOn(project.registryFile);
      const registry = readRegistry(project);
      const tracks = registry.ids.map((id) => new FileCache((on) => readTrack(registry, id, on)));
      return { registry, tracks };
    });
  }

  /** Accepts only registered ids, so that a request cannot reach paths outside tracks/. */
  paths(id: string): TrackPaths {
    return new TrackPaths(this.project, chooseTrack(this.listed.value.registry, id));
  }

  track(id: string): Track {
    return loadOwnTrack(this.listed.value.registry, this.paths(id).id);
  }

  async summaries(): Promise<TrackSummary[]> {
    return summariesOf(await this.loadedTracks());
  }

  async overview(onlyTrack?: string): Promise<Overview> {
    const only = onlyTrack === undefined ? undefined : this.paths(onlyTrack).id;
    const loaded = (await this.loadedTracks()).filter(({ paths }) => !only || paths.id === only);
    const tasks = loaded.flatMap((each) => each.tasks);
    const inGroup = (wanted: TaskHistory["group"]): TaskHistory[] =>
      tasks.filter(({ group }) => group === wanted);
    const landed = landedSince(tasks, startOfNight(loaded.map(({ workedAt }) => workedAt)));
    const { root } = this.project;
    return {
      name: basename(root),
      root,
      tracks: summariesOf(loaded),
      landed: landed.slice(0, MOST_LISTED).map(taskRow),
      parked: inGroup("parked").slice(0, MOST_LISTED).map(taskRow),
      open: inGroup("open").slice(0, MOST_LISTED).map(taskRow),
      skipped: inGroup("skipped").slice(0, MOST_LISTED).map(taskRow),
      counts: {
        landed: landed.length,
        parked: inGroup("parked").length,
        open: inGroup("open").length,
        skipped: inGroup("skipped").length,
      },
      ...this.activity.read(),
    };
  }

  private loadedTracks(): Promise<LoadedTrack[]> {
    recallSecrets(this.project);
    return Promise.all(this.listed.value.tracks.map(({ value }) => value));
  }
}

function summariesOf(loadedTracks: LoadedTrack[]): TrackSummary[] {
  return loadedTracks
    .map(({ summary, paths }) => withLiveState(summary, paths))
    .sort((a, b) => timeOf({ at: b.updatedAt }) - timeOf({ at: a.updatedAt }));
}

async function readTrack(
  registry: Registry,
  id: string,
  dependsOn: DependsOn,
): Promise<LoadedTrack> {
  const paths = new TrackPaths(registry.project, id);
  dependsOn(paths.meta, paths.progress, paths.history, paths.lastRun, join(paths.history, "lanes"));
  for (const job of jobsWithRecords(paths)) dependsOn(job.history);
  let track: Track | undefined;
  try {
    track = loadOwnTrack(registry, id);
    dependsOn(...taskFiles(track));
    const tasks = await tasksOf(track);
    return { paths, summary: summaryOf(track, tasks), tasks, workedAt: latestWork(paths, tasks) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The track's own page says what is wrong with its backlog.
    const summary = track ? summaryOf(track, []) : unreadableSummary(id, error);
    return { paths, summary, tasks: [], workedAt: 0 };
  }
}
