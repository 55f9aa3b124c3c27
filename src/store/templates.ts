import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { InputError } from "../system/errors.ts";
import { listFolder } from "../system/files.ts";
import { nearestName, suggestName } from "../system/nearest.ts";
import { packageFile } from "../system/package.ts";
import { displayPath, type Project } from "./project.ts";
import { PROMPT_LIMIT, readUserText } from "./track.ts";

const PLACEHOLDER = /\{\{\s*([^{}\s]+)\s*\}\}/g;
const FRONT_MATTER = /^---\n[\s\S]*?\n---\n+/;

let builtIn: Map<string, string> | undefined;

/** Reads all templates on first use, because the agent may later delete trackloop's own folder. */
function builtInTemplates(): Map<string, string> {
  builtIn ??= new Map(
    listFolder(packageFile("prompts")).map((name) => [
      name,
      readFileSync(packageFile("prompts", name), "utf8"),
    ]),
  );
  return builtIn;
}

export function overridesFolder(project: Project): string {
  return join(project.loopFolder, "prompts");
}

/** Fills a prompt template. Values are inserted once, and never read as a template themselves. */
export function renderPrompt(
  project: Project,
  name: string,
  values: Record<string, string>,
): string {
  const template = readOverride(project, `${name}.md`) || builtInTemplates().get(`${name}.md`);
  if (!template) throw new Error(`the package has no template prompts/${name}.md`);
  const prompt = `${fill(template.replace(FRONT_MATTER, ""), values).trimEnd()}\n`;
  if (Buffer.byteLength(prompt) <= PROMPT_LIMIT) return prompt;
  throw new InputError(
    `the ${name} prompt would be over 4 MiB`,
    "Shorten current.md and completion.md: move the bulk into files that the agent is told to read.",
  );
}

/** Fills one of the files that `init` and `new` write. */
export function renderStarterFile(name: string, values: Record<string, string> = {}): string {
  return fill(readFileSync(packageFile("templates", name), "utf8"), values);
}

function fill(template: string, values: Record<string, string>): string {
  return template.replace(PLACEHOLDER, (_whole, key: string) => {
    const value = values[key];
    if (value === undefined) throw new Error(`no value was given for the placeholder {{${key}}}`);
    return value;
  });
}

/** Throws if a user's template is invalid. Returns a warning for each that overrides nothing. */
export function checkOverrides(project: Project): string[] {
  const names = [...builtInTemplates().keys()];
  return listFolder(overridesFolder(project)).flatMap((name) => {
    if (!name.endsWith(".md")) return [];
    if (!names.includes(name)) {
      return `.loop/prompts/${name} replaces no template. Did you mean "${nearestName(name, names)}"?`;
    }
    readOverride(project, name);
    return [];
  });
}

/** Reads a user's template, which may use only the placeholders of the built-in template. */
function readOverride(project: Project, name: string): string {
  const file = join(overridesFolder(project), name);
  const template = readUserText(project, file);
  const original = builtInTemplates().get(basename(file)) ?? "";
  const known = [...new Set([...original.matchAll(PLACEHOLDER)].map(([, key = ""]) => key))];
  for (const { 1: key = "", index } of template.matchAll(PLACEHOLDER)) {
    if (known.includes(key)) continue;
    const place = {
      file: displayPath(project, file),
      line: template.slice(0, index).split("\n").length,
    };
    throw new InputError(`unknown placeholder {{${key}}}`, suggestName(key, known), place);
  }
  return template;
}
