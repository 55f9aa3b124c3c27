// The private checkout in which a commit is judged. It holds that commit and its dependencies, and
// nothing that an agent or an earlier check has left.

import { join, relative } from "node:path";
import { makeCheckoutsFolder } from "../../store/checkouts.ts";
import { isLock, type Lock, tryLock } from "../../store/lock.ts";
import type { Project } from "../../store/project.ts";
import type { Check, Settings } from "../../store/settings/resolve.ts";
import { isWithin } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { type Change, compareManifests, type Manifest } from "../../workspace/change.ts";
import { Checkout, type Content } from "../../workspace/checkout/checkout.ts";
import { versionOf } from "../../workspace/file-copies.ts";
import {
  type CheckContext,
  type CheckResult,
  failures,
  notRun,
  runChecks,
  runPreparation,
  withHiddenLast,
} from "../checks.ts";
import { findBuildCommand, needsBuild, noteNeedsBuild } from "./build-command.ts";
import { layOver, removeOverlay, withheld } from "./hidden-check.ts";
import { contextIn, prepareCheckout, readPrepared } from "./prepare.ts";

export interface JudgeOwner {
  project: Project;
  settings: Pick<Settings, "setup" | "copy" | "build">;
}

export function judgeLock(folder: string): string {
  return join(folder, "lock");
}

export class JudgeCheckout {
  readonly checkout: Checkout;
  private readonly owner: JudgeOwner;
  private readonly lock: Lock;
  /** The loaded content, the setup or build step that failed, and whether it is built. */
  private loaded:
    | { content: Content; failed?: CheckResult | undefined; isBuilt: boolean }
    | undefined;

  /** Takes the first of the project's judge checkouts that is free, or makes another. */
  constructor(owner: JudgeOwner, kind: "judge" | "hidden" = "judge") {
    this.owner = owner;
    const checkouts = makeCheckoutsFolder(owner.project);
    for (let number = 1; ; number++) {
      const folder = join(checkouts, `${kind}-${number}`);
      const lock = tryLock(judgeLock(folder));
      if (!isLock(lock)) continue;
      this.lock = lock;
      this.checkout = new Checkout(owner.project, folder);
      return;
    }
  }

  static async use<T>(owner: JudgeOwner, work: (judge: JudgeCheckout) => Promise<T>): Promise<T> {
    const judge = new JudgeCheckout(owner);
    try {
      return await work(judge);
    } finally {
      judge.release();
    }
  }

  release(): void {
    this.lock.release();
  }

  /** Checks out the content and installs its dependencies. Does nothing if it is loaded already. */
  async load(content: Content, context: CheckContext): Promise<void> {
    if (this.loaded && hashOf(this.loaded.content) === hashOf(content)) return;
    this.unload();
    await this.checkout.switchTo(content);
    const failed = await prepareCheckout(this.checkout, this.owner.settings, context);
    this.loaded = { content, failed, isBuilt: false };
  }

  /** Makes the next `load` start afresh. */
  unload(): void {
    this.loaded = undefined;
  }

  /**
   * Runs `build` and then the checks. If `build` is not set, a failing check is retried after the
   * detected build command, and we record whether the check needs that build.
   */
  run(checks: Check[], context: CheckContext): Promise<CheckResult[]> {
    const content = this.loaded?.content;
    if (!content) throw new Error("checks are to run in a checkout that holds nothing");
    return withHiddenLast(
      checks,
      (visible) => this.runHere(visible, context),
      (hidden) => runHiddenChecks(this.owner, content, hidden, context),
    );
  }

  /** The same, but a hidden check runs in this very checkout. */
  async runHere(checks: Check[], context: CheckContext): Promise<CheckResult[]> {
    if (this.owner.settings.build) await this.build(context);
    return this.runBuildingOnDemand(checks, context);
  }

  /** Most hooks only read the source, so they do not wait for a build unless they need one. */
  runHook(hook: Check, context: CheckContext): Promise<CheckResult[]> {
    return this.runBuildingOnDemand([hook], context);
  }

  private async runBuildingOnDemand(checks: Check[], given: CheckContext): Promise<CheckResult[]> {
    const context = this.contextFor(given);
    if (checks.some((check) => this.needsBuild(check))) await this.build(given);
    if (this.loaded?.failed) return notRun(checks, this.loaded.failed);

    const results = await runChecks(checks, context);
    // A cached check has not written the files that a later one may need.
    if (results.some(({ cached }) => cached) && failures(results).length > 0) {
      return this.runBuildingOnDemand(checks, { ...given, reusesPasses: false });
    }
    const { loaded, buildCommand } = this;
    if (!loaded || loaded.isBuilt || !buildCommand) return results;

    const unexplained = results.filter(({ check }) => this.needsBuild(check) === undefined);
    for (const { check, passed } of unexplained) if (passed) this.noteNeedsBuild(check, false);
    const retried = failures(unexplained).map(({ check }) => check);
    if (retried.length === 0) return results;
    loaded.isBuilt = true;
    // If the build fails too, the checks' own output is the better clue.
    if (await runPreparation("build", buildCommand, context)) return results;

    const again = await runChecks(retried, context);
    for (const { check, passed } of again) if (passed) this.noteNeedsBuild(check, true);
    return results.map((result) => again.find(({ check }) => check === result.check) ?? result);
  }

  /** Builds the loaded content once. Returns the setup or build step that failed, if any. */
  async build(given: CheckContext): Promise<CheckResult | undefined> {
    const { loaded, buildCommand } = this;
    if (loaded && buildCommand && !loaded.failed && !loaded.isBuilt) {
      loaded.failed = await runPreparation("build", buildCommand, this.contextFor(given));
      loaded.isBuilt = true;
    }
    return loaded?.failed;
  }

  contextFor(context: CheckContext): CheckContext {
    return contextIn(this.checkout, context);
  }

  /** Does `work`, and returns how it changed the files that git does not ignore. */
  async watching<T>(work: () => Promise<T>): Promise<{ result: T; written: Change[] }> {
    const before = await this.differences();
    const result = await work();
    const changes = compareManifests(before, await this.differences());
    const untracked = changes.length > 0 ? await this.checkout.untracked() : [];
    const { top, root } = this.checkout;
    const written = changes.map(({ path }) => ({
      path: relative(root, join(top, path)),
      before: before[path] ?? (isWithin(untracked, path) ? undefined : "committed"),
      after: versionOf(join(top, path)),
    }));
    return { result, written };
  }

  private async differences(): Promise<Manifest> {
    const { provided } = readPrepared(this.checkout);
    const paths = (await this.checkout.changedFiles()).filter((path) => !isWithin(provided, path));
    return Object.fromEntries(
      paths.map((path) => [path, versionOf(join(this.checkout.top, path)) ?? "deleted"]),
    );
  }

  private get buildCommand(): string | undefined {
    const { project, settings } = this.owner;
    return settings.build ?? findBuildCommand(project, this.checkout.root);
  }

  private needsBuild({ run }: Check): boolean | undefined {
    return needsBuild(this.owner.project, run.replaceAll(this.checkout.top, ""));
  }

  private noteNeedsBuild({ run }: Check, needs: boolean): void {
    noteNeedsBuild(this.owner.project, run.replaceAll(this.checkout.top, ""), needs);
  }
}

/**
 * Runs each check with its hidden files laid over the content. They get a checkout that serves no
 * other purpose, since the agent's code could leave a copy there for a visible check to print.
 */
export async function runHiddenChecks(
  owner: JudgeOwner,
  content: Content,
  checks: Check[],
  given: CheckContext,
): Promise<CheckResult[]> {
  const { sandbox, onStart, onResult } = given;
  const context: CheckContext = {
    ...given,
    ...{ onStart: undefined, onResult: undefined, onWarning: undefined, cacheFolder: undefined },
    sandbox: sandbox && {
      ...sandbox,
      reads: [...sandbox.reads, ...(content.objects ? [content.objects] : [])],
    },
    // A sandbox cannot read there, as it might in the track's journal.
    outputFolder: makeTemporaryFolder("hidden"),
  };
  const judge = new JudgeCheckout(owner, "hidden");
  const results: CheckResult[] = [];
  try {
    for (const check of checks) {
      onStart?.(check);
      await judge.load(content, context);
      const laid = layOver(owner.project, check.hidden ?? "", judge.checkout.root);
      const ran = await judge.runHere([check], context).finally(() => {
        judge.unload();
        removeOverlay(laid);
      });
      for (const result of ran.map((each) => withheld(owner.project, each))) {
        results.push(result);
        await onResult?.(result);
      }
    }
  } finally {
    judge.release();
  }
  return results;
}
