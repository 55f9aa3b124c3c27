import { cpSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { Check } from "../../store/settings/resolve.ts";
import { isFile, isWithin, remove } from "../../system/files.ts";
import { MIB, readClipped, readTail, withoutControls } from "../../system/text.ts";
import { type Change, pathsOf } from "../../workspace/change.ts";
import { JudgeCheckout } from "../checkout/judge-checkout.ts";
import { readPrepared } from "../checkout/prepare.ts";
import { type CheckContext, type CheckResult, setupFailure } from "../checks.ts";
import { DECLARES_TESTS } from "./conventions.ts";
import {
  type Comparison,
  type HarnessChange,
  hiddenConfiguration,
  type Outcome,
  type SortedChanges,
} from "./harness.ts";
import { narrowedTo } from "./narrowing.ts";
import { countTests } from "./test-counts.ts";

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
  constructor(
    private readonly comparison: Comparison,
    private readonly context: CheckContext,
  ) {}

  private get checks(): Check[] {
    return this.comparison.settings.checks;
  }

  startingCode(): Promise<Outcome[]> {
    return this.whole(this.comparison.start, "the starting code");
  }

  /** The same, but a check that is known to have passed there is not run again. */
  async recallStartingCode(): Promise<StartingOutcome[]> {
    const { start, passedAtStart = [] } = this.comparison;
    const known = this.checks.flatMap((check) => {
      const earlier = passedAtStart.find(({ run }) => run === check.run);
      const variesByTask = check.run.includes("TRACKLOOP_");
      return earlier && !variesByTask ? { check, passed: true, count: earlier.count } : [];
    });
    const others = this.checks.filter((check) => !known.some((each) => each.check === check));
    return this.inOrder([...known, ...(await this.run(start, others, "the starting code"))]);
  }

  newCode(): Promise<Outcome[]> {
    return this.whole(this.comparison.now, "the new code");
  }

  /** The new code plus these git-ignored files. */
  newCodeWith(ignored: string[]): Promise<Outcome[]> {
    return this.run(this.comparison.now, this.checks, "with the ignored files", ignored);
  }

  /**
   * The failures that are not the checkout's fault. A control run on the new code shows that, unless
   * the checks have passed in a private checkout already and now name a failed test.
   */
  async confirmed(failed: Outcome[]): Promise<Outcome[]> {
    const { now, inPlace } = this.comparison;
    const doubtful = failed.filter(
      ({ isNarrowed, count }) => !isNarrowed && (inPlace || !count?.failed),
    );
    const control = await this.run(
      now,
      doubtful.map(({ check }) => check),
      "the new code",
    );
    return failed.filter(
      ({ check }) => !control.some((each) => each.check === check && !each.passed),
    );
  }

  async oldHarnessOnNewCode({ harness, tests }: SortedChanges): Promise<Outcome[]> {
    const { now, workspace } = this.comparison;
    const newFiles = tests.filter(({ before, path, swapped }) => {
      const text = before || swapped ? "" : readClipped(join(workspace.root, path), MIB);
      return DECLARES_TESTS.test(text) || /\bassert/.test(text);
    });
    const tree = await this.exchange(now, [...harness, ...newFiles], "before");
    return this.narrowed(tree, harness, "the old tests");
  }

  async newTestsOnOldCode({ harness, tests }: SortedChanges, how?: "whole"): Promise<Outcome[]> {
    const changes = [...tests, ...harness.filter(({ ignored }) => !ignored)];
    const tree = await this.exchange(this.comparison.start, changes, "after");
    const concerned = changes.filter(({ after, isConfiguration }) => after || isConfiguration);
    return this.narrowed(
      tree,
      how === "whole" ? [] : concerned,
      "the new tests, without the change",
    );
  }

  whole(tree: string, label: string): Promise<Outcome[]> {
    return this.run(tree, this.checks, label);
  }

  /**
   * Runs only these test files where that gives a true result. The check runs whole if other tests may
   * use one of them, if the narrowed command finds no test, or if it fails on the new code too.
   */
  async narrowed(tree: string, changes: HarnessChange[], label: string): Promise<Outcome[]> {
    const { now, workspace } = this.comparison;
    const files = [...new Set(pathsOf(changes))];
    const canNarrow =
      files.length > 0 &&
      !changes.some(({ isConfiguration }) => isConfiguration) &&
      (await this.standAlone(files));
    const outcomes: Outcome[] = [];
    for (const check of canNarrow ? this.checks : []) {
      const narrow = narrowedTo(check, files, workspace.root);
      const [outcome] = await this.run(tree, narrow ? [narrow] : [], `${label}, narrowed`);
      if (!narrow || !outcome) continue;
      const [control] = outcome.passed
        ? [outcome]
        : await this.run(now, [narrow], "the same tests, with the change");
      const ranTests = control?.passed && control.count?.ran !== 0;
      if (ranTests) outcomes.push({ ...outcome, check, isNarrowed: true });
    }
    const others = this.checks.filter((check) => !outcomes.some((each) => each.check === check));
    return this.inOrder([...outcomes, ...(await this.run(tree, others, label))]);
  }

  /** Whether each file holds tests, and nothing that another file imports. */
  private async standAlone(files: string[]): Promise<boolean> {
    const { now, workspace } = this.comparison;
    const holdsOnlyTests = (path: string): boolean => {
      const file = join(workspace.root, path);
      const text = isFile(file) ? readClipped(file, MIB) : "";
      return DECLARES_TESTS.test(text) && !/^(export |module\.exports|exports\.)/m.test(text);
    };
    if (!files.every(holdsOnlyTests)) return false;
    // Python exports everything, so there the importers are looked for.
    const modules = files
      .filter((path) => path.endsWith(".py"))
      .map((path) => basename(path, ".py"));
    const mentions = await workspace.filesMentioning(now, modules);
    return mentions.every((path) => !path.endsWith(".py") || files.includes(path));
  }

  private inOrder<T extends StartingOutcome>(outcomes: T[]): T[] {
    return this.checks.flatMap((check) => outcomes.filter((outcome) => outcome.check === check));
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
  private async run(
    tree: string,
    checks: Check[],
    label: string,
    copied: string[] = [],
  ): Promise<Outcome[]> {
    const { judge, ran } = this.comparison;
    const keyOf = ({ run }: Check): string => [tree, run, ...copied].join("\0");
    if (!checks.every((check) => ran.has(keyOf(check)))) {
      const runIn = (checkout: JudgeCheckout): Promise<Outcome[]> =>
        this.runIn(checkout, { tree, checks, label, copied });
      const outcomes = await (judge
        ? runIn(judge).finally(() => judge.unload())
        : JudgeCheckout.use(this.comparison, runIn));
      for (const outcome of outcomes) ran.set(keyOf(outcome.check), outcome);
    }
    return checks.map((check) => ({ ...(ran.get(keyOf(check)) as Outcome), check }));
  }

  private async runIn(
    judge: JudgeCheckout,
    {
      tree,
      checks,
      label,
      copied,
    }: { tree: string; checks: Check[]; label: string; copied: string[] },
  ): Promise<Outcome[]> {
    const { workspace, inPlace } = this.comparison;
    const { root } = judge.checkout;
    const head = await workspace.head();
    await judge.load({ head, tree, objects: workspace.objectsFolder }, this.context);

    if (inPlace) await this.removeAgentsFiles(judge);
    // Without isolation, a check may read the track's drafts and scripts, so it gets copies of them.
    for (const path of [...copied, ...(inPlace?.drafts ?? [])]) {
      const options = { recursive: true, verbatimSymlinks: true };
      cpSync(join(workspace.root, path), join(root, path), options);
    }
    const { env, onStart } = this.context;
    const results = await judge.run(checks, {
      ...this.context,
      env: { ...env, ...(inPlace && { TRACKLOOP_TRACK_DIR: join(root, inPlace.trackFolder) }) },
      onStart: (check) => onStart?.({ ...check, name: `${check.name} (${label})` }),
    });
    const unprepared = results.find(({ failedStep }) => failedStep === "setup");
    if (unprepared) throw setupFailure(unprepared);
    return withCounts(results);
  }

  /**
   * Without isolation, files that the agent added, such as an .npmrc, were copied into the checkout
   * with the user's dependencies. This removes them.
   */
  private async removeAgentsFiles({ checkout }: JudgeCheckout): Promise<void> {
    const { workspace, changes } = this.comparison;
    const { provided } = readPrepared(checkout);
    const added = [...changes, ...(await hiddenConfiguration(this.comparison))];
    for (const { path } of added.filter(({ before }) => !before)) {
      const fromTop = workspace.fromTop(path);
      if (isWithin(provided, fromTop)) remove(join(checkout.top, fromTop));
    }
  }
}
