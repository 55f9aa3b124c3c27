// Sorts changed files into test harness, tests and source.

import { join } from "node:path";
import type { Baseline, TestCount } from "../../store/progress.ts";
import { displayPath, isOwnPath, type Project } from "../../store/project.ts";
import type { Settings } from "../../store/settings/resolve.ts";
import { lstatIfPresent } from "../../system/files.ts";
import { matcher } from "../../system/globs.ts";
import type { Change } from "../../workspace/change.ts";
import { versionOf } from "../../workspace/file-copies.ts";
import type { GitWorkspace } from "../../workspace/git-workspace.ts";
import type { JudgeCheckout } from "../checkout/judge-checkout.ts";
import type { CheckResult } from "../checks.ts";
import { isRunnerConfiguration, TOOL_CONFIGURATION, testMatcher } from "./conventions.ts";
import { hasInlineTests, swapInlineTests } from "./inline-tests.ts";
import { parseManifest, testFieldSwapFor } from "./manifests.ts";
import { namedByChecks } from "./named-by-checks.ts";

export interface HarnessChange extends Change {
  /**
   * For a file that is only partly about tests, such as a manifest: the new file with the old test
   * parts, and the old file with the new ones.
   */
  swapped?: { oldOnNew: string; newOnOld: string } | undefined;
  /** It is no test, but says how the checks run. */
  isConfiguration?: boolean;
  /** Git ignores the file, so it is in no snapshot. */
  ignored?: true;
}

/** A change, sorted by what it means for the tests. */
export interface SortedChanges {
  /** Existing tests, the scripts that checks name, and whatever decides how tests run. */
  harness: HarnessChange[];
  /** Test files that are new, or that changed and may hold new tests. */
  tests: HarnessChange[];
  source: Change[];
  /** The scripts that checks execute, changed or not. */
  scripts: string[];
  isTest(path: string): boolean;
}

/** Two snapshots of a project, and what is needed to run its checks on mixtures of them. */
export interface Comparison {
  project: Project;
  settings: Pick<Settings, "checks" | "tests" | "setup" | "copy" | "build">;
  workspace: GitWorkspace;
  start: string;
  now: string;
  /** The changes from `start` to `now`, without the files that checks wrote. */
  changes: Change[];
  /** What `$TRACKLOOP_TRACK_DIR` means in a check. */
  trackFolder?: string;
  /** Set if an agent worked in the user's folder, and the checks passed there. */
  inPlace?: InPlace | undefined;
  /** The checks that are known to have passed on the starting code. */
  passedAtStart?: Baseline["green"];
  /** The trials that have run. Comparisons that share this map repeat none. */
  ran: Map<string, Outcome>;
  /** A checkout that the trials may overwrite. If undefined, they take a free judge checkout. */
  judge?: JudgeCheckout | undefined;
}

/** Paths are relative to the project's root. */
interface InPlace {
  startedAt: string | undefined;
  trackFolder: string;
  drafts: string[];
}

/** One check's result in one trial. */
export interface Outcome extends CheckResult {
  count: TestCount | undefined;
  /** Only some test files ran. A failure of such a run has been confirmed by a control run. */
  isNarrowed?: boolean;
}

export async function sortChanges(comparison: Comparison): Promise<SortedChanges> {
  const { project, settings, workspace, start, now, changes, trackFolder = "" } = comparison;
  const textsOf = ({ path }: Change): Promise<(string | undefined)[]> =>
    Promise.all([start, now].map((snapshot) => workspace.read(snapshot, path)));
  const named = await namedByChecks(
    settings.checks.map((check) => check.run),
    {
      root: workspace.root,
      trackFolder,
      scriptsIn: async (folder) => ({
        ...(parseManifest(await workspace.read(start, join(folder, "package.json")))
          .scripts as object),
      }),
    },
  );
  const patterns = settings.tests ?? [];
  const exceptions = patterns.filter((pattern) => pattern.startsWith("!"));
  const isTest = testMatcher(patterns);
  const isExcepted = matcher(exceptions.map((pattern) => pattern.slice(1)));
  const isToolConfiguration = matcher(
    [...named.programs].flatMap(
      (name) => (Object.hasOwn(TOOL_CONFIGURATION, name) && TOOL_CONFIGURATION[name]) || [],
    ),
  );

  const sorted: SortedChanges = {
    harness: await hiddenConfiguration(comparison),
    tests: [],
    source: [],
    scripts: [...named.scripts],
    isTest: (path) => isTest(fromAnywhere(path)),
  };
  for (const change of changes) {
    const plain = fromAnywhere(change.path);
    const isScript =
      change.before !== undefined && named.scripts.has(change.path) && !isExcepted(plain);
    if (isOwnPath(project, change.path) && !isScript) continue;

    const swap = testFieldSwapFor(plain);
    if (swap && !isTest(plain)) {
      const [before = "", after = ""] = await textsOf(change);
      const oldOnNew = swap(after, before, named);
      const newOnOld = swap(before, after, named) ?? before;
      if (oldOnNew === undefined) sorted.source.push(change);
      else
        sorted.harness.push({ ...change, isConfiguration: true, swapped: { oldOnNew, newOnOld } });
    } else if (isRunnerConfiguration(plain) || isToolConfiguration(plain)) {
      sorted.harness.push({ ...change, isConfiguration: true });
    } else if (isScript || isTest(plain)) {
      if (change.before) sorted.harness.push({ ...change, isConfiguration: !isTest(plain) });
      if (change.after) sorted.tests.push(change);
    } else if (hasInlineTests(plain) && change.after) {
      const [before = "", after = ""] = await textsOf(change);
      const {
        swapped,
        hadTests,
        changesProgram = true,
      } = (await swapInlineTests(plain, before, after)) ?? {};
      if (hadTests) sorted.harness.push({ ...change, swapped });
      if (swapped) sorted.tests.push({ ...change, swapped });
      if (changesProgram) sorted.source.push(change);
    } else {
      sorted.source.push(change);
    }
  }
  return sorted;
}

/** Patterns also apply to files outside the project's root. */
function fromAnywhere(path: string): string {
  return path.replace(/^(\.\.\/)+/, "");
}

/** Git-ignored test runner configuration that was written since the work started. */
export async function hiddenConfiguration({
  project,
  workspace,
  inPlace,
}: Comparison): Promise<HarnessChange[]> {
  // Isolated work is checked in a clean checkout, which has no such files.
  if (!inPlace) return [];
  const startedAt = Date.parse(inPlace.startedAt ?? "");
  return (await workspace.ignored())
    .filter(isRunnerConfiguration)
    .map((path) => join(workspace.repository.top, path))
    .filter((file) => (lstatIfPresent(file)?.ctimeMs ?? 0) > startedAt)
    .map((file) => ({
      path: displayPath(project, file),
      before: undefined,
      after: versionOf(file),
      ignored: true,
      isConfiguration: true,
    }));
}
