import { basename, join, resolve } from "node:path";
import { setUpProject } from "../../engine/set-up.ts";
import { findProject, projectAt } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { readableTracks } from "../../store/track.ts";
import { errorCode, InputError } from "../../system/errors.ts";
import { followLinks, isFile, isFolder, listEntries } from "../../system/files.ts";
import { shortList } from "../../system/text.ts";
import { changeCheckpoint, readCheckpoint } from "./checkpoint.ts";

const SCAN_DEPTH = 5;
const NEVER_SCANNED = /^(\..*|node_modules|vendor|venv|target)$/;

/** The file that marks a folder as a project. */
export type Marker = "tracks.yaml" | "AGENTS.md";

export interface Registration {
  path: string;
  added: boolean;
  created: string[];
  warnings: string[];
}

function markerIn(folder: string): Marker | undefined {
  const has = (name: string): boolean => isFile(join(folder, name));
  if (has("tracks.yaml")) return "tracks.yaml";
  return has("AGENTS.md") && has(".checkpoint.json") ? "AGENTS.md" : undefined;
}

function requireFolder(folder: string): void {
  if (!isFolder(folder)) throw new InputError(`${folder} is not a folder`, "Check the path.");
}

export async function addProject(folder: string): Promise<Registration> {
  requireFolder(folder);
  // Fail on a broken checkpoint file before anything is set up.
  readCheckpoint();
  const needsSetUp = markerIn(folder) === "AGENTS.md";
  const project = await (needsSetUp ? projectAt(folder) : findProject(folder));
  const path = project.root;
  if (!project.repository) {
    throw new InputError(
      `${path} is in no git repository, and ticks work in a worktree`,
      "Run `git init` there, and make a first commit.",
    );
  }
  const setUp = needsSetUp
    ? await setUpProject(project, { from: join(path, "AGENTS.md") })
    : undefined;

  const registry = readRegistry(project);
  const warnings = [...registry.warnings];
  if (!readableTracks(registry).some(({ settings }) => settings.workflow === "tasks")) {
    warnings.push(
      `${path} has no tasks track for ticks: \`./loop new ID --from PRD.md\` makes one.`,
    );
  }

  let added = false;
  changeCheckpoint((checkpoint) => {
    added = !checkpoint.projects.some((entry) => entry.path === path);
    return added ? { ...checkpoint, projects: [...checkpoint.projects, { path }] } : checkpoint;
  });
  return { path, added, created: setUp?.created ?? [], warnings };
}

/** `named` is a path relative to `cwd`, or a base name. The folder need not exist any more. */
export function removeProject(cwd: string, named: string): string {
  const paths = readCheckpoint().projects.map(({ path }) => path);
  const folder = followLinks(resolve(cwd, named));
  const matches = paths.includes(folder)
    ? [folder]
    : paths.filter((path) => basename(path) === named);
  const [path] = matches;
  if (!path) {
    throw new InputError(`${folder} is not registered`, "`./loop projects list` shows what is.");
  }
  if (matches.length > 1) {
    throw new InputError(`"${named}" could be ${shortList(matches)}`, "Give the whole path.");
  }
  changeCheckpoint((checkpoint) => ({
    ...checkpoint,
    ...(checkpoint.active_project === path && { active_project: null, consecutive_on_project: 0 }),
    projects: checkpoint.projects.filter((entry) => entry.path !== path),
  }));
  return path;
}

/** Follows no symlinks, and skips the inside of a project, where matches would be examples. */
export function scanForProjects(top: string): { path: string; marker: Marker }[] {
  requireFolder(top);
  const below = (path: string, depth: number): { path: string; marker: Marker }[] => {
    try {
      const marker = markerIn(path);
      if (marker) return [{ path, marker }];
      return (depth < SCAN_DEPTH ? listEntries(path) : [])
        .filter((entry) => entry.isDirectory() && !NEVER_SCANNED.test(entry.name))
        .flatMap((entry) => below(join(path, entry.name), depth + 1));
    } catch (error) {
      if (["EACCES", "EPERM"].includes(errorCode(error) ?? "")) return [];
      throw error;
    }
  };
  return below(followLinks(top), 0).sort((a, b) => a.path.localeCompare(b.path));
}
