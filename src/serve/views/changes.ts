import { compareIterations } from "../../engine/compare-iterations.ts";
import { requireOwnFile } from "../../engine/history/own-files.ts";
import { latestDraft } from "../../store/history.ts";
import type { Track } from "../../store/track.ts";
import { InputError } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { KIB } from "../../system/text.ts";
import type { Changes } from "./types.ts";

const DIFF_LIMIT = 512 * KIB;

/** The diff from the track's start to its latest iteration. */
export function allChanges(track: Track): Promise<Changes> {
  return changesBetween(track, 0, track.meta.iteration);
}

export async function changesBetween(track: Track, from: number, to: number): Promise<Changes> {
  if (to === 0) return { missing: "No iteration has counted yet." };
  try {
    for (const iteration of [from, to]) {
      const draft = latestDraft(track.paths, iteration);
      if (draft) requireOwnFile(track.project, draft);
    }
    return asChanges((await compareIterations(track, from, to)).diff);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { missing: `There is no diff: ${error.message}. ${error.remedy}` };
  }
}

export function asChanges(whole: string): Changes {
  // Redact before truncating, since half a secret would not be recognised.
  const diff = redact(whole);
  if (diff.length <= DIFF_LIMIT) return { diff };
  const head = diff.slice(0, diff.lastIndexOf("\n", DIFF_LIMIT));
  return { diff: `${head}\n\\ The diff is cut off here. \`./loop diff\` prints all of it.` };
}
