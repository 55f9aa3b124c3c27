import { jaccard } from "../system/jaccard.ts";
import type { NewTask, Task } from "./task.ts";

/** A task that a model suggests. */
export interface Proposal extends NewTask {
  /** The impact: 3 blocks all use, 2 users hit it, 1.5 fragile infrastructure, 1 polish. */
  weight?: number | undefined;
  /** 1 if observed, 0.7 on strong evidence, 0.5 if plausible, 0.2 for a guess. */
  confidence?: number | undefined;
}

const LOWEST_SCORE = 1;
const MAX_PROPOSALS = 5;
const NEAR_DUPLICATE = 0.7;

export function scoreOf({
  weight = 1,
  confidence = 1,
}: Pick<Proposal, "weight" | "confidence">): number {
  return Math.min(weight, 3) * Math.min(confidence, 1);
}

/** Picks the best few proposals, dropping low scores and near-duplicates of other tasks. */
export function selectProposals<T extends Proposal>(
  proposals: T[],
  known: Pick<Task, "title">[],
): T[] {
  const ranked = proposals
    .filter((proposal) => scoreOf(proposal) >= LOWEST_SCORE)
    .sort((a, b) => scoreOf(b) - scoreOf(a));
  const seen = known.map(({ title }) => wordsOf(title));
  return ranked
    .filter(({ title }) => {
      const words = wordsOf(title);
      const isNew =
        words.size > 0 &&
        seen.every(
          (other) => jaccard(words, other) < NEAR_DUPLICATE || methodIn(words) !== methodIn(other),
        );
      seen.push(words);
      return isNew;
    })
    .slice(0, MAX_PROPOSALS);
}

function wordsOf(title: string): Set<string> {
  return new Set(title.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

/** "GET /api/items/:id" and "PUT /api/items/:id" differ by one word, but are not duplicates. */
function methodIn(words: Set<string>): string | undefined {
  return ["get", "post", "put", "patch", "delete"].find((method) => words.has(method));
}
