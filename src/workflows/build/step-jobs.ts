// The steps of a wave get their first try in parallel, each in a job. No two own the same file, so
// their work cannot conflict. It is then judged, and tried again if need be, in the track's
// checkout.

import type { Answer } from "../../attempt/agents.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { jobRun } from "../../attempt/run.ts";
import type { Stop } from "../../attempt/stop.ts";
import type { IterationResult, Opening } from "../../attempt/workflow.ts";
import { keepFinishedCall } from "../../store/finished-calls.ts";
import { jobPaths, jobsOf, loadJob, workOfJob } from "../../store/jobs.ts";
import { hashOf } from "../../system/hash.ts";
import { mapConcurrently } from "../../system/job-pool.ts";
import type { Edited } from "../committing/edits.ts";
import {
  applyJobsWork,
  closeOtherJobs,
  openJob,
  removeJob,
  takeOverSpend,
} from "../committing/jobs.ts";
import { commitTools } from "../committing/tools.ts";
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
  { track, run, journal, work, record, current, edits, state }: Building,
  plan: Plan,
  wave: PlacedStep[],
): Promise<Stop | undefined> {
  const names = wave.map(workOf);
  await closeOtherJobs(track, (name) => names.includes(name), run.emit);

  // A step that has begun in the track's own checkout is finished there.
  const begun = jobsOf(track.paths).map(workOfJob);
  const fresh = wave.filter(({ key }) => state.step?.key !== key && !edits.name?.includes(key));
  const wanted =
    track.settings.parallel > 1 && fresh.length > 1
      ? fresh
      : fresh.filter((placed) => begun.includes(workOf(placed)));
  if (wanted.length === 0) return undefined;

  await current.takeUp(track.id);
  const base = await current.commitAside();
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
    if (stop) takeOverSpend(paths, journal, record);
    return stop;
  });
  await work.observe();
  run.signal.throwIfAborted();
  return stops.find(Boolean);
}

async function draft(attempt: Attempt, step: Step): Promise<IterationResult> {
  const { agents, work, edits, current } = commitTools(attempt);
  const answer = await edits.make({
    role: "implementer",
    prompt: agents.opening.prompt,
    once: "step",
  });
  if (!answer.ok) return { counts: false, stop: answer.stop };

  const { message, refusal } = answer.reply;
  await edits.undo(`step ${step.id} does not own these files`, ownerTest(step.owns));
  await current.handIn(message, refusal?.reason);
  return { counts: true, refusal, fingerprint: hashOf(work.now) };
}

/** Applies a job's try at the step to the track's checkout, as if it had been made there. */
export async function takeDraft(
  { track, journal, work, record, edits }: Building,
  placed: PlacedStep,
  once: string,
): Promise<Answer<Edited> | undefined> {
  const paths = jobPaths(track.paths, workOf(placed));
  const handedIn = workOfJob(paths) !== undefined && loadJob(track, paths).progress.handedIn;
  if (!handedIn) return undefined;

  const { message, refusal } = handedIn;
  edits.begin(once);
  takeOverSpend(paths, journal, record);
  await applyJobsWork(work, handedIn, record);
  // The reply is saved like that of any finished call, so the job is no longer needed.
  if (!refusal) keepFinishedCall(track, once, { message, agent: "a worktree", model: undefined });
  work.checkpoint();
  await removeJob(track, paths, record.emit);
  return {
    ok: true,
    reply: { message, refusal: refusal ? { category: "no_output", reason: refusal } : undefined },
  };
}
