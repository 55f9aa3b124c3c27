import { basename, join, relative } from "node:path";
import { isOwnPath } from "../../store/project.ts";
import { KIB } from "../../system/text.ts";
import { DEPENDENCY_FOLDERS } from "../../workspace/change.ts";
import type { GitWorkspace } from "../../workspace/git-workspace.ts";

/** A larger file is nearly always generated, and slow to parse. */
const LARGEST_FILE = 512 * KIB;

/** The project's own files in one snapshot. Paths are absolute, so that `..` needs no care. */
export class Tree {
  /** Includes deleted files, so that an import of a deleted module still resolves. */
  readonly files: string[];
  readonly top: string;
  private readonly workspace: GitWorkspace;
  private readonly snapshot: string;
  private readonly sizes: Map<string, number>;

  static async open(workspace: GitWorkspace, snapshot: string, deleted: string[]): Promise<Tree> {
    return new Tree(workspace, snapshot, await workspace.fileSizes(snapshot), deleted);
  }

  private constructor(
    workspace: GitWorkspace,
    snapshot: string,
    sizes: Map<string, number>,
    deleted: string[],
  ) {
    this.workspace = workspace;
    this.snapshot = snapshot;
    this.sizes = sizes;
    this.top = workspace.repository.top;
    this.files = this.ownFiles([...sizes.keys(), ...deleted]);
  }

  has(file: string): boolean {
    return this.sizes.has(this.pathOf(file));
  }

  /** Undefined for a file that is missing, huge or binary. */
  async read(file: string): Promise<string | undefined> {
    const path = this.pathOf(file);
    const size = this.sizes.get(path);
    if (size === undefined || size > LARGEST_FILE) return undefined;
    const text = await this.workspace.read(this.snapshot, path);
    return text?.includes("\0") ? undefined : text;
  }

  /** The text of every file with this name, by its path. */
  async readAll(name: string): Promise<Map<string, string>> {
    const texts = new Map<string, string>();
    for (const file of this.files.filter((each) => basename(each) === name)) {
      texts.set(file, (await this.read(file)) ?? "");
    }
    return texts;
  }

  async mentioning(words: string[]): Promise<string[]> {
    return this.ownFiles(await this.workspace.filesMentioning(this.snapshot, words));
  }

  /** The path relative to the project's root, as in a `Change`. */
  pathOf(file: string): string {
    return relative(this.workspace.root, file);
  }

  ownFiles(paths: string[]): string[] {
    return paths
      .filter((path) => !isOwnPath(this.workspace.project, path) && !isDependency(path))
      .map((path) => join(this.workspace.root, path));
  }
}

function isDependency(path: string): boolean {
  return path.split("/").some((name) => DEPENDENCY_FOLDERS.includes(name));
}
