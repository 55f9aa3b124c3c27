// Skips a check that declares `inputs`, if it has already passed on the same input files.

import { join, relative } from "node:path";
import type { TrackPaths } from "../store/paths.ts";
import type { Check } from "../store/settings/resolve.ts";
import { followLinks, isFolder, readJson, remove, writeJson } from "../system/files.ts";
import { hashOf } from "../system/hash.ts";
import { REDACTED, redact } from "../system/redact.ts";
import { MIB, readTail, sizeOf } from "../system/text.ts";
import { versionOf } from "../workspace/file-copies.ts";
import type { CheckContext, CheckResult } from "./checks.ts";
import { filesMatching } from "./files-matching.ts";

interface Pass {
  key: string;
  output: string;
}

const OUTPUT_LIMIT = MIB;
/** If a command mentions one of these variables, the variable's value is part of its cache key. */
const KEY_VARIABLES = ["TRACKLOOP_TRACK", "TRACKLOOP_TASK", "TRACKLOOP_ARTIFACT"];

/** Each working tree has its own cache, since a check may leave files that the next check needs. */
export function passesFolder({ project, checkout }: TrackPaths): string {
  return join(project.stateFolder, "passes", hashOf(checkout.root));
}

/** Undefined if the check cannot be cached, or if `inputs` match no file (probably a typo). */
export function cacheKeyOf(
  { run, inputs }: Check,
  { cwd: root, env }: CheckContext,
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

/** Call this before a check runs, since the run may fail or overwrite the cached run's files. */
export function forgetPass(folder: string, check: Check): void {
  remove(fileOf(folder, check));
}

/** Keeps each check's latest pass, unless it was flaky or printed a secret. */
export function cachePass(folder: string, result: CheckResult, key: string): void {
  const { check, passed, flaky, outputFile } = result;
  if (!passed || flaky || sizeOf(outputFile) > OUTPUT_LIMIT) return;
  const output = readTail(outputFile, OUTPUT_LIMIT);
  if (!output.includes(REDACTED)) writeJson(fileOf(folder, check), { key, output } satisfies Pass);
}
