// Reads and writes an observation: one lesson, stored as Markdown with front matter.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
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

/** Each scope, and the folder in .loop/memory that holds its observations. */
const SCOPE_FOLDERS = { project: "products", track: "suites", task: "tasks" } as const;
export type Scope = keyof typeof SCOPE_FOLDERS;
export const SCOPES = Object.keys(SCOPE_FOLDERS) as Scope[];

export const INITIAL_TRUST = 0.5;

const TRUST_WANTED = "a number from 0 to 1";

const frontMatterSchema = z.object({
  title: text,
  trust: z._default(
    z.number(TRUST_WANTED).check(z.gte(0, TRUST_WANTED), z.lte(1, TRUST_WANTED)),
    INITIAL_TRUST,
  ),
  confirmations: z._default(wholeNumber(0), 0),
  contradictions: z._default(wholeNumber(0), 0),
  created_at: z.optional(text),
  updated_at: z.optional(text),
  track: z.optional(text),
  task: z.optional(text),
  /** The task or goal that the lesson came from. Searches cover this text too. */
  learned_from: z.optional(text),
});

export type FrontMatter = z.infer<typeof frontMatterSchema>;

export interface Observation extends FrontMatter {
  /** The file's name without ".md". */
  id: string;
  scope: Scope;
  file: string;
  text: string;
}

const SIZE_LIMIT = 64 * KIB;

function memoryFolder(project: Project): string {
  return join(project.loopFolder, "memory");
}

export function scopeFolder(project: Project, scope: Scope): string {
  return join(memoryFolder(project), SCOPE_FOLDERS[scope]);
}

const OPTIONAL_KEYS = ["created_at", "updated_at", "track", "task", "learned_from"] as const;
const KEYS = ["title", "trust", "confirmations", "contradictions", ...OPTIONAL_KEYS] as const;

/** Writes the keys in a fixed order with JSON values, which is the form `parseGenerated` reads. */
export function observationText(front: FrontMatter, body: string): string {
  const lines = KEYS.flatMap((key) =>
    front[key] === undefined ? [] : `${key}: ${JSON.stringify(front[key])}`,
  );
  return withFrontMatter(lines.join("\n"), body);
}

const QUOTED = String.raw`("(?:[^"\\\x00-\x1F\uFFFD]|\\["\\])+")`;
const GENERATED_FILE = new RegExp(
  String.raw`^---\ntitle: ${QUOTED}\ntrust: (1|0|0\.\d+)\nconfirmations: (0|[1-9]\d*)\ncontradictions: (0|[1-9]\d*)\n${OPTIONAL_KEYS.map((key) => `(?:${key}: ${QUOTED}\n)?`).join("")}---\n([^\r\uFFFD]*)$`,
);

/**
 * Reads a file that is exactly as `observationText` wrote it. The YAML parser, which reads all
 * other files, takes seconds for 10,000 observations, and even a dry run reads them all.
 */
function parseGenerated(content: string): (FrontMatter & { text: string }) | undefined {
  const found = GENERATED_FILE.exec(content);
  if (!found) return undefined;
  const entries = KEYS.map((key, at) => [key, found[at + 1] && JSON.parse(found[at + 1] ?? "")]);
  return { ...Object.fromEntries(entries), text: found.at(-1)?.trim() ?? "" };
}

export function parseObservationFile(project: Project, file: string): FrontMatterFile<FrontMatter> {
  return readFrontMatter(readFileSync(file), displayPath(project, file), frontMatterSchema);
}

/** Returns undefined if the file is gone, and throws if it is invalid. */
export function readObservation(
  project: Project,
  scope: Scope,
  file: string,
): Observation | undefined {
  const content = unlessMissing(() => readFileSync(file, "utf8"));
  if (content === undefined) return undefined;
  if (content.length > SIZE_LIMIT) {
    throw new InputError("the observation is over 64 KiB", "Shorten it, or make it a skill.", {
      file: displayPath(project, file),
    });
  }

  const place = { id: basename(file).slice(0, -".md".length), scope, file };
  const generated = parseGenerated(content);
  if (generated) return { ...generated, ...place };
  const { value, body } = parseObservationFile(project, file);
  return { ...value, text: body, ...place };
}
