import { isTransient } from "../agents/failures/classify.ts";
import { keyOf, requireCandidates } from "../agents/routing/candidates.ts";
import { candidateOrder, nextWait, type Situation } from "../agents/routing/schedule.ts";
import { finishedCall } from "../store/finished-calls.ts";
import { noteOutage, readOutages } from "../store/outages.ts";
import { clock } from "../system/clock.ts";
import { fenced } from "../system/text.ts";
import type { Attempt } from "./attempt.ts";
import { callOnce, type Reply, type Request, signalOf } from "./call.ts";
import type { Stop } from "./stop.ts";
import { waitOut } from "./wait.ts";

export type Answer<T> = { ok: true; reply: T } | { ok: false; stop: Stop };

/**
 * Gets a role's answer to a prompt. A limit or an outage moves on to the role's next model, and
 * when all are out it is waited for, all within this attempt. The budget is tested before each
 * call.
 */
export async function ask(attempt: Attempt, request: Request): Promise<Answer<Reply>> {
  const { track, run } = attempt;
  const { project } = track;
  const finished = request.once && finishedCall(track, request.once);
  if (finished) {
    run.emit({ type: "notice", message: `  ${request.role}: answered before the interruption` });
    attempt.addSection(`Earlier reply of the ${request.role}`, fenced(finished.message));
    return { ok: true, reply: finished };
  }

  const candidates = requireCandidates(track, request.role);
  const situation = (): Situation => {
    const outages = readOutages(project);
    return {
      outages: candidates.map((candidate) => outages[keyOf(candidate)]),
      now: clock.now(),
      ttlMs: track.settings.outage_ttl,
    };
  };
  const opens = request.prompt === attempt.opening.prompt;
  let waitedMs = 0;
  let why = "";

  for (let waits = 0; ; waits++) {
    for (const candidate of candidateOrder(situation(), waits > 0).flatMap(
      (position) => candidates[position] ?? [],
    )) {
      const spent = attempt.budgetStop();
      if (spent) return { ok: false, stop: spent };

      // The opening prompt is made afresh after a wait.
      const outcome = await callOnce(
        attempt,
        opens ? { ...request, prompt: attempt.opening.prompt } : request,
        candidate,
      );
      if (outcome.ok) {
        noteOutage(project, keyOf(candidate), undefined);
        return outcome;
      }
      const { kind, resetsAt, stop } = outcome.failure;
      if (!isTransient(kind)) return { ok: false, stop };
      noteOutage(project, keyOf(candidate), { kind, resetsAt, seenAt: clock.now() });
      const resets_at = resetsAt ? new Date(resetsAt).toISOString() : undefined;
      run.emit({
        type: "outage",
        agent: candidate.agent.name,
        model: candidate.model,
        kind,
        resets_at,
        message: stop.detail,
      });
      why = stop.detail;
    }

    if (request.isOptional) return { ok: false, stop: { reason: "usage_limit", detail: why } };
    const began = clock.now();
    const stop = await waitOut(attempt, {
      ...nextWait(situation(), waits, Math.random()),
      why,
      waitedMs,
      signal: signalOf(attempt, request),
    });
    if (stop) return { ok: false, stop };
    waitedMs += clock.now() - began;
  }
}
