// Finds new tasks: a scout makes hypotheses, probes collect evidence, and the Coach writes the
// tasks.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { Attempt } from "../../attempt/attempt.ts";
import { type Proposal, scoreOf, selectProposals } from "../../backlog/proposals.ts";
import {
  type Find,
  type FinderReport,
  findsAsData,
  runFinders,
  type Search,
} from "../../learn/finders/finder.ts";
import { GAP_CHECKS } from "../../learn/finders/gap-checks.ts";
import { withAppRunning } from "../../learn/finders/gaps/evidence/live-app.ts";
import { SOURCES } from "../../learn/finders/sources.ts";
import { text, texts } from "../../store/settings/fields.ts";
import { renderPrompt } from "../../store/templates.ts";
import { readUserText, type Track } from "../../store/track.ts";
import { readJson, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import {
  bullets,
  clip,
  counted,
  fenced,
  KIB,
  NONE,
  oneLine,
  paragraphs,
  shortList,
} from "../../system/text.ts";
import { conventionsOf } from "../committing/guidance.ts";
import { backlogOf } from "./backlog-file.ts";
import { knownTasks } from "./proposed-tasks.ts";

const hypothesesSchema = z.object({
  hypotheses: z.array(text).check(z.minLength(1, "give two or three")),
});

const candidatesSchema = z.object({
  tasks: z.array(
    z.object({
      title: text,
      description: text,
      criteria: z.array(text).check(z.minLength(1, "give at least one")),
      coach_checks: z._default(texts, []),
      weight: z.number(),
      confidence: z.number(),
      finds: z._default(z.array(z.int()), []),
    }),
  ),
});

const MAX_HYPOTHESES = 3;
const MAX_FINDS_SHOWN = 60;
const MAX_TITLES_SHOWN = 60;
/** The highest confidence that a task can have if it cites no evidence. */
const UNSUPPORTED_CONFIDENCE = 0.5;

export interface Candidate extends Proposal {
  finds: Find[];
  /** The model that wrote it had read outside text, so it needs a person's approval. */
  isOutside: boolean;
}

export interface Discovery {
  hypotheses: string[];
  probes: FinderReport[];
  tasks: Candidate[];
}

export async function probeProject(
  track: Track,
  more: Pick<Search, "signal" | "topics" | "readers" | "outputFolder">,
): Promise<FinderReport[]> {
  const search = {
    project: track.project,
    root: track.paths.checkout.root,
    settings: track.settings,
    track,
    ...more,
  };
  return withAppRunning(search, (live) => runFinders([...GAP_CHECKS, ...SOURCES], live));
}

/** `attempt` belongs to a background job, which finds tasks for `track`. */
export async function discover(attempt: Attempt, track: Track): Promise<Answer<Discovery>> {
  const { readers, record } = attempt;
  const { emit, signal } = attempt.run;
  const about = aboutProject(track);
  const guessed = await readers.askForData({
    role: "scout",
    prompt: renderPrompt(track.project, "hypotheses", about),
    schema: hypothesesSchema,
    once: "hypotheses",
  });
  if (!guessed.ok) return guessed;
  const hypotheses = guessed.reply.hypotheses
    .slice(0, MAX_HYPOTHESES)
    .map((each) => oneLine(each, 300));
  for (const hypothesis of hypotheses) {
    emit({ type: "notice", message: `  hypothesis: ${hypothesis}` });
  }

  const outputFolder = join(attempt.track.paths.artifacts, String(attempt.iteration));
  const probes = await probeProject(track, { signal, topics: hypotheses, readers, outputFolder });
  for (const probe of probes) emit({ type: "notice", message: `  ${probeInWords(probe)}` });
  record.addSection("Probes", fenced(JSON.stringify(probes, null, 2), "json"));

  // Outside text gets a call of its own. It is then never in the prompt whose tasks are appended
  // without approval.
  const fresh = freshFinds(track, probes);
  const candidates: Candidate[] = [];
  for (const isOutside of [false, true]) {
    const finds = fresh.filter((find) => find.isOutside === isOutside).slice(0, MAX_FINDS_SHOWN);
    if (finds.length === 0) continue;

    const prompt = renderPrompt(track.project, "discovery", {
      ...about,
      hypotheses: bullets(hypotheses),
      finds: findsAsData(finds),
    });
    const answer = await readers.askForData({
      role: "coach",
      prompt,
      schema: candidatesSchema,
      once: `tasks ${hashOf(finds.map(({ key }) => key))}`,
    });
    if (!answer.ok) return answer;
    candidates.push(...answer.reply.tasks.map((task) => withEvidence(task, finds, isOutside)));
  }
  return {
    ok: true,
    reply: {
      hypotheses,
      probes,
      tasks: selectProposals(candidates, knownTasks(track, backlogOf(track))),
    },
  };
}

function withEvidence(
  task: z.infer<typeof candidatesSchema>["tasks"][number],
  shown: Find[],
  isOutside: boolean,
): Candidate {
  const finds = task.finds.flatMap((number) => shown[number - 1] ?? []);
  const confidence =
    finds.length > 0 ? task.confidence : Math.min(task.confidence, UNSUPPORTED_CONFIDENCE);
  const places = [...new Set(finds.flatMap(({ where }) => where))];
  const description =
    places.length > 0 ? `${task.description} Seen at: ${shortList(places, 5)}` : task.description;
  return { ...task, description, confidence, finds, isOutside };
}

function aboutProject(track: Track): Record<string, string> {
  const backlog = backlogOf(track);
  const titles = knownTasks(track, backlog)
    .slice(-MAX_TITLES_SHOWN)
    .map(({ title }) => oneLine(title));
  return {
    goal:
      paragraphs(
        readUserText(track.project, track.paths.goal),
        backlog.background && clip(backlog.background, 4 * KIB),
      ) || NONE,
    conventions: conventionsOf(track),
    backlog: backlog.name,
    known_tasks: bullets(titles),
  };
}

export function probeInWords({ name, status, note, finds }: FinderReport): string {
  const found =
    status === "skipped"
      ? "skipped"
      : `${counted(finds.length, "find")}${status === "partial" ? " (partial)" : ""}`;
  return `${name}: ${found}${note ? `; ${note}` : ""}`;
}

function usedFile({ paths }: Track): string {
  return join(paths.state, "discovered.json");
}

/** The finds that have not become a task before, with the highest score first. */
export function freshFinds(track: Track, probes: FinderReport[]): Find[] {
  const used = new Set(readJson<string[]>(usedFile(track)));
  return probes
    .flatMap(({ finds }) => finds)
    .filter(({ key }) => !used.has(key))
    .sort((a, b) => scoreOf(b) - scoreOf(a));
}

/** Keeps these finds from being offered again, since a model may word the same task differently. */
export function markUsed(track: Track, finds: Find[]): void {
  writeJson(usedFile(track), [
    ...(readJson<string[]>(usedFile(track)) ?? []),
    ...finds.map(({ key }) => key),
  ]);
}
