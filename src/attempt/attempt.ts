import type { Journal } from "../store/journal.ts";
import type { Progress } from "../store/progress.ts";
import type { Track } from "../store/track.ts";
import { Agents } from "./agents.ts";
import { Checks } from "./checks.ts";
import { Guard } from "./guard.ts";
import { ReadOnlyAgents } from "./read-only.ts";
import { Recorder } from "./recorder.ts";
import type { Run } from "./run.ts";
import { Work } from "./work.ts";
import type { Opening } from "./workflow.ts";

/**
 * One try at an iteration: the tools that the engine hands to a workflow. Each tool owns its own
 * state. A workflow passes on only the tools that a step needs.
 */
export interface Attempt {
  /** The track's files as they stood when the attempt began. */
  track: Track;
  run: Run;
  iteration: number;
  journal: Journal;
  record: Recorder;
  work: Work;
  guard: Guard;
  agents: Agents;
  readers: ReadOnlyAgents;
  checks: Checks;
  /** Saved with the record. Each part of it is changed only by the owner that its type names. */
  progress: Progress;
}

export function createAttempt(
  track: Track,
  run: Run,
  start: { journal: Journal; opening: Opening; progress: Progress; now: string },
): Attempt {
  const { journal, opening, progress, now } = start;
  const record = new Recorder(journal, run.emit);
  const work = new Work(run.workspace, journal, progress, now);
  const guard = new Guard(journal, record, progress);
  const agents = new Agents({ track, run, journal, record, work, guard }, opening);
  const readers = new ReadOnlyAgents(track, journal, agents, work, record);
  const checks = new Checks(track, journal, work, guard, record, opening.role, run.signal);
  const { iteration } = journal.entry;
  return { track, run, iteration, journal, record, work, guard, agents, readers, checks, progress };
}
