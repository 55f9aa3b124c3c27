import type { Usage } from "../store/bus.ts";

export function sumUsage(usages: Usage[]): Usage {
  const total = (kind: keyof Usage): number => usages.reduce((sum, usage) => sum + usage[kind], 0);
  return {
    input: total("input"),
    output: total("output"),
    cache_read: total("cache_read"),
    cache_write: total("cache_write"),
  };
}

export function totalTokens(usage: Usage): number {
  return usage.input + usage.output + usage.cache_read + usage.cache_write;
}

export interface Spend {
  usage?: Usage;
  costUsd?: number;
}

/** A figure that no call reported stays undefined, and never becomes zero. */
export function sumSpend(calls: Spend[]): Spend {
  const usages = calls.flatMap((call) => call.usage ?? []);
  const costs = calls.flatMap((call) => call.costUsd ?? []);
  return {
    usage: usages.length > 0 ? sumUsage(usages) : undefined,
    costUsd: costs.length > 0 ? roundUsd(costs.reduce((sum, cost) => sum + cost, 0)) : undefined,
  };
}

/** Rounds away floating-point error. */
export function roundUsd(usd: number): number {
  return Number(usd.toFixed(9));
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** A CLI works its cost out from list prices. On a subscription, that is not what the user pays. */
export function formatEstimate(usd: number): string {
  return `${formatUsd(usd)} (estimated at API prices)`;
}

export function formatShortEstimate(usd: number): string {
  return `est. ${formatUsd(usd)}`;
}
