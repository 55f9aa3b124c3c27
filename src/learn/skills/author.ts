// Asks the skill-author role to write skills. The role is read-only, so this file saves its text.

import { join } from "node:path";
import * as z from "zod/mini";
import type { Answer } from "../../attempt/agents.ts";
import type { ReadOnlyTools } from "../../attempt/read-only.ts";
import { backUp } from "../../store/backup.ts";
import type { Project } from "../../store/project.ts";
import type { Registry } from "../../store/registry.ts";
import { text } from "../../store/settings/fields.ts";
import { withStateLock } from "../../store/state-lock.ts";
import { renderPrompt } from "../../store/templates.ts";
import { isFile, readJson, writeAtomic, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { jaccard } from "../../system/jaccard.ts";
import { redact } from "../../system/redact.ts";
import { bullets, clip, KIB, NONE, oneLine, withoutControls } from "../../system/text.ts";
import { saveFiles } from "../../workspace/save.ts";
import { searchMemory } from "../memory/search.ts";
import { termsIn } from "../words.ts";
import {
  readSkills,
  type Skill,
  skillContent,
  skillDescription,
  skillFile,
  skillName,
  skillsAbout,
} from "./skill.ts";
import { findTopics, type RankedTopic, type Topic } from "./topics.ts";

const MAX_TOPICS = 3;
const MAX_TRIES = 2;
/** A new skill whose description is this similar to an existing one replaces that one. */
const SAME_SKILL = 0.6;

const replySchema = z
  .object({
    name: z.optional(skillName),
    description: z.optional(skillDescription),
    body: z.optional(text),
    skip: z.optional(z.string()),
  })
  .check(
    z.refine(
      ({ name, description, body, skip }) => !!skip?.trim() || !!(name && description && body),
      "give name, description and body, or skip",
    ),
  );

/** Kept in the state folder, and never committed. */
interface Ledger {
  /** By topic: its `lastSeen` when the author last looked at it. */
  considered: Record<string, number>;
  /** Skills that were written, and still wait for their commit. */
  uncommitted: string[];
}

function ledgerFile(project: Project): string {
  return join(project.stateFolder, "skills.json");
}

export function readLedger(project: Project): Ledger {
  return readJson<Ledger>(ledgerFile(project)) ?? { considered: {}, uncommitted: [] };
}

export function changeLedger(project: Project, change: (ledger: Ledger) => void): void {
  withStateLock(project, () => {
    const ledger = readLedger(project);
    change(ledger);
    writeJson(ledgerFile(project), ledger);
  });
}

/** The top few topics that have new evidence since the author last saw them. */
export async function dueTopics(registry: Registry): Promise<RankedTopic[]> {
  const { skills } = readSkills(registry.project);
  const { considered } = readLedger(registry.project);
  // A fresh clone has no ledger, so use the skills' own topics. A signal is always due there.
  const isDue = ({ key, lastSeen, source }: RankedTopic): boolean =>
    key in considered
      ? lastSeen > (considered[key] ?? 0)
      : source === "signal" || !skills.some(({ topics }) => topics.includes(key));
  return (await findTopics(registry, skills)).filter(isDue).slice(0, MAX_TOPICS);
}

export interface Authored {
  topic: string;
  what: "created" | "improved" | "skipped";
  skill?: string;
  /** Why it was skipped. */
  reason?: string;
  /** A command that restores the earlier version. */
  restore_command?: string | undefined;
}

export async function authorSkills(
  tools: ReadOnlyTools,
  topics: Topic[],
): Promise<Answer<Authored[]>> {
  const authored: Authored[] = [];
  for (const topic of topics) {
    const answer = await authorSkill(tools, topic);
    if (!answer.ok) {
      const written = authored.flatMap(({ skill, restore_command }) =>
        skill && restore_command ? `${skill} (earlier version: ${restore_command})` : (skill ?? []),
      );
      if (written.length > 0) {
        tools.record.warn(`Written and in use, but not committed yet: ${written.join(", ")}.`);
      }
      return answer;
    }
    authored.push(answer.reply);
  }
  return { ok: true, reply: authored };
}

type Written = Pick<Skill, "name" | "description" | "body">;

async function authorSkill(tools: ReadOnlyTools, topic: Topic): Promise<Answer<Authored>> {
  const { project } = tools.track;
  const { skills } = readSkills(project);
  let closest =
    ownSkill(skills, topic) ?? skillsAbout(skills, `${topic.title} ${topic.evidence.join(" ")}`)[0];

  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const answer = await askAuthor(tools, topic, closest);
    if (!answer.ok) return answer;
    const { name, description, body, skip = "" } = answer.reply;
    if (!name || !description || !body) return recordInLedger(project, topic, skipped(topic, skip));

    const written = {
      name,
      description: oneLine(description, 1024),
      body: redact(withoutControls(body)).trim(),
    };
    const earlier = skillToReplace(project, topic, written);
    if (!earlier && isFile(skillFile(project, name))) {
      const reason = `${name} exists, but cannot be read. Fix or remove it.`;
      return { ok: true, reply: skipped(topic, reason) };
    }
    // Only replace text that the author has seen. It may have named another skill, or the user may
    // have edited the skill during the call; in those cases it is asked again.
    if (!earlier || earlier.body === closest?.body) {
      return recordInLedger(project, topic, await writeSkill(project, topic, written, earlier));
    }
    closest = earlier;
  }
  return {
    ok: true,
    reply: skipped(topic, `it would replace text in ${closest?.name} that the author has not seen`),
  };
}

function ownSkill(skills: Skill[], { key }: Topic): Skill | undefined {
  return skills.find(({ topics }) => topics.includes(key));
}

function skillToReplace(project: Project, topic: Topic, written: Written): Skill | undefined {
  const { skills } = readSkills(project);
  const isSame = ({ description }: Skill): boolean =>
    jaccard(new Set(termsIn(description)), new Set(termsIn(written.description))) >= SAME_SKILL;
  return (
    skills.find(({ name }) => name === written.name) ??
    ownSkill(skills, topic) ??
    skills.find(isSame)
  );
}

function skipped(topic: Topic, reason: string): Authored {
  return { topic: topic.title, what: "skipped", reason: oneLine(reason) };
}

function recordInLedger(project: Project, topic: Topic, authored: Authored): Answer<Authored> {
  changeLedger(project, ({ considered, uncommitted }) => {
    considered[topic.key] = topic.lastSeen;
    if (authored.skill && !uncommitted.includes(authored.skill)) uncommitted.push(authored.skill);
  });
  return { ok: true, reply: authored };
}

function askAuthor(
  tools: ReadOnlyTools,
  topic: Topic,
  closest: Skill | undefined,
): Promise<Answer<z.infer<typeof replySchema>>> {
  const { project } = tools.track;
  const { skills } = readSkills(project);
  const related = searchMemory(project, `${topic.title} ${topic.evidence.join(" ")}`, 5);
  const evidence = [
    ...topic.evidence,
    ...related.map(({ observation }) => `From memory: ${observation.text}`),
  ];
  const prompt = renderPrompt(project, "skill-author", {
    topic: topic.title,
    evidence: bullets(evidence.map((line) => oneLine(line, 2000))) || NONE,
    skills:
      bullets(skills.map(({ name, description }) => `${name}: ${oneLine(description)}`)) || NONE,
    closest: closest
      ? `<skill name="${closest.name}">\n${clip(closest.body, 32 * KIB)}\n</skill>`
      : NONE,
  });

  return tools.readers.askForData({
    role: "skill-author",
    prompt,
    schema: replySchema,
    once: `skill ${topic.key} ${hashOf(closest?.body ?? "")}`,
  });
}

async function writeSkill(
  project: Project,
  topic: Topic,
  written: Written,
  earlier: Skill | undefined,
): Promise<Authored> {
  const nameHoldsSecret = redact(written.name) !== written.name;
  const newName = nameHoldsSecret ? `skill-${hashOf(topic.key).slice(0, 6)}` : written.name;
  const name = earlier?.name ?? newName;
  const purpose = {
    topics: [topic.key],
    failureClasses: topic.failureClass ? [topic.failureClass] : [],
    taskTypes: topic.taskType ? [topic.taskType] : [],
  };

  const file = skillFile(project, name);
  const content = skillContent(project, { ...written, ...purpose, name }, earlier);
  const restore_command = await saveFiles(
    project,
    [file],
    `the skill ${name}, before it was improved`,
  );
  writeAtomic(file, content);
  backUp(project, [file]);
  return {
    topic: topic.title,
    what: earlier ? "improved" : "created",
    skill: name,
    restore_command,
  };
}
