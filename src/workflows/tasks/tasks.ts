import { readSection, readStatus } from "../../agents/message.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import type { Reply } from "../../attempt/call.ts";
import { checkWork } from "../../attempt/check.ts";
import { tamperingIn } from "../../attempt/claim.ts";
import type { IterationResult, Opening, Workflow } from "../../attempt/workflow.ts";
import { openTasks } from "../../backlog/order.ts";
import { curatorOf } from "../../learn/memory/curator.ts";
import { recall } from "../../learn/recall.ts";
import { readNotes } from "../../store/notes.ts";
import { seenBefore } from "../../store/progress.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { clip, KIB, paragraphs } from "../../system/text.ts";
import { lowerGuard } from "../../verify/guard.ts";
import { beforeIteration, guardedInCheckout } from "../committing/checkout/choose.ts";
import { stopIfGitIsElsewhere } from "../committing/repository.ts";
import { takeUpTask } from "../committing/worker.ts";
import {
  backlogFiles,
  backlogFilesInCheckout,
  backlogOf,
  importBacklog,
  pendingImport,
} from "./backlog-file.ts";
import { goOn, landApproved, landTask, park, sendBack, standingOf, type Turn } from "./endings.ts";
import { judgeWork } from "./judge-work.ts";
import { learnFromReview } from "./lessons.ts";
import { play } from "./play.ts";
import { prepare } from "./prepare.ts";
import { playerPrompt } from "./prompts.ts";
import { appendTask, asQuestion, proposalsIn } from "./proposed-tasks.ts";
import { stopOf, taskToWork } from "./standing.ts";

/** A Player works a backlog one task at a time, and what a Coach approves is committed. */
export const tasks: Workflow = {
  defaultCap: undefined,
  commits: true,
  roles: (track) => ["player", "coach", ...curatorOf(track)],
  hasMoreWork: (track) => openTasks(backlogOf(track).tasks).length > 0,
  reasonToStop: (track) => stopOf(standingOf(track, backlogOf(track)), track.progress.task?.id),
  prepare,
  beforeIteration: (track, run) => beforeIteration(track, run, backlogFiles(track)),
  open,
  iterate,
};

function open(track: Track): Opening {
  const { meta, progress, paths } = track;
  const backlog = backlogOf(track);
  const task = paths.isJob
    ? backlog.tasks.find(({ id }) => id === meta.topic)
    : taskToWork(backlog.tasks, meta.parked ?? [], progress.task?.id);
  if (!task) return { role: "player", prompt: "", notes: [] };

  const notes = readNotes(paths).filter((note) => note.task === undefined || note.task === task.id);
  const lastRefusal = progress.task?.id === task.id && progress.feedback[0];
  const recalled = recall(
    track,
    paragraphs(task.title, ...task.criteria, clip(task.description, 2 * KIB), lastRefusal),
    task.id,
  );
  return {
    role: "player",
    prompt: playerPrompt(track, backlog, task, { notes, recalled }),
    recalled,
    notes,
    task: { id: task.id, title: task.title, isNew: progress.task?.id !== task.id },
    guarded: [...backlogFilesInCheckout(track), ...guardedInCheckout(track)],
  };
}

async function iterate(attempt: Attempt): Promise<IterationResult> {
  const id = attempt.opening.task?.id;
  if (id === undefined) throw new Error("an attempt was opened with no task");
  if (!attempt.track.paths.isJob && pendingImport(attempt.track)) {
    importBacklog(attempt.track);
  }
  const state = await takeUpTask(attempt, id, backlogFilesInCheckout(attempt.track));
  const worked = attempt.progress.handedIn ?? (await play(attempt, state));

  // Read only now: the user may have edited it while a limit was waited out.
  const backlog = backlogOf(attempt.track);
  const task = openTasks(backlog.tasks).find((each) => each.id === id);
  if (!task) {
    return {
      counts: false,
      stop: {
        reason: "stopped",
        detail: `Task ${id} was taken off the backlog while it was being worked.`,
      },
    };
  }
  const work = (await attempt.work()).map(({ path, after }) => [path, after]);
  const turn: Turn = {
    attempt,
    backlog,
    task,
    state,
    common: { counts: true, fingerprint: hashOf([state.token, work]) },
  };
  if ("commit" in worked) return landApproved(turn, worked);

  await stopIfGitIsElsewhere(attempt.track);
  const { answer, changed } = worked;
  if (answer.ok) return respond(turn, answer.reply, changed);

  // A timeout is this task's trouble. Any other failure would meet the next task too.
  if (answer.stop.reason !== "timeout") return { counts: false, stop: answer.stop };
  return sendBack(
    turn,
    {
      category: "timeout",
      reason: `${answer.stop.detail} Take a smaller slice, and say CONTINUE.`,
    },
    "keep",
  );
}

async function respond(turn: Turn, reply: Reply, changed: boolean): Promise<IterationResult> {
  const { attempt, task, common } = turn;
  const status = readStatus(reply.message);
  common.reflection = readSection(reply.message, "Reflection");
  common.next = readSection(reply.message, "Note");

  if (status.said === "blocked") {
    const question = {
      kind: "question" as const,
      task: task.id,
      question: status.why,
      evidence: [],
      hash: hashOf([attempt.iteration, status.why]),
    };
    return park(turn, {
      why: `the Player is blocked: ${status.why}`,
      question,
      refusal: tamperingIn(attempt),
    });
  }
  const wantsToGoOn = status.said === "continue" && status.explicit;
  const hasProgressed = changed && !seenBefore(attempt.track.paths, common.fingerprint);
  if (wantsToGoOn ? !hasProgressed : !changed && !reply.message.trim()) {
    const reason = `The Player ${wantsToGoOn ? "said CONTINUE, but made no progress" : "said nothing, and changed nothing"}. ${reply.denied?.detail ?? ""}`;
    return sendBack(
      turn,
      tamperingIn(attempt) ?? { category: "no_output", reason: reason.trim() },
      "keep",
    );
  }

  const isFreshClaim = !wantsToGoOn && !attempt.progress.held;
  // Tampering is known only to this attempt, so it is refused now.
  if (attempt.run.delaysReview && isFreshClaim && !tamperingIn(attempt)) {
    attempt.addSection("Review", "It is delayed by `coach_delay`, and is the next iteration.");
    const { message, agent, model } = reply;
    return { ...common, held: { message, agent, model }, keepsResults: true };
  }

  if (!wantsToGoOn) return review(turn, reply);
  await checkWork(attempt, "cached if unchanged");
  const tampering = tamperingIn(attempt);
  return tampering ? sendBack(turn, tampering, "keep") : goOn(turn);
}

async function review(turn: Turn, reply: Reply): Promise<IterationResult> {
  const { attempt, backlog } = turn;
  const { track } = attempt;
  // If the run stops before the ruling, the next one starts here.
  const { message, agent, model } = reply;
  if (!tamperingIn(attempt)) attempt.hold({ message, agent, model });
  const ruling = await judgeWork(turn, reply);
  if (!ruling.ok) return { counts: false, stop: ruling.stop };

  const { verdict, refusal } = ruling.reply;
  await learnFromReview(turn, ruling.reply);
  const proposals = proposalsIn(attempt, backlog, verdict);
  const appends = track.settings.discover && !track.paths.isJob;
  const appended = appends ? proposals : [];
  if (!appends) {
    turn.common.proposals = proposals.map((each) => asQuestion(each, "The Coach"));
  }

  const result = refusal
    ? await sendBack(turn, refusal, verdict?.decision === "REVERT" ? "revert" : "keep")
    : await landTask(turn, reply.message, appended.length > 0);
  if (appended.length > 0) lowerGuard(attempt.journal);
  for (const proposal of appended) {
    appendTask(track, proposal);
    attempt.run.emit({ type: "notice", message: `  Added to ${backlog.name}: ${proposal.title}` });
  }
  return result;
}
