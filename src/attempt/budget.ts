import type { Adapter } from "../agents/adapter.ts";
import {
  formatEstimate,
  formatShortEstimate,
  formatUsd,
  roundUsd,
  type Spend,
  sumSpend,
  totalTokens,
} from "../agents/usage.ts";
import type { AttemptEntry } from "../store/journal.ts";
import type { Budget, Spent } from "../store/settings/schema.ts";
import { formatDuration } from "../system/duration.ts";
import { counted } from "../system/text.ts";
import type { Stop } from "./stop.ts";

/** Money and tokens count over the track's life; time and iterations, for this run. */
export interface Used {
  spent: Spent | undefined;
  elapsedMs: number;
  iterations: number;
}

/** Undefined until some call reports its usage. */
export function addSpend(spent: Spent | undefined, calls: Spend[]): Spent | undefined {
  const { usage, costUsd } = sumSpend(calls);
  if (!usage) return spent;
  const unpriced =
    (spent?.unpriced_calls ?? 0) +
    calls.filter((call) => call.usage && call.costUsd === undefined).length;
  return {
    usd: costUsd === undefined ? spent?.usd : roundUsd((spent?.usd ?? 0) + costUsd),
    tokens: (spent?.tokens ?? 0) + totalTokens(usage),
    unpriced_calls: unpriced || undefined,
  };
}

export function sumSpent(parts: (Spent | undefined)[]): Spent | undefined {
  const known = parts.filter((part) => part !== undefined);
  if (known.length < 2) return known[0];
  const total = (key: keyof Spent): number =>
    known.reduce((sum, part) => sum + (part[key] ?? 0), 0);
  return {
    usd: known.some(({ usd }) => usd !== undefined) ? roundUsd(total("usd")) : undefined,
    tokens: total("tokens"),
    unpriced_calls: total("unpriced_calls") || undefined,
  };
}

/** Adds an attempt's calls, and the spend of the jobs that it has landed. */
export function spentWith(
  spent: Spent | undefined,
  { calls, laneSpend }: AttemptEntry,
): Spent | undefined {
  return addSpend(sumSpent([spent, laneSpend]), calls);
}

export function spentInWords(spent: Spent | undefined, form?: "short"): string | undefined {
  if (!spent) return undefined;
  const { usd, tokens = 0, unpriced_calls } = spent;
  const unpriced = unpriced_calls ? ` and ${counted(unpriced_calls, "call")} of unknown cost` : "";
  const format = form === "short" ? formatShortEstimate : formatEstimate;
  return `${usd === undefined ? "cost unknown" : format(usd) + unpriced}, ${tokens.toLocaleString("en-US")} tokens`;
}

export function budgetStop(
  budget: Budget,
  { spent, elapsedMs, iterations }: Used,
): Stop | undefined {
  const meters: [keyof Budget, number, (amount: number) => string][] = [
    ["usd", spent?.usd ?? 0, formatUsd],
    ["tokens", spent?.tokens ?? 0, (amount) => counted(amount, "token")],
    ["time", elapsedMs, formatDuration],
    ["iterations", iterations, (amount) => counted(amount, "iteration")],
  ];
  for (const [kind, used, inWords] of meters) {
    const limit = budget[kind];
    if (limit !== undefined && used >= limit) {
      const basis = kind === "usd" ? " (estimated at API prices)" : "";
      return spentBudget(kind, `${inWords(used)} used, of ${inWords(limit)}${basis}`);
    }
  }
  return undefined;
}

export function spentBudget(kind: keyof Budget, how: string): Stop {
  const isPerRun = kind === "time" || kind === "iterations";
  const remedy = isPerRun
    ? "It counts for each run, so running again goes on."
    : "It counts over the track's life. Raise it to go on.";
  return { reason: "budget", detail: `The ${kind} budget is spent: ${how}.`, remedy, budget: kind };
}

export function remainingUsd(budget: Budget, spent: Spent | undefined): number | undefined {
  return budget.usd === undefined ? undefined : roundUsd(budget.usd - (spent?.usd ?? 0));
}

export function unenforceable(budget: Budget, agent: { name: string; adapter: Adapter }): string[] {
  const needs = [
    ["usd", "cost"],
    ["tokens", "tokens"],
  ] as const;
  return needs
    .filter(
      ([kind, figure]) => budget[kind] !== undefined && !agent.adapter.reports.includes(figure),
    )
    .map(
      ([kind, figure]) =>
        `The ${kind} budget cannot be enforced for ${agent.name}, which reports no ${figure}.`,
    );
}

/** A warning if this call's agent was expected to report what a budget counts, and did not. */
export function uncountedSpend(
  budget: Budget,
  { adapter }: { adapter: Adapter },
  { usage, costUsd }: Spend,
): string | undefined {
  const hasTokens = usage !== undefined && totalTokens(usage) > 0;
  if (budget.usd !== undefined && costUsd === undefined && adapter.reports.includes("cost")) {
    return hasTokens
      ? "This call reported tokens but no cost, so the usd budget does not count it. A tokens budget would."
      : "This call reported no cost, so the usd budget does not count it. A time or iterations budget would.";
  }
  return budget.tokens !== undefined && !hasTokens && adapter.reports.includes("tokens")
    ? "This call reported no tokens, so the tokens budget does not count it. A time or iterations budget would."
    : undefined;
}
