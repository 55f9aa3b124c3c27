import { join } from "node:path";
import type { Emit } from "../attempt/events.ts";
import { findLanding, finishLanding, type Landing, landedCommit } from "../attempt/land.ts";
import { currentTaskFile } from "../attempt/task-files.ts";
import { readBacklog } from "../backlog/backlog.ts";
import { concludeEffort } from "../learn/export/effort.ts";
import { endTrial } from "../learn/memory/pending.ts";
import type { Journal } from "../store/journal.ts";
import { readMeta } from "../store/track.ts";
import { pathsIn, positionOf, unstage } from "../workspace/branch.ts";
import {
  removeIfMadeDuring,
  removeRefLocks,
  type Span,
  settleLandings,
} from "../workspace/landing/interrupted.ts";
import { openWorkspace } from "../workspace/open.ts";
import { closeCounted } from "./close.ts";

/**
 * If the attempt crashed after its commit landed, finishes the landing and closes the attempt as
 * counted. Returns the commit's id.
 */
export async function recoverLanding(
  journal: Journal,
  goneAtMs: number,
  durationMs: number,
  emit: Emit,
): Promise<string | undefined> {
  const landing = findLanding(journal);
  if (!landing) return undefined;
  await settleLandings(landing.repository);
  const sha = await landedCommit(journal, landing);
  if (!landing.commit) {
    await tidyAfterGitCommit(landing, sha, {
      from: Date.parse(journal.entry.startedAt),
      to: goneAtMs,
    });
  }
  if (!sha) return undefined;
  await finishLanding(journal, landing, sha);

  const { result, progress, findings, notes, snapshot } = landing;
  endTrial(progress); // it belongs to this work, and must not count for the next
  findings.sections.push({ title: "Commit", body: sha });
  const trajectory = await concludeEffort(
    { journal, result, progress, findings },
    openWorkspace(journal.paths),
    snapshot,
  );
  await closeCounted(
    { journal, result, progress, findings, durationMs, meta: readMeta(journal.paths).value },
    { notes, snapshot, trajectory },
  );
  if (landing.tick) {
    const { task, backlog } = landing.tick;
    const { tasks } = readBacklog(currentTaskFile(journal.paths, backlog));
    const title = tasks.find(({ id }) => id === task)?.title ?? task;
    emit({ type: "task.landed", task, title, commit: sha, open: undefined });
  }
  return sha;
}

/** Version 0.1 landed with `git commit`, which leaves its locks if it is killed outright. */
async function tidyAfterGitCommit(
  { repository }: Landing,
  sha: string | undefined,
  lifetime: Span,
): Promise<void> {
  removeIfMadeDuring(join(repository.gitFolder, "index.lock"), lifetime);
  removeRefLocks(repository, (await positionOf(repository))?.branch, lifetime);
  if (sha) await unstage(repository, await pathsIn(repository, sha));
}
