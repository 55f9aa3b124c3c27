// Groups outcomes into clusters, and picks a recommended action for each. No I/O.

import { randomUUID } from "node:crypto";
import { classOfAttempt, isInfrastructure } from "../failure-kind.ts";
import type { Outcome } from "./outcome.ts";
import type { Signal } from "./signal.ts";

const PATTERN_SIZE = 3;
const MAX_EXAMPLES = 10;
const MAX_ERRORS = 3;

/** A summary of similar outcomes. Its lists are capped, so it stays small. */
export interface Cluster {
  type: Signal["signal_type"];
  taskType: string;
  category: string;
  count: number;
  /** How many of `count` an earlier run has reported. */
  reported: number;
  despiteSkill: number;
  examples: string[];
  errors: string[];
  tracks: string[];
  skills: string[];
  /** The verifier of the latest attempt that had one. */
  verifier: string | undefined;
  scores: { sum: number; count: number };
  firstMs: number;
  lastMs: number;
}

type Kind = Pick<Cluster, "type" | "taskType" | "category" | "verifier">;

function keyOf({ type, taskType, category, verifier }: Kind): string {
  return [type, taskType, type === "verifier-stamp" ? verifier : category].join("\n");
}

export class Clusters {
  private readonly byKey: Map<string, Cluster>;

  /** `open` holds the clusters that were too small to act on in earlier runs. */
  constructor(open: Cluster[]) {
    this.byKey = new Map(open.map((cluster) => [keyOf(cluster), structuredClone(cluster)]));
  }

  add(outcome: Outcome): void {
    const { failure, isSuccess, verifier } = outcome;
    if (failure) this.addTo("failure-cluster", failure.category, outcome);
    if (isSuccess) this.addTo("success-pattern", "success", outcome);
    if (verifier) this.addTo("verifier-stamp", "verdict", outcome);
  }

  /** This run's signals, and the clusters that stay open for the next. */
  settle(ts: string): { signals: Signal[]; open: Cluster[] } {
    const all = [...this.byKey.values()];
    const isSmall = ({ count }: Cluster): boolean => count < PATTERN_SIZE;
    const due = all
      .filter(({ count, reported }) => count > reported)
      .filter((cluster) => cluster.type !== "success-pattern" || !isSmall(cluster))
      .sort((a, b) => a.type.localeCompare(b.type, "en") || b.count - a.count);
    return {
      signals: due.map((cluster) => signalOf(cluster, ts)),
      open: all
        .filter((cluster) => cluster.type !== "verifier-stamp" && isSmall(cluster))
        .map((cluster) =>
          due.includes(cluster) ? { ...cluster, reported: cluster.count } : cluster,
        ),
    };
  }

  private addTo(type: Cluster["type"], category: string, outcome: Outcome): void {
    const { taskType, verifier, failure, score, atMs } = outcome;
    const kind = { type, taskType, category, verifier };
    const key = keyOf(kind);
    const cluster = this.byKey.get(key) ?? emptyCluster(kind, atMs);
    this.byKey.set(key, cluster);

    cluster.count++;
    if (failure?.hadSkill) cluster.despiteSkill++;
    keepLatest(cluster.examples, outcome.taskId, MAX_EXAMPLES);
    keepLatest(cluster.errors, failure?.error, MAX_ERRORS);
    keepLatest(cluster.tracks, outcome.track, MAX_EXAMPLES);
    for (const skill of outcome.skills) keepLatest(cluster.skills, skill, MAX_EXAMPLES);
    cluster.verifier = verifier ?? cluster.verifier;
    if (score !== undefined) {
      cluster.scores.sum += score;
      cluster.scores.count++;
    }
    cluster.firstMs = Math.min(cluster.firstMs, atMs);
    cluster.lastMs = Math.max(cluster.lastMs, atMs);
  }
}

function emptyCluster(kind: Kind, atMs: number): Cluster {
  return {
    ...kind,
    count: 0,
    reported: 0,
    despiteSkill: 0,
    examples: [],
    errors: [],
    tracks: [],
    skills: [],
    scores: { sum: 0, count: 0 },
    firstMs: atMs,
    lastMs: atMs,
  };
}

function keepLatest(list: string[], item: string | undefined, most: number): void {
  if (item === undefined || list.includes(item)) return;
  list.push(item);
  if (list.length > most) list.shift();
}

function actionFor({ type, category, count, despiteSkill }: Cluster): Signal["recommended_action"] {
  if (type !== "failure-cluster" || count < PATTERN_SIZE) return "no-action";
  if (isInfrastructure(classOfAttempt({ category, text: category }))) return "no-action";
  return despiteSkill >= PATTERN_SIZE ? "fine-tune-round" : "skill-update";
}

function signalOf(cluster: Cluster, ts: string): Signal {
  const { count, scores, category, errors, tracks, skills } = cluster;
  return {
    id: randomUUID(),
    ts,
    signal_type: cluster.type,
    task_type: cluster.taskType,
    count,
    examples: cluster.examples,
    verifier: cluster.verifier ?? null,
    verifier_score: scores.count > 0 ? Number((scores.sum / scores.count).toFixed(3)) : null,
    recommended_action: actionFor(cluster),
    context: {
      category,
      errors,
      tracks,
      skills,
      new: count - cluster.reported,
      despite_skill: cluster.despiteSkill,
      first_seen: new Date(cluster.firstMs).toISOString(),
      last_seen: new Date(cluster.lastMs).toISOString(),
    },
  };
}
