// What a pull request needs, as tasks: a conflict with its base, a reviewer's comment, or red CI.

import type { CiCheck, Forge } from "../../forge/forge.ts";
import { ForgeError } from "../../forge/forge.ts";
import { type MarkedComment, trustedComments } from "../../forge/marks.ts";
import type { ForgeTask } from "../../store/forge-tasks.ts";
import { bullets, KIB, oneLine, paragraphs, shortList } from "../../system/text.ts";
import { OUTSIDE_TEXT, quoted, visibleText } from "../issues/as-task.ts";

const MOST_LOGS = 4;
const LOG_LIMIT = 12 * KIB;

export interface OpenComment {
  task: ForgeTask;
  comment: MarkedComment;
  /** We have said that it could not be done. */
  hasReply: boolean;
}

/** The comments of people with write access that no reply of ours calls done. */
export async function openComments(forge: Forge, pull: number): Promise<OpenComment[]> {
  const all = [...(await forge.comments(pull)), ...(await forge.reviewComments(pull))];
  const trusted = await trustedComments(forge, all);
  return trusted.flatMap((comment) => {
    if (comment.mark) return [];
    const task = commentTask(comment, trusted);
    const replies = trusted.filter(({ mark }) => mark?.reply === task.id);
    return replies.some(({ mark }) => mark?.done)
      ? []
      : { task, comment, hasReply: replies.length > 0 };
  });
}

function commentTask(
  { id, kind, author, body, place }: MarkedComment,
  all: MarkedComment[],
): ForgeTask {
  const text = visibleText(body);
  const thread = all.filter((each) => place && each.place?.thread === place.thread && each.id < id);
  return {
    id: `${kind}-${id}`,
    done: false,
    title: `Address a review comment: ${oneLine(text, 60)}`,
    description: paragraphs(
      `${author} reviewed this branch's pull request. ${OUTSIDE_TEXT}`,
      quoted(text),
      place &&
        `It is about the last line of this:\n${quoted(`${place.path}\n${place.hunk}`, 4 * KIB)}`,
      thread.length > 0 &&
        `Earlier in its thread:\n${quoted(paragraphs(...thread.map((each) => visibleText(each.body))), 8 * KIB)}`,
    ),
    criteria: ["What the comment asks for is done, or it asks for no change."],
  };
}

export async function ciTask(head: string, failed: CiCheck[]): Promise<ForgeTask> {
  const parts: string[] = [];
  for (const { name, description, url, log } of failed.slice(0, MOST_LOGS)) {
    const text = await log().catch((error) => {
      if (error instanceof ForgeError) return `(The log cannot be read: ${error.message})`;
      throw error;
    });
    // Each line of an Actions log starts with its time, and the failure comes near the end.
    const end = text?.replace(/^\uFEFF?\d{4}-\d\d-\d\dT\S+ /gm, "").slice(-4 * LOG_LIMIT);
    parts.push(quoted(paragraphs(name, description, url, end), LOG_LIMIT));
  }
  const names = oneLine(shortList(failed.map(({ name }) => name)), 120);
  return {
    id: `ci-${head.slice(0, 7)}`,
    done: false,
    title: `Fix the failing CI: ${names}`,
    description: paragraphs(`CI fails on this branch's pull request. ${OUTSIDE_TEXT}`, ...parts),
    criteria: ["The cause of each failure is fixed, and no test or CI job is weakened or skipped."],
  };
}

export function conflictTask(head: string, base: string, files: string[]): ForgeTask {
  return {
    id: `conflict-${head.slice(0, 7)}`,
    done: false,
    title: `Merge ${base}, and resolve the conflicts`,
    description: `${base} has been merged into this branch, and these files conflict. Those that both sides edited hold git's conflict markers.\n${bullets(files)}`,
    criteria: ["Each conflict is resolved so that it keeps what both sides meant to do."],
  };
}
