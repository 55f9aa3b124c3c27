// `prettier --check .` reads every Markdown, YAML and JSON file that the root's ignore files do not
// name. Without entries there, the records that a run writes would turn that check red.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../store/project.ts";
import { readRegistry } from "../store/registry.ts";
import { withStateLock } from "../store/state-lock.ts";
import { foldersUpFrom, isFile, isInside, listFolder } from "../system/files.ts";
import { MIB, readClipped } from "../system/text.ts";
import { readManifest } from "./test-guard/manifests.ts";

const PRETTIER_IGNORE = ".prettierignore";

const HEADING = "# trackloop keeps rewriting these. To have one checked, comment it out.";
const PRETTIER_FILE = /^(\.prettierrc(\..+)?|prettier\.config\..+|\.prettierignore)$/;
/** Files that may run Prettier in a project that has no settings for it. */
const COMMAND_FILES = ["Makefile", "justfile", ".pre-commit-config.yaml"];

/**
 * In a project that uses Prettier, appends trackloop's own paths to .prettierignore. Returns the
 * lines that it added. `checks` are the check commands of the project's tracks.
 */
export function ignoreOwnFilesInPrettier(project: Project, checks: string[] = []): string[] {
  if (!checks.some(namesPrettier) && !usesPrettier(project)) return [];
  const file = join(project.root, PRETTIER_IGNORE);
  return withStateLock(project, () => {
    const text = readClipped(file, MIB);
    const listed = new Set(text.split("\n").map(barePath));
    const missing = ownPaths(project).filter(
      (path) => !listed.has(barePath(path)) && !listed.has(path.split("/")[1] ?? ""),
    );
    if (missing.length === 0) return [];

    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const lines = [
      ...(text && !text.endsWith("\n") ? [""] : []),
      ...(text.includes(HEADING) ? [] : [...(text ? [""] : []), HEADING]),
      ...missing,
    ];
    appendFileSync(file, lines.join(newline) + newline);
    return missing;
  });
}

/** What to tell the user about the lines that were added. */
export function describeIgnored(added: string[]): string {
  return `Added ${added.join(", ")} to ${PRETTIER_IGNORE}, since trackloop keeps rewriting them. Commit it with tracks.yaml.`;
}

/** A package in a monorepo often has Prettier from a folder above it. */
function usesPrettier({ root, repository }: Project): boolean {
  return foldersUpFrom(root)
    .filter((folder) => isInside(repository?.top ?? root, folder))
    .some(
      (folder) =>
        listFolder(folder).some((name) => PRETTIER_FILE.test(name)) ||
        packageUsesPrettier(join(folder, "package.json")) ||
        COMMAND_FILES.some((name) => namesPrettier(readClipped(join(folder, name), MIB))),
    );
}

function packageUsesPrettier(file: string): boolean {
  const { prettier, dependencies, devDependencies, scripts } = readManifest(file);
  return (
    prettier !== undefined ||
    [dependencies, devDependencies].some((names) => Object.hasOwn(names ?? {}, "prettier")) ||
    namesPrettier(JSON.stringify(scripts ?? {}))
  );
}

function namesPrettier(text: string): boolean {
  return /\bprettier\b/.test(text);
}

function ownPaths(project: Project): string[] {
  const { ids } = readRegistry(project);
  const isOurs = (name: string): boolean =>
    ids.includes(name) || name.startsWith(".") || looksLikeTrack(join(project.tracksFolder, name));
  // The project may keep source of its own in tracks/, and that must still be checked.
  const tracks = listFolder(project.tracksFolder).every(isOurs)
    ? ["/tracks/"]
    : ids.map((id) => `/tracks/${id.replace(/[*?[\]]/g, "\\$&")}/`);
  return ["/tracks.yaml", ...tracks, "/.loop/", "/.learnings/", "/.checkpoint.json"];
}

/** Recognises the folder of a track that is no longer listed in tracks.yaml. */
function looksLikeTrack(folder: string): boolean {
  return isFile(join(folder, "meta.yaml")) && isFile(join(folder, "current.md"));
}

/** Strips `#` and `!` too, so that a line that the user disabled is not added again. */
function barePath(line: string): string {
  return line.trim().replace(/^[#!]?\s*\/?|\/\**$/g, "");
}
