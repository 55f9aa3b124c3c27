// Lands an attempt's candidate commit. The commit carries the attempt's id, and all that must follow
// it is in the journal beforehand. So recovery finds either no commit and no tick, or the commit and
// what is left to do.

import { readFileSync } from "node:fs";
import { readBacklog } from "../backlog/backlog.ts";
import { markDone } from "../backlog/marking.ts";
import { updateCheckout } from "../store/checkouts.ts";
import type { Journal } from "../store/journal.ts";
import type { Note } from "../store/notes.ts";
import type { Progress } from "../store/progress.ts";
import type { Repository } from "../store/project.ts";
import { unlessAborted } from "../system/errors.ts";
import { isFile, readJson, remove, writeAtomic, writeJson } from "../system/files.ts";
import { runPostCommitHook } from "../verify/commit-hooks.ts";
import { lowerGuard, raiseGuard } from "../verify/guard.ts";
import { commitMarked, positionOf } from "../workspace/branch.ts";
import type { Change } from "../workspace/change.ts";
import { landCommit, type Outcome } from "../workspace/landing/landing.ts";
import type { Attempt } from "./attempt.ts";
import { checkContext } from "./check.ts";
import type { Findings } from "./findings.ts";
import { copyTaskFile, currentTaskFile } from "./task-files.ts";
import { stagedWithTick, type Tick, today } from "./tick.ts";
import type { CountedResult } from "./workflow.ts";

/** The agent's work as a commit. It is what the gates judge, and exactly what lands. */
export interface Candidate {
  base: string;
  commit: string;
  tree: string;
  /** Tells whether the work has changed since. */
  workHash: string;
  /** As it was asked for, before any hook. Undefined while the commit's message is not known. */
  message: string | undefined;
  /** The part of the commit that marks its task as done. */
  tick: Change[];
}

/** What the attempt amounts to if its commit lands. */
export interface AfterLanding {
  result: CountedResult;
  progress: Progress;
}

export interface Landing extends AfterLanding {
  repository: Repository;
  branch: string | undefined;
  base: string;
  /** Version 0.1 made the commit only as it landed, and recorded none. */
  commit?: string;
  tick?: Tick | undefined;
  date: string;
  findings: Findings;
  notes: Note[];
  snapshot: string;
}

function landingFile(journal: Journal): string {
  return journal.file("landing.json");
}

export function attemptTrailer(journal: Journal): string {
  return `Trackloop-Attempt: ${journal.entry.id}`;
}

export function findLanding(journal: Journal): Landing | undefined {
  return readJson<Landing>(landingFile(journal));
}

export interface LandingRequest extends AfterLanding {
  repository: Repository;
  candidate: Candidate;
  tick: Tick | undefined;
  /** The files whose copy in the user's folder may differ from the commit's, from the top level. */
  present: string[];
}

export async function land(attempt: Attempt, request: LandingRequest): Promise<Outcome> {
  const { journal, findings, track, now } = attempt;
  const { repository, candidate, tick, present, result, progress } = request;
  const { base, commit } = candidate;
  const branch = track.paths.checkoutRecord?.branch;
  const landing: Landing = {
    ...{ repository, branch, base, commit, tick, result, progress, findings },
    date: today(),
    notes: attempt.deliveredNotes,
    snapshot: now,
  };
  const staged = tick && (await stagedWithTick(track.paths, repository, tick, candidate.tick));
  writeJson(landingFile(journal), landing);

  lowerGuard(journal); // from here on, it is we who change the user's files
  const outcome = await landCommit(repository, { branch, base, commit, present, staged });
  if (outcome !== "landed") {
    remove(landingFile(journal));
    raiseGuard(journal);
    return outcome;
  }

  await finishLanding(journal, landing, commit);
  if ((await positionOf(repository))?.head === commit) {
    // An interruption must not keep a commit that has landed from being recorded.
    await unlessAborted(attempt.run.signal, runPostCommitHook(repository, checkContext(attempt)));
  }
  return outcome;
}

/** The commit of a landing that was cut short, if it reached the branch. */
export function landedCommit(journal: Journal, landing: Landing): Promise<string | undefined> {
  return commitMarked(landing.repository, landing, journal.entry.id);
}

/** Does what follows the commit. It may be repeated. */
export async function finishLanding(
  { paths }: Journal,
  { tick, date }: Landing,
  sha: string,
): Promise<void> {
  if (paths.checkoutRecord?.base) updateCheckout(paths, { base: sha });
  if (!tick) return;
  if (paths.checkoutRecord?.base) await copyTaskFile(paths, tick.backlog, sha);
  const backlog = readBacklog(currentTaskFile(paths, tick.backlog));
  const { file, bytes } = markDone(backlog, { task: tick.task, sha, date });
  if (!isFile(file) || !bytes.equals(readFileSync(file))) writeAtomic(file, bytes);
}
