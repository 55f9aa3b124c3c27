// Saves files and commits before trackloop overwrites or removes them, so that no work is lost.

import { randomBytes } from "node:crypto";
import { dirname, join, relative } from "node:path";
import type { Project, Repository } from "../store/project.ts";
import {
  copyAtomic,
  flush,
  followLinks,
  isFile,
  isInside,
  isLink,
  lstatIfPresent,
} from "../system/files.ts";
import { git, gitLines, gitList, NO_HOOKS } from "../system/git.ts";
import { shellLine } from "../system/shell.ts";
import { indexInfo } from "./change.ts";
import { commitAsTrackloop, withTemporaryIndex } from "./commit.ts";

/**
 * Keeps these files exactly as they are now, and returns the shell command that brings them back;
 * undefined if none of them exists. Files of a private checkout come back in the user's folder.
 */
export async function saveFiles(
  project: Project,
  files: string[],
  reason: string,
): Promise<string | undefined> {
  const { repository } = project;
  // Files that are reached through one of these links are not overwritten, so they need no saving.
  const links = files.filter(isLink);
  const isBehindLink = (file: string): boolean =>
    links.some((link) => link !== file && isInside(link, file));
  const present = files.filter((file) => (isLink(file) || isFile(file)) && !isBehindLink(file));

  const forGit = new Set(repository ? present.filter((file) => gitCanHold(repository, file)) : []);
  const commands = saveAsCopies(
    project,
    present.filter((file) => !forGit.has(file)),
  );
  if (repository && forGit.size > 0) {
    commands.unshift(await saveInGit(repository, [...forGit], reason));
  }
  return commands.join(" && ") || undefined;
}

export const SAVED_REFS = "refs/trackloop/saved";

function timestampOf(date: Date): string {
  return date.toISOString().replace(/[-:]|\.\d+/g, "");
}

function newName(): string {
  return `${timestampOf(new Date())}-${randomBytes(3).toString("hex")}`;
}

/** Keeps a commit that is about to leave its branch, and returns the ref. */
export async function saveCommit(repository: Repository, sha: string): Promise<string> {
  const { top } = repository.origin ?? repository;
  const ref = `${SAVED_REFS}/${newName()}-commits`;
  await git(["update-ref", ref, sha], { cwd: top, config: [NO_HOOKS] });
  return ref;
}

/**
 * The restore commands for files saved since `since`. A crash may have kept them off the screen.
 */
export async function savedSince({ root, repository }: Project, since: Date): Promise<string[]> {
  if (!repository) return [];
  const refs = await gitLines(["for-each-ref", "--format=%(refname)", SAVED_REFS], { cwd: root });
  return refs
    .filter((ref) => ref >= `${SAVED_REFS}/${timestampOf(since)}` && !ref.endsWith("-commits"))
    .map(restoreCommand);
}

function restoreCommand(ref: string): string {
  return shellLine(["git", "restore", "--overlay", `--source=${ref}`, "--", ":/"]);
}

function gitCanHold({ top }: Repository, file: string): boolean {
  const inTree = isInside(top, file) && !relative(top, file).split("/").includes(".git");
  return inTree && followLinks(file) === file && !isLink(file) && !/[\r\n]/.test(file);
}

async function saveInGit(repository: Repository, files: string[], reason: string): Promise<string> {
  const { top, origin = repository } = repository;
  const paths = files.map((file) => relative(top, file));
  // The user's repository does the work: an agent may have broken the checkout's own.
  const env = { GIT_DIR: origin.gitFolder, GIT_WORK_TREE: top };
  const config = ["core.safecrlf=false"];
  const ref = `${SAVED_REFS}/${newName()}`;
  await withTemporaryIndex({ cwd: top, env, config }, undefined, async (options) => {
    const run = (args: string[], input?: string): Promise<string> =>
      git(args, { ...options, input });
    // `git restore` will pass a file through its filter, which may be what encrypts it. Every other
    // file is kept byte for byte.
    const attributes = await gitList(["check-attr", "-z", "--stdin", "filter"], {
      ...options,
      input: paths.join("\0"),
    });
    const filtered = paths.filter(
      (_, at) => !/^un(specified|set)$/.test(attributes[3 * at + 2] ?? ""),
    );
    const plain = paths.filter((path) => !filtered.includes(path));
    const ids = await run(
      ["hash-object", "-w", "--no-filters", "--stdin-paths"],
      plain.map((path) => `${join(top, path)}\n`).join(""),
    );
    const entries = ids
      .split("\n")
      .slice(0, plain.length)
      .map((id, at) => {
        const path = plain[at] ?? "";
        const isProgram = (lstatIfPresent(join(top, path))?.mode ?? 0) & 0o100;
        return { path, after: `${isProgram ? "100755" : "100644"}:${id}` };
      });
    await run(["update-index", "--add", "-z", "--index-info"], indexInfo(entries, 0));
    await run(
      ["update-index", "--add", "-z", "--stdin"],
      filtered.map((path) => `${path}\0`).join(""),
    );

    const tree = await run(["write-tree"]);
    const commit = await commitAsTrackloop(options, { tree, message: `Saved: ${reason}` });
    await run(["update-ref", ref, commit]);
  });
  return restoreCommand(ref);
}

/** A new folder for copies, in the state folder, where no push takes them along. */
export function newSavedFolder({ stateFolder }: Project): string {
  return join(stateFolder, "saved", newName());
}

export function copyBackCommand(folder: string, target: string): string {
  return shellLine(["cp", "-RPf", `${folder}/.`, target]);
}

/** Saves files that git cannot or should not hold. Returns the commands that restore them. */
export function saveAsCopies(project: Project, files: string[]): string[] {
  const { root, repository } = project;
  const saved = newSavedFolder(project);
  const top = repository?.top ?? root;
  const folders = new Map<string, string>();
  for (const file of files) {
    const base = isInside(top, file) ? top : dirname(file);
    const folder = folders.get(base) ?? join(saved, String(folders.size + 1));
    folders.set(base, folder);
    const copy = join(folder, relative(base, file));
    copyAtomic(file, copy);
    if (!isLink(copy)) flush(copy);
  }
  return [...folders].map(([base, folder]) =>
    copyBackCommand(folder, (base === top && repository?.origin?.top) || base),
  );
}
