import { basename, join, relative } from "node:path";
import { type Project, userStateFolder } from "../store/project.ts";
import { isFile, readJson, walkFiles, writeJson } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { memo } from "../system/memo.ts";
import { MIB, sizeOf } from "../system/text.ts";
import {
  type Change,
  compareManifests,
  DEPENDENCY_FOLDERS,
  type Manifest,
  TOOL_CACHES,
} from "./change.ts";
import { diffFiles } from "./diff-files.ts";
import { FileCopies, versionOf } from "./file-copies.ts";
import type { Workspace } from "./workspace.ts";

const SKIPPED = new Set([...DEPENDENCY_FOLDERS, ...TOOL_CACHES, ".git", "target"]);

/** A larger file is still compared, but no copy is kept, so it cannot be put back. */
export const COPY_LIMIT = 32 * MIB;

/** Lists a project's files, without dependencies, caches and trackloop's own files. */
export function workFilesOf({ root, tracksFolder, loopFolder }: Project): string[] {
  const ours = [tracksFolder, loopFolder, userStateFolder()];
  return walkFiles(
    root,
    (path) => path !== root && (ours.includes(path) || SKIPPED.has(basename(path))),
  );
}

/** The workspace outside git. A snapshot is a list of files, with a copy of each. */
export class FolderWorkspace implements Workspace {
  readonly project: Project;
  private readonly folder: string;
  private readonly copies: FileCopies;
  private readonly comparisons = memo<Change[]>(4);

  constructor(project: Project, folder: string) {
    this.project = project;
    this.folder = folder;
    this.copies = new FileCopies(join(folder, "files"));
  }

  async snapshot(): Promise<string> {
    const { root } = this.project;
    const manifest: Manifest = {};
    for (const file of workFilesOf(this.project).sort()) {
      const version = sizeOf(file) > COPY_LIMIT ? versionOf(file) : this.copies.keep([file])[file];
      if (version) manifest[relative(root, file)] = version;
    }
    return this.keep(manifest);
  }

  async amend(snapshot: string, changes: Change[]): Promise<string> {
    const manifest = this.read(snapshot);
    for (const { path, after } of changes) {
      if (after) manifest[path] = after;
      else delete manifest[path];
    }
    return this.keep(manifest);
  }

  refresh(): void {
    // There are no ignore rules outside git.
  }

  async has(snapshot: string): Promise<boolean> {
    return isFile(this.manifestFile(snapshot));
  }

  async changes(from: string, to: string): Promise<Change[]> {
    if (from === to) return [];
    return [...this.comparisons(from + to, () => compareManifests(this.read(from), this.read(to)))];
  }

  async diff({ from, to, paths, limit }: Parameters<Workspace["diff"]>[0]): Promise<string> {
    const sides = [this.read(from), this.read(to)];
    let text = "";
    for (const path of paths) {
      if (text.length > limit) break;
      const [before, after] = sides
        .map((side) => this.copies.fileOf(side[path]))
        .map((file) => (file ? { file, name: path } : undefined));
      text += await diffFiles(before, after, limit);
    }
    return text;
  }

  async checkOut(snapshot: string, paths: string[]): Promise<void> {
    const manifest = this.read(snapshot);
    for (const path of paths) {
      const version = manifest[path];
      const copy = version && this.copies.fileOf(version);
      if (version && (!copy || isFile(copy))) {
        this.copies.putBack(join(this.project.root, path), version);
      }
    }
  }

  private keep(manifest: Manifest): string {
    const id = hashOf(manifest);
    if (!isFile(this.manifestFile(id))) writeJson(this.manifestFile(id), manifest);
    return id;
  }

  private manifestFile(snapshot: string): string {
    return join(this.folder, `${snapshot}.json`);
  }

  private read(snapshot: string): Manifest {
    return readJson<Manifest>(this.manifestFile(snapshot)) ?? {};
  }
}
