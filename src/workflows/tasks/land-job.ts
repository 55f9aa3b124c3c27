// The parent track's iteration for a task that a parallel job has finished with: land it, send it
// back, or park it.

import type { Attempt } from "../../attempt/attempt.ts";
import {
  type CountedResult,
  headlineOf,
  type IterationResult,
  type Opening,
  type Refusal,
} from "../../attempt/workflow.ts";
import type { Task } from "../../backlog/task.ts";
import { adoptEffort } from "../../learn/export/effort.ts";
import { noteTrial } from "../../learn/memory/pending.ts";
import { pendingApprovals } from "../../store/approvals.ts";
import { loadJob } from "../../store/jobs.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { type Progress, saveProgress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { redact } from "../../system/redact.ts";
import { moveAgentCheckout } from "../../workspace/checkout/agent-checkout.ts";
import { openWorkspace } from "../../workspace/open.ts";
import { abandonWork } from "../committing/abandon.ts";
import { takeOverSpend } from "../committing/jobs.ts";
import { rebaseCommit, stateOnTip } from "../committing/rebase.ts";
import { commitTools } from "../committing/tools.ts";
import { backlogFilesInCheckout, backlogOf, importBacklog } from "./backlog-file.ts";
import { type Ending, noteAsParked, parkedDiff, type TaskTools } from "./endings.ts";
import { withJoined } from "./joined.ts";
import { landTask } from "./land-task.ts";
import { appendTask } from "./proposed-tasks.ts";

export function openLanding(task: Task): Opening {
  return {
    role: "player",
    prompt: "",
    notes: [],
    task: { id: task.id, title: task.title, isNew: true },
  };
}

export async function landJob(
  attempt: Attempt,
  paths: TrackPaths,
  task: Task,
): Promise<IterationResult> {
  const { track, journal, record, progress } = attempt;
  const job = loadJob(track, paths);
  takeOverSpend(paths, journal, record);
  importBacklog(track);

  const backlog = backlogOf(track);
  const whole = withJoined(backlog.tasks, task, job.progress.task?.joined);
  const tools: TaskTools = { ...commitTools(attempt), backlog, task: whole };
  const { current } = tools;
  current.close();
  await current.takeUp(task.id, backlogFilesInCheckout(track));
  current.state.isFromLane = true;
  current.state.proof = job.progress.task?.proof;

  // The job's evidence stands for the track, unless the landing runs the checks again.
  record.findings.criteria = job.progress.results?.criteria;

  const asked = pendingApprovals(job.meta);
  const proposals = asked.filter(({ kind }) => kind === "proposal");
  const question = asked.find(({ kind }) => kind !== "proposal");
  const { discover } = track.settings;
  const result: CountedResult = {
    counts: true,
    fingerprint: hashOf([current.state.token]),
    proposals: discover ? [] : proposals,
  };
  const unlanded = { ...result, results: job.progress.results };
  try {
    const parked = job.meta.parked?.[0];
    if (parked) return { ...unlanded, ...noteAsParked(tools, parked, question) };
    const { handedIn } = job.progress;
    if (!handedIn) {
      const detail = question?.question ?? "A task waits for a person.";
      return { ...unlanded, question, stop: { reason: "needs_person", detail } };
    }

    adoptEffort(progress, job.progress);
    noteTrial(progress, job.progress.trial);
    const appended = discover ? proposals.flatMap(({ proposal }) => proposal ?? []) : [];
    const landed = await landTask(tools, handedIn, result, { addsTasks: appended.length > 0 });
    const ended =
      "result" in landed
        ? landed.result
        : {
            ...result,
            ...landed,
            ...(await returnToJob(tools, job, handedIn.commit, landed.refusal)),
          };
    for (const proposal of appended) appendTask(track, proposal);
    return ended;
  } finally {
    current.close(); // whatever has not landed still belongs to the job
  }
}

/** Gives the job its work back, on top of the code that it failed with. */
async function returnToJob(
  tools: TaskTools,
  job: Track,
  commit: string,
  refusal: Refusal,
): Promise<Ending> {
  const { record, task } = tools;
  const tip = tools.current.state.head;
  const { progress, paths } = job;
  record.emit({ type: "sent_back", what: task.id, reason: headlineOf(refusal.reason) });

  // A conflict is nobody's fault, and means that another task has landed, so it costs no attempt.
  const attempts = (progress.task?.attempts ?? 0) + Number(refusal.category !== "conflict");
  const onTip = await rebaseCommit(job, commit, tip);
  await moveAgentCheckout(paths, tip, onTip.tree);
  const workspace = openWorkspace(paths);
  const end = await workspace.snapshot();
  const moved = await stateOnTip(progress, workspace, end, tip, onTip);
  const rebased: Progress = {
    ...progress,
    ...moved,
    end,
    task: moved.task && { ...moved.task, attempts },
    feedback: [
      redact(`Your last attempt was refused. ${refusal.reason}`),
      "Your change is in the working tree, on top of the latest code.",
    ],
    handedIn: undefined,
    trial: undefined,
  };
  if (attempts < job.settings.max_attempts) {
    saveProgress(paths, rebased);
    return {};
  }

  // The job's saved progress stays as it is, so a crash here repeats the landing and no call.
  const range = { from: tip, to: onTip.tree, changes: await workspace.changes(tip, onTip.tree) };
  const files = await parkedDiff(tools, workspace, range);
  const undone = await abandonWork(job, workspace, rebased, `task ${task.id} is parked`);
  const entry = {
    task: task.id,
    reason: headlineOf(refusal.reason),
    restore: undone?.restoreCommand,
  };
  record.emit({ type: "task.parked", ...entry });
  return { files, ...noteAsParked(tools, entry, undefined) };
}
