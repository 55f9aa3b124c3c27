// Finds and ranks the topics that a skill could be written about. It calls no model.

import { dirname, join } from "node:path";
import { isOwnPath, learningsFolder, type Project } from "../../store/project.ts";
import type { Registry } from "../../store/registry.ts";
import { visible } from "../../store/settings/resolve.ts";
import { readAgentText, readableTracks, type Track } from "../../store/track.ts";
import { clock } from "../../system/clock.ts";
import { listFolder, statIfPresent } from "../../system/files.ts";
import { tryGit } from "../../system/git.ts";
import { slugOf } from "../../system/slug.ts";
import { oneLine } from "../../system/text.ts";
import { DAY_MS } from "../../system/time-units.ts";
import { scoreTexts } from "../bm25.ts";
import { readMemory } from "../memory/read.ts";
import { searchableText } from "../memory/search.ts";
import { readSignals } from "../signals/signal.ts";
import { termsIn } from "../words.ts";
import type { Skill } from "./skill.ts";
import { judgedAttempts } from "./usage.ts";

export interface Topic {
  /** Stays the same from one scan to the next. */
  key: string;
  title: string;
  source: "signal" | "blind spot" | "learning" | "reflection";
  evidence: string[];
  /** From 1 to 3. */
  priority: number;
  /** The part of the code that it is about, if any. */
  area?: string | undefined;
  recurrence: number;
  lastSeen: number;
  failureClass?: string | undefined;
  taskType?: string | undefined;
}

export interface RankedTopic extends Topic {
  score: number;
}

const LOOK_BACK_MS = 30 * DAY_MS;
const HALF_LIFE_MS = 14 * DAY_MS;
const MAX_EVIDENCE = 6;
/** An area with fewer recent commits is not worth a skill. */
const BUSY_AREA = 5;
const PRIORITIES: Record<string, number> = { high: 3, medium: 2, low: 1 };

/**
 * priority × area × recurrence × recency. `activity` is the share of recent commits in each area.
 */
export function scoreOfTopic(
  { priority, area, recurrence, lastSeen }: Topic,
  activity: Map<string, number>,
  now: number,
): number {
  const shares = [...activity]
    .filter(([name]) => area && (`${area}/`.startsWith(`${name}/`) || name.startsWith(`${area}/`)))
    .map(([, share]) => share);
  return (
    priority *
    (1 + Math.max(0, ...shares)) *
    recurrence *
    0.5 ** (Math.max(0, now - lastSeen) / HALF_LIFE_MS)
  );
}

export async function findTopics(registry: Registry, skills: Skill[]): Promise<RankedTopic[]> {
  const { project } = registry;
  const now = clock.now();
  const tracks = readableTracks(registry);
  const { commits, byArea } = await recentCommits(project, now - LOOK_BACK_MS);
  const activity = new Map([...byArea].map(([area, count]) => [area, count / commits]));

  const signalled = fromSignals(project);
  const topics = [
    ...signalled,
    ...uncoveredFailures(project, skills, now).filter(
      ({ key }) => !signalled.some((topic) => topic.key === key),
    ),
    ...uncoveredAreas(project, { skills, tracks, byArea }, now),
    ...fromLearnings(project),
    ...tracks.flatMap(fromReflection),
  ];
  return mergeByKey(topics)
    .map((topic) => ({ ...topic, score: scoreOfTopic(topic, activity, now) }))
    .sort((a, b) => b.score - a.score);
}

/** Merges topics that have the same key, adding up their recurrence. */
function mergeByKey(topics: Topic[]): Topic[] {
  const byKey = new Map<string, Topic>();
  for (const topic of topics) {
    const earlier = byKey.get(topic.key);
    byKey.set(topic.key, {
      ...topic,
      priority: Math.max(topic.priority, earlier?.priority ?? 0),
      recurrence: topic.recurrence + (earlier?.recurrence ?? 0),
      lastSeen: Math.max(topic.lastSeen, earlier?.lastSeen ?? 0),
      evidence: [...new Set([...(earlier?.evidence ?? []), ...topic.evidence])].slice(
        -MAX_EVIDENCE,
      ),
    });
  }
  return [...byKey.values()];
}

function aboutFailures(
  taskType: string,
  failureClass: string,
): Pick<Topic, "key" | "title" | "failureClass" | "taskType"> {
  return {
    key: slugOf(`${taskType} ${failureClass}`),
    title: `${failureClass} in tasks of type ${taskType}`,
    failureClass,
    taskType,
  };
}

function fromSignals(project: Project): Topic[] {
  return readSignals(project)
    .filter(({ recommended_action }) => recommended_action !== "no-action")
    .filter(({ signal_type }) => signal_type === "failure-cluster")
    .map(({ task_type, ts, context }) => ({
      ...aboutFailures(task_type, context.category),
      source: "signal",
      evidence: context.errors,
      priority: 3,
      recurrence: context.new,
      lastSeen: Date.parse(ts),
    }));
}

/** Kinds of failure that no skill was written for, and that no observation speaks of. */
function uncoveredFailures(project: Project, skills: Skill[], now: number): Topic[] {
  const covered = new Set(skills.flatMap(({ failureClasses }) => failureClasses));
  const topics = judgedAttempts(project, now - LOOK_BACK_MS).flatMap(
    ({ failure, taskType, atMs }): Topic | [] => {
      const { category: failureClass, error = "" } = failure ?? {};
      if (!failureClass || covered.has(failureClass)) return [];
      return {
        ...aboutFailures(taskType, failureClass),
        source: "blind spot",
        evidence: [error],
        priority: 1,
        recurrence: 1,
        lastSeen: atMs,
      };
    },
  );
  const texts = readMemory(project).observations.map(searchableText);
  const isObserved = ({ evidence }: Topic): boolean =>
    evidence.every((error) => {
      const needed = Math.max(1, termsIn(error).length / 2);
      return scoreTexts(texts, error).some(({ sharedTerms }) => sharedTerms >= needed);
    });
  return mergeByKey(topics).filter((topic) => topic.recurrence > 1 && !isObserved(topic));
}

/** Busy folders that no skill, check or observation names. */
function uncoveredAreas(
  project: Project,
  { skills, tracks, byArea }: { skills: Skill[]; tracks: Track[]; byArea: Map<string, number> },
  now: number,
): Topic[] {
  const known = [
    ...skills.map(({ description, body }) => `${description} ${body}`),
    ...tracks.flatMap(({ settings }) =>
      visible(settings.checks).map(({ run, inputs = [] }) => `${run} ${inputs.join(" ")}`),
    ),
    ...readMemory(project).observations.map(({ title, text }) => `${title} ${text}`),
  ].join("\n");
  return [...byArea]
    .filter(([area, count]) => count >= BUSY_AREA && !known.includes(area))
    .map(([area, count]) => ({
      key: slugOf(`area ${area}`),
      title: `Working in ${area}`,
      source: "blind spot",
      evidence: [
        `${count} commits changed it in 30 days, and no skill, check or observation names it.`,
      ],
      priority: 1,
      area,
      recurrence: 1,
      // Rounded down to 30 days, so that a declined topic does not return with each commit.
      lastSeen: now - (now % LOOK_BACK_MS),
    }));
}

async function recentCommits(
  { root, repository, tracksFolder }: Project,
  since: number,
): Promise<{ commits: number; byArea: Map<string, number> }> {
  const range = ["-1000", `--since=${new Date(since).toISOString()}`];
  const format = ["--no-show-signature", "--no-renames", "--relative", "--name-only"];
  const args = ["log", ...range, ...format, "--format=%x00"];
  const commits = repository ? (await tryGit(args, { cwd: root })).stdout.split("\0").slice(1) : [];
  const byArea = new Map<string, number>();
  for (const files of commits) {
    const areas = files
      .split("\n")
      .filter((path) => !isOwnPath({ tracksFolder }, path))
      .map((path) => dirname(path).split("/").slice(0, 2).join("/"));
    for (const area of new Set(areas)) {
      if (area !== ".") byArea.set(area, (byArea.get(area) ?? 0) + 1);
    }
  }
  return { commits: commits.length, byArea };
}

/** Each section of .learnings/*.md is a topic, except a build's entry, whose heading is a date. */
function fromLearnings(project: Project): Topic[] {
  const files = listFolder(learningsFolder(project))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(learningsFolder(project), name));
  return files.flatMap((file) => {
    let lastSeen = statIfPresent(file)?.mtimeMs ?? 0;
    return readAgentText(file)
      .split(/^(?=#{1,3} )/m)
      .flatMap((section): Topic[] => {
        const [heading = "", ...lines] = section.split("\n");
        const title = oneLine(heading.replace(/^#+/, ""));
        const body = lines.join("\n").trim();
        const isDated = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(title);
        if (isDated) lastSeen = Date.parse(title);
        if (isDated || !body) return [];

        const field = (name: string): string | undefined =>
          new RegExp(`^\\W*${name}\\W*:\\W*([\\w./-]+)`, "im").exec(body)?.[1];
        const priority = PRIORITIES[field("priority")?.toLowerCase() ?? ""] ?? 2;
        return [
          {
            key: slugOf(title),
            title,
            source: "learning",
            evidence: [oneLine(body, 1000)],
            priority,
            area: field("area"),
            recurrence: 1,
            lastSeen,
          },
        ];
      });
  });
}

/** The agent's last reflection, for a track that stopped without finishing. */
function fromReflection({ id, meta, paths }: Track): Topic[] {
  const reflection = readAgentText(paths.reflection);
  if (!reflection || !["no_progress", "max_iterations"].includes(meta.termination_reason)) {
    return [];
  }
  const lastSeen = statIfPresent(paths.reflection)?.mtimeMs ?? 0;
  return [
    {
      key: slugOf(`track ${id}`),
      title: `Why "${oneLine(meta.topic ?? id)}" did not finish`,
      source: "reflection",
      evidence: [oneLine(reflection, 2000)],
      priority: 2,
      recurrence: 1,
      lastSeen,
    },
  ];
}
