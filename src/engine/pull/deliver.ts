// Brings a follow-up's work back to its pull request: the commits, and a reply to each comment.

import { RunStopped } from "../../attempt/stop.ts";
import type { Pull } from "../../forge/forge.ts";
import { inert, withMark } from "../../forge/marks.ts";
import { branchOf } from "../../store/checkouts.ts";
import { readForgeTasks, writeForgeTasks } from "../../store/forge-tasks.ts";
import type { Track } from "../../store/track.ts";
import { escapeMarkdown } from "../../system/markdown.ts";
import { fenced, paragraphs } from "../../system/text.ts";
import { repositoryOf } from "../../workflows/committing/repository.ts";
import { commitAsUser } from "../../workspace/commit.ts";
import { tipOf } from "../../workspace/landing/obstacles.ts";
import { taskHistories } from "../history/task-history.ts";
import { retryCommand } from "../report/report.ts";
import { closingNothing, commitsIn, putOnTop } from "./commits.ts";
import type { OpenComment } from "./needs.ts";
import type { Publishing } from "./publish.ts";

/** Pushes what has landed and is not on the pull request's branch yet. Returns that branch's head. */
export async function pushFollowUps(
  followUp: Track,
  { origin, signal, emit }: Publishing,
  { branch, head: before }: Pick<Pull, "branch" | "head">,
  base: string,
): Promise<string> {
  const repository = repositoryOf(followUp);
  const tip = await tipOf(repository, `refs/heads/${branchOf(followUp)}`);
  if (!tip) return before;
  const there = (await commitsIn(followUp, `${base}..${before}`)).map(({ key }) => key);
  const ahead = await commitsIn(followUp, "--first-parent", tip, `^${before}`, `^${base}`);
  const own = (await taskHistories(followUp)).map(({ id }) => id);
  const landed = ahead.filter(
    ({ key, tasks }) => !there.includes(key) && tasks.some((id) => own.includes(id)),
  );

  let head = before;
  for (const commit of landed) {
    const merge = ahead.find(({ sha, parents }) => sha === commit.parents[0] && parents.length > 1);
    const [parent, merged] = merge?.parents ?? [];
    if (!merge || merge.attempt) {
      head = await putOnTop(followUp, head, [commit], { branch, signal }).catch((error) => {
        if (!(error instanceof RunStopped)) throw error;
        // Someone pushed while it was worked. Forgetting the task has it worked on the new head.
        emit({ type: "warning", message: `${error.message} It is left out.` });
        const others = readForgeTasks(followUp.paths).filter(
          ({ id }) => !commit.tasks.includes(id),
        );
        writeForgeTasks(followUp.paths, others);
        return head;
      });
    }
    // The merge with its markers and the commit that resolves them go out as one. If the branch has
    // moved since, the merge is made again.
    else if (parent === head) {
      const resolved = {
        tree: commit.tree,
        parent,
        merged,
        message: closingNothing(commit.message),
      };
      head = await commitAsUser(repository, resolved, signal);
    }
  }
  if (head !== before) await origin.push(head, branch);
  return head;
}

/** Replies to the comments whose task has landed or is parked. Returns those that are not done. */
export async function replyToComments(
  followUp: Track,
  { forge, emit }: Publishing,
  { number, head }: Pick<Pull, "number" | "head">,
  { comments, base }: { comments: OpenComment[]; base: string },
): Promise<OpenComment[]> {
  const histories = await taskHistories(followUp);
  const pushed = await commitsIn(followUp, `${base}..${head}`);
  const left: OpenComment[] = [];
  for (const open of comments) {
    const { id } = open.task;
    const { state, reason = "", question, commit } = histories.find((each) => each.id === id) ?? {};
    const fix = pushed.findLast(({ tasks }) => tasks.includes(id));
    const done = state === "done" && (!!fix || commit?.paths.length === 0);
    if (!done) left.push(open);
    if (!done && (state !== "parked" || open.hasReply)) continue;

    const text = fix
      ? `Done in ${fix.sha}: ${escapeMarkdown(fix.subject)}`
      : done
        ? "The agent and its reviewer found nothing to change for this."
        : paragraphs(
            question ? "The agent has a question about this:" : "The agent could not do this:",
            fenced(question?.question ?? reason),
            `To answer or to try again, in the clone that ran it:\n${fenced(retryCommand(followUp, id, followUp.project.root), "sh")}`,
          );
    await forge.reply(number, open.comment, withMark(inert(text), { reply: id, done }));
    emit({ type: "notice", message: `Replied to ${open.comment.url}` });
  }
  return left;
}
