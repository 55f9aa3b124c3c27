import { basename } from "node:path";
import { recordFile } from "../../store/history.ts";
import { TrackPaths } from "../../store/paths.ts";
import type { Project } from "../../store/project.ts";
import { chooseTrack, type Registry, readRegistry } from "../../store/registry.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { Activity, type TaskEvent } from "./activity.ts";
import { type DependsOn, FileCache } from "./file-cache.ts";
import { recordName } from "./read-record.ts";
import { summaryOf, unreadableSummary, withLiveState } from "./summary.ts";
import { taskFiles, taskRows } from "./tasks.ts";
import { loadOwnTrack } from "./track.ts";
import type { LandedTask, Overview, TaskRow, TrackSummary } from "./types.ts";

interface LoadedTrack {
  paths: TrackPaths;
  summary: TrackSummary;
  tasks: TaskRow[];
}

/** Reads one project for the dashboard. */
export class ProjectReader {
  readonly project: Project;
  private readonly activity: Activity;
  private readonly listed: FileCache<{ registry: Registry; tracks: FileCache<LoadedTrack>[] }>;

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

  summaries(): TrackSummary[] {
    return summariesOf(this.loadedTracks());
  }

  overview(): Overview {
    const loadedTracks = this.loadedTracks();
    const { tasks, ...tallies } = this.activity.read();
    const { root } = this.project;
    const landed = tasks.flatMap((event) => landedIn(loadedTracks, event));
    return {
      name: basename(root),
      root,
      tracks: summariesOf(loadedTracks),
      landed: landed.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)),
      ...tallies,
    };
  }

  private loadedTracks(): LoadedTrack[] {
    return this.listed.value.tracks.map(({ value }) => value);
  }
}

function summariesOf(loadedTracks: LoadedTrack[]): TrackSummary[] {
  const timeOf = ({ updatedAt = "" }: TrackSummary): number => Date.parse(updatedAt) || 0;
  return loadedTracks
    .map(({ summary, paths }) => withLiveState(summary, paths))
    .sort((a, b) => timeOf(b) - timeOf(a));
}

function readTrack(registry: Registry, id: string, dependsOn: DependsOn): LoadedTrack {
  const paths = new TrackPaths(registry.project, id);
  dependsOn(paths.meta, paths.progress, paths.history);
  let track: Track | undefined;
  try {
    track = loadOwnTrack(registry, id);
    dependsOn(...taskFiles(track));
    const tasks = taskRows(track);
    return { paths, summary: summaryOf(track, tasks), tasks };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // The track's own page says what is wrong with its backlog.
    const summary = track ? summaryOf(track, []) : unreadableSummary(id, error);
    return { paths, summary, tasks: [] };
  }
}

/** The bus only says when a task was worked on. Whether it is done comes from the backlog. */
function landedIn(
  loadedTracks: LoadedTrack[],
  { track, task, iteration, at }: TaskEvent,
): LandedTask[] {
  const loaded = loadedTracks.find(({ paths }) => paths.id === track);
  const row = loaded?.tasks.find(({ id }) => id === task);
  if (!loaded || row?.state !== "done") return [];
  return [{ track, title: row.title, record: recordName(recordFile(loaded.paths, iteration)), at }];
}
