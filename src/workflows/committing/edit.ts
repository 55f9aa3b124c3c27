// One role's edit, as a unit that can be examined and undone, also after a crash in the middle.

import type { Answer } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Request } from "../../attempt/call.ts";
import { guardTests, tamperingIn } from "../../attempt/claim.ts";
import { type Gate, runGates } from "../../attempt/gates.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { bullets, oneLine, shortList } from "../../system/text.ts";
import { changedSignatures } from "../../verify/scope/signatures.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { workIn } from "../../workspace/check-outputs.ts";
import { undoToSnapshot } from "../../workspace/undo.ts";
import { gitWorkspaceOf, stopIfGitIsElsewhere } from "./repository.ts";
import { newlyIgnored } from "./users-files.ts";
import { callWorker, takeUpTask } from "./worker.ts";

export interface Edited {
  /** Empty after a timeout. */
  message: string;
  /** Set if the call timed out, or touched protected files. */
  refusal: Refusal | undefined;
}

/** Undoing a .gitignore can bring further files to light. */
const UNDO_PASSES = 3;

export async function editAs(
  attempt: Attempt,
  request: Request & { once: string },
): Promise<Answer<Edited>> {
  const { findings, track } = attempt;
  beginEdit(attempt, request.once);

  const earlier = findings.reversals.length;
  const { answer } = await callWorker(attempt, await takeUpTask(attempt, track.id, []), request);
  await stopIfGitIsElsewhere(track);
  if (answer.ok) {
    return {
      ok: true,
      reply: { message: answer.reply.message, refusal: tamperingIn(attempt, earlier) },
    };
  }

  // A timeout is this edit's trouble. Any other failure would meet the next one too.
  if (answer.stop.reason !== "timeout") return answer;
  return {
    ok: true,
    reply: { message: "", refusal: { category: "timeout", reason: answer.stop.detail } },
  };
}

/** An edit of this name that a crash cut short goes on from where it began. */
export function beginEdit({ progress, iteration, now, start }: Attempt, once: string): void {
  const name = `${iteration} ${once}`;
  if (progress.editing?.name !== name) progress.editing = { name, from: now, start };
}

/** The snapshot before the last edit, with what the user has changed since. */
export async function beforeEdit({ progress, run, start, now }: Attempt): Promise<string> {
  if (!progress.editing) return now;
  const users = await run.workspace.changes(progress.editing.start, start);
  return users.length > 0
    ? run.workspace.amend(progress.editing.from, users)
    : progress.editing.from;
}

export async function changesOfEdit(attempt: Attempt): Promise<Change[]> {
  const changes = await attempt.run.workspace.changes(await beforeEdit(attempt), attempt.now);
  return workIn(attempt.track.project, changes, attempt.progress.checkOutputs);
}

/** Saves and undoes the last edit, but for the files that `stays` accepts. Returns the others. */
export async function undoEdit(
  attempt: Attempt,
  reason: string,
  stays: (path: string) => boolean = () => false,
): Promise<string[]> {
  const { workspace } = attempt.run;
  const undone: string[] = [];
  for (let pass = 0; pass < UNDO_PASSES; pass++) {
    const changes = (await changesOfEdit(attempt)).filter(({ path }) => !stays(path));
    if (changes.length === 0) break;

    attempt.settleChecks();
    const request = { project: attempt.track.paths.checkout, changes, reason };
    attempt.reportReversal(
      reason,
      await undoToSnapshot(workspace, await beforeEdit(attempt), request),
    );
    undone.push(...pathsOf(changes));
    workspace.refresh();
    await attempt.observe();
  }
  return undone;
}

/**
 * Why an edit that no reviewer will read cannot stay. `validate` checks a candidate. With nobody to
 * justify them, changes to the tests must be beyond doubt.
 */
export async function faultOfUnreviewedEdit(
  attempt: Attempt,
  edited: Edited,
  validate: Gate,
): Promise<Refusal | undefined> {
  return runGates(attempt, [() => edited.refusal, validate, changedTests, callersLeftBehind]);
}

async function changedTests(attempt: Attempt): Promise<Refusal | undefined> {
  const since = await beforeEdit(attempt);
  const hiddenFiles = await newlyIgnored(
    attempt.track,
    attempt.run.workspace,
    attempt.progress.checkOutputs,
  );
  const tests = await guardTests(attempt, undefined, { since, hiddenFiles });
  if (tests && (tests.result !== "clean" || tests.removedAssertions.length > 0)) {
    const found = tests.findings.join("; and that ") || "assertions went from the tests";
    return { category: "tests_bent", reason: `The test guard found that ${found}.` };
  }
  return undefined;
}

async function callersLeftBehind(attempt: Attempt): Promise<Refusal | undefined> {
  const since = await beforeEdit(attempt);
  const changes = await changesOfEdit(attempt);
  const edits = new Set(pathsOf(changes));
  return strandedCallers(attempt, { since, changes }, (path) => edits.has(path));
}

/** The scope auditor: a changed public signature must have all its callers among `isOwned`. */
export async function strandedCallers(
  attempt: Attempt,
  { since, changes }: { since: string; changes: Change[] },
  isOwned: (path: string) => boolean,
): Promise<Refusal | undefined> {
  const changed = await changedSignatures(
    gitWorkspaceOf(attempt),
    { from: since, to: attempt.now },
    changes,
  );
  const lines = changed.flatMap(({ file, name, before, after, callers }) => {
    const outside = callers
      .filter(({ path }) => !isOwned(path))
      .map(({ path, line }) => `${path}:${line}`);
    if (outside.length === 0) return [];
    const how = after
      ? `changed from \`${oneLine(before)}\` to \`${oneLine(after)}\``
      : "was removed";
    return `${name} in ${file} ${how}, and is used in ${shortList(outside, 20)}`;
  });
  if (lines.length === 0) return undefined;
  return {
    category: "scope",
    reason: `A public signature has changed, and not all its callers belong to this work:\n${bullets(lines)}`,
  };
}
