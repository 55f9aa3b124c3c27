import { saysDiskIsFull } from "../system/errors.ts";
import { remove, stampOf } from "../system/files.ts";
import { type GitOptions, git, gitFailure, gitList, headOf, tryGit } from "../system/git.ts";
import { respelledIn } from "../system/spelling.ts";

const NESTED_REPOSITORY =
  /embedded git repository: (.+)$|^error: '(.+)\/' does not have a commit/gm;

/** A git index, separate from the user's, that records the working tree as git trees. */
export class SnapshotIndex {
  private readonly file: string;
  private readonly options: GitOptions;
  private readonly leftOut: string;
  private readonly ignoresCase: boolean;
  /** The index file's stamp after the last snapshot. With any other, the index is rebuilt. */
  private stamp: string | undefined;

  /** `leftOut` is a folder to exclude, relative to the repository's top level. */
  constructor(file: string, options: GitOptions, leftOut: string, ignoresCase = false) {
    this.file = file;
    this.options = options;
    this.leftOut = leftOut;
    this.ignoresCase = ignoresCase;
  }

  /** Returns the id of the tree that the files now make. */
  async record(): Promise<string> {
    try {
      return await this.writeTree();
    } catch {
      // The index is only a cache, which a crash or a rewritten history can spoil.
      remove(this.file);
      return this.writeTree();
    }
  }

  refresh(): void {
    this.stamp = undefined;
  }

  private async writeTree(): Promise<string> {
    const isCurrent = this.stamp === stampOf(this.file);
    this.stamp = undefined;
    if (!isCurrent) await this.seed();
    if (this.ignoresCase) await this.dropOldSpellings();
    await this.addEverything();
    const tree = await git(["write-tree"], this.options);
    this.stamp = stampOf(this.file);
    return tree;
  }

  /** Starting from HEAD takes in the files that are tracked although a rule ignores them. */
  private async seed(): Promise<void> {
    const { options, leftOut } = this;
    remove(`${this.file}.lock`); // left by a crash: the track's lock excludes other users
    const args = ["read-tree", "--reset", "-i", "HEAD"];
    const result = await tryGit(args, options);
    if (result.exitCode !== 0) {
      if (await headOf(options)) throw gitFailure(args, result);
      await git(["read-tree", "--empty"], options); // there is no commit yet
    }
    const entries = await gitList(["ls-files", "-z", "--stage"], options);
    if (entries.some((entry) => entry.includes(`\t${leftOut}/`))) {
      await git(["rm", "-rqf", "--cached", "--ignore-unmatch", "--", leftOut], options);
    }
    const submodules = entries.filter((entry) => entry.startsWith("160000 "));
    await this.enter(submodules.map((entry) => entry.slice(entry.indexOf("\t") + 1)));
  }

  /** With `core.ignoreCase`, `git add` keeps a name's old capitals, and so misses such a rename. */
  private async dropOldSpellings(): Promise<void> {
    const { options } = this;
    const stale = (await gitList(["ls-files", "-z"], options)).filter(respelledIn(options.cwd));
    if (stale.length === 0) return;
    const input = stale.map((path) => `${path}\0`).join("");
    await git(["update-index", "--force-remove", "-z", "--stdin"], { ...options, input });
  }

  private async addEverything(): Promise<void> {
    const entered = new Set<string>();
    for (;;) {
      const nested = await this.add();
      if (nested.every((path) => entered.has(path))) return;
      for (const path of nested) entered.add(path);
      await this.enter(nested);
    }
  }

  /** Stages all readable files, and returns the nested repositories that git did not enter. */
  private async add(): Promise<string[]> {
    const paths = [".", `:(exclude,literal)${this.leftOut}`];
    const args = ["add", "--all", "--ignore-errors", "--", ...paths];
    const env = { ...this.options.env, GIT_LITERAL_PATHSPECS: "0" };
    const result = await tryGit(args, { ...this.options, env });
    if (result.exitCode > 1 || saysDiskIsFull(result.stderr)) throw gitFailure(args, result);
    return [...result.stderr.matchAll(NESTED_REPOSITORY)].map(
      ([, added, empty]) => added ?? empty ?? "",
    );
  }

  /**
   * Makes git record the files inside these nested repositories. Git enters any folder that has a
   * file in the index, so each repository gets a placeholder entry, which the next `add` drops.
   */
  private async enter(repositories: string[]): Promise<void> {
    if (repositories.length === 0) return;
    const empty = await git(["hash-object", "-w", "--stdin"], this.options);
    const input = repositories
      .map((path) => `100644 ${empty}\t${path}/.trackloop-placeholder\0`)
      .join("");
    await git(["update-index", "--add", "--replace", "-z", "--index-info"], {
      ...this.options,
      input,
    });
  }
}
