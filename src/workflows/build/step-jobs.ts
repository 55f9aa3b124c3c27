// A wave's steps take their first try side by side, each in a job. No two own the same file, so
// their work cannot conflict. It is judged, and if need be tried again, where it comes together.

import type { Answer } from "../../attempt/ask.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { jobRun } from "../../attempt/run.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { IterationResult, Opening } from "../../attempt/workflow.ts";
import { keepFinishedCall } from "../../store/finished-calls.ts";
import { jobPaths, jobsOf, loadJob, workOfJob } from "../../store/jobs.ts";
import { hashOf } from "../../system/hash.ts";
import { mapConcurrently } from "../../system/job-pool.ts";
import { commitAside } from "../committing/candidate.ts";
import { beginEdit, type Edited, editAs, undoEdit } from "../committing/edit.ts";
import {
  accountFor,
  bringHome,
  closeOtherJobs,
  discard,
  handIn,
  openJob,
} from "../committing/jobs.ts";
import { takeUpTask } from "../committing/worker.ts";
import { ownerTest } from "./ownership.ts";
import type { Plan, Step } from "./plan.ts";
import { stepPrompt } from "./prompts.ts";
import type { Building } from "./state.ts";
import type { PlacedStep } from "./waves.ts";

function workOf({ step, key }: PlacedStep): string {
  return `${step.id} ${key.slice(0, 8)}`;
}

/** Returns why the run stops, if a job's call failed. The jobs that have finished stay. */
export async function draftInJobs(
  { attempt, state }: Building,
  plan: Plan,
  wave: PlacedStep[],
): Promise<Stop | undefined> {
  const { track, run, progress } = attempt;
  const works = wave.map(workOf);
  await closeOtherJobs(track, (work) => works.includes(work), run.emit);

  // A step that has begun in the checkout stays there.
  const begun = jobsOf(track.paths).map(workOfJob);
  const fresh = wave.filter(
    ({ key }) => state.step?.key !== key && !progress.editing?.name.includes(key),
  );
  const wanted =
    track.settings.parallel > 1 && fresh.length > 1
      ? fresh
      : fresh.filter((placed) => begun.includes(workOf(placed)));
  if (wanted.length === 0) return undefined;

  await takeUpTask(attempt, track.id, []);
  const base = await commitAside(attempt);
  const stops = await mapConcurrently(wanted, track.settings.parallel, async (placed) => {
    const paths = await openJob(track, workOf(placed), async () => base, run);
    const job = loadJob(track, paths);
    if (job.progress.handedIn) return undefined;

    const opening: Opening = {
      role: "implementer",
      prompt: stepPrompt(track, state, plan, placed),
      notes: [],
    };
    const { stop } = await run.attemptIn(
      loadJob(track, paths),
      jobRun(run, paths, placed.step.id, () => opening),
      opening,
      (own) => draft(own, placed.step),
    );
    if (stop) accountFor(attempt, paths);
    return stop;
  });
  await attempt.observe();
  run.signal.throwIfAborted();
  return stops.find(Boolean);
}

async function draft(attempt: Attempt, step: Step): Promise<IterationResult> {
  const answer = await editAs(attempt, {
    role: "implementer",
    prompt: attempt.opening.prompt,
    once: "step",
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };

  const { message, refusal } = answer.reply;
  await undoEdit(attempt, `step ${step.id} does not own these files`, ownerTest(step.owns));
  await handIn(attempt, message);
  if (attempt.progress.handedIn) attempt.progress.handedIn.refusal = refusal?.reason;
  return { counts: true, refusal, fingerprint: hashOf(attempt.now) };
}

/** Brings a job's try at the step into the checkout, as if it had been made there. */
export async function takeDraft(
  { attempt }: Building,
  placed: PlacedStep,
  once: string,
): Promise<Answer<Edited> | undefined> {
  const { track } = attempt;
  const paths = jobPaths(track.paths, workOf(placed));
  const handedIn = workOfJob(paths) !== undefined && loadJob(track, paths).progress.handedIn;
  if (!handedIn) return undefined;

  const { base, commit, message, refusal } = handedIn;
  beginEdit(attempt, once);
  accountFor(attempt, paths);
  await bringHome(attempt, { base, source: commit });
  // From here on it is a finished call like any other, and the job can go.
  if (!refusal) keepFinishedCall(track, once, { message, agent: "a worktree", model: undefined });
  attempt.checkpoint();
  await discard(track, paths, attempt.run.emit);
  return {
    ok: true,
    reply: { message, refusal: refusal ? { category: "no_output", reason: refusal } : undefined },
  };
}
