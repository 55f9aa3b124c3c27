import { listRecords } from "../../store/history.ts";
import { readNotes } from "../../store/notes.ts";
import { TrackPaths } from "../../store/paths.ts";
import { latestResults } from "../../store/progress.ts";
import type { Registry } from "../../store/registry.ts";
import { loadTrack, readAgentText, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { blocksOf } from "./blocks.ts";
import { requireOwnFile } from "./own-files.ts";
import { readRecord } from "./read-record.ts";
import { taskRows } from "./tasks.ts";
import type { Block, TrackView } from "./types.ts";

const RECORDS_PER_PAGE = 40;

export function loadOwnTrack(registry: Registry, id: string): Track {
  requireOwnFile(registry.project, new TrackPaths(registry.project, id).meta);
  return loadTrack(registry, id);
}

/** Page 1 has the latest records. A part that cannot be read does not hide the others. */
export function trackView(track: Track, page: number): TrackView {
  const { project, paths } = track;
  const faults: string[] = [];
  const orReportError = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(`${error.message}. ${error.remedy}`);
      return [];
    }
  };
  const document = (file: string): Block[] =>
    orReportError(() => blocksOf(readAgentText(requireOwnFile(project, file))));

  const records = listRecords(paths).reverse();
  return {
    goal: document(paths.goal),
    results: latestResults(track),
    scorecard: document(paths.scorecard),
    tasks: orReportError(() => taskRows(track)),
    notes: readNotes(paths).map(({ text }) => text),
    timeline: records
      .slice((page - 1) * RECORDS_PER_PAGE, page * RECORDS_PER_PAGE)
      .flatMap((record) => orReportError(() => [readRecord(paths, record).entry])),
    pages: Math.ceil(records.length / RECORDS_PER_PAGE),
    faults,
  };
}
