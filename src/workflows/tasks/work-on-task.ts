// One task's way from prompt to landed commit. Each call of `workOnTask` is one iteration.

import { join } from "node:path";
import { readSection, readStatus } from "../../agents/message.ts";
import { keyOf, type Candidate as ModelChoice } from "../../agents/routing/candidates.ts";
import { strongerPlayer } from "../../agents/routing/escalation.ts";
import type { Answer } from "../../attempt/agents.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply } from "../../attempt/call.ts";
import { judgeClaim, type Ruling } from "../../attempt/claim.ts";
import {
  type CountedResult,
  firstRefusal,
  type IterationResult,
  type Refusal,
  refusalForFailedCall,
} from "../../attempt/workflow.ts";
import { readBacklog } from "../../backlog/backlog.ts";
import { fileOfTask } from "../../backlog/folder.ts";
import { isOwnTick } from "../../backlog/marking.ts";
import { openTasks } from "../../backlog/order.ts";
import { blockedQuestion } from "../../store/approvals.ts";
import { seenBefore } from "../../store/progress.ts";
import { hashOf } from "../../system/hash.ts";
import { counted, paragraphs } from "../../system/text.ts";
import type { Change } from "../../workspace/change.ts";
import { toleratedChecks, worsened } from "../committing/baseline.ts";
import type { Worked } from "../committing/editor.ts";
import { ensureSelfContained } from "../committing/left-out.ts";
import { stopIfGitIsElsewhere } from "../committing/repository.ts";
import { type CommitTools, commitTools } from "../committing/tools.ts";
import { newlyIgnored } from "../committing/users-files.ts";
import { backlogFilesInCheckout, backlogOf, importBacklog } from "./backlog-file.ts";
import {
  type Ending,
  goOn,
  handOn,
  park,
  sendBack,
  sendBackForFree,
  type TaskTools,
} from "./endings.ts";
import { nextToJoin, withJoined } from "./joined.ts";
import { commitDraftFor, freshnessFor, type LandingOptions, landTask } from "./land-task.ts";
import { learnFromReview } from "./lessons.ts";
import { coachFor } from "./prompts.ts";
import { appendTask, asQuestion, proposalsIn } from "./proposed-tasks.ts";
import { reportQuality } from "./quality-report.ts";

export async function workOnTask(attempt: Attempt): Promise<IterationResult> {
  const { track, work, record } = attempt;
  const id = attempt.journal.entry.task;
  if (id === undefined) throw new Error("an attempt was opened with no task");
  if (!track.paths.isJob) importBacklog(track); // under --worktree, takes the user's edits to it

  // 1. The Player works on the task, unless an earlier attempt left approved work.
  const committing = commitTools(attempt);
  const { current } = committing;
  await current.takeUp(id, backlogFilesInCheckout(track));
  const approved = current.handedIn;
  const turn = approved ? { approved } : await askPlayer(committing, id);

  // The backlog is read only now, since the user may have edited it during the call.
  const backlog = backlogOf(track);
  const first = openTasks(backlog.tasks).find((each) => each.id === id);
  if (!first) {
    const detail = `Task ${id} was taken off the backlog while it was being worked.`;
    if (track.paths.isJob) return { counts: false, stop: { reason: "stopped", detail } };
    record.notice(`  ${detail}`); // `dropStaleWork` saves and undoes its work
    return { counts: true, fingerprint: hashOf([current.state.token]) };
  }
  const task = withJoined(backlog.tasks, first, current.state.joined);
  const tools: TaskTools = { ...committing, backlog, task };
  // Equal for two iterations that leave this task with the same work.
  const fingerprint = hashOf([current.state.token, await work.contents()]);
  if ("approved" in turn) {
    record.notice("  The Coach has approved this work already, so no agent is called.");
    return landOrSendBack(tools, turn.approved, { counts: true, fingerprint });
  }

  await stopIfGitIsElsewhere(track);
  const { answer, changed } = turn;
  if (!answer.ok) {
    const failed = refusalForFailedCall(answer.stop);
    if (!failed) return { counts: false, stop: answer.stop };
    const reason = paragraphs(failed.reason, "Take a smaller slice, and say CONTINUE.");
    return { counts: true, fingerprint, ...(await sendBack(tools, { ...failed, reason })) };
  }
  const { reply } = answer;
  const result: CountedResult = {
    counts: true,
    fingerprint,
    reflection: readSection(reply.message, "Reflection"),
    next: readSection(reply.message, "Note"),
  };

  // 2. Unless the Player claims to be done, the iteration ends here.
  const isNewWork = changed && !seenBefore(track.paths, fingerprint);
  const unfinished = await endUnlessDone(tools, reply, { changed, isNewWork });
  if (unfinished) return { ...result, ...unfinished };

  // 3. The work becomes a candidate commit, which the gates, the checks and the Coach judge.
  const judged = await judgeWork(tools, reply);
  if (!judged.ok) return { counts: false, stop: judged.stop };
  const { verdict, refusal } = judged.reply;
  const next =
    refusal?.category === "checks_failed" && nextToJoin(backlog.tasks, task, track.meta.parked);
  if (next) return { ...result, ...handOn(tools, next) };
  await learnFromReview(tools, task, { verdict, refusal });

  const proposals = proposalsIn(track, backlog, verdict);
  const appended = track.settings.discover && !track.paths.isJob ? proposals : [];
  if (appended.length === 0) {
    result.proposals = proposals.map((each) => asQuestion(each, "The Coach"));
  }

  // 4. Refused work goes back to the Player. Approved work lands, with its tick.
  const ended = refusal
    ? { ...result, ...(await sendBack(tools, refusal, { undo: verdict?.decision === "REVERT" })) }
    : await landApproved(tools, reply.message, result, { addsTasks: appended.length > 0 });

  // The task file is protected, and no agent runs after this in the attempt.
  if (appended.length > 0) tools.guard.lower();
  for (const proposal of appended) {
    appendTask(track, proposal);
    record.notice(`  Added to ${backlog.name}: ${proposal.title}`);
  }
  return ended;
}

/** Calls the Player, unless its last reply still waits for a review. */
async function askPlayer(tools: CommitTools, id: string): Promise<Worked> {
  const { track, agents, guard, editor } = tools;
  const held = agents.takeHeldReply();
  if (held) return { answer: { ok: true, reply: held }, changed: true };

  const backlog = backlogOf(track);
  const step = tools.current.state.joined?.at(-1) ?? id;
  const task = backlog.tasks.find((each) => each.id === step);
  const own = task?.file ? readBacklog(fileOfTask(backlog, task)) : backlog;
  // A private checkout's copy of the task file is never read, so any edit to it is harmless.
  const isTick = ({ path }: Change): boolean => {
    const file = join(track.project.root, path);
    return track.paths.isIsolated
      ? backlogFilesInCheckout(track).includes(file)
      : isOwnTick(own, step, file);
  };
  return guard.excusingTicks(isTick, () =>
    editor.ask({
      role: "player",
      prompt: agents.opening.prompt,
      choice: escalation(tools),
      env: { TRACKLOOP_TASK: step },
    }),
  );
}

/** The stronger Player of `escalate`, once the task has been refused often enough. */
function escalation({ track, current, record }: CommitTools): ModelChoice | undefined {
  const { attempts } = current.state;
  const stronger =
    attempts >= (track.settings.escalate?.after ?? Infinity) && strongerPlayer(track);
  if (!stronger) return undefined;
  const message = `After ${counted(attempts, "refusal")}, the task is escalated to ${keyOf(stronger)}.`;
  record.notice(`  ${message}`);
  record.addSection("Escalation", message);
  return stronger;
}

/**
 * Ends the iteration for a reply that is not to be judged now. It returns undefined for a claim of
 * done, which is any reply that does not say BLOCKED or CONTINUE.
 */
async function endUnlessDone(
  tools: TaskTools,
  reply: Reply,
  { changed, isNewWork }: { changed: boolean; isNewWork: boolean },
): Promise<Ending | undefined> {
  const { track, run, iteration, guard, checks, record, task } = tools;
  const status = readStatus(reply.message);
  if (status.said === "blocked") {
    const question = { ...blockedQuestion(iteration, status.why), task: task.id };
    const why = `the Player is blocked: ${status.why}`;
    return park(tools, { why, question, refusal: guard.tampering() });
  }

  const goesOn = status.said === "continue" && status.explicit;
  const didNothing = goesOn ? !isNewWork : !changed && !reply.message.trim();
  if (didNothing) {
    const what = goesOn
      ? "said CONTINUE, but made no progress"
      : "said nothing, and changed nothing";
    const reason = `The Player ${what}. ${reply.denied?.detail ?? ""}`.trim();
    return sendBack(tools, guard.tampering() ?? { category: "no_output", reason });
  }
  if (goesOn) {
    await checks.run("cached if unchanged");
    const tampering = guard.tampering();
    return tampering ? sendBack(tools, tampering) : goOn(tools);
  }

  // A delayed review is an iteration of its own, so that the track is not locked during the delay.
  // A held reply has had its delay. Tampering is refused now, since only this attempt knows of it.
  if (!run.delaysReview || track.progress.held || guard.tampering()) return undefined;
  record.addSection("Review", "It is delayed by `coach_delay`, and is the next iteration.");
  const { message, agent, model } = reply;
  return { held: { message, agent, model }, keepsResults: true };
}

async function judgeWork(tools: TaskTools, reply: Reply): Promise<Answer<Ruling>> {
  const { track, agents, guard, work, checks, record, current, candidates, backlog, task } = tools;
  // If the run stops before the ruling, the next one starts here.
  if (!guard.tampering()) agents.hold(reply);

  // The gates, the user's git hooks, the commit, and the checks on it. Failing checks are no
  // refusal yet: `judgeClaim` reads their results.
  const checkCandidate = (): Promise<Refusal | undefined> =>
    candidates.check(commitDraftFor(track, task, reply.message), freshnessFor(track, task));
  const uncommittable = await firstRefusal(checkCandidate, () =>
    ensureSelfContained(tools, checkCandidate),
  );

  // Tampering, the checks' results, the test guard, and last the Coach.
  const tolerated = toleratedChecks(track);
  const answer = await judgeClaim(tools, {
    reply,
    tolerated,
    refusal: uncommittable ?? worsened(track, checks.results),
    hiddenFiles: await newlyIgnored(track, work),
    reviewer: coachFor(track, backlog, task, {
      workHash: await work.hash(),
      recalled: agents.opening.recalled,
    }),
  });
  if (!answer.ok && answer.stop.isTooLarge) {
    const reason = `${answer.stop.detail} Make the change smaller, so that it can be reviewed.`;
    return { ok: true, reply: { refusal: { category: "too_large", reason } } };
  }
  if (!answer.ok) return answer;

  const ruling = { ...answer.reply };
  current.state.proof = ruling.proof;
  if (!ruling.refusal && !ruling.verdict?.already_done && (await work.isEmpty())) {
    const reason = "Nothing was changed, and the Coach did not find the task already done.";
    ruling.refusal = { category: "no_output", reason };
  }
  reportQuality(record, {
    ...ruling,
    checks: checks.results,
    wereChecksSkipped: checks.results.length < track.settings.checks.length,
    tolerated,
    attempt: current.state.attempts + 1,
    maxAttempts: track.settings.max_attempts,
  });
  return { ok: true, reply: ruling };
}

async function landApproved(
  tools: TaskTools,
  message: string,
  result: CountedResult,
  options?: LandingOptions,
): Promise<CountedResult> {
  await tools.current.handIn(message);
  if (tools.track.paths.isJob) return result; // its parent track lands it: see land-job.ts
  tools.work.checkpoint(); // from here on, neither a crash nor an obstacle costs another call
  return landOrSendBack(tools, { message }, result, options);
}

/** Approved work goes back to the Player if it conflicts or fails on a branch that has moved. */
async function landOrSendBack(
  tools: TaskTools,
  approved: { message: string; commit?: string },
  result: CountedResult,
  options?: LandingOptions,
): Promise<CountedResult> {
  const landed = await landTask(tools, approved, result, options);
  if ("result" in landed) return landed.result;
  const { refusal } = landed;
  tools.current.withdraw();
  const isFree = refusal.category === "conflict"; // a conflict is nobody's fault
  return {
    ...result,
    ...(isFree ? sendBackForFree(tools.record, refusal) : await sendBack(tools, refusal)),
  };
}
