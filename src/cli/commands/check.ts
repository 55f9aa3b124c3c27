import { draftToJudge, environmentFor } from "../../attempt/environment.ts";
import { refuseMisplacedHiddenChecks } from "../../engine/confinement.ts";
import { EXIT } from "../../engine/stops.ts";
import { writeJunit } from "../../library/junit.ts";
import { chosenTrack } from "../../library/project.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import type { Track } from "../../store/track.ts";
import { unlessAborted } from "../../system/errors.ts";
import { makeTemporaryFolder } from "../../system/process/temporary.ts";
import { counted } from "../../system/text.ts";
import { buildCommandOf } from "../../verify/checkout/build-command.ts";
import { checkInPlace } from "../../verify/checkout/in-place.ts";
import { JudgeCheckout } from "../../verify/checkout/judge-checkout.ts";
import {
  type CheckContext,
  type CheckResult,
  excerptOf,
  failures,
  forUsersEyes,
  reportOf,
  resultInWords,
} from "../../verify/checks.ts";
import { workflowOf } from "../../workflows/index.ts";
import { relocationTo } from "../../workspace/checkout/relocation.ts";
import { tipOf } from "../../workspace/landing/obstacles.ts";
import { sandboxOf } from "../../workspace/sandbox/choice.ts";
import { type CommonOptions, printWarnings, projectToRead } from "../context.ts";
import { indented, printJson, printResult } from "../output/print.ts";
import { abortOnSignals } from "../signals.ts";

const SOME_FAILED = 1;

export async function check(options: CommonOptions & { junit?: string }): Promise<number> {
  const track = chosenTrack(await projectToRead(options), options);
  const { meta, settings } = track;
  printWarnings(track.warnings);
  refuseMisplacedHiddenChecks(track);
  if (settings.checks.length === 0) {
    printWarnings([
      `Track ${track.id} has no checks. List some under \`checks:\` in its meta.yaml.`,
    ]);
  }

  const { signal } = abortOnSignals();
  const [role = "refiner"] = workflowOf(track).roles(track);
  // An agent may run this command during an iteration, to check that iteration's draft.
  const artifact = draftToJudge(track, meta.iteration + 1);
  const running = checkInCheckout(track, {
    cwd: track.paths.checkout.root,
    relocation: relocationTo(track.paths.checkout),
    env: environmentFor(track, {
      iteration: meta.iteration,
      role,
      model: settings.model,
      artifact,
    }),
    sandbox: sandboxOf(track),
    signal,
    outputFolder: makeTemporaryFolder("checks"),
    onResult: options.json ? undefined : (result) => printCheck(shown(result)),
  });
  const results = await unlessAborted(signal, running);
  if (!results) return interruptedExitCode(signal);

  const checks = results.map(shown).map(reportOf);
  if (options.junit) writeJunit(options.junit, track.id, { checks, criteria: [] });
  const failed = failures(results).length;
  if (options.json) {
    printJson({ track: track.id, passed: failed === 0, checks });
  } else {
    printResult(
      `${results.length - failed} of ${counted(results.length, "check")} passed`,
      "strong",
    );
  }
  return failed > 0 ? SOME_FAILED : EXIT.ok;
}

/** An agent may run this command too, and must not be shown a hidden check's output. */
function shown(result: CheckResult): CheckResult {
  return process.env.TRACKLOOP_ROLE ? result : forUsersEyes(result);
}

/** Checks the work in progress. Between tasks, a track with its own branch is checked at its tip. */
async function checkInCheckout(track: Track, context: CheckContext): Promise<CheckResult[]> {
  const { project, paths, settings, progress } = track;
  const { branch, worktree } = paths.checkoutRecord ?? {};
  const head =
    worktree && !progress.task && project.repository && (await tipOf(project.repository, branch));
  if (!head) {
    const build = buildCommandOf(track);
    // The user's own folder holds their own code, and they have asked for this.
    const sandbox = paths.isIsolated ? context.sandbox : undefined;
    const where = { owner: track, checkout: paths.checkout, build };
    return checkInPlace(where, settings.checks, { ...context, sandbox });
  }
  return JudgeCheckout.use(track, async (judge) => {
    await judge.load({ head, branch }, context);
    return judge.run(settings.checks, context);
  });
}

function printCheck(result: CheckResult): void {
  printResult(
    `${result.passed ? "✓" : "✗"} ${result.check.name}: ${resultInWords(result)}`,
    result.passed ? "good" : "bad",
  );
  if (!result.passed && excerptOf(result)) printResult(indented(excerptOf(result), "    "));
}
