// What the project's own runs left unfinished: parked tasks, and loose ends in their reflections.

import { listRecords } from "../../../store/history.ts";
import { readIterationSnapshot } from "../../../store/iteration-snapshots.ts";
import { displayPath } from "../../../store/project.ts";
import { readRegistry } from "../../../store/registry.ts";
import { readAgentText, readableTracks, type Track } from "../../../store/track.ts";
import { hashOf } from "../../../system/hash.ts";
import type { Find, Finder } from "../finder.ts";

const RECENT_ITERATIONS = 30;
const MAX_PER_TRACK = 20;
const LOOSE_END =
  /\b(todo|follow[- ]up|not yet|for (now|later)|left (out|open|as)|out of scope|workaround|hard-?coded|fragile|brittle|untested|still (needs?|lacks?|fails?|missing)|(should|could) (also|still)|(does|did|do)( not|n't) (handle|cover|test|support))\b/i;

export const history: Finder = {
  name: "history",
  targetMs: 2000,
  limitMs: 30_000,
  notSetUp: ({ settings }) =>
    settings.discovery?.history === false ? "`discovery.history` is false" : undefined,
  async *find({ project }) {
    for (const track of readableTracks(readRegistry(project))) {
      yield* [...parkedTasks(track), ...looseEnds(track)].slice(0, MAX_PER_TRACK);
    }
  },
};

function parkedTasks({ id, project, paths, meta }: Track): Find[] {
  return (meta.parked ?? []).map(({ task, reason }) => ({
    key: `parked ${id} ${task}`,
    title: `Remove what keeps the task ${task} from being done`,
    detail: `It is parked in the track ${id}: ${reason}`,
    where: [displayPath(project, paths.meta)],
    isOutside: false,
  }));
}

/** The newest first, and each once. */
function looseEnds(track: Track): Find[] {
  const finds = new Map<string, Find>();
  for (const { text, file } of reflectionsOf(track)) {
    for (const sentence of text.split(/(?<=[.!?])\s+|\n\s*(?:[-*]\s|\n)/)) {
      const title = sentence.replace(/^\s*[-*]\s/, "").trim();
      const key = `reflection ${hashOf(title)}`;
      if (finds.has(key) || !LOOSE_END.test(title)) continue;
      const detail = `From a reflection in the track ${track.id}: ${text}`;
      finds.set(key, {
        key,
        title,
        detail,
        where: [displayPath(track.project, file)],
        isOutside: false,
      });
    }
  }
  return [...finds.values()];
}

/** reflection.md holds only the latest reflection. Earlier ones are in the iteration snapshots. */
function reflectionsOf({ paths }: Track): { text: string; file: string }[] {
  const earlier = listRecords(paths)
    .filter(({ counted }) => counted)
    .slice(-RECENT_ITERATIONS)
    .reverse()
    .map(({ iteration, file }) => ({
      text: readIterationSnapshot(paths, iteration)?.reflection ?? "",
      file,
    }));
  return [{ text: readAgentText(paths.reflection), file: paths.reflection }, ...earlier];
}
