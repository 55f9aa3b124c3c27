// Each project's daily budget is counted from its event bus. There is no second ledger to drift, it
// also holds under cron, and one costly project cannot use up another's day.

import { formatUsd, roundUsd, totalTokens } from "../agents/usage.ts";
import { type BusEvent, isClosing, walkEvents } from "../store/bus.ts";
import type { Registry } from "../store/registry.ts";
import type { DailyBudget } from "../store/settings/schedule.ts";
import { clock } from "../system/clock.ts";
import { counted } from "../system/text.ts";

const DEFAULT_BUDGET = { usd: 10, unpriced_attempts: 24 } satisfies DailyBudget;

export type DaySpend = Required<DailyBudget>;

export const NOTHING_SPENT: DaySpend = { usd: 0, tokens: 0, unpriced_attempts: 0 };

/** Other programs append to the bus, so no field is trusted to have its type. */
export function withSpendOf(event: BusEvent, spent: DaySpend): DaySpend {
  if (!isClosing(event)) return spent;
  const figure = (value: unknown): number => (typeof value === "number" && value > 0 ? value : 0);
  const tokens = figure(event.usage && totalTokens(event.usage));
  const wasRejected = event.category === "usage_limit" && tokens === 0;
  // Attempts without a cost are counted, or an agent that reports no cost would have no limit.
  const isUnpriced = !!event.agent && typeof event.cost_usd !== "number" && !wasRejected;
  return {
    usd: roundUsd(spent.usd + figure(event.cost_usd)),
    tokens: spent.tokens + tokens,
    unpriced_attempts: spent.unpriced_attempts + Number(isUnpriced),
  };
}

/** A sentence naming the limit that is reached, if any. */
export function limitReached(written: DailyBudget, spent: DaySpend): string | undefined {
  const budget: DailyBudget = { ...DEFAULT_BUDGET, ...written };
  const meters: [keyof DailyBudget, (amount: number) => string][] = [
    ["usd", formatUsd],
    ["tokens", (amount) => counted(amount, "token")],
    ["unpriced_attempts", (amount) => counted(amount, "attempt")],
  ];
  for (const [kind, inWords] of meters) {
    const limit = budget[kind];
    if (limit !== undefined && spent[kind] >= limit) {
      return `daily_budget.${kind} is spent: ${inWords(spent[kind])} used today, of ${inWords(limit)}.`;
    }
  }
  return undefined;
}

/** If today's budget is spent, says so. Scheduled jobs then call no model until local midnight. */
export function dailyBudgetStop({ project, value }: Registry): string | undefined {
  const midnight = new Date(clock.now()).setHours(0, 0, 0, 0);
  let spent = NOTHING_SPENT;
  walkEvents(project, midnight, (event) => {
    spent = withSpendOf(event, spent);
  });
  return limitReached(value.daily_budget ?? {}, spent);
}
