import { join } from "node:path";
import * as z from "zod/mini";
import { readData } from "../agents/message.ts";
import { projectIn } from "../store/checkouts.ts";
import { forgetFinishedCall } from "../store/finished-calls.ts";
import type { Journal } from "../store/journal.ts";
import type { Progress } from "../store/progress.ts";
import { displayPath } from "../store/project.ts";
import type { Role } from "../store/settings/schema.ts";
import { renderPrompt } from "../store/templates.ts";
import { bullets } from "../system/text.ts";
import type { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import { extendGuard } from "../verify/guard.ts";
import type { Change } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import { saveFiles } from "../workspace/save.ts";
import { type Undone, undoToSnapshot } from "../workspace/undo.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Answer, ask } from "./ask.ts";
import type { Attempt } from "./attempt.ts";
import type { Request } from "./call.ts";
import { draftToJudge } from "./environment.ts";
import { RESET_BY_GIT } from "./findings.ts";

export interface JudgeRequest<T> extends Pick<Request, "maySearch" | "signal"> {
  role: Role;
  prompt: string;
  schema: z.ZodMiniType<T>;
  once?: Request["once"];
  isOptional?: Request["isOptional"];
  /** Where it reads, if not where the track's agent works. */
  checkout?: JudgeCheckout | undefined;
}

/** A judge that changed anything has no say, whatever it replied. */
export type Judgement<T> = { void: false; data: T } | { void: true };

export const JUDGE_WROTE = "a read-only role changed files";

const MOST_ERRORS = 10;

/** Has a read-only role return data. An invalid reply gets one more try, with the errors. */
export async function askJudge<T>(
  attempt: Attempt,
  { role, prompt, schema, once, isOptional, maySearch, signal, checkout }: JudgeRequest<T>,
): Promise<Answer<Judgement<T>>> {
  const { $schema: _draft, ...jsonSchema } = z.toJSONSchema(schema, { io: "input" });
  let errors: string[] = [];
  const names = [once, once && `${once} again`];
  const forget = (): void => {
    for (const name of names) if (name) forgetFinishedCall(attempt.track.paths, name);
  };
  for (const [tries, name] of names.entries()) {
    const asked =
      tries > 0
        ? renderPrompt(attempt.track.project, "invalid-reply", { prompt, errors: bullets(errors) })
        : prompt;
    const reversals = attempt.findings.reversals.length;
    const answer = await whileFrozen(attempt, checkout, (artifact) =>
      ask(attempt, {
        checkout: checkout && projectIn(attempt.track.project, checkout.checkout.folder),
        role,
        prompt: asked,
        artifact,
        access: "read-only",
        schema: jsonSchema,
        once: name,
        isOptional,
        maySearch,
        signal,
      }),
    );
    if (!answer.ok) return answer;
    if (attempt.findings.reversals.slice(reversals).some(({ reason }) => reason !== RESET_BY_GIT)) {
      forget();
      return { ok: true, reply: { void: true } };
    }

    const read = readData(answer.reply.message, schema);
    if (read.valid) return { ok: true, reply: { void: false, data: read.data } };
    errors = read.errors.slice(0, MOST_ERRORS);
    attempt.warn(`The ${role}'s reply was invalid: ${errors.join("; ")}.`);
  }
  forget();
  return {
    ok: false,
    stop: {
      reason: "no_output",
      detail: `The ${role} gave no valid reply in two tries: ${errors.join("; ")}.`,
    },
  };
}

/** For a role whose data the iteration cannot do without. */
export async function askForData<T>(
  attempt: Attempt,
  request: JudgeRequest<T>,
): Promise<Answer<T>> {
  const answer = await askJudge(attempt, request);
  if (!answer.ok) return answer;
  if (!answer.reply.void) return { ok: true, reply: answer.reply.data };
  const detail = `The ${request.role} may only read, and changed files. They have been put back, and its reply is void.`;
  return { ok: false, stop: { reason: "no_output", detail } };
}

/** Puts back whatever changes during the call: deny rules are the CLI's promise, not ours. */
async function whileFrozen<T>(
  attempt: Attempt,
  judge: JudgeCheckout | undefined,
  call: (artifact: string | undefined) => Promise<T>,
): Promise<T> {
  const { track, journal, run, opening } = attempt;
  const artifact = opening.draft && draftToJudge(track, attempt.iteration);
  extendGuard(journal, [track.paths.next, track.paths.reflection, ...(artifact ? [artifact] : [])]);
  // An attempt starts from the last one's snapshot, which lacks what its record wrote.
  if (journal.entry.calls.length === 0) await attempt.observe();
  journal.entry.frozenAt = attempt.now;
  journal.save();
  try {
    if (!judge) return await call(artifact);
    const { result, written: changes } = await judge.watching(() => call(artifact));
    if (changes.length > 0) {
      const files = changes.map(({ path }) => join(judge.checkout.root, path));
      const checkout = projectIn(track.project, judge.checkout.folder);
      const restoreCommand = await saveFiles(checkout, files, JUDGE_WROTE);
      judge.unload();
      attempt.reportReversal(JUDGE_WROTE, { changes, restoreCommand });
    }
    return result;
  } finally {
    attempt.reportReversal(JUDGE_WROTE, await thaw(journal, run.workspace, attempt.progress));
  }
}

/**
 * Undoes what changed while a judge ran. After a crash, `isJudges` spares the user's later edits.
 */
export async function thaw(
  journal: Journal,
  workspace: Workspace,
  { checkOutputs, task }: Progress,
  isJudges: (change: Change) => boolean = () => true,
): Promise<Undone | undefined> {
  const { paths, entry } = journal;
  const { checkout: project } = paths;
  if (!entry.frozenAt || !(await workspace.has(entry.frozenAt))) return undefined;
  const all = await workspace.changes(entry.frozenAt, await workspace.snapshot());
  const inOwnFolder = all.filter(({ path }) =>
    path.startsWith(`${displayPath(project, paths.folder)}/`),
  );
  // What the user has committed or pulled meanwhile is theirs.
  const committed = task && !paths.isIsolated ? await workspace.changes(task.head, "HEAD") : [];
  const changes = [...workIn(project, all, checkOutputs), ...inOwnFolder]
    .filter(
      ({ path, after }) => !committed.some((each) => each.path === path && each.after === after),
    )
    .filter(isJudges);
  const undone = await undoToSnapshot(workspace, entry.frozenAt, {
    project,
    changes,
    reason: `${JUDGE_WROTE} in ${paths.id}`,
  });
  entry.frozenAt = undefined;
  journal.save();
  return undone;
}
