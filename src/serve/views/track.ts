import { entryOf, taskAttempts } from "../../engine/history/attempts.ts";
import { blocksOf } from "../../engine/history/blocks.ts";
import { requireOwnFile } from "../../engine/history/own-files.ts";
import type { Block } from "../../engine/history/types.ts";
import { listRecords } from "../../store/history.ts";
import { type Note, readNotes } from "../../store/notes.ts";
import { TrackPaths } from "../../store/paths.ts";
import { latestResults } from "../../store/progress.ts";
import type { Registry } from "../../store/registry.ts";
import { loadTrack, readAgentText, type Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { openJournals } from "./live-state.ts";
import { taskRow, tasksOf } from "./tasks.ts";
import type { TrackView } from "./types.ts";

const RECORDS_PER_PAGE = 40;

export function loadOwnTrack(registry: Registry, id: string): Track {
  requireOwnFile(registry.project, new TrackPaths(registry.project, id).meta);
  return loadTrack(registry, id);
}

/** Page 1 has the latest records. A part that cannot be read does not hide the others. */
export async function trackView(track: Track, page: number): Promise<TrackView> {
  const { project, paths } = track;
  const faults: string[] = [];
  const report = (error: unknown): [] => {
    if (!(error instanceof InputError)) throw error;
    faults.push(`${error.message}. ${error.remedy}`);
    return [];
  };
  const orReportError = <T>(read: () => T[]): T[] => {
    try {
      return read();
    } catch (error) {
      return report(error);
    }
  };
  const document = (file: string): Block[] =>
    orReportError(() => blocksOf(readAgentText(requireOwnFile(project, file))));

  const tasks = await tasksOf(track).catch(report);
  const noteRows = readNotes(paths).map((note) => ({
    text: note.text,
    task: note.task,
    isRead: isRead(track, note),
  }));
  const onPage = <T>(all: T[]): T[] =>
    all.toReversed().slice((page - 1) * RECORDS_PER_PAGE, page * RECORDS_PER_PAGE);
  const attempts = track.settings.workflow === "tasks" ? taskAttempts(paths) : undefined;
  const records = listRecords(paths);
  // Read for a tasks track too, whose attempts leave out a record that cannot be read.
  const entries = onPage(records).flatMap((record) =>
    orReportError(() => [entryOf({ ...record, paths })]),
  );
  return {
    goal: document(paths.goal),
    results: latestResults(track),
    scorecard: document(paths.scorecard),
    tasks: tasks.map(taskRow),
    notes: noteRows.map(({ text }) => text),
    noteRows,
    timeline: attempts ? onPage(attempts) : entries,
    pages: Math.ceil((attempts ?? records).length / RECORDS_PER_PAGE),
    faults,
  };
}

/** A note is kept until the iteration that was given it counts, or the work on its task ends. */
function isRead({ paths, progress }: Track, { text, task }: Note): boolean {
  const prompts = openJournals(paths).flatMap((journal) =>
    journal.entry.calls.slice(0, 1).map((call) => journal.promptOf(call)),
  );
  return (
    prompts.some((prompt) => prompt.includes(text)) ||
    (task !== undefined &&
      progress.effort?.task === task &&
      !!progress.effort.prompt.includes(text))
  );
}
