import {
  type BigIntStats,
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  readlinkSync,
  renameSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { errorCode, unlessMissing } from "../system/errors.ts";
import { flush, isFile, makeFolder, replaceVia } from "../system/files.ts";
import { hashFile } from "../system/hash.ts";
import type { Manifest, Version } from "./change.ts";

const LINK = "link";
/** Not copied, so not restorable: a device, a pipe, or a file we may not read. */
const OPAQUE = "opaque";
/** File times are coarse, so a file changed this recently could change again unnoticed. */
const SETTLED_MS = 2000;

/** Versions by file, so that unchanged files are not hashed again at every snapshot. */
const remembered = new Map<string, { signature: string; version: Version }>();

/** The file's current version, or undefined for a folder or a missing file. */
export function versionOf(file: string): Version | undefined {
  const stats = unlessMissing(() => lstatSync(file, { bigint: true, throwIfNoEntry: false }));
  if (!stats || stats.isDirectory()) return undefined;
  const signature = [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
  const known = remembered.get(file);
  if (known?.signature === signature) return known.version;

  const version = readVersion(file, stats);
  if (Date.now() - Number(stats.ctimeMs) > SETTLED_MS) remembered.set(file, { signature, version });
  return version;
}

function readVersion(file: string, stats: BigIntStats): Version {
  if (stats.isSymbolicLink()) return `${LINK}:${readlinkSync(file)}`;
  try {
    if (stats.isFile()) return `${(stats.mode & 0o777n).toString(8)}:${hashFile(file)}`;
  } catch (error) {
    if (errorCode(error) !== "EACCES") throw error;
  }
  return `${OPAQUE}:${stats.ino}`;
}

function split(version: Version): [kind: string, content: string] {
  const colon = version.indexOf(":");
  return [version.slice(0, colon), version.slice(colon + 1)];
}

/** Exact copies of files, kept by content, from which an earlier version can be put back. */
export class FileCopies {
  private readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Copies the files, and returns their versions by absolute path. */
  keep(files: string[]): Manifest {
    const manifest: Manifest = {};
    for (const file of files) {
      const version = versionOf(file);
      if (version) manifest[file] = this.keepVersion(file, version);
    }
    return manifest;
  }

  /** The path of the stored copy. Undefined unless the version is that of a regular file. */
  fileOf(version: Version | undefined): string | undefined {
    if (!version) return undefined;
    const [kind, content] = split(version);
    return kind === LINK || kind === OPAQUE ? undefined : join(this.folder, content);
  }

  putBack(file: string, version: Version): void {
    const [kind, content] = split(version);
    if (kind === OPAQUE) return;
    replaceVia(file, (temporary) => {
      if (kind === LINK) {
        symlinkSync(content, temporary);
        return;
      }
      copyFileSync(join(this.folder, content), temporary, constants.COPYFILE_FICLONE);
      flush(temporary);
      chmodSync(temporary, Number.parseInt(kind, 8));
    });
  }

  private keepVersion(file: string, version: Version): Version {
    const copy = this.fileOf(version);
    if (!copy || isFile(copy)) return version;

    makeFolder(this.folder);
    const incoming = join(this.folder, `incoming-${process.pid}`);
    copyFileSync(file, incoming, constants.COPYFILE_FICLONE);
    chmodSync(incoming, 0o600);
    flush(incoming);
    // Hash the copy, because the original may have changed since it was hashed.
    const hash = hashFile(incoming);
    renameSync(incoming, join(this.folder, hash));
    return `${split(version)[0]}:${hash}`;
  }
}
