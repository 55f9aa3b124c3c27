// Detects a project's build command when `build` is not set, and records which checks need a build.

import { join } from "node:path";
import { checkoutsFolder } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import { type Check, plainCheck } from "../../store/settings/resolve.ts";
import type { Track } from "../../store/track.ts";
import { isFile, listFolder, readJson, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { quoteWord } from "../../system/shell.ts";
import { MIB, readClipped } from "../../system/text.ts";
import { readManifest } from "../test-guard/manifests.ts";
import { packageManagerIn } from "./installers.ts";

/** `root` is in a private checkout. Go and Cargo build as they test, so they get no command. */
export function findBuildCommand(project: Project, root: string): string | undefined {
  return nodeBuild(root) ?? cmakeBuild(project, root) ?? makeBuild(root);
}

function nodeBuild(root: string): string | undefined {
  const { scripts, workspaces } = readManifest(join(root, "package.json"));
  const manager = packageManagerIn(root) ?? "npm";
  if ((scripts as { build?: string } | undefined)?.build) return `${manager} run build`;
  if (isFile(join(root, "pnpm-workspace.yaml"))) return "pnpm -r run build";
  if (!workspaces) return undefined;
  return isFile(join(root, ".yarnrc.yml"))
    ? "yarn workspaces foreach --all --topological-dev run build"
    : "npm run build --workspaces --if-present";
}

/** Uses the same build folder and options as the user, since the checks refer to that folder. */
function cmakeBuild(project: Project, root: string): string | undefined {
  if (!isFile(join(root, "CMakeLists.txt"))) return undefined;
  const cacheIn = (name: string): string => join(project.root, name, "CMakeCache.txt");
  const name = [".", ...listFolder(project.root)].find((each) => isFile(cacheIn(each))) ?? "build";
  const chosen = readClipped(cacheIn(name), MIB).match(
    /^(CMAKE_BUILD_TYPE:STRING|(?!CMAKE_)\w+:BOOL)=\w+$/gm,
  );
  const options = (chosen ?? []).map((option) => ` -D${option}`).join("");
  return `cmake -S . -B ${quoteWord(name)}${options} && cmake --build ${quoteWord(name)}`;
}

function makeBuild(root: string): string | undefined {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].find((name) => isFile(join(root, name)));
  if (!makefile) return undefined;
  const text = readClipped(join(root, makefile), MIB);
  return /^build\s*:/m.test(text) && !/^all\s*:/m.test(text) ? "make build" : "make";
}

function needsFile(project: Project): string {
  return join(checkoutsFolder(project), "needs-build.json");
}

/** Undefined until the command has passed in a private checkout, with or without a build. */
export function needsBuild(project: Project, command: string): boolean | undefined {
  return readJson<Record<string, boolean>>(needsFile(project))?.[hashOf(command)];
}

export function noteNeedsBuild(project: Project, command: string, needs: boolean): void {
  if (needsBuild(project, command) === needs) return;
  const known = readJson<Record<string, boolean>>(needsFile(project));
  writeJson(needsFile(project), { ...known, [hashOf(command)]: needs });
}

/** The build command to run before the checks in the agent's checkout, if they need a build. */
export function buildCommandOf({ project, paths, settings }: Track): string | undefined {
  const isNeeded = paths.isIsolated && settings.checks.some(({ run }) => needsBuild(project, run));
  return settings.build ?? (isNeeded ? findBuildCommand(project, paths.checkout.root) : undefined);
}

/** What an agent runs to test its work. */
export function buildAndChecks(track: Track): Check[] {
  const build = buildCommandOf(track);
  return [...(build ? [plainCheck(build, "build")] : []), ...track.settings.checks];
}
