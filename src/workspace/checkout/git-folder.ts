// The .git folder of a private checkout. It borrows the user's objects and has copies of their refs,
// but no remote, so nothing that is done in it reaches the user's repository. (A git worktree would
// share their stash, branches and config.)

import { cpSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { commonFolderOf, type Repository } from "../../store/project.ts";
import { isFolder, isInside, makeFolder, remove, statIfPresent } from "../../system/files.ts";
import { gitLines, gitList } from "../../system/git.ts";

export interface Head {
  /** Undefined before the first commit. */
  head: string | undefined;
  /** A full ref name. Without one, HEAD is detached. */
  branch?: string | undefined;
  /** A further store to borrow objects from, such as that of the snapshots. */
  objects?: string | undefined;
}

/** Settings that lead to a remote, or that describe the layout of the user's own repository. */
const NOT_COPIED =
  /^((remote|branch|url|credential|http|include|includeif|extensions|submodule|index|safe|gc|maintenance)\.|lfs\.(.*url|storage)$|core\.(bare|worktree|repositoryformatversion|hookspath|sparsecheckout\w*|splitindex|fsmonitor|untrackedcache)$)/;

/** An encrypting filter keeps its key in a folder of .git. Most name it after the filter. */
const KEY_FOLDERS = ["git-crypt", "crypt"];

/** Makes an empty repository in `gitFolder`, which may read the objects of other stores. */
function initGitFolder(gitFolder: string, objectFormat: string, borrowed: string[]): void {
  remove(gitFolder);
  for (const folder of ["objects/info", "refs", "info"]) makeFolder(join(gitFolder, folder));
  const settings: Setting[] =
    objectFormat === "sha1"
      ? [["core.repositoryformatversion", "0"]]
      : [
          ["core.repositoryformatversion", "1"],
          ["extensions.objectformat", objectFormat],
        ];
  writeFileSync(join(gitFolder, "config"), configText(settings));
  writeFileSync(join(gitFolder, "objects/info/alternates"), lines(borrowed));
  writeFileSync(join(gitFolder, "HEAD"), "ref: refs/heads/main\n");
}

/** Recreates `gitFolder` with the settings, refs and hooks of `origin`, but with no index. */
export async function writeGitFolder(
  origin: Repository,
  gitFolder: string,
  { head, branch, objects }: Head,
): Promise<void> {
  const [settings, refs] = await Promise.all([settingsOf(origin), refsOf(origin)]);
  const common = commonFolderOf(origin);
  const write = (name: string, text: string, flag = "w"): void =>
    writeFileSync(join(gitFolder, name), text, { flag });

  initGitFolder(gitFolder, origin.objectFormat, [
    origin.objectsFolder,
    ...(objects ? [objects] : []),
  ]);
  const filters = settings.flatMap(([key]) => /^filter\.([\w-]+)\./.exec(key)?.[1] ?? []);
  const keys = [...KEY_FOLDERS, ...filters.filter((name) => name !== "lfs")];
  for (const name of new Set(["shallow", "info/exclude", "info/attributes", ...keys])) {
    copyIfPresent(join(common, name), join(gitFolder, name));
  }
  copyIfPresent(join(common, "hooks"), join(gitFolder, "hooks"));

  const own: Setting[] = [
    ["lfs.storage", join(common, "lfs")],
    ["submodule.active", "."],
    ["gc.auto", "0"],
    ["maintenance.auto", "false"],
    ["core.fsmonitor", "false"],
    ["core.splitindex", "false"],
    ["core.sparsecheckout", "false"],
    ["core.hookspath", hooksFolderIn(origin, dirname(gitFolder))],
  ];
  write("config", configText([...settings, ...own]), "a");

  if (branch && head) refs.set(branch, head);
  write("packed-refs", lines([...refs].map(([name, id]) => `${id} ${name}`)));
  if (branch || head) write("HEAD", `${branch ? `ref: ${branch}` : head}\n`);
}

/**
 * The hooks folder for the checkout at `top`. The checkout's own copy is preferred, because some
 * hooks locate the project from their own path.
 */
export function hooksFolderIn(origin: Repository, top: string): string {
  const { hooksFolder } = origin;
  if (hooksFolder === join(commonFolderOf(origin), "hooks")) return join(top, ".git", "hooks");
  return isInside(origin.top, hooksFolder)
    ? join(top, relative(origin.top, hooksFolder))
    : hooksFolder;
}

type Setting = [key: string, value: string];

const settingsRead = new WeakMap<Repository, Setting[]>();

/** Read once in a run, since every task fills several checkouts. */
async function settingsOf(origin: Repository): Promise<Setting[]> {
  const settings = settingsRead.get(origin) ?? (await readSettings(origin));
  settingsRead.set(origin, settings);
  return settings;
}

/** The user's git settings, as resolved in their repository, so that `includeIf` is applied. */
async function readSettings({ top: cwd }: Repository): Promise<Setting[]> {
  const fields = await gitList(["config", "--list", "--show-scope", "-z"], { cwd });
  const settings: Setting[] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [, key = "", value = "true"] = /^([^\n]*)(?:\n(.*))?$/s.exec(fields[at + 1] ?? "") ?? [];
    const isTheUsers = fields[at] !== "system" && fields[at] !== "command";
    if (isTheUsers && !NOT_COPIED.test(key)) settings.push([key, value]);
  }
  return settings;
}

/** The user's refs. Build tools need them for `git describe`, or to compare with origin/main. */
async function refsOf({ top: cwd }: Repository): Promise<Map<string, string>> {
  const args = ["for-each-ref", "--format=%(refname) %(objectname)"];
  const pairs = await gitLines([...args, "refs/heads", "refs/tags", "refs/remotes"], { cwd });
  return new Map(pairs.map((line) => line.split(" ") as [string, string]));
}

function configText(settings: Setting[]): string {
  const quoted = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  return lines(
    settings.map(([key, value]) => {
      const [, section, subsection, name] = /^([^.]+)(?:\.(.*))?\.([^.]+)$/s.exec(key) ?? [];
      const header = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
      return `[${header}]\n\t${name} = ${quoted(value)}`;
    }),
  );
}

function lines(items: string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

function copyIfPresent(source: string, target: string): void {
  const isWanted = (path: string): boolean =>
    !path.endsWith(".sample") && statIfPresent(path) !== undefined;
  if (!isWanted(source)) return;
  cpSync(source, target, { recursive: isFolder(source), dereference: true, filter: isWanted });
}
