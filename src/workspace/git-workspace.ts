import { join, relative } from "node:path";
import type { Project, Repository } from "../store/project.ts";
import { writeAtomic } from "../system/files.ts";
import {
  type GitOptions,
  git,
  gitFailure,
  gitList,
  headOf,
  NO_HOOKS,
  OBJECT_ID,
  tryGit,
} from "../system/git.ts";
import { memo } from "../system/memo.ts";
import { KIB, readTail } from "../system/text.ts";
import { type Change, indexInfo, parseRawDiff, type Version } from "./change.ts";
import { importObjects, withTemporaryIndex } from "./commit.ts";
import { SnapshotIndex } from "./snapshot-index.ts";
import type { Workspace } from "./workspace.ts";

/** Overrides the user's settings that would hide a change, or refuse to record it. */
const CONFIG = [
  NO_HOOKS,
  "core.sparseCheckout=false",
  "core.splitIndex=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.fsync=loose-object",
  "core.fsyncMethod=batch",
];

const REGULAR_FILE = /^100\d+ blob \w+ +(\d+)\t(.+)$/s;

/** Snapshots leave memory out: it is not the agent's work, and can be thousands of files. */
const MEMORY = ".loop/memory";
const PATHS_PER_DIFF = 500;

/**
 * The workspace of a git project. A snapshot is a tree in a separate object store, which borrows
 * the repository's objects. So `git gc` cannot remove a snapshot, and no push can include one.
 */
export class GitWorkspace implements Workspace {
  readonly project: Project;
  readonly root: string;
  readonly repository: Repository;
  readonly objectsFolder: string;
  private readonly indexFile: string;
  private readonly index: SnapshotIndex;
  private readonly comparisons = memo<Promise<Change[]>>(4);

  constructor(project: Project, repository: Repository, folder: string) {
    this.project = project;
    this.root = project.root;
    this.repository = repository;
    this.objectsFolder = join(folder, "objects");
    this.indexFile = join(folder, "index");
    this.index = new SnapshotIndex(
      this.indexFile,
      this.options(),
      this.fromTop(MEMORY),
      repository.ignoresCase,
    );
    const alternates = join(this.objectsFolder, "info", "alternates");
    const borrowed = `${relative(this.objectsFolder, repository.objectsFolder)}\n`;
    if (readTail(alternates, 4 * KIB) !== borrowed) writeAtomic(alternates, borrowed);
  }

  snapshot(): Promise<string> {
    return this.index.record();
  }

  refresh(): void {
    this.index.refresh();
  }

  async has(snapshot: string): Promise<boolean> {
    return (await tryGit(["cat-file", "-e", `${snapshot}^{tree}`], this.options())).exitCode === 0;
  }

  async changes(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    if (![from, to].every((name) => OBJECT_ID.test(name))) return this.compare(from, to); // "HEAD" moves
    return [...(await this.comparisons(from + to, () => this.compare(from, to)))];
  }

  private async compare(from: string, to: string): Promise<Change[]> {
    const args = ["diff-tree", "-r", "-z", "--no-renames", from, to];
    return parseRawDiff(await gitList(args, this.options()))
      .map((change) => ({ ...change, path: this.fromRoot(change.path) }))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  async diff({ from, to, paths, limit }: Parameters<Workspace["diff"]>[0]): Promise<string> {
    let text = "";
    for (let at = 0; at < paths.length && text.length < limit; at += PATHS_PER_DIFF) {
      const batch = paths.slice(at, at + PATHS_PER_DIFF).map((path) => this.fromTop(path));
      const args = ["diff-tree", "-r", "-p", "-M", from, to, "--", ...batch];
      const part = await git(args, { ...this.options(), limit });
      if (part) text += `${part}\n`;
    }
    return text;
  }

  async amend(snapshot: string, changes: Change[]): Promise<string> {
    const entries = changes.map(({ path, after }) => ({ path: this.fromTop(path), after }));
    return withTemporaryIndex(this.options(), snapshot, async (options) => {
      await git(["update-index", "--add", "--replace", "-z", "--index-info"], {
        ...options,
        input: indexInfo(entries, snapshot.length),
      });
      return git(["write-tree"], options);
    });
  }

  /** Stores content as the file at `path` would have it, and returns that version. */
  async store(path: string, content: string | Buffer): Promise<Version> {
    const args = ["hash-object", "-w", "--stdin", `--path=${this.fromTop(path)}`];
    return `100644:${await git(args, { ...this.options(), input: content })}`;
  }

  /** With `into`, the files are written below that folder, at their paths from the top level. */
  async checkOut(snapshot: string, paths: string[], into?: string): Promise<void> {
    if (paths.length === 0) return;
    const input = paths.map((path) => this.fromTop(path)).join("\0");
    const args = [
      "checkout-index",
      "--force",
      ...(into ? [`--prefix=${into}/`] : []),
      "-z",
      "--stdin",
    ];
    await withTemporaryIndex(this.options(), snapshot, (options) =>
      git(args, { ...options, input }),
    );
  }

  /** Copies a snapshot into the user's repository, which has `base` already. */
  publish(snapshot: string, base: string): Promise<void> {
    return importObjects(this.options(), this.repository.origin ?? this.repository, [
      snapshot,
      `^${base}^{tree}`,
    ]);
  }

  /** The file's text in the snapshot; undefined if it has no such file. */
  async read(snapshot: string, path: string): Promise<string | undefined> {
    const result = await tryGit(
      ["cat-file", "blob", `${snapshot}:${this.fromTop(path)}`],
      this.options(),
    );
    return result.exitCode === 0 ? result.stdout : undefined;
  }

  /** The size in bytes of each regular file in the snapshot, by its path. */
  async fileSizes(snapshot: string): Promise<Map<string, number>> {
    const sizes = new Map<string, number>();
    for (const entry of await gitList(["ls-tree", "-r", "-l", "-z", snapshot], this.options())) {
      const [, size, path] = REGULAR_FILE.exec(entry) ?? [];
      if (path) sizes.set(this.fromRoot(path), Number(size));
    }
    return sizes;
  }

  /** The snapshot's files that hold any of these names as a whole word. */
  async filesMentioning(snapshot: string, names: string[]): Promise<string[]> {
    if (names.length === 0) return [];
    const despiteSettings = ["--text", "--no-color", "--no-recurse-submodules"];
    const args = ["grep", ...despiteSettings, "-l", "-z", "-w", "-F", "-f", "-", snapshot, "--"];
    const result = await tryGit(args, { ...this.options(), input: names.join("\n") });
    if (result.exitCode > 1) throw gitFailure(args, result);
    const matches = result.stdout.split("\0").filter(Boolean);
    return matches.map((match) => this.fromRoot(match.slice(`${snapshot}:`.length)));
  }

  /** Undefined before the first commit. */
  head(): Promise<string | undefined> {
    return headOf(this.options());
  }

  /** What git ignores, from the top. A wholly ignored folder stands for all that is in it. */
  async ignored(): Promise<string[]> {
    const args = [
      "--no-optional-locks",
      "status",
      "--porcelain",
      "-z",
      "--no-renames",
      "--ignored=matching",
      "--untracked-files=normal",
      "--ignore-submodules",
    ];
    const entries = await gitList(args, this.options());
    return entries
      .filter((entry) => entry.startsWith("!! "))
      .map((entry) => entry.slice(3).replace(/\/$/, ""));
  }

  fromTop(path: string): string {
    return relative(this.repository.top, join(this.root, path));
  }

  fromRoot(pathFromTop: string): string {
    return relative(this.root, join(this.repository.top, pathFromTop));
  }

  private options(): GitOptions {
    const env = {
      GIT_INDEX_FILE: this.indexFile,
      GIT_OBJECT_DIRECTORY: this.objectsFolder,
      GIT_LITERAL_PATHSPECS: "1",
    };
    return { cwd: this.repository.top, config: CONFIG, env };
  }
}
