// What trackloop writes on a forge goes out under the user's login. It ends in a hidden mark, by which
// any later run, in any clone, knows it again. The forge itself thus remembers what has been done.

import * as z from "zod/mini";
import { clock } from "../system/clock.ts";
import { withoutReferences } from "../system/markdown.ts";
import { redact } from "../system/redact.ts";
import { withoutControls } from "../system/text.ts";
import type { Comment, Forge, Pull } from "./forge.ts";

const commentMark = z.object({
  /** The track and clone that wrote it. */
  owner: z.optional(z.string()),
  claim: z.optional(z.boolean()),
  /** When the claim lapses, if it does. */
  until: z.optional(z.string()),
  /** The id of the approval that it asks for. */
  question: z.optional(z.string()),
  /** The id of the task that it reports on, and whether that is done. */
  reply: z.optional(z.string()),
  done: z.optional(z.boolean()),
});
export type CommentMark = z.infer<typeof commentMark>;

const pullMark = z.object({
  owner: z.string(),
  track: z.string(),
  /** The issues that it closes. */
  issues: z.array(z.number()),
  /** The keys of its commits, which a squash would make unrecognisable. */
  commits: z.array(z.string()),
  /** A hash of the title that we gave it. */
  title: z.string(),
  /** How many of its first lines are the reports of other clones. */
  kept: z.optional(z.number()),
});
export type PullMark = z.infer<typeof pullMark>;

export type MarkedComment = Comment & { mark: CommentMark | undefined };
export type OurPull = Pull & { mark: PullMark | undefined };

export function isClaim(mark: CommentMark | undefined): boolean {
  return !!mark?.claim && !(Date.parse(mark.until ?? "") < clock.now());
}

/** Text for a forge: it shows no secret, mentions nobody, and closes no issue. */
export function inert(text: string): string {
  return withoutReferences(redact(withoutControls(text)));
}

export function withMark(text: string, mark: CommentMark | PullMark): string {
  return `${text.trimEnd()}\n\n<!-- trackloop ${JSON.stringify(mark).replaceAll(">", "\\u003e")} -->`;
}

/** Only the last mark counts, since ours comes after any agent's text. A quoted one starts no line. */
const MARK = /^([\s\S]*)\n<!-- trackloop (\{.*\}) -->/;

/** The text before the mark. */
export function withoutMark(body: string): string {
  return (MARK.exec(body)?.[1] ?? body).trimEnd();
}

function markIn<T>(body: string, schema: z.ZodMiniType<T>): T | undefined {
  try {
    return schema.safeParse(JSON.parse(MARK.exec(body)?.[2] ?? "null")).data;
  } catch {
    return undefined;
  }
}

/** Our own comments, and those of people with write access or of `author`. A stranger's mark is void. */
export async function trustedComments(
  forge: Forge,
  comments: Comment[],
  author?: string,
): Promise<MarkedComment[]> {
  const trusted: MarkedComment[] = [];
  for (const comment of comments.filter(({ body }) => body.trim())) {
    const mark = markIn(comment.body, commentMark);
    if (comment.isFromApp ? mark : await forge.canWrite(comment.author))
      trusted.push({ ...comment, mark });
    else if (author && comment.author === author) trusted.push({ ...comment, mark: undefined });
  }
  return trusted;
}

/** The pull requests from our branches: all open ones, and those closed since that time. */
export async function ourPulls(forge: Forge, sinceMs: number): Promise<OurPull[]> {
  const found: OurPull[] = [];
  for (const state of ["open", "closed"] as const) {
    for await (const pull of forge.pulls(state)) {
      if (state === "closed" && Date.parse(pull.updatedAt) < sinceMs) break;
      if (pull.isFromFork || !pull.branch.startsWith("loop/")) continue;
      found.push({ ...pull, mark: markIn(pull.body, pullMark) });
    }
  }
  return found;
}
