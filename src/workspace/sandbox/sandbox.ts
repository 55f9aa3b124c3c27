// The policy for commands that run an agent's code: what they may write, read and inherit.

import { existsSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, join, relative } from "node:path";
import { allCheckoutsFolder } from "../../store/checkouts.ts";
import { commonFolderOf, type Project, userStateFolder } from "../../store/project.ts";
import type { Settings } from "../../store/settings/resolve.ts";
import { type SandboxRules, usersPath } from "../../store/settings/sandbox.ts";
import {
  followLinks,
  isFolder,
  isInside,
  isWithin,
  lstatIfPresent,
  makeFolder,
} from "../../system/files.ts";
import { packageFile } from "../../system/package.ts";
import { TEMPORARY_FOLDER } from "../../system/process/mark.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { type PathRule, rulesFor, type SandboxPolicy } from "../../system/sandbox/policy.ts";
import { privateCaches } from "./caches.ts";
import { credentialPaths, isSensitive, pathsIn } from "./credentials.ts";

export interface Sandbox {
  project: Project;
  settings: Settings;
  rules: SandboxRules;
  /** Paths among trackloop's own that the commands need, such as the objects of its snapshots. */
  reads: string[];
}

/** These hold the sockets of the user's SSH agent, Docker, tmux and desktop. */
const TEMPORARY_FOLDERS = ["/tmp", "/var/tmp", tmpdir()];
const RUNTIME_FOLDERS = ["/run", "/var/run"];

/** `top` is the top of a private checkout. Anything else can only be read. */
export function policyIn(sandbox: Sandbox, top: string, access: "read" | "write"): SandboxPolicy {
  const { project, settings, rules } = sandbox;
  const { network } = rules;
  const [read = [], write = []] = [rules.read, rules.write].map((paths) =>
    paths.map((path) => usersPath(project, path)),
  );
  for (const path of write) if (!lstatIfPresent(path)) makeFolder(path);
  const mayWrite = access === "write" && isInside(allCheckoutsFolder(), top);
  // Each checkout has its own, so that an agent cannot change a package for the judge.
  const cacheFolder = mayWrite ? join(top, "../../cache") : readersCacheFolder();
  const caches = privateCaches(cacheFolder, { top, network, granted: [...read, ...write] });

  // What the user's own settings name is needed: a script in /tmp, say, or `$API_KEY` in a check.
  const { agents, checks, probes, setup, build, smoke, optimize } = settings;
  const commands = JSON.stringify([agents, checks, probes, setup, build, smoke, optimize]);
  const isNamed = (name: string): boolean =>
    rules.env.includes(name) || commands.match(/(?<=\$\{?)\w+/g)?.includes(name) === true;
  const isShared = (name: string, value = ""): boolean =>
    !isSensitive(name, value) ||
    isNamed(name) ||
    pathsIn(value).some((path) => isWithin(write, path));
  const inherited = Object.entries(process.env).filter(([name, value]) => isShared(name, value));

  const heldOut = [...checks, ...probes].flatMap(({ hidden }) =>
    hidden ? usersPath(project, hidden) : [],
  );
  const environments = [process.env, ...Object.values(agents).map(({ env = {} }) => env)];
  const granted = [...rulesFor("read", read), ...rulesFor("write", write)];
  return {
    rules: [
      ...rulesFor("private", [
        ...TEMPORARY_FOLDERS,
        ...RUNTIME_FOLDERS,
        process.env.XDG_RUNTIME_DIR,
      ]),
      ...keptInSight([commands, ...inherited.map(([, value]) => value)].join(" ")),
      ...rulesFor("read", [homedir(), "/etc/resolv.conf", ...usersFolders(project)]),
      ...rulesFor("none", [
        userStateFolder(),
        allCheckoutsFolder(),
        project.stateFolder,
        TEMPORARY_FOLDER,
      ]),
      ...rulesFor("none", credentialPaths(project, environments)),
      ...granted.filter(({ path }) => !isWithin(heldOut, path)),
      ...rulesFor("none", heldOut),
      ...rulesFor("read", sandbox.reads),
      ...rulesFor("write", caches.folders),
      ...(mayWrite ? writableCheckout(top) : rulesFor("read", [top])),
    ],
    network,
    withheld: Object.keys(process.env).filter((name) => !inherited.some(([kept]) => kept === name)),
    env: { ...caches.env, ...gitSettings(cacheFolder) },
  };
}

let readersCaches: string | undefined;

function readersCacheFolder(): string {
  readersCaches ??= makeTemporaryFolder("caches");
  return readersCaches;
}

/** The checkout borrows the repository's objects, and commands may read the track's files. */
function usersFolders({ root, repository }: Project): string[] {
  return repository ? [repository.top, commonFolderOf(repository)] : [root];
}

/**
 * The shared folders are replaced by empty ones. This brings back, read-only, the entries that hold a
 * path which `text` names, or a program.
 */
export function keptInSight(text: string): PathRule[] {
  const onPath = (process.env.PATH ?? "").split(delimiter);
  const named = [...pathsIn(text), process.execPath, packageFile("dist")]
    .filter(existsSync)
    .map(followLinks);
  const entries = TEMPORARY_FOLDERS.map(followLinks).flatMap((folder) =>
    named
      .filter((path) => path !== folder && isInside(folder, path))
      .map((path) => join(folder, relative(folder, path).split("/")[0] ?? "")),
  );
  return rulesFor("read", [
    // Another run's temporary folder holds its prompts.
    ...entries.filter((entry) => !/\/trackloop-[0-9a-f]{16}$/.test(entry)),
    ...onPath.filter((folder) => isWithin(RUNTIME_FOLDERS, folder)),
  ]);
}

/**
 * trackloop runs git in the checkout, outside the sandbox, and git's settings can name programs to
 * run. So the settings stay read-only, and so does `commondir`, which could point git at others.
 */
function writableCheckout(top: string): PathRule[] {
  const gitFolder = join(top, ".git");
  const [config, commondir] = [join(gitFolder, "config"), join(gitFolder, "commondir")];
  if (isFolder(gitFolder) && !lstatIfPresent(commondir)) writeFileSync(commondir, ".\n");
  const cargoOutput = process.env.CARGO_TARGET_DIR && join(top, "../../cargo-target");
  if (cargoOutput) makeFolder(cargoOutput);
  // With a rule of its own, .git cannot be renamed and replaced.
  return [
    ...rulesFor("write", [top, gitFolder, cargoOutput]),
    ...rulesFor("read", [config, commondir]),
  ];
}

/** The user's LFS store and signing key are out of reach. LFS still finds the borrowed objects. */
function gitSettings(cacheFolder: string): Record<string, string> {
  const settings = [`lfs.storage=${join(cacheFolder, "tools", "lfs")}`, "commit.gpgsign=false"];
  const quoted = settings.map((setting) => `'${setting.replaceAll("'", "'\\''")}'`);
  return {
    GIT_CONFIG_PARAMETERS: [process.env.GIT_CONFIG_PARAMETERS ?? [], quoted].flat().join(" "),
  };
}
