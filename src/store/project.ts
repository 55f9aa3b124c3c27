import { readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { decodeText } from "../system/encoding.ts";
import { InputError } from "../system/errors.ts";
import { foldersUpFrom, isFile, isFolder, listFolder, lstatIfPresent } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { hashOf } from "../system/hash.ts";
import { latestVersion } from "./versions-file.ts";

/** Defined here and not in journal.ts, because `stateFolderOf` has to look for open journals. */
export const JOURNAL_FOLDER = "attempt";
export const JOURNAL_ENTRY = "attempt.jsonl";

export interface Repository {
  top: string;
  gitFolder: string;
  objectsFolder: string;
  hooksFolder: string;
  objectFormat: string;
  /** `core.ignoreCase`, which git sets on file systems such as that of macOS. */
  ignoresCase?: boolean;
  /** For a private checkout, the user's repository that it was made from. */
  origin?: Repository | undefined;
}

/** The part of .git that all of a repository's worktrees share. */
export function commonFolderOf({ objectsFolder }: Repository): string {
  return dirname(objectsFolder);
}

/** A folder with a tracks.yaml. All paths are absolute. */
export interface Project {
  root: string;
  registryFile: string;
  tracksFolder: string;
  loopFolder: string;
  /**
   * Holds locks, journals and the backup. It is outside the working tree, safe from `git clean`.
   */
  stateFolder: string;
  repository: Repository | undefined;
}

/** The nearest project at or above `start`. */
export async function findProject(start: string): Promise<Project> {
  const folder = existingFolder(start);
  const root = foldersUpFrom(folder).find((above) => isFile(join(above, "tracks.yaml")));
  if (root === folder) return projectAt(folder);

  // An agent may have deleted tracks.yaml just before a crash. Its journal then marks the root.
  const repository = await findRepository(folder);
  for (const above of foldersUpFrom(folder)) {
    if (above === root) return projectAt(root);
    const project = describe(above, repository);
    if (hasOpenAttempt(project.stateFolder)) return project;
  }
  throw new InputError(
    `tracks.yaml not found in ${folder} or any folder above it`,
    "Run `trackloop init` to set this folder up, or point to a project with `-C DIR`.",
  );
}

export async function projectAt(start: string): Promise<Project> {
  const root = existingFolder(start);
  return describe(root, await findRepository(root));
}

/** The path relative to the project's root, as messages show it. */
export function displayPath(project: Project, path: string): string {
  return relative(project.root, path) || ".";
}

/**
 * Whether a root-relative path is trackloop's own state, and so never an agent's work. Not all of
 * tracks/ is: a project may keep its own source there.
 */
export function isOwnPath({ tracksFolder }: Pick<Project, "tracksFolder">, path: string): boolean {
  const [folder = "", id, inside] = path.split("/");
  if (folder !== "tracks") return id !== undefined && [".loop", ".learnings"].includes(folder);
  return id && inside !== undefined ? isTrackFolder(tracksFolder, id) : id === ".gitignore";
}

export function isTrackFolder(tracksFolder: string, id: string): boolean {
  // tracks.yaml is searched as text, because an agent may have left it malformed.
  const registry = join(tracksFolder, "..", "tracks.yaml");
  return isFile(join(tracksFolder, id, "meta.yaml")) && textOf(registry).includes(id.normalize());
}

function textOf(file: string): string {
  return isFile(file) ? decodeText(readFileSync(file)).text.normalize() : "";
}

export function learningsFolder({ root }: Project): string {
  return join(root, ".learnings");
}

export function userStateFolder(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "trackloop");
}

function existingFolder(path: string): string {
  if (isFolder(path)) return realpathSync.native(path);
  throw new InputError(`${resolve(path)} is not a folder`, "Check the path given with -C.");
}

function describe(root: string, repository: Repository | undefined): Project {
  return {
    root,
    registryFile: join(root, "tracks.yaml"),
    tracksFolder: join(root, "tracks"),
    loopFolder: join(root, ".loop"),
    stateFolder: stateFolderOf(root, repository),
    repository,
  };
}

function stateFolderOf(root: string, repository: Repository | undefined): string {
  const outside = join(userStateFolder(), "projects", hashOf(root));
  // An agent may run `git init`. The lock and journal of that attempt must still be found.
  if (!repository || hasOpenAttempt(outside)) return outside;
  const below = relative(repository.top, root);
  return join(repository.gitFolder, "trackloop", below ? `at-${hashOf(below)}` : "top");
}

function hasOpenAttempt(stateFolder: string): boolean {
  const tracks = join(stateFolder, "tracks");
  return listFolder(tracks).some((id) =>
    latestVersion(join(tracks, id, JOURNAL_FOLDER, JOURNAL_ENTRY)),
  );
}

export async function findRepository(cwd: string): Promise<Repository | undefined> {
  const marker = foldersUpFrom(cwd).find((folder) => lstatIfPresent(join(folder, ".git")));
  if (!marker) return undefined;

  const questions = ["--show-toplevel", "--absolute-git-dir", "--show-object-format"];
  const paths = ["--git-path", "objects", "--git-path", "hooks"];
  const answer = await tryGit(["rev-parse", ...questions, ...paths], { cwd });
  if (answer.stderr.includes("not a git repository")) return undefined;
  const [top, gitFolder, objectFormat, objects, hooks] = answer.stdout.split("\n");
  if (answer.exitCode !== 0 || !top || !gitFolder || !objectFormat || !objects || !hooks) {
    // Going on as if there were no repository would silently switch the test guard off.
    throw new InputError(
      `git cannot open the repository in ${marker}: ${answer.stderr.trim()}`,
      "Fix that, so that `git status` works here, and run again.",
    );
  }
  if (cwd !== top && (await ignoresFolder(cwd))) return undefined;
  const [objectsFolder, hooksFolder] = [resolve(cwd, objects), resolve(cwd, hooks)];
  const setting = await tryGit(["config", "--bool", "--default=false", "core.ignoreCase"], { cwd });
  const ignoresCase = setting.stdout === "true";
  return { top, gitFolder, objectFormat, ignoresCase, objectsFolder, hooksFolder };
}

/** A project in an ignored folder, say under a repository of dotfiles, is outside git. */
async function ignoresFolder(folder: string): Promise<boolean> {
  const args = ["check-ignore", "-q", "--", `./${basename(folder)}`];
  return (await tryGit(args, { cwd: dirname(folder) })).exitCode === 0;
}
