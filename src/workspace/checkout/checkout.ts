// The one way to make a checkout. Agents, judges, the test guard and background jobs all use it.

import { cpSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { projectIn } from "../../store/checkouts.ts";
import { findRepository, type Project, type Repository } from "../../store/project.ts";
import { isFile, isFolder, lstatIfPresent, makeFolder, remove } from "../../system/files.ts";
import { type GitOptions, git, gitList, NO_HOOKS, tryGit } from "../../system/git.ts";
import { hashOf } from "../../system/hash.ts";
import { type Head, writeGitFolder } from "./git-folder.ts";

/** What a checkout is to hold. */
export interface Content extends Head {
  /** The files, if they are not those of `head`. */
  tree?: string | undefined;
}

/**
 * A private folder that holds a given commit. It is kept between runs, so that moving it to another
 * commit writes only the files that differ.
 */
export class Checkout {
  /** The user's project. */
  readonly project: Project;
  /** The user's repository. */
  readonly origin: Repository;
  /** Holds the checkout, and what trackloop knows about it. */
  readonly folder: string;
  readonly top: string;
  /** The project's root within the checkout. */
  readonly root: string;

  constructor(project: Project, folder: string) {
    const { root, repository } = projectIn(project, folder);
    if (!repository?.origin) throw new Error("a private checkout needs a git repository");
    this.project = project;
    this.origin = repository.origin;
    this.folder = folder;
    this.top = repository.top;
    this.root = root;
  }

  get exists(): boolean {
    return isFile(this.indexFile) && isFolder(this.top);
  }

  /** Overwrites the tracked files, and .git. Untracked files stay. */
  async switchTo(content: Content): Promise<void> {
    try {
      await this.fill(this.origin, this.top, content);
    } catch {
      // An earlier command may have broken the checkout, say with read-only folders. Start over.
      remove(dirname(this.top));
      remove(dirname(this.indexFile));
      await this.fill(this.origin, this.top, content);
    }
    makeFolder(this.root);
  }

  /** Writes .git afresh, and leaves the files alone. */
  async resetGit(head: Head): Promise<void> {
    await writeGitFolder(this.origin, join(this.top, ".git"), head);
    this.shareIndex(this.top);
    await this.unstage();
    makeFolder(this.root);
  }

  /** Makes all that differs from HEAD an unstaged change. */
  async unstage(): Promise<void> {
    await git(["read-tree", "--reset", "HEAD"], { cwd: this.top, config: [NO_HOOKS] });
  }

  /** Untracked paths, including ignored ones. A wholly untracked folder is listed as one entry. */
  untracked(): Promise<string[]> {
    return untrackedIn(this.gitOptions());
  }

  /** The files that were changed or added since `switchTo`, except for ignored files. */
  async changedFiles(): Promise<string[]> {
    const args = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
    return gitList(args, this.gitOptions());
  }

  /** For git commands that should see the checkout as `switchTo` left it. */
  gitOptions(top = this.top): GitOptions {
    const env = { GIT_DIR: join(top, ".git"), GIT_INDEX_FILE: this.indexOf(top) };
    return { cwd: top, config: [NO_HOOKS], env };
  }

  private get indexFile(): string {
    return this.indexOf(this.top);
  }

  /** The index is kept outside .git, so that an agent's git commands cannot change it. */
  private indexOf(top: string): string {
    return join(this.folder, "indexes", hashOf(relative(this.top, top)));
  }

  private async fill(origin: Repository, top: string, content: Content): Promise<void> {
    const options = this.gitOptions(top);
    makeFolder(dirname(this.indexFile));
    remove(`${this.indexOf(top)}.lock`); // left by a crash: nothing else uses this index
    await writeGitFolder(origin, join(top, ".git"), content);
    const tree = content.tree ?? "HEAD";
    await git(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], options);
    this.shareIndex(top);
    if (isFile(join(top, ".gitmodules"))) await this.fillSubmodules(origin, top);
  }

  private shareIndex(top: string): void {
    if (!isFile(this.indexOf(top))) return;
    cpSync(this.indexOf(top), join(top, ".git", "index"), { preserveTimestamps: true });
  }

  /** A submodule that the user has not fetched stays empty, as it is in their folder. */
  private async fillSubmodules(origin: Repository, top: string): Promise<void> {
    for (const entry of await gitList(["ls-files", "-z", "--stage"], this.gitOptions(top))) {
      const [, head, path] = /^160000 (\w+) \d\t(.+)$/s.exec(entry) ?? [];
      if (!head || !path || !lstatIfPresent(join(origin.top, path, ".git"))) continue;
      const cwd = join(origin.top, path);
      const submodule = await findRepository(cwd);
      if (!submodule || (await tryGit(["cat-file", "-e", head], { cwd })).exitCode !== 0) continue;
      await this.fill(submodule, join(top, path), { head });
      await git(["clean", "-ffdxq"], this.gitOptions(join(top, path)));
    }
  }
}

export async function untrackedIn(options: GitOptions): Promise<string[]> {
  const paths = await gitList(["ls-files", "-z", "--others", "--directory"], options);
  return paths.map((path) => path.replace(/\/$/, ""));
}
