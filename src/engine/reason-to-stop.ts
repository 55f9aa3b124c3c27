// Decides whether a track gets another iteration.

import type { Stop } from "../attempt/stop.ts";
import { blockingApprovals } from "../store/approvals.ts";
import { readNotes } from "../store/notes.ts";
import { isComplete, type Track } from "../store/track.ts";
import { counted } from "../system/text.ts";
import { capOf, workflowOf } from "../workflows/index.ts";
import { isVerified } from "./stops.ts";

/** The stop that an earlier run ended with, if it still holds. */
export function earlierStop(track: Track): Stop | undefined {
  const { meta } = track;
  if (isComplete(meta) && !workflowOf(track).hasMoreWork?.(track)) return alreadyComplete(track);
  if (meta.status === "stuck") {
    return {
      reason: "no_progress",
      detail: "The track is stuck, and stays so until it is resumed.",
    };
  }
  if (meta.status === "blocked") {
    return {
      reason: "needs_person",
      detail: blockingApprovals(meta)[0]?.question ?? "The track is blocked until it is resumed.",
    };
  }
  return undefined;
}

function alreadyComplete({ meta, settings }: Track): Stop {
  if (isVerified(meta)) return { reason: "completed", detail: "The track was already complete." };
  if (settings.workflow === "build") {
    return {
      reason: "completed_unverified",
      detail: "The track was already complete, with criteria that nothing could verify.",
      remedy: "The scorecard says which, and why.",
    };
  }
  return {
    reason: "completed_unverified",
    detail: "The track was already complete, but nothing verified it: it is unverified.",
  };
}

/** Why the track gets no further iteration, if it does not. */
export function reasonToStop(track: Track): Stop | undefined {
  return earlierStop(track) ?? workflowOf(track).reasonToStop?.(track) ?? capStop(track);
}

function capStop(track: Track): Stop | undefined {
  const { meta } = track;
  const cap = capOf(track);
  if (cap === undefined || meta.iteration < cap) return undefined;
  const hasNotes = readNotes(track.paths).length > 0;
  const kept = hasNotes ? " Your answer or note is kept for the next one." : "";
  return { reason: "max_iterations", detail: `The cap is ${counted(cap, "iteration")}.${kept}` };
}
