import { readSection } from "../../agents/message.ts";
import type { ProofResult } from "../../store/progress.ts";
import { oneLine, paragraphs } from "../../system/text.ts";

const SUBJECT_LIMIT = 72;

/** The agent may word the subject, since a commit-msg hook can demand a form that we cannot know. */
export function subjectIn(reply: string): string | undefined {
  return readSection(reply, "Commit")
    ?.split("\n")
    .find((line) => /[\p{L}\p{N}]/u.test(line) && !line.startsWith("```"))
    ?.replace(/^`(.*)`$/, "$1");
}

export function commitSubject(text: string): string {
  return oneLine(text, SUBJECT_LIMIT);
}

/** Adds the trailer to those that the message ends with, or as the first. */
export function withProof(message: string, proof: ProofResult): string {
  const gap = /\nTrackloop-\w+: .*$/.test(message) ? "\n" : "\n\n";
  return `${message}${gap}Trackloop-Proof: ${proof}`;
}

/** Puts back our trailers if a hook removed them. Recovery and reports find a commit by them. */
export function withTrailers(message: string, asked: string): string {
  const trailers = asked.match(/^Trackloop-\w+: .*$/gm) ?? [];
  const lost = trailers.filter((line) => !message.includes(line));
  return lost.length > 0 ? paragraphs(message, lost.join("\n")) : message;
}
