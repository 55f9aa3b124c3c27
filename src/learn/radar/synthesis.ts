// Asks the strategist to score the items, and derives each item's rating from its scores.

import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import { text, texts } from "../../store/settings/fields.ts";
import { renderPrompt } from "../../store/templates.ts";
import { bullets, fenced, NONE, oneLine } from "../../system/text.ts";
import { findsAsData } from "../finders/finder.ts";
import { auditHeadline } from "./audit-report.ts";
import type { Item, Scan } from "./scan.ts";

const MAX_KNOWN_TASKS = 100;

export interface Scores {
  relevance: number;
  actionability: number;
  novelty: number;
}

export type Rating = "BUILD" | "WATCH" | "SKIP";

export function totalOf({ relevance, actionability, novelty }: Scores): number {
  return relevance + actionability + novelty;
}

function ratingOf(scores: Scores): Rating {
  const total = totalOf(scores);
  if (total >= 12 && scores.relevance >= 4 && scores.actionability >= 3) return "BUILD";
  return total >= 7 ? "WATCH" : "SKIP";
}

function between(least: number, most: number): z.ZodMiniNumber<number> {
  const wanted = `a whole number from ${least} to ${most}`;
  return z.int(wanted).check(z.gte(least, wanted), z.lte(most, wanted));
}

const someTexts = texts.check(z.minLength(1, "at least one"));

const specSchema = z.object({
  title: text,
  problem: text,
  requirements: someTexts,
  out_of_scope: z._default(texts, []),
  tasks: z
    .array(
      z.object({
        title: text,
        description: z._default(z.string(), ""),
        criteria: someTexts,
        coach_checks: z._default(texts, []),
      }),
    )
    .check(z.minLength(1, "at least one task"), z.maxLength(5, "at most five tasks")),
});
export type Spec = z.infer<typeof specSchema>;

interface Judged extends Scores {
  reason: string;
  /** Only a BUILD has one. */
  spec?: Spec | undefined;
}

export interface Scored extends Judged {
  item: Item;
  rating: Rating;
}

export interface Synthesis {
  summary: string;
  /** The best first. An item that the strategist passed over is not among them. */
  scored: Scored[];
}

function replySchema(
  count: number,
): z.ZodMiniType<{ summary: string; items: (Judged & { number: number })[] }> {
  const item = z
    .object({
      number: between(1, count),
      relevance: between(1, 5),
      actionability: between(1, 5),
      novelty: between(1, 5),
      reason: text,
      spec: z.optional(specSchema),
    })
    .check(
      z.refine((each) => ratingOf(each) !== "BUILD" || !!each.spec, "these scores need a spec"),
    );
  const items = z.array(item).check(
    z.minLength(1, "score each item"),
    z.refine(
      (all) => new Set(all.map(({ number }) => number)).size === all.length,
      "score each item once",
    ),
  );
  return z.object({ summary: text, items });
}

/** `known` are the titles of the tasks that exist, or were proposed before. */
export async function synthesize(
  tools: ReadOnlyTools,
  { topics, audit, items }: Scan,
  known: string[],
): Promise<Answer<Synthesis>> {
  const titles = known.slice(-MAX_KNOWN_TASKS).map((title) => oneLine(title));
  const prompt = renderPrompt(tools.track.project, "strategist", {
    topics: bullets(topics.map((topic) => oneLine(topic))) || NONE,
    known: titles.length > 0 ? fenced(titles.join("\n")) : NONE,
    audit: auditHeadline(audit),
    items: findsAsData(items),
  });
  const schema = replySchema(items.length);
  const answer = await tools.readers.askForData({ role: "strategist", prompt, schema });
  if (!answer.ok) return answer;

  const scored = answer.reply.items.flatMap(({ number, spec, ...judged }): Scored[] => {
    const item = items[number - 1];
    const rating = ratingOf(judged);
    return item ? [{ ...judged, item, rating, spec: rating === "BUILD" ? spec : undefined }] : [];
  });
  scored.sort((a, b) => totalOf(b) - totalOf(a));
  return { ok: true, reply: { summary: answer.reply.summary, scored } };
}
