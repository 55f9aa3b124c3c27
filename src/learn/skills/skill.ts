// Skills, in the Agent Skills format: a folder with a SKILL.md, which other agents can load too.

import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stringify } from "yaml";
import * as z from "zod/mini";
import { readFrontMatter, withFrontMatter } from "../../store/front-matter.ts";
import type { TrackPaths } from "../../store/paths.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { text } from "../../store/settings/fields.ts";
import { InputError } from "../../system/errors.ts";
import { isFile, listFolder } from "../../system/files.ts";
import { clip, KIB, oneLine, paragraphs } from "../../system/text.ts";
import { scoreTexts } from "../bm25.ts";
import { skippedBecause } from "../skipped.ts";
import { foldText, wordsIn } from "../words.ts";

const NAME_WANTED = "at most 64 lower-case letters, digits and single hyphens";
export const skillName = z
  .string()
  .check(z.maxLength(64, NAME_WANTED), z.regex(/^[a-z0-9]+(-[a-z0-9]+)*$/, NAME_WANTED));
export const skillDescription = text.check(z.maxLength(1024, "at most 1,024 characters"));

const frontMatterSchema = z.object({
  name: skillName,
  description: skillDescription,
  metadata: z.optional(z.record(z.string(), z.unknown())),
});

/** The format allows only strings in `metadata`, so these lists are stored comma-separated. */
const METADATA = {
  topics: "trackloop-topics",
  failureClasses: "trackloop-failure-classes",
  taskTypes: "trackloop-task-types",
};

/** What a skill was written for. */
export type Purpose = Record<keyof typeof METADATA, string[]>;

export interface Skill extends Purpose {
  name: string;
  description: string;
  body: string;
  file: string;
}

const MAX_LOADED = 3;
const BODY_LIMIT = 6 * KIB;

export function skillsFolder(project: Project): string {
  return join(project.loopFolder, "skills");
}

export function skillFile(project: Project, name: string): string {
  return join(skillsFolder(project), name, "SKILL.md");
}

function parseSkill(project: Project, file: string, bytes: Buffer): Skill {
  const { value, body } = readFrontMatter(bytes, displayPath(project, file), frontMatterSchema);
  const { name, description, metadata = {} } = value;
  const folder = basename(dirname(file));
  if (name !== folder) {
    throw new InputError(
      `name is "${name}", but the folder is "${folder}"`,
      "Make them the same.",
      { file: displayPath(project, file) },
    );
  }

  const list = (key: keyof Purpose): string[] =>
    String(metadata[METADATA[key]] ?? "")
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  return {
    name,
    description,
    body,
    file,
    topics: list("topics"),
    failureClasses: list("failureClasses"),
    taskTypes: list("taskTypes"),
  };
}

export function readSkills(project: Project): { skills: Skill[]; faults: string[] } {
  const skills: Skill[] = [];
  const faults: string[] = [];
  for (const file of listFolder(skillsFolder(project))
    .sort()
    .map((name) => skillFile(project, name))
    .filter(isFile)) {
    try {
      skills.push(parseSkill(project, file, readFileSync(file)));
    } catch (error) {
      faults.push(skippedBecause(project, file, error));
    }
  }
  return { skills, faults };
}

/** Builds a SKILL.md. If there is an `earlier` version, its other keys and purposes are kept. */
export function skillContent(
  project: Project,
  skill: Omit<Skill, "file">,
  earlier: Skill | undefined,
): Buffer {
  const { name, description, body } = skill;
  const file = skillFile(project, name);
  const old = earlier && readFrontMatter(readFileSync(file), name, frontMatterSchema);
  const metadata = { ...old?.value.metadata };
  for (const key of Object.keys(METADATA) as (keyof Purpose)[]) {
    const items = new Set([...(earlier?.[key] ?? []), ...skill[key]]);
    if (items.size > 0) metadata[METADATA[key]] = [...items].join(", ");
  }

  const keys = { name, description, metadata };
  const bytes = old
    ? old.edited(keys, body)
    : Buffer.from(withFrontMatter(stringify(keys, { lineWidth: 0 }), body));
  parseSkill(project, file, bytes); // throws if the new file could not be loaded
  return bytes;
}

/**
 * The skills whose name and description share two terms with the query, or whose name is a word of
 * the query. Best first.
 */
export function skillsAbout(skills: Skill[], query: string): Skill[] {
  const texts = skills.map(({ name, description }) => foldText(`${name} ${description}`));
  const matches = scoreTexts(texts, query);
  const words = new Set(wordsIn(query));
  return skills
    .map((skill, at) => ({ skill, score: 0, sharedTerms: 0, ...matches[at] }))
    .filter(({ skill, sharedTerms }) => sharedTerms > 1 || words.has(skill.name))
    .sort((a, b) => b.score - a.score)
    .map(({ skill }) => skill);
}

/** The skills that match the query, followed by those written for this type of task. */
export function matchingSkills(skills: Skill[], query: string, taskType: string): Skill[] {
  const forType = skills.filter(({ taskTypes }) => taskTypes.includes(taskType));
  return [...new Set([...skillsAbout(skills, query), ...forType])].slice(0, MAX_LOADED);
}

export function skillForPrompt(
  { project, checkout }: TrackPaths,
  { name, description, body, file }: Skill,
): string {
  // A private checkout lacks a skill that is newer than its branch.
  const path = checkout === project ? displayPath(project, file) : file;
  const rest = body.length > BODY_LIMIT && `It is cut short here. Read ${path} for the whole.`;
  return `<skill name="${name}">\n${paragraphs(oneLine(description, 1024), clip(body, BODY_LIMIT), rest)}\n</skill>`;
}
