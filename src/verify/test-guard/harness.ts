// Sorts changed files into test harness, tests and source.

import { join } from "node:path";
import { displayPath, isOwnPath } from "../../store/project.ts";
import type { Track } from "../../store/track.ts";
import { lstatIfPresent } from "../../system/files.ts";
import { matcher } from "../../system/globs.ts";
import type { Change } from "../../workspace/change.ts";
import { versionOf } from "../../workspace/file-copies.ts";
import type { GitWorkspace } from "../../workspace/git-workspace.ts";
import type { JudgeCheckout } from "../checkout/judge-checkout.ts";
import { isRunnerConfiguration, TOOL_CONFIGURATION, testMatcher } from "./conventions.ts";
import { parseManifest, testFieldSwapFor } from "./manifests.ts";
import { namedByChecks } from "./named-by-checks.ts";

export interface HarnessChange extends Change {
  /** For a manifest: the new file with the old test fields, and the old file with the new ones. */
  swapped?: { oldOnNew: string; newOnOld: string };
  /** Git ignores the file, so it is in no snapshot. */
  ignored?: true;
}

/** A change, sorted by what it means for the tests. */
export interface SortedChanges {
  /** Existing tests, the scripts that checks name, and whatever decides how tests run. */
  harness: HarnessChange[];
  /** Test files that are new, or that changed and may hold new tests. */
  tests: Change[];
  source: Change[];
  /** The scripts that checks execute, changed or not. */
  scripts: string[];
}

export interface Comparison {
  track: Track;
  workspace: GitWorkspace;
  start: string;
  now: string;
  /** The changes from `start` to `now`, without the files that checks wrote. */
  changes: Change[];
  /** A checkout that the trials may overwrite. If undefined, they take a free judge checkout. */
  judge?: JudgeCheckout | undefined;
}

export async function sortChanges({
  track,
  workspace,
  start,
  now,
  changes,
}: Comparison): Promise<SortedChanges> {
  const named = await namedByChecks(
    track.settings.checks.map((check) => check.run),
    {
      root: workspace.root,
      trackFolder: track.paths.folder,
      scriptsIn: async (folder) => ({
        ...(parseManifest(await workspace.read(start, join(folder, "package.json")))
          .scripts as object),
      }),
    },
  );
  const patterns = track.settings.tests ?? [];
  const exceptions = patterns.filter((pattern) => pattern.startsWith("!"));
  const isTest = testMatcher(patterns);
  const isExcepted = matcher(exceptions.map((pattern) => pattern.slice(1)));
  const isToolConfiguration = matcher(
    [...named.programs].flatMap(
      (name) => (Object.hasOwn(TOOL_CONFIGURATION, name) && TOOL_CONFIGURATION[name]) || [],
    ),
  );

  const sorted: SortedChanges = {
    harness: await hiddenConfiguration(track, workspace),
    tests: [],
    source: [],
    scripts: [...named.scripts],
  };
  for (const change of changes) {
    const plain = change.path.replace(/^(\.\.\/)+/, "");
    const isScript =
      change.before !== undefined && named.scripts.has(change.path) && !isExcepted(plain);
    if (isOwnPath(track.project, change.path) && !isScript) continue;

    const swap = testFieldSwapFor(plain);
    if (swap && !isTest(plain)) {
      const [before = "", after = ""] = await Promise.all(
        [start, now].map((snapshot) => workspace.read(snapshot, change.path)),
      );
      const oldOnNew = swap(after, before, named);
      const newOnOld = swap(before, after, named) ?? before;
      if (oldOnNew === undefined) sorted.source.push(change);
      else sorted.harness.push({ ...change, swapped: { oldOnNew, newOnOld } });
    } else if (isRunnerConfiguration(plain) || isToolConfiguration(plain)) {
      sorted.harness.push(change);
    } else if (isScript || isTest(plain)) {
      if (change.before) sorted.harness.push(change);
      if (change.after) sorted.tests.push(change);
    } else {
      sorted.source.push(change);
    }
  }
  return sorted;
}

/** Git-ignored test runner configuration that was written since the work started. */
export async function hiddenConfiguration(
  { paths, progress }: Track,
  workspace: GitWorkspace,
): Promise<HarnessChange[]> {
  // Isolated work is checked in a clean checkout, which has no such files.
  if (paths.isIsolated) return [];
  const startedAt = Date.parse(progress.startedAt ?? "");
  return (await workspace.ignored())
    .filter(isRunnerConfiguration)
    .map((path) => join(workspace.repository.top, path))
    .filter((file) => (lstatIfPresent(file)?.ctimeMs ?? 0) > startedAt)
    .map((file) => ({
      path: displayPath(paths.checkout, file),
      before: undefined,
      after: versionOf(file),
      ignored: true,
    }));
}
