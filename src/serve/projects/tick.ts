import { join } from "node:path";
import { requireLock } from "../../store/lock.ts";
import { userStateFolder } from "../../store/project.ts";
import { clock } from "../../system/clock.ts";
import { changeCheckpoint, readCheckpoint } from "./checkpoint.ts";
import {
  afterTick,
  type Round,
  reviewTimeOf,
  type Tick,
  turnOrder,
  withOutcome,
} from "./rotation.ts";
import { type TickContext, tickProject } from "./tick-project.ts";

/** Ticks the registered projects, and yields each outcome. */
export async function* serveProjects(
  round: Round | "reviews",
  context: TickContext,
): AsyncIterable<Tick> {
  const lock = requireLock(join(userStateFolder(), "tick-lock"), "the tick lock");
  try {
    yield* dueReviews(context);
    if (round !== "reviews") yield* ticks(round, context);
  } finally {
    lock.release();
  }
}

async function* ticks(round: Round, context: TickContext): AsyncIterable<Tick> {
  for (const { path } of turnOrder(readCheckpoint(), round)) {
    if (context.signal.aborted) return;
    // Read afresh: a round is long, and a project may be removed during it.
    const entry = readCheckpoint().projects.find((each) => each.path === path);
    if (!entry) continue;
    if (entry.review_due) {
      const detail = `The Coach is due at ${entry.review_due}.`;
      yield { path, outcome: "idle", detail, at: clock.now(), reviewAt: reviewTimeOf(entry) };
      continue;
    }
    const tick = await tickProject(path, "any work", context);
    changeCheckpoint((checkpoint) => afterTick(checkpoint, tick));
    yield tick;
    if (round === "next" && tick.outcome === "worked") return;
    yield* dueReviews(context);
  }
}

async function* dueReviews(context: TickContext): AsyncIterable<Tick> {
  for (const entry of readCheckpoint().projects) {
    const dueAt = reviewTimeOf(entry);
    if (context.signal.aborted || dueAt === undefined || dueAt > clock.now()) continue;
    const tick = await tickProject(entry.path, "review", context);
    changeCheckpoint((checkpoint) => withOutcome(checkpoint, tick));
    yield tick;
  }
}
