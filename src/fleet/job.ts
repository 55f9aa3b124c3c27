// The data stored in Redis. Anyone who can reach Redis can write to it, so all of it is validated.

import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { trackId } from "../store/settings/fields.ts";

const staysInside = (path: string): boolean => !isAbsolute(path) && !path.split("/").includes("..");

/** A job only names a track. The commands come from git, and the API keys from the worker. */
export const jobSchema = z.strictObject({
  repository: z.string(),
  /** The project's root, relative to the repository's top level. */
  root: z.string().check(z.refine(staysInside)),
  track: trackId,
});
export type TrackJob = z.infer<typeof jobSchema>;

/** Stored as the BullMQ job's progress, and reset by each submission. */
const progressSchema = z.object({
  iterations: z._default(z.number(), 0),
  /** Consecutive jobs that failed because of the machine or the remote. */
  faults: z._default(z.number(), 0),
  waitingSince: z.optional(z.number()),
  /** The latest status message, which `submit --wait` prints. */
  news: z.optional(z.string()),
});
export type JobProgress = z.infer<typeof progressSchema>;

export function parseJobProgress(progress: unknown): JobProgress {
  return progressSchema.safeParse(progress).data ?? { iterations: 0, faults: 0 };
}

/** How a track stopped: the part of the runner's summary that holds on any machine. */
export const endingSchema = z.object({
  exit_code: z.number(),
  reason: z.nullable(z.string()),
  headline: z.string(),
  iteration: z.optional(z.number()),
  detail: z.optional(z.string()),
  advice: z.optional(z.string()),
});
export type TrackEnding = z.infer<typeof endingSchema>;

export interface FleetEvent {
  type:
    | "ready"
    | "submitted"
    | "started"
    | "recorded"
    | "superseded"
    | "paused"
    | "stopped"
    | "refused"
    | "progress"
    | "warning";
  track?: string;
  message: string;
}
export type Report = (event: FleetEvent) => void;
