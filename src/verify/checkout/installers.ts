// Decides when copies of the user's dependencies are out of date, and which command installs them.

import { basename, dirname, join } from "node:path";
import { isFile, isFolder, isInside } from "../../system/files.ts";
import { type GitOptions, gitList } from "../../system/git.ts";
import { hashOf } from "../../system/hash.ts";
import { findProgram, quoteWord, simpleCommands } from "../../system/shell.ts";
import { MIB, readClipped } from "../../system/text.ts";
import { versionOf } from "../../workspace/file-copies.ts";
import { readManifest } from "../test-guard/manifests.ts";

/** The dependencies of one ecosystem in one folder. */
export interface Installation {
  /** Such as "node web". */
  id: string;
  /** Relative to the repository's top level. */
  folder: string;
  /** A hash that changes when the list of packages does. */
  manifests: string;
  /** The install command, to be run at the repository's top level. */
  command: string;
  /** Whether the manifest names a package that is not installed. */
  lacksPackages(): boolean;
}

interface Ecosystem {
  name: string;
  manifests: RegExp;
  /** The install command, or undefined if there is nothing to install in `folder`. */
  commandIn(folder: string): string | undefined;
  lacksPackages(folder: string): boolean;
}

export type PackageManager = "npm" | "pnpm" | "yarn" | "bun";

const NODE_LOCKFILES: Record<string, PackageManager> = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
};

export function packageManagerIn(folder: string): PackageManager | undefined {
  return Object.entries(NODE_LOCKFILES).find(([name]) => isFile(join(folder, name)))?.[1];
}

/** Knows only Node and Python, whose packages need a separate install step. */
export function isLockfile(path: string): boolean {
  const name = basename(path);
  return (
    Object.hasOwn(NODE_LOCKFILES, name) || /^((uv|poetry)\.lock|requirements.*\.txt)$/.test(name)
  );
}

const node: Ecosystem = {
  name: "node",
  manifests:
    /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?)$/,
  commandIn(folder) {
    const manager = packageManagerIn(folder);
    if (!isFile(join(folder, "package.json"))) return undefined;
    if (!manager) return "npm install --no-package-lock --no-audit --no-fund";
    if (manager === "npm") return "npm ci --no-audit --no-fund";
    if (manager === "yarn" && isFile(join(folder, ".yarnrc.yml")))
      return "yarn install --immutable";
    return `${manager} install --frozen-lockfile`;
  },
  lacksPackages(folder) {
    // Without a cache in the project, Plug'n'Play reaches Yarn's own by paths that a copy breaks.
    if (isFile(join(folder, ".pnp.cjs"))) return !isFolder(join(folder, ".yarn/cache"));
    // A project with neither a lockfile nor node_modules is assumed to need no install.
    if (!packageManagerIn(folder) && !isFolder(join(folder, "node_modules"))) return false;
    const { dependencies, devDependencies } = readManifest(join(folder, "package.json"));
    return Object.keys({ ...(dependencies as object), ...(devDependencies as object) }).some(
      (name) => !isFolder(join(folder, "node_modules", name)),
    );
  },
};

function environmentIn(folder: string): string | undefined {
  return [".venv", "venv", "env"].find((name) => isFile(join(folder, name, "pyvenv.cfg")));
}

/** Conda's `base` does not count, since it belongs to no project. */
function hasActiveEnvironment(): boolean {
  const { VIRTUAL_ENV, CONDA_PREFIX, CONDA_DEFAULT_ENV } = process.env;
  return !!VIRTUAL_ENV || (!!CONDA_PREFIX && CONDA_DEFAULT_ENV !== "base");
}

/** By default, Poetry keeps the environment in its cache, where it serves only that very folder. */
export function usesPoetrysEnvironment(folder: string): boolean {
  return (
    isFile(join(folder, "poetry.lock")) &&
    !environmentIn(folder) &&
    !hasActiveEnvironment() &&
    findProgram("poetry", folder) !== undefined
  );
}

/** Installs only into a virtual environment inside the checkout. Any other belongs to the user. */
const python: Ecosystem = {
  name: "python",
  manifests: /^(pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|uv\.lock|poetry\.lock)$/,
  commandIn(folder) {
    const has = (name: string): boolean => isFile(join(folder, name));
    if (usesPoetrysEnvironment(folder)) return "poetry install --no-interaction";
    const environment = environmentIn(folder);
    if (!environment) return undefined;
    const active = `VIRTUAL_ENV="$PWD/${environment}"`;
    if (has("uv.lock")) return `UV_PROJECT_ENVIRONMENT=${environment} uv sync --locked --inexact`;
    if (has("poetry.lock")) return `${active} poetry install --no-interaction`;

    const lists = ["requirements.txt", "requirements-dev.txt"].filter(has);
    const isPackage =
      has("setup.py") || /^\[project\]/m.test(readClipped(join(folder, "pyproject.toml"), MIB));
    const wanted = [...lists.map((list) => `-r ${list}`), ...(isPackage ? ["-e ."] : [])].join(" ");
    const pip = has(`${environment}/bin/pip`)
      ? `${environment}/bin/python -m pip`
      : `${active} uv pip`;
    return wanted ? `${pip} install -q ${wanted}` : undefined;
  },
  lacksPackages: usesPoetrysEnvironment,
};

const OTHER_MANIFESTS =
  /^(go\.(mod|sum)|Cargo\.(toml|lock)|Gemfile(\.lock)?|composer\.(json|lock))$/;

const DEPENDENCY_FIELDS = [
  ...["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"],
  ...["overrides", "resolutions", "workspaces", "pnpm"],
];

/** The manifests and lockfiles that git tracks in a checkout. */
export async function manifestsIn(options: GitOptions): Promise<string[]> {
  const kinds = [node.manifests, python.manifests, OTHER_MANIFESTS];
  const files = await gitList(["ls-files", "-z"], options);
  return files.filter((path) => kinds.some((kind) => kind.test(basename(path))));
}

/** Hashes only the dependency fields of package.json, since a new script needs no install. */
export function hashOfManifests(top: string, paths: string[]): string {
  const contentOf = (file: string): unknown => {
    if (basename(file) !== "package.json") return versionOf(file)?.split(":")[1];
    const manifest = readManifest(file);
    return DEPENDENCY_FIELDS.map((field) => manifest[field]);
  };
  return hashOf(paths.map((path) => [path, contentOf(join(top, path))]));
}

/** `folders` are relative to `top`. Workspace members are skipped: their root installs them. */
export function installationsIn(
  top: string,
  manifests: string[],
  folders: string[],
): Installation[] {
  return [node, python].flatMap((ecosystem) => {
    const own = manifests.filter((path) => ecosystem.manifests.test(basename(path)));
    const candidates = [...new Set(folders)].filter((folder) =>
      own.some((path) => dirname(path) === folder),
    );
    const isMember = (folder: string): boolean =>
      ecosystem === node &&
      !packageManagerIn(join(top, folder)) &&
      candidates.some((other) => other !== folder && isInside(other, folder));

    return candidates.flatMap((folder): Installation[] => {
      const command = !isMember(folder) && ecosystem.commandIn(join(top, folder));
      if (!command) return [];
      return [
        {
          id: `${ecosystem.name} ${folder}`,
          folder,
          manifests: hashOfManifests(
            top,
            own.filter((path) => isInside(folder, path)),
          ),
          command: folder === "." ? command : `(cd ${quoteWord(folder)} && ${command})`,
          lacksPackages: () => ecosystem.lacksPackages(join(top, folder)),
        },
      ];
    });
  });
}

const INSTALLS =
  /^(\S*\/)?(npm (ci|install|i)|(pnpm|yarn|bun|poetry|bundle|composer) install|yarn$|uv sync|(\S*python\S* -m |uv )?pip3? install|go mod download|cargo fetch|corepack enable)(\s|$)/;

/** Whether all that the command does is install what the manifests list. */
export function onlyInstalls(command: string): boolean {
  return simpleCommands(command).every(({ words }) => INSTALLS.test(words.join(" ")));
}
