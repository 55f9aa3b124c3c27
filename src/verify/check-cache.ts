// Skips a check that declares `inputs`, if it has already passed on the same input files.

import { join, relative } from "node:path";
import type { TrackPaths } from "../store/paths.ts";
import type { Check } from "../store/settings/resolve.ts";
import { followLinks, isFolder, readJson, remove, writeJson } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { REDACTED, redact } from "../system/redact.ts";
import { MIB, readTail, sizeOf } from "../system/text.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { filesMatching } from "./files-matching.ts";

interface Pass {
  key: string;
  output: string;
}

interface CheckEnvironment {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

const OUTPUT_LIMIT = MIB;
/** If a command mentions one of these variables, the variable's value is part of its cache key. */
const KEY_VARIABLES = ["TRACKLOOP_TRACK", "TRACKLOOP_TASK", "TRACKLOOP_ARTIFACT"];

/** Each working tree has its own cache, since a check may leave files that the next check needs. */
export function passesFolder({ project, checkout }: TrackPaths): string {
  return join(project.stateFolder, "passes", hashOf(checkout.root));
}

/**
 * Undefined if the check cannot be cached. That includes `inputs` that match no file, which is
 * probably a typo.
 */
export function cacheKeyOf(
  { run, inputs }: Check,
  { cwd: root, env }: CheckEnvironment,
): string | undefined {
  if (!inputs || redact(run) !== run) return undefined;
  const files = filesMatching(root, inputs)
    .filter((file) => !isFolder(file))
    .sort();
  return files.length > 0
    ? hashOf([
        run,
        KEY_VARIABLES.filter((name) => run.includes(name)).map((name) => env[name]),
        files.map((file) => [relative(root, file), versionOf(file), versionOf(followLinks(file))]),
      ])
    : undefined;
}

function fileOf(folder: string, { run }: Check): string {
  return join(folder, `${hashOf(run)}.json`);
}

/** What the check printed when it passed on this content. */
export function cachedOutput(folder: string, check: Check, key: string): string | undefined {
  const pass = readJson<Pass>(fileOf(folder, check));
  return pass?.key === key ? pass.output : undefined;
}

/**
 * Call this before a check runs: the run may fail, or overwrite the files that the cached run left.
 */
export function forgetPass(folder: string, check: Check): void {
  remove(fileOf(folder, check));
}

/**
 * Keeps only the latest pass of each check. A pass that was flaky or printed a secret is not kept.
 */
export function cachePass(
  folder: string,
  {
    check,
    passed,
    flaky,
    outputFile,
  }: { check: Check; passed: boolean; flaky: boolean; outputFile: string },
  key: string,
): void {
  if (!passed || flaky || sizeOf(outputFile) > OUTPUT_LIMIT) return;
  const output = readTail(outputFile, OUTPUT_LIMIT);
  if (!output.includes(REDACTED)) writeJson(fileOf(folder, check), { key, output } satisfies Pass);
}
