// `./loop report --html`: the dashboard with its data embedded, as one file that needs no server.

import type { Project } from "../store/project.ts";
import { InputError } from "../system/errors.ts";
import { MIB } from "../system/text.ts";
import { loadPage } from "./page.ts";
import { allChanges } from "./views/changes.ts";
import { learningView } from "./views/learning.ts";
import { ProjectReader } from "./views/project-reader.ts";
import { recordView } from "./views/record.ts";
import { problemOf } from "./views/response.ts";
import { trackView } from "./views/track.ts";
import { type PageData, type Query, queryString, type Views } from "./views/types.ts";

export interface Report {
  html: string;
  tracks: number;
  records: number;
}

/** No more records are added beyond this, so that a browser can still open the file. */
const SIZE_BUDGET = 16 * MIB;

export async function makeReport(project: Project, onlyTrack?: string): Promise<Report> {
  const reader = new ProjectReader(project);
  const overview = reader.overview();
  if (onlyTrack !== undefined) {
    const only = reader.paths(onlyTrack).id;
    overview.tracks = overview.tracks.filter(({ id }) => id === only);
    overview.landed = overview.landed.filter(({ track }) => track === only);
  }

  const answers: PageData["answers"] = {};
  let size = 0;
  const include = async <Q extends Query>(
    query: Q,
    read: () => Views[Q["view"]] | Promise<Views[Q["view"]]>,
  ): Promise<Views[Q["view"]] | undefined> => {
    try {
      const answer = await read();
      answers[queryString(query)] = answer;
      size += JSON.stringify(answer).length;
      return answer;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      answers[queryString(query)] = problemOf(error);
      return undefined;
    }
  };
  await include({ view: "overview" }, () => overview);
  await include({ view: "learning" }, () => learningView(project));

  // Records that the overview links to come first, then the latest of each track, round-robin.
  const wanted = overview.landed.map(({ track, record }) => ({ track, record, rank: 0 }));
  for (const { id } of overview.tracks) {
    const view = await include({ view: "track", track: id, page: 1 }, () =>
      trackView(reader.track(id), 1),
    );
    await include({ view: "changes", track: id }, () => allChanges(reader.track(id)));
    wanted.push(...(view?.timeline ?? []).map(({ record }, rank) => ({ track: id, record, rank })));
  }

  let records = 0;
  for (const { track, record } of wanted.sort((a, b) => a.rank - b.rank)) {
    const query = { view: "record", track, record } as const;
    if (size > SIZE_BUDGET) break;
    if (queryString(query) in answers) continue;
    if (await include(query, () => recordView(reader.track(track), record))) records++;
  }
  return { html: loadPage("report").html(answers), tracks: overview.tracks.length, records };
}
