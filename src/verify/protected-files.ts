import { dirname, join } from "node:path";
import type { Journal } from "../store/journal.ts";
import type { TrackPaths } from "../store/paths.ts";
import { displayPath } from "../store/project.ts";
import { overridesFolder } from "../store/templates.ts";
import {
  foldersUpFrom,
  followLinks,
  isFile,
  isInside,
  isLink,
  listFolder,
  TEMPORARY_SUFFIX,
  walkFiles,
} from "../system/files.ts";
import { filesMatching } from "./files-matching.ts";

/** The files that may not change while an agent or its checks run, as absolute paths. */
export function protectedFiles({ paths, entry }: Journal): string[] {
  const { project } = paths;
  return [
    project.registryFile,
    paths.meta,
    paths.goal,
    paths.completion,
    ...filesIn(overridesFolder(project)),
    ...entry.guarded,
    ...hookFiles(paths),
    ...matching(paths, entry.protect),
  ].filter((file) => !file.endsWith(TEMPORARY_SUFFIX));
}

/** Writing through a link changes its target, so that is protected too. */
export function linkTargets(files: string[]): string[] {
  return files.filter(isLink).map(followLinks).filter(isFile);
}

/** The symlinks among these files' parent folders. Replacing one replaces every file below it. */
export function linksAbove(root: string, files: string[]): string[] {
  const parents = new Set(files.map(dirname));
  const folders = new Set([...parents].flatMap(foldersUpFrom));
  return [...folders].filter((folder) => isInside(root, folder) && isLink(folder));
}

/** Lists the folder first, because `walkFiles` would not follow the folder if it is a symlink. */
function filesIn(folder: string, skip?: (path: string) => boolean): string[] {
  return listFolder(folder).flatMap((name) => walkFiles(join(folder, name), skip));
}

/** The git hooks. Hooks that are part of the project are protected in the agent's checkout. */
function hookFiles({ project, checkout }: TrackPaths): string[] {
  const { repository } = project;
  const folder = repository?.hooksFolder;
  // People switch hooks off with core.hooksPath=/dev/null, or with an empty value.
  if (!folder || folder === "/dev/null" || isInside(folder, project.root)) return [];
  // Husky's hooks only call the scripts one folder up.
  const scripts = folder.endsWith("/.husky/_") ? dirname(folder) : folder;
  const isTracked = isInside(repository.top, scripts) && !isInside(repository.gitFolder, scripts);
  const inCheckout = isTracked ? join(checkout.root, displayPath(project, scripts)) : scripts;
  return filesIn(inCheckout, (file) => file.endsWith(".sample"));
}

function matching(paths: TrackPaths, patterns: string[]): string[] {
  const written = [paths.artifacts, paths.history, paths.next, paths.reflection];
  return filesMatching(paths.checkout.root, patterns).filter(
    (file) => !written.some((own) => isInside(own, file)),
  );
}
