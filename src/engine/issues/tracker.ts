// Accompanies the run of a track of issues: it fetches them, claims each before its first call, and
// carries questions and answers. The caller holds the track's lock. If the forge is down, it only warns.

import type { Run } from "../../attempt/run.ts";
import { connectToForge } from "../../forge/connect.ts";
import { type Forge, ForgeError, unlessStatus } from "../../forge/forge.ts";
import { inert, type MarkedComment, trustedComments, withMark } from "../../forge/marks.ts";
import { blockingApprovals } from "../../store/approvals.ts";
import {
  changeForgeTask,
  type ForgeTask,
  ownerIdOf,
  readForgeTasks,
  writeForgeTasks,
} from "../../store/forge-tasks.ts";
import { jobPaths, jobsOf } from "../../store/jobs.ts";
import { readProgress } from "../../store/progress.ts";
import { IS_CI } from "../../store/settings/resolve.ts";
import { readMeta, type Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { clock } from "../../system/clock.ts";
import { isFile } from "../../system/files.ts";
import { inlineCode } from "../../system/markdown.ts";
import { fenced, paragraphs } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { reopenTask } from "../answers.ts";
import { dropOf, markedCommits } from "../history/commits.ts";
import { metaAfter } from "../stops.ts";
import { issueNumberOf, OUTSIDE_TEXT, quoted, visibleText } from "./as-task.ts";
import { fetchIssues, type IssueQuery, issueQueryIn, skipAlong, whyTaken } from "./fetch.ts";

/** A CI job's clone vanishes, and could never give a claim back. GitHub ends a job after six hours. */
const CI_CLAIM_MS = 6 * 60 * MINUTE_MS;

export class Tracker {
  private readonly owner: string;
  /** The approvals whose question is on its issue. */
  private readonly posted = new Set<string>();
  private hasWarned = false;

  /** Undefined for a track whose tasks are not issues. */
  static async open(
    track: Track,
    run: Pick<Run, "emit" | "signal">,
    connected?: Forge,
  ): Promise<Tracker | undefined> {
    const query = track.settings.workflow === "tasks" && issueQueryIn(track.settings.backlog);
    return query
      ? new Tracker(track, query, connected ?? (await connectToForge(track, run)), run)
      : undefined;
  }

  private constructor(
    private readonly track: Track,
    private readonly query: IssueQuery,
    private readonly forge: Forge,
    private readonly run: Pick<Run, "emit" | "signal">,
  ) {
    this.owner = ownerIdOf(track.paths);
  }

  /** Brings the tasks up to date. It throws if the forge is down and nothing was ever fetched. */
  async fetch(): Promise<void> {
    const { paths } = this.track;
    if (isFile(paths.forgeTasks)) await this.unlessDown(() => this.update());
    else await this.update();
  }

  /** False if another run has the task, which is then skipped. */
  async claim(id: string): Promise<boolean> {
    const { forge, owner, track } = this;
    await this.unlessDown(() => this.postQuestions());
    const { issue: number, claim } =
      readForgeTasks(track.paths).find((each) => each.id === id) ?? {};
    if (!number || claim) return true;

    const taken = await this.unlessDown(async () => {
      const text = `trackloop is working on this, in the track ${inlineCode(track.id)}. To let another run take it, delete this comment.`;
      const until = IS_CI ? new Date(clock.now() + CI_CLAIM_MS).toISOString() : undefined;
      const mine = await forge.comment(
        number,
        withMark(inert(text), { owner, claim: true, until }),
      );
      // Read only now, so that of two runs that claim at once, both see the same winner.
      const claims = (await this.commentsOn(number)).filter(({ mark }) => mark?.claim);
      const skipped = whyTaken({ number }, claims, [], owner);
      if (skipped) await forge.deleteComment(mine.id);
      changeForgeTask(track.paths, id, skipped ? { skipped } : { claim: mine.id });
      return skipped;
    });
    if (!taken) return true;
    const tasks = readForgeTasks(track.paths);
    skipAlong(tasks);
    writeForgeTasks(track.paths, tasks);
    this.run.emit({ type: "notice", message: `${id} is skipped: ${taken}` });
    return false;
  }

  /** At the end of a run: posts its questions, and gives back the issues that it has no work on. */
  async finish(): Promise<void> {
    const { paths } = this.track;
    await this.unlessDown(async () => {
      await this.postQuestions();
      const jobs = jobsOf(paths).map(({ id }) => id);
      const begun = readProgress(paths, readMeta(paths).value).task?.id;
      for (const { id, claim, done } of readForgeTasks(paths)) {
        if (!claim || done || id === begun || jobs.includes(jobPaths(paths, id).id)) continue;
        await unlessStatus([404], this.forge.deleteComment(claim));
        changeForgeTask(paths, id, { claim: undefined });
      }
    });
  }

  private async update(): Promise<void> {
    const { track, forge, query, owner } = this;
    const { paths, meta } = track;
    const before = readForgeTasks(paths);
    const known = { tasks: before, owner, namedAt: meta.created_at };
    const { tasks, comments } = await fetchIssues(forge, query, known);
    await this.tickCommitted(tasks.filter(({ id }) => !before.some((each) => each.id === id)));
    writeForgeTasks(paths, tasks);

    const isWorkable = ({ done, held, skipped }: ForgeTask): boolean => !done && !held && !skipped;
    const old = new Set(before.filter(isWorkable).map(({ id }) => id));
    if (tasks.some((task) => isWorkable(task) && !old.has(task.id)))
      updateMeta(paths, metaAfter(undefined));
    for (const [task, trusted] of comments) this.takeAnswer(task, trusted);
  }

  /** The fetched tasks are only a cache. The branch says what is done. */
  private async tickCommitted(tasks: ForgeTask[]): Promise<void> {
    const commits = tasks.length > 0 ? await markedCommits(this.track) : [];
    for (const task of tasks) {
      const commit = commits.find((each) => each.tasks.includes(task.id));
      task.done = !!commit && !dropOf(commit, commits);
    }
  }

  private questions(): { id: string; task: string; question: string }[] {
    return blockingApprovals(readMeta(this.track.paths).value).flatMap(({ kind, task, ...rest }) =>
      kind === "question" && task ? { ...rest, task } : [],
    );
  }

  private takeAnswer(task: string, comments: MarkedComment[]): void {
    const asked = this.questions().find((each) => each.task === task);
    const at = comments.findIndex(
      ({ mark }) => asked && mark?.question === asked.id && mark.owner === this.owner,
    );
    const replies = at < 0 ? [] : comments.slice(at).filter(({ mark }) => !mark);
    if (replies.length === 0) return;
    const said = replies.map(({ author, body }) => `${author}:\n${visibleText(body)}`);
    const answer = `It was answered on the issue. ${OUTSIDE_TEXT}\n${quoted(paragraphs(...said))}`;
    reopenTask(this.track.paths, { task, answer });
    this.run.emit({
      type: "notice",
      message: `The question of ${task} was answered on its issue.`,
    });
  }

  private async postQuestions(): Promise<void> {
    const { owner } = this;
    for (const { id, task, question } of this.questions()) {
      const number = issueNumberOf(task);
      if (!number || this.posted.has(id)) continue;
      this.posted.add(id);
      const comments = await this.commentsOn(number);
      if (comments.some(({ mark }) => mark?.question === id && mark.owner === owner)) continue;
      const text = paragraphs(
        "The agent that works on this has a question:",
        fenced(question),
        "The next run takes a reply from this issue's author, or from anyone with write access.",
      );
      await this.forge.comment(number, withMark(inert(text), { owner, question: id }));
    }
  }

  private async commentsOn(number: number): Promise<MarkedComment[]> {
    return trustedComments(this.forge, await this.forge.comments(number));
  }

  private async unlessDown<T>(use: () => Promise<T>): Promise<T | undefined> {
    try {
      return await use();
    } catch (error) {
      if (this.run.signal.aborted) return undefined;
      if (!(error instanceof ForgeError)) throw error;
      this.posted.clear();
      const message = `The forge cannot be used: ${error.message}. ${error.remedy} Issues that were fetched before are still worked.`;
      if (!this.hasWarned) this.run.emit({ type: "warning", message });
      this.hasWarned = true;
      return undefined;
    }
  }
}
