// Package managers and compilers get caches of their own in the sandbox. Through the user's caches,
// a changed package would reach their other projects, where it would run unconfined.

import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { isInside, lstatIfPresent, makeFolder } from "../../system/files.ts";
import type { NetworkAccess } from "../../system/sandbox/policy.ts";
import { pnpmSetting } from "../checkout/package-managers.ts";

interface Cache {
  /** The variables that point a tool at the folder. */
  env(folder: string): Record<string, string>;
  /** The user's own cache, and its entries that stay in reach: settings and installed programs. */
  keeps?: { from: string; names: string[] };
  /** For downloads: unless such a host can be reached, the user's cache serves, read-only. */
  registry?: RegExp;
}

function cachesFor(top: string, granted: string[]): Record<string, Cache> {
  const { XDG_CACHE_HOME, CARGO_HOME, MAVEN_OPTS = "" } = process.env;
  const general = XDG_CACHE_HOME || join(homedir(), ".cache");
  const grantedThere = granted
    .filter((path) => isInside(general, path))
    .flatMap((path) => relative(general, path).split("/")[0] || []);
  return {
    general: {
      env: (folder) => ({ XDG_CACHE_HOME: folder }),
      keeps: {
        from: general,
        names: ["ms-playwright", "puppeteer", "Cypress", "node", "pre-commit", ...grantedThere],
      },
    },
    tools: {
      env: (folder) => ({
        npm_config_cache: join(folder, "npm"),
        ...pnpmSetting(top, "store_dir", join(folder, "pnpm")),
        PIP_CACHE_DIR: join(folder, "pip"),
        UV_CACHE_DIR: join(folder, "uv"),
        GOCACHE: join(folder, "go"),
        CCACHE_DIR: join(folder, "ccache"),
        GRADLE_USER_HOME: join(folder, "gradle"),
      }),
    },
    yarn: { env: (folder) => ({ YARN_GLOBAL_FOLDER: folder }), registry: /yarn|npm/ },
    go: {
      env: (folder) => ({ GOPATH: folder, GOMODCACHE: join(folder, "pkg/mod") }),
      registry: /golang|goproxy/,
    },
    cargo: {
      env: (folder) => ({ CARGO_HOME: folder }),
      keeps: {
        from: CARGO_HOME || join(homedir(), ".cargo"),
        names: ["bin", "config", "config.toml"],
      },
      registry: /crates/,
    },
    maven: {
      env: (folder) => ({ MAVEN_OPTS: `${MAVEN_OPTS} -Dmaven.repo.local=${folder}`.trim() }),
      registry: /maven/,
    },
  };
}

/** Makes the caches below `parent`. `granted` are the paths of `sandbox.read` and `sandbox.write`. */
export function privateCaches(
  parent: string,
  { top, network, granted }: { top: string; network: NetworkAccess; granted: string[] },
): { folders: string[]; env: Record<string, string> } {
  const isInReach = (registry: RegExp): boolean =>
    Array.isArray(network) ? network.some((host) => registry.test(host)) : network;
  const folders: string[] = [];
  const variables: Record<string, string> = {};
  for (const [name, { env, keeps, registry }] of Object.entries(cachesFor(top, granted))) {
    if (registry && !isInReach(registry)) continue;
    const folder = join(parent, name);
    linkEntries(folder, keeps?.from ?? "", keeps?.names ?? []);
    folders.push(folder);
    Object.assign(variables, env(folder));
  }
  return { folders, env: variables };
}

/** Makes `folder`, with a link to each of these entries that `source` has. */
export function linkEntries(folder: string, source: string, names: string[]): void {
  makeFolder(folder);
  for (const name of names) {
    const [target, link] = [join(source, name), join(folder, name)];
    if (lstatIfPresent(target) && !lstatIfPresent(link)) symlinkSync(target, link);
  }
}
