// The parent track's iteration for a task that was worked in a job: land it, send it back, or park
// it.

import type { Attempt } from "../../attempt/attempt.ts";
import {
  type CountedResult,
  headlineOf,
  type IterationResult,
  type Opening,
  type Refusal,
} from "../../attempt/workflow.ts";
import type { Task } from "../../backlog/task.ts";
import { pendingApprovals } from "../../store/approvals.ts";
import { loadJob } from "../../store/jobs.ts";
import type { TrackPaths } from "../../store/paths.ts";
import type { Progress } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { redact } from "../../system/redact.ts";
import { moveAgentCheckout } from "../../workspace/checkout/agent-checkout.ts";
import { openWorkspace } from "../../workspace/open.ts";
import { abandonWork } from "../committing/abandon.ts";
import { accountFor } from "../committing/jobs.ts";
import { progressOnTip, rebaseCommit } from "../committing/rebase-work.ts";
import { takeUpTask } from "../committing/worker.ts";
import { backlogFilesInCheckout, backlogOf, importBacklog } from "./backlog-file.ts";
import { commitTask, setAside, type Turn } from "./endings.ts";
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
  const { track, progress } = attempt;
  const job = loadJob(track, paths);
  accountFor(attempt, paths);
  importBacklog(track);

  progress.task = undefined;
  const state = Object.assign(await takeUpTask(attempt, task.id, backlogFilesInCheckout(track)), {
    isFromLane: true,
  });
  const asked = pendingApprovals(job.meta);
  const proposals = asked.filter(({ kind }) => kind === "proposal");
  const turn: Turn = {
    attempt,
    backlog: backlogOf(track),
    task,
    state,
    common: {
      counts: true,
      fingerprint: hashOf([state.token]),
      proposals: track.settings.discover ? [] : proposals,
    },
  };
  const question = asked.find(({ kind }) => kind !== "proposal");

  const parked = job.meta.parked?.[0];
  if (parked) return setAside(turn, parked, { question });
  if (!job.progress.handedIn) {
    progress.task = undefined;
    return {
      ...turn.common,
      question,
      stop: { reason: "needs_person", detail: question?.question ?? "A task waits for a person." },
    };
  }

  const appended = track.settings.discover
    ? proposals.flatMap(({ proposal }) => proposal ?? [])
    : [];
  Object.assign(progress, { effort: job.progress.effort, trial: job.progress.trial });
  const { handedIn } = job.progress;
  try {
    const outcome = await commitTask(turn, handedIn, appended.length > 0);
    const result =
      "counts" in outcome ? outcome : await returnToJob(turn, job, handedIn.commit, outcome);
    for (const proposal of appended) appendTask(track, proposal);
    return result;
  } finally {
    progress.task = undefined; // whatever has not landed is the job's still
  }
}

/** Gives the job its work back, on top of the code that it failed with. */
async function returnToJob(
  turn: Turn,
  job: Track,
  commit: string,
  refusal: Refusal,
): Promise<CountedResult> {
  const { attempt, state, task } = turn;
  const { progress, paths } = job;
  attempt.run.emit({ type: "sent_back", what: task.id, reason: headlineOf(refusal.reason) });

  // A conflict is nobody's fault, and means that another task has landed, so it costs no attempt.
  const attempts = (progress.task?.attempts ?? 0) + Number(refusal.category !== "conflict");
  const onTip = await rebaseCommit(job, commit, state.head);
  await moveAgentCheckout(paths, state.head, onTip.tree);
  const workspace = openWorkspace(paths);
  const end = await workspace.snapshot();
  const moved = await progressOnTip(progress, workspace, end, state.head, onTip);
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
    writeJson(paths.progress, rebased);
    return { ...turn.common, refusal };
  }

  // The job keeps its hand-in: after a crash here the landing is repeated, not the Player's turn.
  const undone = await abandonWork(job, workspace, rebased, `task ${task.id} is parked`);
  const entry = {
    task: task.id,
    reason: headlineOf(refusal.reason),
    restore: undone?.restoreCommand,
  };
  attempt.run.emit({ type: "task.parked", ...entry });
  return setAside(turn, entry, { refusal });
}
