import { environmentFor } from "../../attempt/environment.ts";
import type { Emit } from "../../attempt/events.ts";
import type { Run } from "../../attempt/run.ts";
import type { Refusal } from "../../attempt/workflow.ts";
import { appendEvent } from "../../store/bus.ts";
import type { Baseline, Progress } from "../../store/progress.ts";
import { plainCheck } from "../../store/settings/resolve.ts";
import type { Track } from "../../store/track.ts";
import { updateMeta } from "../../store/transaction.ts";
import { InputError } from "../../system/errors.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { paragraphs } from "../../system/text.ts";
import { passesFolder } from "../../verify/check-cache.ts";
import { checkInPlace } from "../../verify/checkout/in-place.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import {
  type CheckContext,
  type CheckResult,
  failures,
  namesOf,
  reportOf,
  resultsForPrompt,
} from "../../verify/checks.ts";
import { findTestCommand } from "../../verify/test-command.ts";
import { withCounts } from "../../verify/test-guard/trials.ts";
import { WATCH_REMEDY, watchesForChanges } from "../../verify/watch-mode.ts";
import type { Change } from "../../workspace/change.ts";
import { afterChecks } from "../../workspace/check-outputs.ts";
import { sandboxOf } from "../../workspace/sandbox/choice.ts";

/** The context for commands that run outside an attempt. Its folder is the user's. */
export function contextBeforeAttempts(
  track: Track,
  { emit, signal }: Pick<Run, "emit" | "signal">,
): CheckContext {
  return {
    cwd: track.project.root,
    env: environmentFor(track, {
      iteration: track.meta.iteration,
      role: track.settings.workflow === "tasks" ? "player" : "implementer",
    }),
    sandbox: sandboxOf(track),
    signal,
    outputFolder: makeTemporaryFolder("checks"),
    cacheFolder: passesFolder(track.paths),
    mayCollide: true,
    onWarning: (message) => emit({ type: "warning", message }),
    onStart: ({ name }) => emit({ type: "check.start", name }),
    onResult(result) {
      emit({ type: "check.end", ...reportOf(result) });
      if (!result.flaky) return;
      appendEvent(track.project, {
        ts: new Date().toISOString(),
        actor: "agent-loop",
        type: "check.flaky",
        track: track.id,
        check: result.check.name,
      });
    },
  };
}

/** Runs the checks on the code as it is before any work, and returns the progress with the results. */
export async function withBaseline(track: Track, run: Run, progress: Progress): Promise<Progress> {
  const {
    results,
    written,
    snapshot = track.paths.checkoutRecord?.base,
  } = await checkBeforeWork(track, run);
  refuseWatchers(track, results);
  return {
    ...progress,
    checkOutputs: afterChecks(track.project, progress.checkOutputs, written, []),
    baseline: { ...baselineFrom(results), snapshot },
    results: { checks: results.map(reportOf), criteria: [] },
  };
}

/** No agent is paid to fix a check that never ends. */
export function refuseWatchers(track: Track, results: CheckResult[]): void {
  const watcher = results.find(watchesForChanges);
  if (!watcher) return;
  const { failedStep, check } = watcher;
  throw new InputError(
    `${failedStep ? `the ${failedStep} command` : `the check "${check.name}"`} watches for changes, and never ends`,
    WATCH_REMEDY,
    track.placeOf(failedStep ?? "checks"),
  );
}

async function checkBeforeWork(
  track: Track,
  run: Run,
): Promise<{ results: CheckResult[]; written: Change[]; snapshot?: string }> {
  const { checks, build } = track.settings;
  const { base: head, branch } = track.paths.checkoutRecord ?? {};
  if (head && run.preflight?.head === head) return run.preflight;
  if (checks.length === 0) return { results: [], written: [] };

  run.emit({ type: "notice", message: "\nThe checks, before any work:" });
  const context = contextBeforeAttempts(track, run);
  if (head) {
    return JudgeCheckout.use(track, async (judge) => {
      await judge.load({ head, branch }, context);
      const { result: results, written } = await judge.watching(() => judge.run(checks, context));
      return { results, written };
    });
  }
  const before = await run.workspace.snapshot();
  const results = await checkInPlace(
    { owner: track, checkout: track.project, build },
    checks,
    context,
  );
  const snapshot = await run.workspace.snapshot();
  return { results, written: await run.workspace.changes(before, snapshot), snapshot };
}

export function baselineFrom(results: CheckResult[]): Baseline {
  const outcomes = withCounts(results);
  const failed = failures(outcomes);
  return {
    red: failed.map(({ check, count }) => ({
      name: check.name,
      ran: count?.ran,
      failed: count?.failed,
    })),
    report: resultsForPrompt(failed),
    green: outcomes
      .filter(({ passed, check }) => passed && !check.hidden)
      .map(({ check, count }) => ({ run: check.run, count })),
  };
}

/** The checks that were red already, and may stay so. */
export function toleratedChecks({ settings, progress }: Track): string[] {
  return settings.baseline === "tolerate"
    ? (progress.baseline?.red.map(({ name }) => name) ?? [])
    : [];
}

/** A tolerated check must not hide new failures, as far as its counts can tell. */
export function worsened(track: Track, results: CheckResult[]): Refusal | undefined {
  for (const now of baselineFrom(results).red) {
    const then = track.progress.baseline?.red.find(({ name }) => name === now.name);
    if (
      then?.ran === undefined ||
      ((now.ran ?? 0) >= then.ran && (now.failed ?? 0) <= (then.failed ?? 0))
    ) {
      continue;
    }
    const reason = `${now.name} failed before, but got worse: ${then.failed} of ${then.ran} tests failed then, and ${now.failed ?? 0} of ${now.ran ?? 0} do now.`;
    return { category: "checks_failed", reason };
  }
  return undefined;
}

/** Tells an agent which checks failed before it began, and what is expected of it. */
export function describeBaseline({ progress, settings }: Track, unit: "task" | "build"): string {
  if (!progress.baseline?.red.length) return "No check is known to fail on the committed code.";
  const demand =
    settings.baseline === "fix"
      ? `These checks failed before any work began. Fixing them is part of this ${unit}, and nothing lands until they pass.`
      : "These checks failed before any work began. You need not fix them, but they must not get worse.";
  return paragraphs(demand, progress.baseline.report);
}

/** A track that has no checks gets the repository's test command. */
export function withTestCommand(track: Track): Track {
  const command = track.settings.checks.length === 0 && findTestCommand(track.project.root);
  return command
    ? { ...track, settings: { ...track.settings, checks: [plainCheck(command)] } }
    : track;
}

/** The same, but the command is also shown and written into meta.yaml. */
export function adoptTestCommand(given: Track, emit: Emit): Track {
  const track = withTestCommand(given);
  if (track === given) return track;

  const checks = track.settings.checks.map(({ run }) => run);
  updateMeta(track.paths, { checks });
  emit({
    type: "notice",
    message: `No checks are set, so this track takes the repository's test command: ${checks.join()}`,
  });
  return track;
}

/** Refuses work on which the track's checks or the `further` ones fail, unless that is tolerated. */
export function redChecks(
  track: Track,
  results: CheckResult[],
  further: CheckResult[] = [],
): Refusal | undefined {
  const tolerated = toleratedChecks(track);
  const failed = failures([
    ...results.filter(({ check }) => !tolerated.includes(check.name)),
    ...further,
  ]);
  if (failed.length === 0) return worsened(track, results);
  return {
    category: "checks_failed",
    reason: paragraphs(`These checks failed: ${namesOf(failed)}.`, resultsForPrompt(failed)),
  };
}
