// Pure functions for the round-robin order in which projects are ticked.

import type { MasterCheckpoint, ProjectEntry, TickOutcome } from "./checkpoint.ts";

const MAX_IN_A_ROW = 2;

/** `next` stops after the first project that does work. `all` ticks every project. */
export type Round = "next" | "all";

export interface Tick {
  path: string;
  outcome: TickOutcome;
  detail: string;
  at: number;
  reviewAt?: number | undefined;
}

/** Every project once, beginning with the one whose turn it is. */
export function turnOrder(checkpoint: MasterCheckpoint, round: Round): ProjectEntry[] {
  const { projects, active_project, consecutive_on_project } = checkpoint;
  const active = projects.findIndex(({ path }) => path === active_project);
  const stays = round === "next" && active >= 0 && consecutive_on_project < MAX_IN_A_ROW;
  const first = stays ? active : active + 1;
  return [...projects.slice(first), ...projects.slice(0, first)];
}

/** Only a tick that did work advances the rotation, so broken or idle projects delay no others. */
export function afterTick(checkpoint: MasterCheckpoint, tick: Tick): MasterCheckpoint {
  const noted = withOutcome(checkpoint, tick);
  if (tick.outcome !== "worked") return noted;
  const before = checkpoint.active_project === tick.path ? checkpoint.consecutive_on_project : 0;
  // A third tick in a row means that no other project had work, so the count starts again.
  const consecutive_on_project = (before % MAX_IN_A_ROW) + 1;
  return { ...noted, active_project: tick.path, consecutive_on_project };
}

/** Records the outcome without advancing the rotation. A delayed review uses only this. */
export function withOutcome(checkpoint: MasterCheckpoint, tick: Tick): MasterCheckpoint {
  const { path, outcome, detail, reviewAt } = tick;
  const at = new Date(tick.at).toISOString();
  const review_due = reviewAt === undefined ? undefined : new Date(reviewAt).toISOString();
  const projects = checkpoint.projects.map((entry) =>
    entry.path === path ? { ...entry, last_tick: { at, outcome, detail }, review_due } : entry,
  );
  return { ...checkpoint, last_run: at, projects };
}

export function reviewTimeOf({ review_due }: ProjectEntry): number | undefined {
  return review_due ? Date.parse(review_due) : undefined;
}

export function earliestReview({ projects }: MasterCheckpoint): number | undefined {
  const times = projects.flatMap((entry) => reviewTimeOf(entry) ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}
