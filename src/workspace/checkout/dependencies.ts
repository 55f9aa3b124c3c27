// The untracked files that a private checkout needs: installed packages and local settings. Build
// output is not among them, because stale output lets broken source pass.

import { basename, dirname, join, relative, resolve } from "node:path";
import fastGlob from "fast-glob";
import { projectIn } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import {
  isFile,
  isFolder,
  isInside,
  listFolder,
  lstatIfPresent,
  remove,
  stampOf,
} from "../../system/files.ts";
import { DEPENDENCY_FOLDERS } from "../change.ts";
import { type Checkout, untrackedIn } from "./checkout.ts";
import { copyRepointed, OUTPUT_IN_DEPENDENCIES, stampOfTree } from "./copy.ts";
import { relocationTo } from "./relocation.ts";

/** By path from the top level. A stamp changes when the file or folder does. */
export type Stamps = Record<string, string>;

export type Copies = Record<string, Copy>;

interface Copy {
  /** The two stamps, as they were just after copying. */
  original: string;
  copy: string;
  /** For pnpm's node_modules: whose store it names. */
  storeFor?: "sandbox" | "unconfined";
}

const LOCAL_SETTINGS = /^(\.env(\..+)?|\.envrc|\.npmrc|\.python-version)$/;
const SAMPLE = /\.(example|sample|template|dist)$/;
/** What installers write outside their own folder. */
const INSTALLED =
  /(^|\/)(\.yarn(\/.*)?|\.pnp\.[^/]+|\.husky\/_|[^/]+\.egg-info|_version\.py|Cargo\.lock|go\.work(\.sum)?)$/;

/**
 * Stamps are reused briefly: walking node_modules takes seconds, and a task has several checkouts.
 */
const STAMP_LIFE_MS = 10_000;
const recentStamps = new Map<string, { at: number; folder: string; stamp: Promise<string> }>();

export function isLocalSetting(path: string): boolean {
  return LOCAL_SETTINGS.test(basename(path)) && !SAMPLE.test(path);
}

export function isDependency(top: string, path: string): boolean {
  return (
    DEPENDENCY_FOLDERS.includes(basename(path)) ||
    isLocalSetting(path) ||
    INSTALLED.test(path) ||
    isFile(join(top, path, "pyvenv.cfg"))
  );
}

/**
 * Stamps of the user's untracked files that a checkout needs. `copy` is the setting of that name.
 */
export async function usersDependencies(
  { project, origin }: Checkout,
  copy: string[],
): Promise<Stamps> {
  const { top, hooksFolder } = origin;
  const untracked = await untrackedIn({ cwd: top });
  const listed = copy.flatMap((pattern) => pathsToCopy(project, pattern));
  // A folder may hold tracked files too. Those come from the commit.
  const asked = [...listed, ...(isFolder(hooksFolder) ? [hooksFolder] : [])]
    .map((file) => relative(top, file))
    .filter((path) => path !== "" && !path.startsWith("../"))
    .flatMap((path) =>
      untracked.some((entry) => isInside(entry, path))
        ? path
        : untracked.filter((entry) => isInside(path, entry)),
    );
  const all = [...new Set([...untracked.filter((path) => isDependency(top, path)), ...asked])];
  const outermost = all.filter((path) => !all.some((other) => path.startsWith(`${other}/`)));

  const stamps: Stamps = {};
  for (const path of outermost.sort()) stamps[path] = await recentStampOf(join(top, path));
  return stamps;
}

/** The paths that one entry of `copy` matches, without those outside the repository. */
export function pathsToCopy({ root, repository }: Project, pattern: string): string[] {
  const literal = resolve(root, pattern);
  const options = { cwd: root, dot: true, onlyFiles: false, absolute: true };
  const found = lstatIfPresent(literal) ? [literal] : fastGlob.sync(pattern, options);
  return found.filter((path) => isInside(repository?.top ?? root, path));
}

function recentStampOf(path: string): Promise<string> {
  const known = recentStamps.get(path);
  const folder = stampOf(path);
  if (known?.folder === folder && Date.now() - known.at < STAMP_LIFE_MS) return known.stamp;
  const stamp = stampOfTree(path);
  recentStamps.set(path, { at: Date.now(), folder, stamp });
  return stamp;
}

/**
 * Splits the checkout's untracked files into dependencies, which include `wanted`, and the rest.
 */
export async function sortUntracked(
  checkout: Checkout,
  wanted: string[],
): Promise<{ dependencies: string[]; others: string[] }> {
  const { top } = checkout;
  const opened = (path: string): string[] =>
    wanted.some((inner) => inner.startsWith(`${path}/`))
      ? listFolder(join(top, path)).flatMap((name) => opened(`${path}/${name}`))
      : [path];
  // Cargo's output is kept: a rebuild takes minutes, and Cargo detects stale output by file times.
  const isCargoCache = (path: string): boolean =>
    basename(path) === "target" && isFile(join(top, dirname(path), "Cargo.toml"));

  const all = (await checkout.untracked()).flatMap(opened).filter((path) => !isCargoCache(path));
  const dependencies = all.filter((path) => wanted.includes(path) || isDependency(top, path));
  return { dependencies, others: all.filter((path) => !dependencies.includes(path)) };
}

/** Stamps the checkout's dependencies, after removing the build output inside node_modules. */
export async function stampsIn({ top }: Checkout, dependencies: string[]): Promise<Stamps> {
  const stamps: Stamps = {};
  for (const path of dependencies.toSorted()) {
    if (basename(path) === "node_modules") {
      for (const name of OUTPUT_IN_DEPENDENCIES) remove(join(top, path, name));
    }
    stamps[path] = await stampOfTree(join(top, path));
  }
  return stamps;
}

/** Copies the user's dependencies into the checkout, skipping copies that are still up to date. */
export async function copyDependencies(
  checkout: Checkout,
  { users, present, known }: { users: Stamps; present: Stamps; known: Copies },
): Promise<Copies> {
  const { top, origin, project, folder } = checkout;
  const relocation = relocationTo(projectIn(project, folder));
  const copies: Copies = {};
  for (const [path, stamp] of Object.entries(present)) {
    const record = known[path];
    if (record?.copy === stamp && record.original === users[path]) copies[path] = record;
    else remove(join(top, path));
  }
  for (const [path, original] of Object.entries(users)) {
    const target = join(top, path);
    // An existing target is an up-to-date copy, or a file that this commit tracks.
    if (!relocation || lstatIfPresent(target)) continue;
    await copyRepointed(join(origin.top, path), target, relocation);
    copies[path] = { original, copy: await stampOfTree(target) };
  }
  return copies;
}
