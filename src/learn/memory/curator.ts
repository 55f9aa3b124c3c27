// Turns findings into changes to memory. The curator role proposes them, and this file applies
// them.

import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import { isBackgroundJob } from "../../store/paths.ts";
import type { Project } from "../../store/project.ts";
import type { Role } from "../../store/settings/schema.ts";
import { renderPrompt } from "../../store/templates.ts";
import type { Track } from "../../store/track.ts";
import { hashOf } from "../../system/hash.ts";
import { bullets, clip, KIB, NONE, oneLine, paragraphs } from "../../system/text.ts";
import { observationSchema, type ProposedObservation } from "../../verify/verdict.ts";
import {
  addObservation,
  type Changed,
  confirm,
  contradict,
  unlessUnwritable,
  update,
} from "./changes.ts";
import type { Scope } from "./observation.ts";
import { appliesTo, type SearchContext, searchMemory } from "./search.ts";

const repliesSchema = z.object({ observations: z.array(observationSchema) });

const MAX_DECISIONS = 5;
export const MAX_FINDINGS = 40;
const MAX_KNOWN = 10;

export interface Curation extends SearchContext {
  /** The task or goal. */
  subject: string;
  outcome: string;
  findings: string[];
}

/** By default, a refine track only reads memory, and the other workflows also add to it. */
export function learnsMemory({ settings }: Track): boolean {
  return settings.memory ? settings.memory === "learn" : settings.workflow !== "refine";
}

/** For a workflow's list of roles. */
export function curatorOf(track: Track): Role[] {
  return learnsMemory(track) ? ["curator"] : [];
}

export function curatorPrompt(
  project: Project,
  { subject, outcome, findings, ...asker }: Curation,
): string {
  const latest = findings.slice(-MAX_FINDINGS);
  const known = searchMemory(
    project,
    `${subject}\n${latest.toReversed().join("\n")}`,
    MAX_KNOWN,
    (each) => appliesTo(asker, each),
  );
  return renderPrompt(project, "curator", {
    subject,
    outcome,
    findings: clip(paragraphs(...latest), 24 * KIB) || NONE,
    known:
      bullets(
        known.map(({ observation: { id, title, text } }) =>
          oneLine(`[${id}] ${title}: ${text}`, 600),
        ),
      ) || NONE,
  });
}

export async function askCurator(
  tools: ReadOnlyTools,
  curation: Curation,
): Promise<Answer<MemoryDecision[]>> {
  const prompt = curatorPrompt(tools.track.project, curation);
  const answer = await tools.readers.askForData({
    role: "curator",
    prompt,
    schema: repliesSchema,
    once: `curator ${hashOf([curation.subject, curation.outcome])}`,
    isOptional: !isBackgroundJob(tools.track.id),
  });
  return answer.ok ? { ok: true, reply: decisionsIn(answer.reply.observations) } : answer;
}

/** Returns the curator's decisions. If the curator fails, that is only a warning. */
export async function curate(tools: ReadOnlyTools, curation: Curation): Promise<MemoryDecision[]> {
  const answer = await askCurator(tools, curation);
  if (!answer.ok) {
    tools.record.warn(
      `No lessons were drawn. ${answer.stop.detail} \`./loop memory curate\` tries again.`,
    );
  } else if (learnsMemory(tools.track)) applyDecisions(tools, answer.reply, curation);
  return answer.ok ? answer.reply : [];
}

export type MemoryDecision = Exclude<ProposedObservation, string>;

/** A plain string means "add". */
export function decisionsIn(proposed: ProposedObservation[]): MemoryDecision[] {
  return proposed
    .slice(0, MAX_DECISIONS)
    .map((each) =>
      typeof each === "string"
        ? { action: "add", text: each }
        : { ...each, action: each.action?.trim().toLowerCase() ?? "add" },
    );
}

export function applyDecisions(
  tools: ReadOnlyTools,
  decisions: MemoryDecision[],
  about: Omit<Curation, "outcome" | "findings">,
): Changed[] {
  const changed = decisions.flatMap(
    (decision) =>
      unlessUnwritable(
        () => apply(tools.track.project, decision, about),
        (message) => tools.record.warn(message),
      ) ?? [],
  );
  for (const { what, observation } of changed) {
    tools.record.emit({ type: "memory", what, id: observation.id, title: observation.title });
  }
  if (changed.length > 0) {
    tools.record.addSection(
      "Memory",
      bullets(
        changed.map(({ what, observation }) => `${what} ${observation.id}: ${observation.title}`),
      ),
    );
  }
  return changed;
}

function apply(
  project: Project,
  { action, id, title, text = title, scope }: MemoryDecision,
  { subject, track, task }: Omit<Curation, "outcome" | "findings">,
): Changed | undefined {
  if (action === "deprecate") return id ? contradict(project, id) : undefined;
  if (action === "noop") return id ? confirm(project, id) : undefined;
  if (!text?.trim() || (action !== "add" && action !== "update")) return undefined;

  const updated = action === "update" && id ? update(project, id, { title, text }) : undefined;
  if (updated) return updated;

  let reach: Scope = "project";
  if (scope === "task" && task) reach = "task";
  else if (scope !== undefined && scope !== "project" && track) reach = "track";
  const learnedFrom = subject.split("\n")[0];
  return addObservation(project, { title, text, scope: reach, track, task, learnedFrom });
}
