// Helpers that the sources share for parsing replies.

import { decodeHTML } from "entities/decode";
import * as z from "zod/mini";
import type { HttpReply } from "../../../system/http.ts";
import { type Search, whyFailed } from "../finder.ts";

export const PAGE_SIZE = 20;
export const MAX_PAGES = 3;

/** The limit leaves time to wait out a one-minute rate limit twice. */
export const NETWORK_TIMES = { targetMs: 30_000, limitMs: 180_000 };

const LONGEST_MARKUP = 20_000;

export const maybeText = z.nullish(z.string());

export function jsonIn<T>({ url, text }: HttpReply, schema: z.ZodMiniType<T>): T {
  return valueIn(url, parsedJson(text), schema);
}

export function valueIn<T>(url: URL, value: unknown, schema: z.ZodMiniType<T>): T {
  const read = schema.safeParse(value);
  if (read.success) return read.data;
  throw new Error(`${url.host} sent a malformed reply: it is not the JSON that was expected`);
}

export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Skips malformed items. Throws if all are malformed, since the API has then probably changed. */
export function itemsIn<T>(list: unknown[], schema: z.ZodMiniType<T>): T[] {
  const items = list.flatMap((item) => schema.safeParse(item).data ?? []);
  if (items.length > 0 || list.length === 0) return items;
  throw new Error("the reply is malformed: none of its items has the expected fields");
}

/** Strips tags for a one-line excerpt. It is never rendered as HTML, so it needs no parser. */
export function plainText(html: string): string {
  const withoutTags = html
    .slice(0, LONGEST_MARKUP)
    .replace(/<(script|style)\b[\s\S]*?<\/\1>|<!--[\s\S]*?-->|<\/?[a-z][^<>]*>/gi, " ");
  return decodeHTML(withoutTags).replace(/\s+/g, " ").trim();
}

export function isoDate(written: string | null | undefined): string | undefined {
  const instant = Date.parse(written ?? "");
  return Number.isNaN(instant) ? undefined : new Date(instant).toISOString();
}

/** An item without a date counts as recent. */
export function isSince(published: string | undefined, sinceMs: number): boolean {
  return !published || Date.parse(published) >= sinceMs;
}

/** Reads every target, even after one fails, and throws the failures together at the end. */
export async function* fromEach<Target, Item>(
  targets: Target[],
  signal: AbortSignal,
  read: (target: Target) => AsyncIterable<Item>,
): AsyncIterable<Item> {
  const failures = new Set<string>();
  for (const target of targets) {
    try {
      yield* read(target);
    } catch (error) {
      signal.throwIfAborted();
      failures.add(whyFailed(error));
    }
  }
  if (failures.size > 0) throw new Error([...failures].join("; "));
}

/** The `notSetUp` method for sources that search by topic. */
export function needsTopics({ topics }: Search): string | undefined {
  return topics.length === 0 ? "it has nothing to search for: set `radar.topics`" : undefined;
}
