import { cpSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { TestCount } from "../../store/progress.ts";
import { displayPath } from "../../store/project.ts";
import { isFolder, isWithin, remove } from "../../system/files.ts";
import { MIB, readClipped, readTail, withoutControls } from "../../system/text.ts";
import type { Change } from "../../workspace/change.ts";
import { JudgeCheckout } from "../checkout/judge-checkout.ts";
import { readPrepared } from "../checkout/prepare.ts";
import { type CheckContext, type CheckResult, setupFailure } from "../checks.ts";
import { DECLARES_TESTS } from "./conventions.ts";
import {
  type Comparison,
  type HarnessChange,
  hiddenConfiguration,
  type SortedChanges,
} from "./harness.ts";
import { countTests } from "./test-counts.ts";

/** One check's result in one trial. */
export interface Outcome extends CheckResult {
  count: TestCount | undefined;
}

/** What the test guard needs to know about a check on the starting code. */
export type StartingOutcome = Pick<Outcome, "check" | "passed" | "count">;

const COUNTED_OUTPUT = 2 * MIB;

export function withCounts(results: CheckResult[]): Outcome[] {
  return results.map((result) => {
    const count = countTests(withoutControls(readTail(result.outputFile, COUNTED_OUTPUT)));
    const { cwd: root = "." } = result;
    const silentFiles = count?.silentFiles.map((file) => relative(root, resolve(root, file))) ?? [];
    return { ...result, count: count && { ...count, silentFiles } };
  });
}

/** Runs the checks on combinations of old and new code and tests, each in a private checkout. */
export class Trials {
  private readonly comparison: Comparison;
  private readonly context: CheckContext;

  constructor(comparison: Comparison, context: CheckContext) {
    this.comparison = comparison;
    this.context = context;
  }

  startingCode(): Promise<Outcome[]> {
    return this.run(this.comparison.start);
  }

  /** The control run, which shows whether the checks can pass in a private checkout at all. */
  newCode(): Promise<Outcome[]> {
    return this.run(this.comparison.now);
  }

  /** The new code plus these git-ignored files. */
  newCodeWith(ignored: string[]): Promise<Outcome[]> {
    return this.run(this.comparison.now, ignored);
  }

  async oldHarnessOnNewCode({ harness, tests }: SortedChanges): Promise<Outcome[]> {
    const { now, workspace } = this.comparison;
    const newFiles = tests.filter(
      ({ before, path }) =>
        !before && DECLARES_TESTS.test(readClipped(join(workspace.root, path), MIB)),
    );
    return this.run(await this.exchange(now, [...harness, ...newFiles], "before"));
  }

  async newTestsOnOldCode({ harness, tests }: SortedChanges): Promise<Outcome[]> {
    const inGit = harness.filter(({ ignored }) => !ignored);
    return this.run(await this.exchange(this.comparison.start, [...tests, ...inGit], "after"));
  }

  /** Makes a snapshot in which these files have their `before` or their `after` content. */
  private async exchange(
    snapshot: string,
    changes: HarnessChange[],
    side: keyof Pick<Change, "before" | "after">,
  ): Promise<string> {
    const { workspace } = this.comparison;
    const exchanged: Change[] = [];
    for (const { path, swapped, [side]: version } of changes) {
      const text = side === "before" ? swapped?.oldOnNew : swapped?.newOnOld;
      const after = version && text !== undefined ? await workspace.store(path, text) : version;
      exchanged.push({ path, before: undefined, after });
    }
    return workspace.amend(snapshot, exchanged);
  }

  /** `copied` are paths that no snapshot has, to be taken from the agent's folder. */
  private run(tree: string, copied: string[] = []): Promise<Outcome[]> {
    const { track, judge } = this.comparison;
    return judge
      ? this.runIn(judge, tree, copied).finally(() => judge.unload())
      : JudgeCheckout.use(track, (other) => this.runIn(other, tree, copied));
  }

  private async runIn(judge: JudgeCheckout, tree: string, copied: string[]): Promise<Outcome[]> {
    const { track, workspace } = this.comparison;
    const { project, paths, settings } = track;
    const { root } = judge.checkout;
    const head = await workspace.head();
    await judge.load({ head, tree, objects: workspace.objectsFolder }, this.context);

    const isInPlace = !paths.isIsolated;
    if (isInPlace) await this.removeAgentsFiles(judge);
    // Without isolation, a check may read the track's drafts and scripts, so it gets copies of
    // them.
    const drafts =
      isInPlace && isFolder(paths.artifacts) ? [displayPath(project, paths.artifacts)] : [];
    for (const path of [...copied, ...drafts]) {
      const options = { recursive: true, verbatimSymlinks: true };
      cpSync(join(workspace.root, path), join(root, path), options);
    }
    const trackFolder = isInPlace
      ? join(root, displayPath(project, paths.folder))
      : paths.parent.folder;
    const env = { ...this.context.env, TRACKLOOP_TRACK_DIR: trackFolder };

    const results = await judge.run(settings.checks, { ...this.context, env });
    const unprepared = results.find(({ failedStep }) => failedStep === "setup");
    if (unprepared) throw setupFailure(unprepared);
    return withCounts(results);
  }

  /**
   * Without isolation, files that the agent added, such as an .npmrc, were copied into the checkout
   * with the user's dependencies. This removes them.
   */
  private async removeAgentsFiles({ checkout }: JudgeCheckout): Promise<void> {
    const { track, workspace, changes } = this.comparison;
    const { provided } = readPrepared(checkout);
    const added = [...changes, ...(await hiddenConfiguration(track, workspace))];
    for (const { path } of added.filter(({ before }) => !before)) {
      const fromTop = workspace.fromTop(path);
      if (isWithin(provided, fromTop)) remove(join(checkout.top, fromTop));
    }
  }
}
