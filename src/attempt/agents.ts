import { isTransient } from "../agents/failures/classify.ts";
import {
  keyOf,
  type Candidate as ModelChoice,
  requireCandidates,
} from "../agents/routing/candidates.ts";
import { candidateOrder, nextWait, type Situation } from "../agents/routing/schedule.ts";
import { finishedCall } from "../store/finished-calls.ts";
import type { Note } from "../store/notes.ts";
import { noteOutage, readOutages } from "../store/outages.ts";
import type { HeldReply } from "../store/progress.ts";
import { requestedStop } from "../store/stop-request.ts";
import { clock } from "../system/clock.ts";
import { InputError } from "../system/errors.ts";
import { redact } from "../system/redact.ts";
import { fenced } from "../system/text.ts";
import { budgetStop } from "./budget.ts";
import { type CallContext, type CallRequest, callOnce, type Reply, signalFor } from "./call.ts";
import { usedBy } from "./run.ts";
import { spentSoFar } from "./spent.ts";
import { STOPPED, type Stop } from "./stop.ts";
import { endOfWait, sleepUntil, timeRunsOut, type Waiting } from "./wait.ts";
import type { Opening } from "./workflow.ts";

/** A reply, or the reason why the run stops without one. */
export type Answer<T> = { ok: true; reply: T } | { ok: false; stop: Stop };

/** Calls agents for an attempt. It handles model routing, usage limits and the budget. */
export class Agents {
  constructor(
    private readonly context: CallContext,
    /** The iteration's first prompt. It is built again after a wait, to take in the user's edits. */
    public opening: Opening,
  ) {}

  /**
   * Gets a role's answer to a prompt. A limit or an outage moves on to the role's next model. When
   * none is left, it waits and tries them again. The budget is tested before each call.
   */
  async ask(request: CallRequest): Promise<Answer<Reply>> {
    const { track, record } = this.context;
    const finished = request.once && finishedCall(track, request.once);
    if (finished) {
      record.notice(`  ${request.role}: answered before the interruption`);
      record.addSection(`Earlier reply of the ${request.role}`, fenced(finished.message));
      return { ok: true, reply: finished };
    }

    const choices = request.choice ? [request.choice] : requireCandidates(track, request.role);
    const isOpening = request.prompt === this.opening.prompt;
    let waitedMs = 0;
    let why = "";

    for (let waits = 0; ; waits++) {
      const round = candidateOrder(this.outagesOf(choices), waits > 0);
      for (const choice of round.flatMap((position) => choices[position] ?? [])) {
        const spent = this.budgetStop();
        if (spent) return { ok: false, stop: spent };

        const prompt = isOpening ? this.opening.prompt : request.prompt;
        const outcome = await callOnce(this.context, { ...request, prompt }, choice);
        if (outcome.ok) {
          noteOutage(track.project, keyOf(choice), undefined);
          return outcome;
        }
        const { kind, resetsAt, stop } = outcome.failure;
        if (!isTransient(kind)) return { ok: false, stop };
        noteOutage(track.project, keyOf(choice), { kind, resetsAt, seenAt: clock.now() });
        record.emit({
          type: "outage",
          agent: choice.agent.name,
          model: choice.model,
          kind,
          resets_at: resetsAt ? new Date(resetsAt).toISOString() : undefined,
          message: stop.detail,
        });
        why = stop.detail;
      }

      if (request.isOptional) return { ok: false, stop: { reason: "usage_limit", detail: why } };
      const began = clock.now();
      const wait = { ...nextWait(this.outagesOf(choices), waits, Math.random()), why, waitedMs };
      const stop = await this.waitOut(wait, signalFor(this.context.run, request));
      if (stop) return { ok: false, stop };
      waitedMs += clock.now() - began;
    }
  }

  /** If the attempt fails or dies from here on, its work stays, and the next starts at the review. */
  hold(reply: HeldReply | undefined): void {
    const { journal } = this.context;
    journal.entry.held = reply && {
      message: redact(reply.message),
      agent: reply.agent,
      model: reply.model,
    };
    journal.save();
  }

  /** The reply that the last attempt held, because its review never came. */
  takeHeldReply(): HeldReply | undefined {
    const { track, record } = this.context;
    const { held } = track.progress;
    if (!held) return undefined;
    const message =
      "The last claim of done was never ruled on, so this iteration starts at the review.";
    record.notice(message);
    record.addSection(
      "Held reply",
      `${message} The record before this one has the call.\n\n${fenced(held.message)}`,
    );
    return held;
  }

  /** The user's notes that reached an agent. An iteration that starts at the review delivers none. */
  get deliveredNotes(): Note[] {
    const { role, notes } = this.opening;
    return this.context.journal.entry.calls[0]?.role === role ? notes : [];
  }

  private outagesOf(choices: ModelChoice[]): Situation {
    const { project, settings } = this.context.track;
    const outages = readOutages(project);
    return {
      outages: choices.map((choice) => outages[keyOf(choice)]),
      now: clock.now(),
      ttlMs: settings.outage_ttl,
    };
  }

  private budgetStop(): Stop | undefined {
    const { track, run, journal } = this.context;
    const { budget } = track.settings;
    const isMetered = budget.usd !== undefined || budget.tokens !== undefined;
    return budgetStop(budget, usedBy(run, isMetered ? spentSoFar(track, journal) : undefined));
  }

  /** Waits for a model to come back. Returns why the run stops, if it cannot wait that long. */
  private async waitOut(wait: Waiting, signal: AbortSignal): Promise<Stop | undefined> {
    const { track, run, journal, work, guard } = this.context;
    const now = clock.now();
    const until = endOfWait(wait, track.settings.max_wait, now);
    if (typeof until !== "number") return until;
    const spent = this.budgetStop() ?? timeRunsOut(wait, until, track.settings.budget, run);
    if (spent) return spent;

    const event = { until: new Date(until).toISOString(), duration_ms: until - now };
    run.emit({ type: "wait", ...event, stated: wait.isStated });
    const pause = (): Promise<void> => sleepUntil(until, track.paths, signal);
    // A read-only role must find the work as the checks left it, so no edit is taken in then.
    if (journal.entry.frozenAt) await pause();
    else {
      guard.lower();
      await work.whileUserMayEdit(pause);
      guard.raise();
      this.rebuildOpening();
    }
    signal.throwIfAborted();
    return requestedStop(track.paths) ? STOPPED : undefined;
  }

  private rebuildOpening(): void {
    try {
      const opening = this.context.run.reopen();
      if (opening.task?.id === this.opening.task?.id) this.opening = opening;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.context.record.warn(`The prompt stays as it was, because ${error.message}.`);
    }
  }
}
