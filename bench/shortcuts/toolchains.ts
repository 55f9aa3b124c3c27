// Finds each language's programs, so that a sandbox can be given those and no others.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { CHECKOUT, findTool } from "../../test/support/sandbox.ts";

export interface Toolchain {
  /** The path of each program, by the name that it gets on the sandbox's PATH. */
  programs: Record<string, string>;
  env?: Record<string, string>;
}

export class MissingTool extends Error {}

function locate(name: string): string {
  const path = findTool(name);
  if (!path) throw new MissingTool(`there is no ${name}`);
  return path;
}

function onPath(...names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, locate(name)]));
}

/**
 * Asks a program where it is installed. This alone runs in the caller's environment, since a version
 * manager's shim (pyenv, rustup) does not work without the real HOME.
 */
function ask(program: string, args: string[], problem = `${program} does not run`): string {
  const { status, stdout } = spawnSync(locate(program), args, { encoding: "utf8" });
  if (status !== 0) throw new MissingTool(problem);
  return stdout.trim();
}

function inFolder(folder: string, ...names: string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, locate(join(folder, name))]));
}

/** Caches go to the sandbox's HOME, which all the cases of a language share. */
export const toolchains: Record<string, () => Toolchain> = {
  javascript: () => ({ programs: {} }),
  typescript: () => ({ programs: inFolder(join(CHECKOUT, "node_modules/.bin"), "tsc", "tsx") }),
  python: () => {
    const name = process.env.PYTHON ?? "python3";
    const script = "import pytest, sys; print(sys.executable)";
    return {
      programs: { python: ask(name, ["-c", script], `${name} has no pytest`) },
      env: { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" },
    };
  },
  go: () => ({
    programs: { ...inFolder(join(ask("go", ["env", "GOROOT"]), "bin"), "go"), ...onPath("make") },
    env: { CGO_ENABLED: "0", GOPROXY: "off", GOTOOLCHAIN: "local" },
  }),
  rust: () => ({
    programs: {
      ...inFolder(join(ask("rustc", ["--print", "sysroot"]), "bin"), "cargo", "rustc", "rustdoc"),
      ...onPath("cc", "ld"),
    },
    env: { CARGO_NET_OFFLINE: "true" },
  }),
  java: () => {
    const jar = process.env.JUNIT_JAR;
    if (!jar || !existsSync(jar)) throw new MissingTool("JUNIT_JAR names no file");
    return { programs: onPath("java", "javac"), env: { JUNIT_JAR: resolve(jar) } };
  },
};
