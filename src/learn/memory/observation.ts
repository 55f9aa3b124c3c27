// One observation's file.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import {
  type FrontMatterFile,
  readFrontMatter,
  withFrontMatter,
} from "../../store/front-matter.ts";
import { displayPath, type Project } from "../../store/project.ts";
import { text, wholeNumber } from "../../store/settings/fields.ts";
import { InputError, unlessMissing } from "../../system/errors.ts";
import { KIB } from "../../system/text.ts";

/** How far an observation reaches, and the folder that says so. */
export const SCOPE_FOLDERS = { project: "products", track: "suites", task: "tasks" } as const;
export type Scope = keyof typeof SCOPE_FOLDERS;

export const FIRST_TRUST = 0.5;

const TRUST_WANTED = "a number from 0 to 1";

const frontMatterSchema = z.object({
  title: text,
  trust: z._default(
    z.number(TRUST_WANTED).check(z.gte(0, TRUST_WANTED), z.lte(1, TRUST_WANTED)),
    FIRST_TRUST,
  ),
  confirmations: z._default(wholeNumber(0), 0),
  contradictions: z._default(wholeNumber(0), 0),
  created_at: z.optional(text),
  updated_at: z.optional(text),
  track: z.optional(text),
  task: z.optional(text),
  /** The task or goal that taught it. It is searched too. */
  learned_from: z.optional(text),
});

export type FrontMatter = z.infer<typeof frontMatterSchema>;

export interface Observation extends FrontMatter {
  /** The file's name, less ".md". */
  id: string;
  scope: Scope;
  file: string;
  text: string;
}

const SIZE_LIMIT = 64 * KIB;
/** Given a bare "utf8", Node builds such an object for each of thousands of files. */
const AS_TEXT = { encoding: "utf8" } as const;

export function memoryFolder(project: Project): string {
  return join(project.loopFolder, "memory");
}

/** Every value is quoted, so that `readOurs` needs no YAML parser. */
export function observationText(
  { title, trust, confirmations, contradictions, ...rest }: FrontMatter,
  body: string,
): string {
  const { created_at, updated_at, track, task, learned_from } = rest;
  const keys = {
    title,
    trust,
    confirmations,
    contradictions,
    created_at,
    updated_at,
    track,
    task,
    learned_from,
  };
  const lines = Object.entries(keys).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}: ${JSON.stringify(value)}`,
  );
  return withFrontMatter(lines.join("\n"), body);
}

const QUOTED = String.raw`("(?:[^"\\\n\uFFFD]|\\["\\])+")`;
const OPTIONAL_KEYS = ["created_at", "updated_at", "track", "task", "learned_from"];
const OURS = new RegExp(
  String.raw`^---\ntitle: ${QUOTED}\ntrust: (1|0|0\.\d+)\nconfirmations: (\d+)\ncontradictions: (\d+)\n${OPTIONAL_KEYS.map((key) => `(?:${key}: ${QUOTED}\n)?`).join("")}---\n([^\r\uFFFD]*)$`,
);

function unquoted(value: string | undefined): string | undefined {
  return value?.includes("\\") ? JSON.parse(value) : value?.slice(1, -1);
}

/** A file exactly as we write it. There may be thousands, and the parser is many times slower. */
function readOurs(content: string): (FrontMatter & { text: string }) | undefined {
  const found = OURS.exec(content);
  if (!found) return undefined;
  return {
    title: unquoted(found[1]) ?? "",
    trust: Number(found[2]),
    confirmations: Number(found[3]),
    contradictions: Number(found[4]),
    created_at: unquoted(found[5]),
    updated_at: unquoted(found[6]),
    track: unquoted(found[7]),
    task: unquoted(found[8]),
    learned_from: unquoted(found[9]),
    text: found[10]?.trim() ?? "",
  };
}

export function parseObservationFile(project: Project, file: string): FrontMatterFile<FrontMatter> {
  return readFrontMatter(readFileSync(file), displayPath(project, file), frontMatterSchema);
}

/** Undefined if the file is gone. A broken one is thrown. */
export function readObservation(
  project: Project,
  scope: Scope,
  file: string,
): Observation | undefined {
  const content = unlessMissing(() => readFileSync(file, AS_TEXT));
  if (content === undefined) return undefined;
  if (content.length > SIZE_LIMIT) {
    throw new InputError("the observation is over 64 KiB", "Shorten it, or make it a skill.", {
      file: displayPath(project, file),
    });
  }

  const place = { id: file.slice(file.lastIndexOf("/") + 1, -".md".length), scope, file };
  const ours = readOurs(content);
  if (ours) return Object.assign(ours, place);
  const { value, body } = parseObservationFile(project, file);
  return { ...value, text: body, ...place };
}
