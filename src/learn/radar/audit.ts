// The self-audit: where the loop's effort went to waste, as far as the bus and git can tell.

import { roundUsd, totalTokens } from "../../agents/usage.ts";
import type { StopReason } from "../../attempt/stop.ts";
import { type BusEvent, walkEvents } from "../../store/bus.ts";
import type { Registry } from "../../store/registry.ts";
import { isComplete, readableTracks, type Track } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { statIfPresent } from "../../system/files.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { isTrainingMaterial, type Outcome, outcomeOf, textIn } from "../signals/outcome.ts";
import { readSkills, type Skill } from "../skills/skill.ts";
import { type Reverted, revertedApprovals } from "./reverts.ts";

const AUDIT_WINDOW_MS = 30 * DAY_MS;
const IDLE_AFTER_DAYS = 7;
const REWORKED_FROM = 2;

/** Attempts that ended for these reasons got no verdict, so they do not count as refused. */
const NO_VERDICT: string[] = [
  "agent_failed",
  "no_output",
  "timeout",
  "needs_person",
  "budget",
  "usage_limit",
  "stopped",
  "interrupted",
] satisfies StopReason[];

export interface Spend {
  attempts: number;
  /** Null where no CLI reported any. */
  usd: number | null;
  tokens: number | null;
  duration_ms: number;
}

export interface Audit {
  /** Null if the whole bus was read. */
  since: string | null;
  total: Spend;
  refused: Spend & { by_category: ({ category: string } & Spend)[] };
  reworked_tasks: { track: string; task: string | null; refusals: number; last_error: string }[];
  idle_tracks: { track: string; status: string; idle_days: number }[];
  flaky_checks: { check: string; times: number; tracks: string[] }[];
  unused_skills: { skill: string; attempts_without: number }[];
  reverted_approvals: Reverted[];
}

interface Closed extends Outcome {
  event: BusEvent;
}

/** A window of 0 is everything. */
export async function auditProject(registry: Registry, windowMs = AUDIT_WINDOW_MS): Promise<Audit> {
  const { project } = registry;
  const now = clock.now();
  const sinceMs = windowMs > 0 ? Math.max(0, now - windowMs) : 0;
  const attempts: Closed[] = [];
  const flakes: BusEvent[] = [];
  const lastActive = new Map<unknown, number>();
  // Reads the whole bus, since an idle track's last event is probably before the window.
  walkEvents(project, 0, (event) => {
    const atMs = Date.parse(event.ts);
    lastActive.set(event.track, Math.max(atMs, lastActive.get(event.track) ?? 0));
    if (atMs < sinceMs) return;
    if (isTrainingMaterial(event)) attempts.push({ ...outcomeOf(event), event });
    else if (event.type === "check.flaky") flakes.push(event);
  });

  const refused = attempts.filter(
    ({ failure, event }) => failure && !NO_VERDICT.includes(event.category ?? ""),
  );
  return {
    since: sinceMs > 0 ? new Date(sinceMs).toISOString() : null,
    total: spendOf(attempts),
    refused: { ...spendOf(refused), by_category: byCategory(refused) },
    reworked_tasks: reworkedTasks(refused),
    idle_tracks: idleTracks(readableTracks(registry), lastActive, now),
    flaky_checks: flakyChecks(flakes),
    unused_skills: unusedSkills(readSkills(project).skills, attempts),
    reverted_approvals: await revertedApprovals(project, sinceMs),
  };
}

function spendOf(attempts: Closed[]): Spend {
  // Other programs append to the bus, so a figure may be anything.
  const sum = (figureOf: (event: BusEvent) => number | undefined): number | null => {
    const figures = attempts.map(({ event }) => figureOf(event)).filter(Number.isFinite);
    return figures.length > 0 ? figures.reduce((total: number, each = 0) => total + each, 0) : null;
  };
  const usd = sum(({ cost_usd }) => cost_usd);
  return {
    attempts: attempts.length,
    usd: usd && roundUsd(usd),
    tokens: sum(({ usage }) => usage && totalTokens(usage)),
    duration_ms: sum(({ duration_ms }) => duration_ms) ?? 0,
  };
}

/** The largest group first. */
function grouped<T>(items: T[], keyOf: (item: T) => string): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

function byCategory(refused: Closed[]): Audit["refused"]["by_category"] {
  return grouped(refused, ({ event }) => textIn(event.category) ?? "unknown").map(
    ([category, group]) => ({ category, ...spendOf(group) }),
  );
}

/** A track without a backlog is one task. */
function reworkedTasks(refused: Closed[]): Audit["reworked_tasks"] {
  // An optimize round that brought no gain is normal, and does not count as rework.
  const sentBack = refused.filter(({ event }) => event.category !== "not_better");
  return grouped(sentBack, ({ track, event }) => `${track}/${event.task}`).flatMap(([, group]) => {
    const last = group.at(-1);
    if (!last?.track || group.length < REWORKED_FROM) return [];
    return {
      track: last.track,
      task: textIn(last.event.task) ?? null,
      refusals: group.length,
      last_error: last.failure?.error ?? "",
    };
  });
}

function idleTracks(
  tracks: Track[],
  lastActive: Map<unknown, number>,
  now: number,
): Audit["idle_tracks"] {
  return tracks
    .filter(({ meta }) => !isComplete(meta))
    .map(({ id, meta }) => {
      const last = lastActive.get(id) ?? Date.parse(meta.updated_at ?? meta.created_at ?? "");
      return { track: id, status: meta.status, idle_days: Math.floor((now - last) / DAY_MS) };
    })
    .filter(({ idle_days }) => idle_days >= IDLE_AFTER_DAYS)
    .sort((a, b) => b.idle_days - a.idle_days);
}

function flakyChecks(flakes: BusEvent[]): Audit["flaky_checks"] {
  return grouped(flakes, ({ check }) => textIn(check) ?? "unknown").map(([check, group]) => ({
    check,
    times: group.length,
    tracks: [...new Set(group.flatMap(({ track }) => textIn(track) ?? []))],
  }));
}

/** Only attempts made after a skill was written count against it. */
function unusedSkills(skills: Skill[], attempts: Closed[]): Audit["unused_skills"] {
  const loaded = new Set(attempts.flatMap((attempt) => attempt.skills));
  return skills
    .filter(({ name }) => !loaded.has(name))
    .map(({ name, file }) => {
      const writtenMs = statIfPresent(file)?.mtimeMs ?? 0;
      const chances = attempts.filter(({ atMs }) => atMs > writtenMs);
      return { skill: name, attempts_without: chances.length };
    })
    .filter(({ attempts_without }) => attempts_without > 0);
}
