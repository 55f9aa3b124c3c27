// Roles that may only read, and that reply with data: reviewers, planners, the curator and others.

import { join } from "node:path";
import * as z from "zod/mini";
import { readData } from "../agents/message.ts";
import { projectIn } from "../store/checkouts.ts";
import { forgetFinishedCall } from "../store/finished-calls.ts";
import type { Journal } from "../store/journal.ts";
import type { CheckOutputs } from "../store/progress.ts";
import { displayPath } from "../store/project.ts";
import { renderPrompt } from "../store/templates.ts";
import type { Track } from "../store/track.ts";
import { bullets } from "../system/text.ts";
import type { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import { extendGuard } from "../verify/guard.ts";
import type { Change } from "../workspace/change.ts";
import { workIn } from "../workspace/check-outputs.ts";
import { saveFiles } from "../workspace/save.ts";
import { type Undone, undoToSnapshot } from "../workspace/undo.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Agents, Answer } from "./agents.ts";
import type { CallRequest } from "./call.ts";
import { draftToJudge } from "./environment.ts";
import { READER_WROTE, RESET_BY_GIT } from "./findings.ts";
import type { Recorder } from "./recorder.ts";
import type { Work } from "./work.ts";

export interface DataRequest<T>
  extends Pick<CallRequest, "role" | "prompt" | "once" | "isOptional" | "maySearch" | "signal"> {
  schema: z.ZodMiniType<T>;
  /** Where it reads, if not where the track's agent works. */
  judge?: JudgeCheckout | undefined;
}

/** The reply of a role that changed any file is void. */
export type DataReply<T> = { void: false; data: T } | { void: true };

/** What a step needs if it only consults read-only roles, as all of learning does. */
export interface ReadOnlyTools {
  track: Track;
  record: Recorder;
  readers: ReadOnlyAgents;
}

const MAX_ERRORS = 10;

export class ReadOnlyAgents {
  constructor(
    private readonly track: Track,
    private readonly journal: Journal,
    private readonly agents: Agents,
    private readonly work: Work,
    private readonly record: Recorder,
  ) {}

  /** For a role whose data the iteration cannot do without: a void reply stops the run. */
  async askForData<T>(request: DataRequest<T>): Promise<Answer<T>> {
    const answer = await this.ask(request);
    if (!answer.ok) return answer;
    if (!answer.reply.void) return { ok: true, reply: answer.reply.data };
    const detail = `The ${request.role} may only read, and changed files. They have been put back, and its reply is void.`;
    return { ok: false, stop: { reason: "no_output", detail } };
  }

  /** A reply that does not fit the schema gets one more try, with the errors. */
  async ask<T>({ schema, judge, once, ...request }: DataRequest<T>): Promise<Answer<DataReply<T>>> {
    const { track, record } = this;
    const { role, prompt } = request;
    const { reversals } = record.findings;
    const { $schema: _draft, ...jsonSchema } = z.toJSONSchema(schema, { io: "input" });
    const names = [once, once && `${once} again`];
    const forgetReplies = (): void => {
      for (const name of names) if (name) forgetFinishedCall(track.paths, name);
    };

    let errors: string[] = [];
    for (const [tries, name] of names.entries()) {
      const asked =
        tries > 0
          ? renderPrompt(track.project, "invalid-reply", { prompt, errors: bullets(errors) })
          : prompt;
      const earlier = reversals.length;
      const answer = await this.undoingChanges(judge, (artifact) =>
        this.agents.ask({
          ...request,
          checkout: judge && projectIn(track.project, judge.checkout.folder),
          prompt: asked,
          artifact,
          access: "read-only",
          schema: jsonSchema,
          once: name,
        }),
      );
      if (!answer.ok) return answer;
      if (reversals.slice(earlier).some(({ reason }) => reason !== RESET_BY_GIT)) {
        forgetReplies();
        return { ok: true, reply: { void: true } };
      }

      const read = readData(answer.reply.message, schema);
      if (read.valid) return { ok: true, reply: { void: false, data: read.data } };
      errors = read.errors.slice(0, MAX_ERRORS);
      record.warn(`The ${role}'s reply was invalid: ${errors.join("; ")}.`);
    }
    forgetReplies();
    const detail = `The ${role} gave no valid reply in two tries: ${errors.join("; ")}.`;
    return { ok: false, stop: { reason: "no_output", detail } };
  }

  /** Puts back whatever changes during the call. We do not rely on a CLI's read-only mode. */
  private async undoingChanges<T>(
    judge: JudgeCheckout | undefined,
    call: (artifact: string | undefined) => Promise<T>,
  ): Promise<T> {
    const { track, journal, work, record } = this;
    const { paths, entry } = journal;
    const artifact = entry.draft && draftToJudge(track, entry.iteration);
    extendGuard(journal, [paths.next, paths.reflection, ...(artifact ? [artifact] : [])]);
    // The attempt starts from the last one's final snapshot, which lacks the files of its record.
    if (entry.calls.length === 0) await work.observe();
    entry.frozenAt = work.now;
    journal.save();
    try {
      if (!judge) return await call(artifact);
      const { result, written: changes } = await judge.watching(() => call(artifact));
      if (changes.length > 0) {
        const files = changes.map(({ path }) => join(judge.checkout.root, path));
        const checkout = projectIn(track.project, judge.checkout.folder);
        const restoreCommand = await saveFiles(checkout, files, READER_WROTE);
        judge.unload();
        record.reportUndone(READER_WROTE, { changes, restoreCommand });
      }
      return result;
    } finally {
      const state = { checkOutputs: work.checkOutputs, base: work.base };
      record.reportUndone(READER_WROTE, await undoReadersChanges(journal, work.workspace, state));
    }
  }
}

/**
 * Undoes what changed in the agent's checkout while a read-only role ran. After a crash, `isReaders`
 * tells those changes from the user's later edits.
 */
export async function undoReadersChanges(
  journal: Journal,
  workspace: Workspace,
  { checkOutputs, base }: { checkOutputs: CheckOutputs; base: string | undefined },
  isReaders: (change: Change) => boolean = () => true,
): Promise<Undone | undefined> {
  const { paths, entry } = journal;
  const { checkout: project } = paths;
  if (!entry.frozenAt || !(await workspace.has(entry.frozenAt))) return undefined;
  const all = await workspace.changes(entry.frozenAt, await workspace.snapshot());
  const inTrackFolder = all.filter(({ path }) =>
    path.startsWith(`${displayPath(project, paths.folder)}/`),
  );
  // What the user has committed or pulled meanwhile stays.
  const committed = base && !paths.isIsolated ? await workspace.changes(base, "HEAD") : [];
  const isCommitted = ({ path, after }: Change): boolean =>
    committed.some((each) => each.path === path && each.after === after);
  const changes = [...workIn(project, all, checkOutputs), ...inTrackFolder].filter(
    (change) => !isCommitted(change) && isReaders(change),
  );
  const reason = `${READER_WROTE} in ${paths.id}`;
  const undone = await undoToSnapshot(workspace, entry.frozenAt, { project, changes, reason });
  entry.frozenAt = undefined;
  journal.save();
  return undone;
}
