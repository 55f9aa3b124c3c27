// One tick of one project: an iteration of a tasks track, in its worktree.

import { budgetStop } from "../../attempt/budget.ts";
import type { Emit } from "../../attempt/events.ts";
import type { Stop } from "../../attempt/stop.ts";
import { reasonToStop } from "../../engine/reason-to-stop.ts";
import { recoverProject } from "../../engine/recovery.ts";
import { type RunEnding, runTrack } from "../../engine/run-track.ts";
import { STOPS } from "../../engine/stops.ts";
import { LockHeldError, ownerOf } from "../../store/lock.ts";
import { TrackPaths } from "../../store/paths.ts";
import { projectAt } from "../../store/project.ts";
import { type Registry, readRegistry } from "../../store/registry.ts";
import { loadTrack, type Track } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { formatTime } from "../../system/duration.ts";
import { errorMessage, InputError } from "../../system/errors.ts";
import { isFolder } from "../../system/files.ts";
import { redact } from "../../system/redact.ts";
import { oneLine } from "../../system/text.ts";
import { dailyBudgetStop } from "../daily-budget.ts";
import type { TickOutcome } from "./checkpoint.ts";
import type { Tick } from "./rotation.ts";

/** Wait only briefly for a usage limit, since other projects are waiting for their tick. */
const LONGEST_WAIT_MS = 60_000;

export interface TickContext {
  emit: Emit;
  signal: AbortSignal;
  /** Called after each run, once its track is unlocked. */
  afterRun(ending: RunEnding): Promise<void>;
}

type Result = Omit<Tick, "path" | "at">;

/** A "review" tick never calls a Player, even if no review is pending any more. */
export type Part = "any work" | "review";

/** Never throws: an error becomes this project's outcome, so that the other projects still run. */
export async function tickProject(path: string, part: Part, context: TickContext): Promise<Tick> {
  const result = await work(path, part, context).catch(resultOfError);
  return { ...result, detail: oneLine(redact(result.detail), 500), path, at: clock.now() };
}

function resultOfError(error: unknown): Result {
  const remedy = error instanceof InputError ? `. ${error.remedy}` : "";
  const outcome = error instanceof LockHeldError ? "busy" : "broken";
  return { outcome, detail: `${errorMessage(error)}${remedy}` };
}

async function work(path: string, part: Part, context: TickContext): Promise<Result> {
  const { emit, signal } = context;
  if (!isFolder(path)) {
    throw new InputError("its folder is gone", "`./loop projects remove` forgets it.");
  }
  const project = await projectAt(path);
  await recoverProject(project, emit);
  const registry = readRegistry(project);
  const track = trackToTick(registry, part);
  if ("outcome" in track) return track;
  const spent = dailyBudgetStop(registry);
  if (spent) return { outcome: "paused", detail: spent };

  // Each project has its own controller, so that `./loop stop --now` in one does not stop the
  // others.
  const controller = new AbortController();
  const passOn = (): void => controller.abort(signal.reason);
  if (signal.aborted) passOn();
  signal.addEventListener("abort", passOn);
  const { coach_delay: delayMs = 0, max_wait } = track.settings;
  const flags = { worktree: true, parallel: 1, max_wait: Math.min(max_wait, LONGEST_WAIT_MS) };
  const ending = await runTrack(
    { project, trackId: track.id, flags, emit, controller, requireVerified: false },
    (session) => {
      session.run.delaysReview = delayMs > 0;
      return session.step(1);
    },
  ).finally(() => signal.removeEventListener("abort", passOn));
  await context.afterRun(ending);
  return resultOfRun(ending, delayMs);
}

/** Prefers a track that waits for a review, then the active track, then any that has work. */
function trackToTick(registry: Registry, part: Part): Track | Result {
  const { active_track } = registry.value;
  const ids = registry.ids.toSorted(
    (a, b) => Number(b === active_track) - Number(a === active_track),
  );
  const found = ids.flatMap((id) => examine(registry, id) ?? []);
  const ready = found.filter((each) => "meta" in each);
  const held = ready.find(({ progress }) => progress.held);
  if (part === "review") return held ?? { outcome: "idle", detail: "No claim waits for a review." };

  const obstacles = found.filter((each) => "outcome" in each);
  const obstacle = obstacles.find(({ outcome }) => outcome !== "idle") ?? obstacles[0];
  return held ?? ready[0] ?? obstacle ?? { outcome: "idle", detail: "It has no tasks track." };
}

/** Returns the track, or why it cannot be ticked. Undefined if it is not a tasks track. */
function examine(registry: Registry, id: string): Track | Result | undefined {
  try {
    const owner = ownerOf(new TrackPaths(registry.project, id).lock);
    if (owner) throw new LockHeldError(`track "${id}"`, owner);
    const track = loadTrack(registry, id);
    const { workflow, discover, budget } = track.settings;
    if (workflow !== "tasks") return undefined;

    const spent = budgetStop(budget, { spent: track.meta.spent, elapsedMs: 0, iterations: 0 });
    if (spent) return { outcome: "paused", detail: inWords(id, spent) };
    const stop = reasonToStop(track);
    const canRefill = discover && stop?.reason.startsWith("completed");
    return stop && !canRefill ? { outcome: "idle", detail: inWords(id, stop) } : track;
  } catch (error) {
    return resultOfError(error);
  }
}

function resultOfRun({ outcome: { stop, counted }, track }: RunEnding, delayMs: number): Result {
  if (counted && track.progress.held) {
    const reviewAt = clock.now() + delayMs;
    const detail = `${track.id}: the Player is done, and the Coach is due at ${formatTime(reviewAt)}.`;
    return { outcome: "worked", detail, reviewAt };
  }
  if (!stop) {
    return { outcome: "worked", detail: `${track.id}: iteration ${track.meta.iteration}.` };
  }
  return { outcome: counted ? "worked" : outcomeOfStop(stop), detail: inWords(track.id, stop) };
}

function outcomeOfStop({ reason }: Stop): TickOutcome {
  const { status } = STOPS[reason];
  if (status === "error") return "broken";
  return status === "active" ? "paused" : "idle";
}

function inWords(trackId: string, { reason, detail }: Stop): string {
  return `${trackId}: ${STOPS[reason].headline}. ${detail}`;
}
