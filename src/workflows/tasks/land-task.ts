// The commit of an approved task, and what its landing means for the backlog.

import type { Freshness } from "../../attempt/checks.ts";
import type { Findings } from "../../attempt/findings.ts";
import { type CountedResult, firstRefusal } from "../../attempt/workflow.ts";
import { fileOfTask } from "../../backlog/folder.ts";
import { openTasks } from "../../backlog/order.ts";
import type { Task } from "../../backlog/task.ts";
import type { Track } from "../../store/track.ts";
import { oneLine, paragraphs } from "../../system/text.ts";
import { baselineFrom, redChecks } from "../committing/baseline.ts";
import { failsTogether, type Landed } from "../committing/branch.ts";
import type { CommitDraft } from "../committing/candidates.ts";
import { commitSubject, subjectIn } from "../committing/commit-message.ts";
import { backlogOf, usersBacklog } from "./backlog-file.ts";
import { backlogStateOf, stillParked, stopOf } from "./backlog-state.ts";
import type { Ending, TaskTools } from "./endings.ts";
import type { JoinedTask } from "./joined.ts";

export function commitDraftFor(track: Track, task: JoinedTask, playersReply: string): CommitDraft {
  const { id, title, joined, file } = task;
  const users = usersBacklog(track);
  const subject = commitSubject(subjectIn(playersReply) ?? title);
  return {
    message: paragraphs(
      subject,
      subject !== title && oneLine(title, 2000),
      [id, ...joined].map((each) => `Trackloop-Task: ${oneLine(each)}`).join("\n"),
    ),
    tick: { backlog: fileOfTask(users, task), folder: file ? users : undefined, task: id, joined },
  };
}

/** The last task's checks could complete the track, so they never come from the cache. */
export function freshnessFor(track: Track, { joined }: JoinedTask): Freshness {
  return openTasks(backlogOf(track).tasks).length > 1 + joined.length
    ? "cached if unchanged"
    : "afresh";
}

export interface LandingOptions {
  /** The backlog is about to grow, so this task does not complete it. */
  addsTasks?: boolean;
}

/** `commit` is given for work that was approved in an earlier attempt, or in a parallel job. */
export async function landTask(
  tools: TaskTools,
  { message, commit }: { message: string; commit?: string },
  result: CountedResult,
  { addsTasks = false }: LandingOptions = {},
): Promise<Landed> {
  const { track, work, checks, guard, record, current, candidates, branch, task } = tools;
  const draft = commitDraftFor(track, task, message);
  // The user may have removed the other tasks since the checks ran, and so made this the last.
  // Without a candidate, landing runs `recheck`.
  if (checks.results.some(({ cached }) => cached) && freshnessFor(track, task) === "afresh") {
    work.lastCandidate = undefined;
  }

  const landed = await branch.land({
    name: `Task ${task.id}`,
    draft,
    commit,
    async recheck() {
      const refusal = await firstRefusal(
        () => candidates.check(draft, freshnessFor(track, task)),
        () => guard.tampering(),
        () => redChecks(track, checks.results),
      );
      // "execution" is the record's word for the checks.
      record.findings.judgedBy = refusal ? "execution" : "coach";
      if (refusal) return failsTogether(refusal);
      if (current.handedIn) await current.handIn(message);
      work.checkpoint();
      return undefined;
    },
    result: () => ({ ...result, ...afterLanding(track, task, record.findings, addsTasks) }),
  });
  if ("refusal" in landed) return landed;

  const open = openTasks(backlogOf(track).tasks).length;
  for (const { id, title } of tools.backlog.tasks.filter((each) => isIn(task, each))) {
    record.emit({ type: "task.landed", task: id, title, commit: landed.sha, open });
  }
  const snapshot = track.paths.isIsolated ? landed.sha : work.now;
  const baseline = { ...baselineFrom(checks.results), head: landed.sha, snapshot };
  return { ...landed, result: { ...landed.result, state: { ...landed.result.state, baseline } } };
}

function isIn({ id, joined }: JoinedTask, task: Task): boolean {
  return task.id === id || joined.includes(task.id);
}

function afterLanding(
  track: Track,
  task: JoinedTask,
  findings: Findings,
  addsTasks: boolean,
): Ending {
  const baseline = baselineFrom(findings.checks);
  // The backlog is read again, since the user may have added a task during the review.
  const backlog = backlogOf(track);
  const tasks = backlog.tasks.map((each) => (isIn(task, each) ? { ...each, done: true } : each));
  const red = baseline.red.map(({ name }) => name);
  return {
    stop: addsTasks
      ? undefined
      : stopOf({ ...backlogStateOf(track, { ...backlog, tasks }), red, isVerified: true }),
    acceptedBy: findings.judgedBy,
    feedback: [],
    state: { task: undefined, handedIn: undefined, parkedInARow: 0, baseline },
    meta: { parked: stillParked(track, tasks) },
  };
}
