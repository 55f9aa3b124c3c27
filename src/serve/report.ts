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
import { tasksOf, taskView } from "./views/tasks.ts";
import { trackView } from "./views/track.ts";
import { type PageData, type Query, queryString, type Views } from "./views/types.ts";

export interface HtmlReport {
  html: string;
  tracks: number;
  records: number;
}

/** No more records are added beyond this, so that a browser can still open the file. */
const SIZE_BUDGET = 16 * MIB;

export async function makeHtmlReport(project: Project, onlyTrack?: string): Promise<HtmlReport> {
  const reader = new ProjectReader(project);
  const overview = await reader.overview(onlyTrack);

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

  // Tasks come first. Then the records: those of tasks, and the latest of each track, round-robin.
  const wanted: { track: string; record: string; rank: number }[] = [];
  for (const { id: track } of overview.tracks) {
    const view = await include({ view: "track", track, page: 1 }, () =>
      trackView(reader.track(track), 1),
    );
    wanted.push(...(view?.timeline ?? []).map(({ record }, rank) => ({ track, record, rank })));
    const loaded = view?.tasks.length ? reader.track(track) : undefined;
    const tasks = loaded ? await tasksOf(loaded) : [];
    for (const { id: task, attempts } of tasks) {
      if (!loaded || size > SIZE_BUDGET) break;
      await include({ view: "task", track, task }, () => taskView(loaded, task, tasks));
      wanted.push(...attempts.toReversed().map(({ record }, rank) => ({ track, record, rank })));
    }
  }
  for (const { id: track } of overview.tracks) {
    await include({ view: "changes", track }, () => allChanges(reader.track(track)));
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
