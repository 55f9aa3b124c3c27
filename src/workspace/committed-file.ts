// Reads and stores single files in git, with the repository's filters and line-end rules applied.

import { readFileSync } from "node:fs";
import { relative } from "node:path";
import type { Repository } from "../store/project.ts";
import { followLinks, isFile, isInside, remove } from "../system/files.ts";
import { type GitResult, git, gitBytes, OBJECT_ID, tryGit } from "../system/git.ts";
import { memo } from "../system/memo.ts";
import type { Version } from "./change.ts";
import { withTemporaryIndex } from "./commit.ts";

/** The path from the top level under which git has this file. Undefined if it lies outside. */
export function pathInGit({ top }: Repository, file: string): string | undefined {
  const real = followLinks(file);
  return isInside(top, real) ? relative(top, real) : undefined;
}

/** Each task asks several times for the task file of the same commit. */
const listings = memo<Promise<GitResult>>(32);

/** The file's version in the commit, or undefined if the commit has no such file. */
export async function committedVersion(
  repository: Repository,
  commit: string,
  file: string,
): Promise<Version | undefined> {
  const path = pathInGit(repository, file);
  if (!path) return undefined;
  const args = ["ls-tree", "-z", commit, "--", `:(literal)${path}`];
  const list = (): Promise<GitResult> => tryGit(args, { cwd: repository.top });
  const { stdout } = await (OBJECT_ID.test(commit) ? listings(commit + path, list) : list());
  const [, mode, id] = /^(\d+) blob (\w+)/.exec(stdout) ?? [];
  return id && `${mode}:${id}`;
}

/** The bytes that checking this version out would give the file, with its filters applied. */
export function contentOf(repository: Repository, file: string, version: Version): Promise<Buffer> {
  const [, id = ""] = version.split(":");
  const args = ["cat-file", "--filters", `--path=${pathInGit(repository, file)}`, id];
  return gitBytes(args, { cwd: repository.top });
}

/** Replaces `target` with the folder as this commit has it. */
export async function copyCommittedFolder(
  repository: Repository,
  commit: string,
  folder: string,
  target: string,
): Promise<void> {
  const path = pathInGit(repository, folder);
  remove(target);
  await withTemporaryIndex({ cwd: repository.top }, undefined, async (options) => {
    const isTracked =
      path && (await tryGit(["read-tree", `${commit}:${path}`], options)).exitCode === 0;
    if (isTracked) await git(["checkout-index", "--all", `--prefix=${target}/`], options);
  });
}

/** Stores the bytes in the repository as content of `file`, and returns their version. */
export async function storeAs(
  repository: Repository,
  file: string,
  bytes: Buffer,
  earlier: Version | undefined,
): Promise<Version> {
  const args = ["hash-object", "-w", "--stdin", `--path=${pathInGit(repository, file)}`];
  const config = ["core.safecrlf=false", "core.fsync=loose-object"];
  const id = await git(args, { cwd: repository.top, config, input: bytes });
  return `${earlier?.split(":")[0] ?? "100644"}:${id}`;
}

/** Whether the file is there, and exactly as this commit has it. */
export async function isAsCommitted(
  repository: Repository,
  commit: string,
  file: string,
): Promise<boolean> {
  const version = isFile(file) && (await committedVersion(repository, commit, file));
  return !!version && (await contentOf(repository, file, version)).equals(readFileSync(file));
}
