// Lands a candidate commit so that a crash loses nothing. The commit carries the attempt's id, and
// the attempt's result is written to the journal first. Recovery then finds either no commit, or the
// commit together with what is left to do.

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
import { commitMarked } from "../workspace/branch.ts";
import { landCommit, type Outcome } from "../workspace/landing/landing.ts";
import type { Attempt } from "./attempt.ts";
import type { Findings } from "./findings.ts";
import { copyTaskFile, currentTaskFile } from "./task-files.ts";
import { stagedWithTick, type Tick, today } from "./tick.ts";
import type { Candidate } from "./work.ts";
import type { CountedResult } from "./workflow.ts";

/** All that recovery needs to close the attempt as if it had not crashed. */
export interface Landing {
  result: CountedResult;
  progress: Progress;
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

export interface LandingRequest {
  /** The attempt's result if the commit lands. */
  result: CountedResult;
  repository: Repository;
  candidate: Candidate;
  tick: Tick | undefined;
  /** The files whose copy in the user's folder may differ from the commit's, from the top level. */
  present: string[];
}

export async function land(attempt: Attempt, request: LandingRequest): Promise<Outcome> {
  const { journal, track, work, guard, record, agents, checks, run } = attempt;
  const { repository, candidate, tick, present, result } = request;
  const { base, commit } = candidate;
  const branch = track.paths.checkoutRecord?.branch;
  const landing: Landing = {
    ...{ repository, branch, base, commit, tick, result },
    progress: { ...attempt.progress, ...result.state },
    findings: record.findings,
    date: today(),
    notes: agents.deliveredNotes,
    snapshot: work.now,
  };
  const staged = tick && (await stagedWithTick(track.paths, repository, tick, candidate.tick));
  writeJson(landingFile(journal), landing);

  guard.lower(); // the landing itself changes the task file
  const isInPlace = !track.paths.isIsolated;
  const outcome = await landCommit(repository, {
    branch,
    base,
    commit,
    present,
    staged,
    isInPlace,
  });
  if (outcome !== "landed") {
    remove(landingFile(journal));
    guard.raise();
    return outcome;
  }

  await finishLanding(journal, landing, commit);
  // An interruption must not keep a commit that has landed from being recorded.
  await unlessAborted(run.signal, runPostCommitHook(repository, commit, checks.context()));
  return outcome;
}

/** The commit of a landing that was cut short, if it reached the branch. */
export function landedCommit(journal: Journal, landing: Landing): Promise<string | undefined> {
  return commitMarked(landing.repository, landing, journal.entry.id);
}

/** Ticks the task in the user's folder, once the commit has landed. It is safe to repeat. */
export async function finishLanding(
  { paths }: Journal,
  { tick, date }: Landing,
  sha: string,
): Promise<void> {
  if (paths.checkoutRecord?.base) updateCheckout(paths, { base: sha });
  if (!tick) return;
  if (paths.checkoutRecord?.base) await copyTaskFile(paths, tick.folder ?? tick.backlog, sha);
  const backlog = readBacklog(currentTaskFile(paths, tick.backlog));
  const { file, bytes } = markDone(backlog, { ...tick, sha, date });
  if (!isFile(file) || !bytes.equals(readFileSync(file))) writeAtomic(file, bytes);
}
