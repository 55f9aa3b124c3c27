// `./loop pr --follow`: watches one pull request, and has whatever it needs worked and pushed. Each
// turn of the loop starts from what the forge says now. The caller holds the track's lock.

import type { Emit } from "../../attempt/events.ts";
import type { Run } from "../../attempt/run.ts";
import { STOPPED, type Stop } from "../../attempt/stop.ts";
import { type CiCheck, ForgeError, type Pull } from "../../forge/forge.ts";
import { passOnStop, requestedStop } from "../../store/stop-request.ts";
import type { Track } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { formatDuration } from "../../system/duration.ts";
import { counted, oneLine, shortList } from "../../system/text.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { commitAsTrackloop } from "../../workspace/commit.ts";
import { taskHistories } from "../history/task-history.ts";
import { retryCommand } from "../report/report.ts";
import { runTrack } from "../run-track.ts";
import { loop } from "../session.ts";
import { withTrackLock } from "../track-lock.ts";
import { isAncestor, mergeOf } from "./commits.ts";
import { pushFollowUps, replyToComments } from "./deliver.ts";
import { existingFollowUp, flagsFor, openFollowUp, prepareRound, type Round } from "./follow-up.ts";
import { ciTask, conflictTask, openComments } from "./needs.ts";
import { type Publishing, publish } from "./publish.ts";

export interface Following extends Publishing {
  controller: AbortController;
  /** The longest wait for the checks of one commit. */
  waitMs: number;
  mostRounds: number;
  /** What counts for the budget's time and iterations, over all pull requests. */
  used: Pick<Run, "startedAt" | "iterations">;
}

const POLL_MS = { first: 15_000, longest: 60_000, step: 250 };

export class Follower {
  private rounds = 0;
  private head = "";
  private waitingSince = clock.now();
  /** What we wait for, as last shown. */
  private waitingFor = "";
  /** Why the last round ended before its tasks did. */
  private cutShort: Stop | undefined;
  private merge: { of: string; tree: string; conflicts: string[] } | undefined;

  constructor(
    private readonly track: Track,
    private readonly tools: Following,
    private readonly number: number,
  ) {}

  async follow(): Promise<Stop> {
    for (;;) {
      if (requestedStop(this.track.paths)) return STOPPED;
      const stop = await this.turn().catch((error) => {
        if (!(error instanceof ForgeError && error.isOutage)) throw error;
        return this.wait(`The forge is down: ${error.message}`);
      });
      if (stop) return stop;
    }
  }

  private async turn(): Promise<Stop | undefined> {
    const { track, tools, number } = this;
    const { forge, origin } = tools;
    const pull = await forge.pull(number);
    if (pull.state === "merged") return { reason: "completed", detail: "It has been merged." };
    const base = await origin.fetch(pull.base);
    const fetched = await origin.tipOf(pull.branch);
    if (pull.state === "closed" || !fetched)
      return { reason: "needs_person", detail: "It was closed." };

    const followUp = existingFollowUp(track, number);
    const head = followUp
      ? await pushFollowUps(followUp, tools, { ...pull, head: fetched }, base)
      : fetched;
    if (head !== this.head) {
      this.head = head;
      this.waitingSince = clock.now();
      this.waitingFor = "";
      if (followUp) await publish(track, tools); // its body lists the follow-up's tasks
    }
    const all = await openComments(forge, number);
    const comments = followUp
      ? await replyToComments(followUp, tools, { number, head }, { comments: all, base })
      : all;
    if (this.cutShort) return this.cutShort;

    const conflict = await this.conflictWith(pull, base);
    if (conflict) return this.work(conflict);

    // Until the forge has noticed the push, it has nothing to say about it.
    const checks = pull.head === head ? await forge.checks(head) : [];
    const failed = checks.filter(({ state }) => state === "failed");
    const isOver = this.isLate || !checks.some(({ state }) => state === "pending");
    const tasks = comments.map(({ task }) => task);
    if (failed.length > 0 && isOver) tasks.push(await ciTask(head, failed));
    if (tasks.length === 0) return this.judge(checks);
    return this.work({ tasks, conflicts: [], start: async () => head });
  }

  /** Git is asked, since a forge works out whether it can merge only some time after a push. */
  private async conflictWith(pull: Pull, base: string): Promise<Round | undefined> {
    const { track, head } = this;
    if (await isAncestor(track, base, head)) return undefined;
    if (this.merge?.of !== head + base)
      this.merge = { of: head + base, ...(await mergeOf(track, head, base)) };
    const { tree, conflicts } = this.merge;
    if (conflicts.length === 0) return undefined;
    const merge = {
      tree,
      parent: head,
      merged: base,
      message: `Merge ${pull.base}, with conflicts`,
    };
    return {
      conflicts,
      tasks: [conflictTask(head, pull.base, conflicts)],
      start: () => commitAsTrackloop({ cwd: repositoryOf(track).top }, merge),
    };
  }

  private async judge(checks: CiCheck[]): Promise<Stop | undefined> {
    const named = (wanted: CiCheck["state"]): string[] =>
      checks.flatMap(({ name, state }) => (state === wanted ? oneLine(name, 60) : [])).sort();
    const [pending, halted, passed] = [named("pending"), named("halted"), named("passed")];
    const commit = this.head.slice(0, 7);
    if (pending.length > 0)
      return this.wait(`These checks have not finished on ${commit}: ${shortList(pending)}`);
    if (halted.length > 0) {
      const detail = `These checks were cancelled, or wait for a person: ${shortList(halted)}.`;
      return { reason: "needs_person", detail, remedy: "Start them again on the forge." };
    }
    if (passed.length === 0) return this.wait(`No check has run on ${commit}`);

    // A quick check can pass before a slow one has even appeared, so green must hold for two looks.
    const green = `${counted(passed.length, "check")} passed on ${commit}`;
    if (this.waitingFor !== green && !this.isLate) return this.wait(green);
    return { reason: "completed", detail: `${green}, and no comment is open.` };
  }

  private get isLate(): boolean {
    return clock.now() - this.waitingSince >= this.tools.waitMs;
  }

  /** Sleeps until the next look, or gives up if the time is over. */
  private async wait(state: string): Promise<Stop | undefined> {
    const { emit, signal, waitMs } = this.tools;
    if (this.isLate) {
      const detail = `${state}, after ${formatDuration(waitMs)}.`;
      return { reason: "needs_person", detail, remedy: "Look at the forge, or raise --wait." };
    }
    if (state !== this.waitingFor) emit({ type: "notice", message: `${state}. Waiting.` });
    this.waitingFor = state;
    const waited = clock.now() - this.waitingSince;
    const pause = Math.min(Math.max(POLL_MS.first, waited / 5), POLL_MS.longest, waitMs - waited);
    for (const end = clock.now() + pause; clock.now() < end && !requestedStop(this.track.paths); ) {
      await clock.sleep(POLL_MS.step);
      signal.throwIfAborted();
    }
    return undefined;
  }

  private async work(round: Round): Promise<Stop | undefined> {
    const { track, tools, number } = this;
    const { emit, controller, mostRounds } = tools;
    const followUp = await openFollowUp(track, number);
    const stuck = await whyStuck(followUp, round);
    if (stuck) return stuck;
    const titles = shortList(
      round.tasks.map(({ title }) => title),
      3,
    );
    if (this.rounds++ === mostRounds) {
      const detail = `After ${counted(mostRounds, "round")}, this is left: ${titles}.`;
      return {
        reason: "no_progress",
        detail,
        remedy: "Look at the pull request, or raise --rounds.",
      };
    }

    emit({
      type: "notice",
      message: `Round ${this.rounds}, in the track ${followUp.id}: ${titles}`,
    });
    await withTrackLock(followUp.paths, emit, async () =>
      prepareRound(track, await openFollowUp(track, number), round),
    );
    const { project, id: trackId } = followUp;
    const flags = flagsFor(track, followUp);
    // `./loop stop` names the track that is followed, and the round runs in another.
    const passingOnStop: Emit = (event) => {
      emit(event);
      if (event.type === "iteration.end") passOnStop(track.paths, followUp.paths);
    };
    const { outcome, track: after } = await runTrack(
      {
        project,
        trackId,
        flags,
        emit: passingOnStop,
        controller,
        requireVerified: false,
        earlier: tools.used,
      },
      (session) => {
        tools.used = session.run;
        return loop(session);
      },
    );
    tools.signal.throwIfAborted();
    const isUnfinished = (await taskHistories(after)).some(({ group }) => group === "open");
    if (isUnfinished) this.cutShort = outcome.stop;
    this.waitingSince = clock.now();
    return undefined;
  }
}

/** A stop, if each of the round's tasks has been worked before and has not helped. */
async function whyStuck(followUp: Track, { tasks }: Round): Promise<Stop | undefined> {
  const histories = await taskHistories(followUp);
  const tried = histories.filter(
    ({ id, group }) => group !== "open" && tasks.some((task) => task.id === id),
  );
  const first = tried.find(({ question }) => question) ?? tried[0];
  if (!first || tried.length < tasks.length) return undefined;
  const { id, title, question, state, reason } = first;
  if (state !== "parked") {
    const detail = `"${title}" is ${state}, but the pull request still needs it.`;
    return {
      reason: "no_progress",
      detail,
      remedy: "Look at the pull request. If its CI is flaky, run that again.",
    };
  }
  return {
    reason: question ? "needs_person" : "no_progress",
    detail: question ? `"${title}" asks: ${question.question}` : `"${title}" is parked: ${reason}`,
    remedy: `Run \`${retryCommand(followUp, id, process.cwd())}\`, and follow again.`,
  };
}
