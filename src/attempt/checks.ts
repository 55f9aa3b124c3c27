import { join, normalize } from "node:path";
import { backUp } from "../store/backup.ts";
import type { Journal } from "../store/journal.ts";
import { displayPath, isOwnPath } from "../store/project.ts";
import { type Check, plainCheck } from "../store/settings/resolve.ts";
import type { Role, Smoke } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { copyAtomic, isFolder, isWithin, remove } from "../system/files.ts";
import { passesFolder } from "../verify/check-cache.ts";
import { checkInPlace } from "../verify/checkout/in-place.ts";
import { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import {
  type CheckContext,
  type CheckResult,
  notRun,
  reportOf,
  runChecks,
} from "../verify/checks.ts";
import { runSmoke } from "../verify/smoke.ts";
import type { Comparison } from "../verify/test-guard/harness.ts";
import { type Change, pathsOf } from "../workspace/change.ts";
import { afterSecondPass } from "../workspace/check-outputs.ts";
import { relocationTo } from "../workspace/checkout/relocation.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import { sandboxOf } from "../workspace/sandbox/choice.ts";
import { draftToJudge, environmentFor } from "./environment.ts";
import type { Guard } from "./guard.ts";
import type { Recorder } from "./recorder.ts";
import type { Work } from "./work.ts";

/** Checks that could complete a track must run afresh. */
export type Freshness = "afresh" | "cached if unchanged";

type CommandRunner = (
  context: CheckContext,
  judge: JudgeCheckout | undefined,
) => Promise<CheckResult[]>;

/** Runs commands on the work: in the judge's checkout if the track is isolated, else in place. */
export class Checks {
  private readonly trials: Comparison["ran"] = new Map();
  private judgeCheckout: JudgeCheckout | undefined;

  constructor(
    private readonly track: Track,
    private readonly journal: Journal,
    private readonly work: Work,
    private readonly guard: Guard,
    private readonly record: Recorder,
    /** The role whose work is checked. */
    private readonly role: Role,
    private readonly signal: AbortSignal,
  ) {}

  /** Of the last run of the track's own checks. */
  get results(): CheckResult[] {
    return this.record.findings.checks;
  }

  /** Runs the track's checks, and runs them again if a formatter among them changed the work. */
  async run(freshness: Freshness): Promise<void> {
    const { changedWork } = await this.runOnce(freshness, "first");
    if (changedWork) await this.runOnce(freshness, "again");
  }

  /**
   * Runs the track's checks, and says whether they changed the work. On the first pass a
   * formatter may change it. A new file that changes on a later pass too is a check's log.
   */
  async runOnce(freshness: Freshness, pass: "first" | "again"): Promise<{ changedWork: boolean }> {
    const { track, work, record } = this;
    const { checks, build } = track.settings;
    if (checks.length === 0) return { changedWork: false };
    const draft = draftToJudge(track, this.journal.entry.iteration);
    const draftBefore = versionOf(draft);
    const [changes, hashBefore] = [await work.changes(), await work.hash()];

    const { result, written } = await this.watched(freshness, (context, judge) =>
      judge ? judge.run(checks, context) : this.inPlace(checks, context, build),
    );
    const agents = new Set(pathsOf(changes));
    if (pass === "again") work.reclassify((outputs) => afterSecondPass(outputs, written, changes));
    else if (track.paths.isIsolated) {
      await this.copyFromJudge(written.filter(({ path }) => agents.has(path)));
    }

    backUp(track.project, [draft]); // a formatter may have rewritten it
    record.findings.checks = result;
    record.findings.judgedBy = "execution";
    record.findings.writtenByChecks = pathsOf(written).filter((path) => !agents.has(path));
    const isUnchanged = (await work.hash()) === hashBefore && versionOf(draft) === draftBefore;
    if (!isUnchanged && pass === "first") {
      record.notice("The checks rewrote files that the agent changed, so they run once more.");
    }
    return { changedWork: !isUnchanged };
  }

  /** Runs other commands in the same way as the track's checks. */
  async runCommands(commands: Check[], freshness: Freshness = "afresh"): Promise<CheckResult[]> {
    if (commands.length === 0) return [];
    const { result } = await this.watched(freshness, (context, judge) =>
      judge ? judge.run(commands, context) : this.inPlace(commands, context),
    );
    return result;
  }

  /** Probes refuse nothing. Their output is evidence for a reviewer. */
  runProbes(): Promise<CheckResult[]> {
    return this.runCommands(this.track.settings.probes);
  }

  async runSmokeTest(smoke: Smoke): Promise<CheckResult[]> {
    const { result } = await this.watched("afresh", async (context, judge) => {
      if (!judge) return [await runSmoke(smoke, context)];
      const failed = await judge.build(context);
      return failed
        ? notRun([plainCheck(smoke.start, "smoke")], failed)
        : [await runSmoke(smoke, judge.contextFor(context))];
    });
    return result;
  }

  /**
   * Runs a command with outside effects, such as a deploy, exactly once. It runs in the user's
   * folder, which has their remotes and credentials, unless the track has a branch of its own. A
   * person has approved it, so it has no sandbox.
   */
  async runAction(command: Check): Promise<CheckResult[]> {
    const { project, paths } = this.track;
    const where = paths.checkoutRecord?.worktree
      ? {}
      : { cwd: project.root, relocation: undefined };
    const run = (context: CheckContext): Promise<CheckResult[]> =>
      runChecks([command], {
        ...context,
        ...where,
        sandbox: undefined,
        mayCollide: false,
        hasSideEffects: true,
      });
    return paths.isIsolated ? run(this.reporting()) : (await this.watched("afresh", run)).result;
  }

  /** Where and with which variables commands run. */
  context(): CheckContext {
    const { track, role, record, signal } = this;
    const { calls, held, draft, iteration, task } = this.journal.entry;
    const model = (calls.findLast((call) => call.role === role) ?? held)?.model;
    const artifact = draft && draftToJudge(track, iteration);
    return {
      cwd: track.paths.checkout.root,
      relocation: relocationTo(track.paths.checkout),
      sandbox: sandboxOf(track),
      env: {
        ...environmentFor(track, { iteration, role, model, artifact, task }),
        TRACKLOOP_SCREENSHOTS: join(track.project.loopFolder, "logs", "screenshots", track.id),
      },
      signal,
      outputFolder: track.paths.journal,
      cacheFolder: passesFolder(track.paths),
      mayCollide: true,
      onWarning: (message) => record.warn(message),
    };
  }

  /** The same, but the screen shows each start. */
  announcing(): CheckContext {
    return {
      ...this.context(),
      onStart: ({ name }) => this.record.emit({ type: "check.start", name }),
    };
  }

  /** What `Trials` needs to run these checks on mixtures of the starting code and the work. */
  async comparison(checks: Check[]): Promise<Comparison> {
    const { track, work } = this;
    const { project, settings, paths } = track;
    // Sharing the judge's checkout saves a copy of the dependencies. But a trial overwrites what the
    // checks left there, which probes and a build's later commands may read.
    const readsOutput = settings.probes.length > 0 || settings.workflow === "build";
    const drafts = isFolder(paths.artifacts) ? [displayPath(project, paths.artifacts)] : [];
    const trackFolder = displayPath(project, paths.folder);
    return {
      project,
      settings: { ...settings, checks },
      trackFolder: paths.folder,
      inPlace: paths.isIsolated ? undefined : { startedAt: work.startedAt, trackFolder, drafts },
      passedAtStart: await this.passedAtStart(),
      ran: this.trials,
      workspace: work.git,
      start: work.start,
      now: work.now,
      judge: paths.isIsolated && readsOutput ? undefined : this.judge,
      changes: await work.changes(),
    };
  }

  /** The checks that passed at the last landing or the start of the run, if that was this code. */
  private async passedAtStart(): Promise<Comparison["passedAtStart"]> {
    const { project, paths, settings, progress } = this.track;
    const { git, base, start } = this.work;
    const { snapshot, head, green } = progress.baseline ?? {};
    if (paths.isIsolated) return base && (snapshot ?? head) === base ? green : undefined;
    // In place, the user may have edited a file since.
    if (!snapshot || !(await git.has(snapshot))) return undefined;
    const isBookkeeping = (path: string): boolean =>
      isOwnPath(project, path) || isWithin([normalize(settings.backlog)], path);
    return pathsOf(await git.changes(snapshot, start)).every(isBookkeeping) ? green : undefined;
  }

  /** The attempt holds this checkout from its first use until `release`. */
  get judge(): JudgeCheckout {
    this.judgeCheckout ??= new JudgeCheckout(this.track);
    return this.judgeCheckout;
  }

  /** The judge's checkout, holding the candidate or else the work so far. Undefined in place. */
  async loadJudge(): Promise<JudgeCheckout | undefined> {
    const { work } = this;
    const { base, branch } = this.track.paths.checkoutRecord ?? {};
    if (!base || !(work.workspace instanceof GitWorkspace)) return undefined;

    const candidate = await work.candidate();
    const content = candidate
      ? { head: candidate.commit, branch }
      : {
          head: base,
          branch,
          tree: await work.git.amend(base, await work.changes()),
          objects: work.git.objectsFolder,
        };
    await this.judge.load(content, this.reporting());
    return this.judge;
  }

  release(): void {
    this.judgeCheckout?.release();
    this.judgeCheckout = undefined;
  }

  private inPlace(checks: Check[], context: CheckContext, build?: string): Promise<CheckResult[]> {
    const { track } = this;
    return checkInPlace({ owner: track, checkout: track.paths.checkout, build }, checks, context);
  }

  /** A context that shows each result, and enforces the guard after each command. */
  private reporting(): CheckContext {
    const { record, guard } = this;
    return {
      ...this.announcing(),
      async onResult(result) {
        record.emit({ type: "check.end", ...reportOf(result) });
        if (result.flaky) record.publish({ type: "check.flaky", check: result.check.name });
        await guard.enforce();
      },
    };
  }

  /** Runs commands, and returns their results with the files that they wrote. */
  private async watched(
    freshness: Freshness,
    run: CommandRunner,
  ): Promise<{ result: CheckResult[]; written: Change[] }> {
    const context = { ...this.reporting(), reusesPasses: freshness !== "afresh" };
    const judge = await this.loadJudge();
    return judge
      ? judge.watching(() => run(context, judge))
      : this.work.whileChecksRun(() => run(context, undefined));
  }

  /** Gives the agent's checkout the files that a formatter rewrote in the judge's. */
  private async copyFromJudge(rewritten: Change[]): Promise<void> {
    if (rewritten.length === 0) return;
    for (const { path, after } of rewritten) {
      const target = join(this.track.paths.checkout.root, path);
      if (after) copyAtomic(join(this.judge.checkout.root, path), target);
      else remove(target);
    }
    await this.work.observe();
  }
}
