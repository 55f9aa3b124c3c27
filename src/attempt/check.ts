import { join } from "node:path";
import { backUp } from "../store/backup.ts";
import type { Journal } from "../store/journal.ts";
import type { CheckOutputs, Progress } from "../store/progress.ts";
import { type Check, plainCheck } from "../store/settings/resolve.ts";
import type { Smoke } from "../store/settings/schema.ts";
import { copyAtomic, remove } from "../system/files.ts";
import { passesFolder } from "../verify/check-cache.ts";
import type { JudgeCheckout } from "../verify/checkout/judge-checkout.ts";
import {
  buildAndCheck,
  type CheckContext,
  type CheckResult,
  notRun,
  reportOf,
  runChecks,
} from "../verify/checks.ts";
import { runSmoke } from "../verify/smoke.ts";
import { type Change, pathsOf } from "../workspace/change.ts";
import { afterChecks, afterSecondPass, workIn } from "../workspace/check-outputs.ts";
import { relocationTo } from "../workspace/checkout/relocation.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { GitWorkspace } from "../workspace/git-workspace.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Attempt } from "./attempt.ts";
import { draftToJudge, environmentFor } from "./environment.ts";

export function checkContext(attempt: Attempt): CheckContext {
  const { track, run, journal, iteration, opening } = attempt;
  const model = (
    journal.entry.calls.findLast(({ role }) => role === opening.role) ?? journal.entry.held
  )?.model;
  const artifact = opening.draft && draftToJudge(track, iteration);
  return {
    cwd: track.paths.checkout.root,
    relocation: relocationTo(track.paths.checkout),
    env: {
      ...environmentFor(track, {
        iteration,
        role: opening.role,
        model,
        artifact,
        task: journal.entry.task,
      }),
      TRACKLOOP_SCREENSHOTS: join(track.project.loopFolder, "logs", "screenshots", track.id),
    },
    signal: run.signal,
    outputFolder: journal.paths.journal,
    cacheFolder: passesFolder(track.paths),
    mayCollide: true,
    onWarning: (message) => attempt.warn(message),
  };
}

/** Checks that could complete a track must run afresh. */
export type Freshness = "afresh" | "cached if unchanged";

/** Runs the track's checks on the work as it stands. */
export async function checkWork(attempt: Attempt, freshness: Freshness = "afresh"): Promise<void> {
  if (!(await checkOnce(attempt, freshness, "first"))) await checkOnce(attempt, freshness, "again");
}

/**
 * Runs the checks, and says whether they left the work as it was. On the first pass a formatter may
 * change it. A new file that changes on a later pass too is a check's log, and no work.
 */
export async function checkOnce(
  attempt: Attempt,
  freshness: Freshness,
  pass: "first" | "again",
): Promise<boolean> {
  const { track, progress, findings } = attempt;
  const { checks, build } = track.settings;
  if (checks.length === 0) return true;
  const draft = draftToJudge(track, attempt.iteration);
  const [draftBefore, work, workBefore] = [
    versionOf(draft),
    await attempt.work(),
    await attempt.workHash(),
  ];

  const { results, written } = await runWatched(attempt, (given, judge) => {
    const context = { ...given, reusesPasses: freshness !== "afresh" };
    return judge ? judge.run(checks, context) : buildAndCheck(build, checks, context);
  });
  const agents = new Set(pathsOf(work));
  const rewritten = written.filter(({ path }) => agents.has(path));
  if (pass === "again")
    progress.checkOutputs = afterSecondPass(progress.checkOutputs, written, work);
  else if (track.paths.isIsolated) await takeFromJudge(attempt, rewritten);

  backUp(track.project, [draft]); // a formatter may have rewritten it
  findings.checks = results;
  findings.judgedBy = "execution";
  findings.writtenByChecks = pathsOf(written.filter(({ path }) => !agents.has(path)));
  const isSettled = (await attempt.workHash()) === workBefore && versionOf(draft) === draftBefore;
  if (!isSettled && pass === "first") {
    const message = "The checks rewrote files that the agent changed, so they run once more.";
    attempt.run.emit({ type: "notice", message });
  }
  return isSettled;
}

/** Gives the agent's checkout what a formatter made of its files in the judge's. */
async function takeFromJudge(attempt: Attempt, rewritten: Change[]): Promise<void> {
  if (rewritten.length === 0) return;
  for (const { path, after } of rewritten) {
    const target = join(attempt.track.paths.checkout.root, path);
    if (after) copyAtomic(join(attempt.judge.checkout.root, path), target);
    else remove(target);
  }
  await attempt.observe();
}

/** Probes gate nothing. Their output is evidence for a reviewer. */
export async function runProbes(attempt: Attempt): Promise<CheckResult[]> {
  return runCommands(attempt, attempt.track.settings.probes);
}

/** Runs other commands than the track's checks, in the same way. */
export async function runCommands(
  attempt: Attempt,
  commands: Check[],
  freshness: Freshness = "afresh",
): Promise<CheckResult[]> {
  if (commands.length === 0) return [];
  const { results } = await runWatched(attempt, (given, judge) => {
    const context = { ...given, reusesPasses: freshness !== "afresh" };
    return judge ? judge.run(commands, context) : runChecks(commands, context);
  });
  return results;
}

export async function runSmokeTest(attempt: Attempt, smoke: Smoke): Promise<CheckResult[]> {
  const { results } = await runWatched(attempt, async (context, judge) => {
    if (!judge) return [await runSmoke(smoke, context)];
    const failed = await judge.build(context);
    return failed
      ? notRun([plainCheck(smoke.start, "smoke")], failed)
      : [await runSmoke(smoke, judge.contextFor(context))];
  });
  return results;
}

/**
 * Runs a command that acts on the world, such as a deploy, exactly once. It runs where the branch is
 * checked out: in the user's folder, which has their remotes and credentials, unless `worktree` is set.
 */
export async function runOutward(attempt: Attempt, command: Check): Promise<CheckResult[]> {
  const { project, paths } = attempt.track;
  const where = paths.checkoutRecord?.worktree ? {} : { cwd: project.root, relocation: undefined };
  const run = (context: CheckContext): Promise<CheckResult[]> =>
    runChecks([command], { ...context, ...where, mayCollide: false });
  return paths.isIsolated
    ? run(reportingContext(attempt))
    : (await runWatched(attempt, run)).results;
}

/** The judge's checkout, holding the candidate, or else the work so far. Undefined in place. */
export async function loadJudge(attempt: Attempt): Promise<JudgeCheckout | undefined> {
  const { base, branch } = attempt.track.paths.checkoutRecord ?? {};
  const { workspace } = attempt.run;
  if (!base || !(workspace instanceof GitWorkspace)) return undefined;

  const candidate = await attempt.currentCandidate();
  const content = candidate
    ? { head: candidate.commit, branch }
    : {
        head: base,
        branch,
        tree: await workspace.amend(base, await attempt.work()),
        objects: workspace.objectsFolder,
      };
  await attempt.judge.load(content, reportingContext(attempt));
  return attempt.judge;
}

function reportingContext(attempt: Attempt): CheckContext {
  const { emit } = attempt.run;
  return {
    ...checkContext(attempt),
    onStart: ({ name }) => emit({ type: "check.start", name }),
    async onResult(result) {
      emit({ type: "check.end", ...reportOf(result) });
      if (result.flaky) attempt.publish({ type: "check.flaky", check: result.check.name });
      await attempt.enforceGuard();
    },
  };
}

/** Runs commands under the guard, and keeps what they write apart from the agent's work. */
async function runWatched(
  attempt: Attempt,
  runThem: (context: CheckContext, judge: JudgeCheckout | undefined) => Promise<CheckResult[]>,
): Promise<{ results: CheckResult[]; written: Change[] }> {
  const { track, journal, progress } = attempt;
  const context = reportingContext(attempt);
  const judge = await loadJudge(attempt);
  if (judge) {
    const { result, written } = await judge.watching(() => runThem(context, judge));
    return { results: result, written };
  }

  const work = await attempt.work();
  journal.entry.checking = { outputs: progress.checkOutputs, from: attempt.now };
  journal.save();
  const results = await runThem(context, undefined);
  const written = await attempt.observe();
  progress.checkOutputs = afterChecks(track.project, progress.checkOutputs, written, work);
  return { results, written };
}

/** For an attempt that was cut short: all that changed since its checks began, they wrote. */
export async function checkOutputsAtEnd(
  journal: Journal,
  workspace: Workspace,
  { start, end, checkOutputs }: Progress,
): Promise<CheckOutputs> {
  const { checking } = journal.entry;
  if (!checking || !start || !end || !(await workspace.has(checking.from))) return checkOutputs;
  const work = workIn(
    workspace.project,
    await workspace.changes(start, checking.from),
    checking.outputs,
  );
  return afterChecks(
    workspace.project,
    checking.outputs,
    await workspace.changes(checking.from, end),
    work,
  );
}
