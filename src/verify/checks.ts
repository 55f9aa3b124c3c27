// Runs checks, and formats their results for prompts, records and the screen.

import { randomUUID } from "node:crypto";
import { appendFileSync, copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Evidence } from "../store/bus.ts";
import type { CheckReport } from "../store/progress.ts";
import { type Check, visible } from "../store/settings/resolve.ts";
import { formatDuration } from "../system/duration.ts";
import { MachineError } from "../system/errors.ts";
import { makeFolder } from "../system/files.ts";
import type { Ending } from "../system/process/run.ts";
import { type Relocation, relocate } from "../system/relocation.ts";
import { explainDenial } from "../system/sandbox/denials.ts";
import { rulesFor, type SandboxPolicy } from "../system/sandbox/policy.ts";
import { SH } from "../system/shell.ts";
import {
  fenced,
  KIB,
  NONE,
  oneLine,
  paragraphs,
  readClipped,
  readTail,
  withoutControls,
} from "../system/text.ts";
import { MINUTE_MS } from "../system/time-units.ts";
import { policyIn, type Sandbox } from "../workspace/sandbox/sandbox.ts";
import { cachedOutput, cacheKeyOf, cachePass, forgetPass } from "./check-cache.ts";
import { aloneIfNeeded } from "./sharing.ts";
import { runUnlessWatching, watchesForChanges } from "./watch-mode.ts";

export interface CheckResult {
  check: Check;
  passed: boolean;
  /** The check failed, and then passed on a retry. */
  flaky: boolean;
  /** The check was skipped, because it passed on the same inputs before. */
  cached?: boolean;
  /**
   * Names the setup or build step whose failure kept the check from running. The other fields
   * describe that step.
   */
  failedStep?: string;
  cwd?: string;
  ending: Ending;
  exitCode: number;
  durationMs: number;
  /** Holds the last try's stdout and stderr, redacted. */
  outputFile: string;
  /** For a hidden check: the file with its real output, which only the user may be shown. */
  hiddenOutput?: string;
}

export interface CheckContext {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  outputFolder: string;
  /** Set in a private checkout. */
  relocation?: Relocation | undefined;
  /** Without it, commands run unconfined. */
  sandbox?: Sandbox | undefined;
  /** Set where checks of other tasks or tracks may run at the same time. */
  mayCollide?: boolean;
  /** Set for a command that must not be cut short or run twice, such as a deploy or a hook. */
  hasSideEffects?: boolean;
  stdinFile?: string;
  /** The folder of this working tree's check cache. */
  cacheFolder?: string | undefined;
  /** Whether a cached pass may stand in for running a check. */
  reusesPasses?: boolean;
  onStart?(check: Check): void;
  onWarning?(message: string): void;
  /** Awaited before the next check starts. */
  onResult?(result: CheckResult): Promise<void> | void;
}

const EXCERPT_PER_CHECK = 4 * KIB;
const EXCERPT_IN_ALL = 16 * KIB;

/** Runs every check, even after a failure, so that the agent learns of all failures at once. */
export async function runChecks(checks: Check[], context: CheckContext): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of checks) {
    context.onStart?.(check);
    const runIt = (): Promise<CheckResult> => runUnlessCached(check, context);
    const result = await (context.mayCollide ? aloneIfNeeded(runIt) : runIt());
    results.push(result);
    await context.onResult?.(result);
  }
  return results;
}

async function runUnlessCached(check: Check, context: CheckContext): Promise<CheckResult> {
  const { cacheFolder, reusesPasses } = context;
  const key = reusesPasses && cacheKeyOf(check, context);
  if (!cacheFolder || !key) return runCheck(check, context);

  const output = cachedOutput(cacheFolder, check, key);
  if (output !== undefined) {
    const outputFile = join(context.outputFolder, `check-${randomUUID()}`);
    writeFileSync(outputFile, output);
    return {
      check,
      passed: true,
      flaky: false,
      cached: true,
      ending: "exited",
      exitCode: 0,
      durationMs: 0,
      outputFile,
      cwd: context.cwd,
    };
  }
  const result = await runCheck(check, context);
  if (cacheKeyOf(check, context) === key) cachePass(cacheFolder, result, key);
  return result;
}

export async function runCheck(check: Check, context: CheckContext): Promise<CheckResult> {
  const { cwd, signal, stdinFile, cacheFolder, relocation } = context;
  if (cacheFolder && check.inputs) forgetPass(cacheFolder, check);
  const outputFile = join(context.outputFolder, `check-${randomUUID()}`);
  // Under another `node --test`, an inherited NODE_TEST_CONTEXT makes a failing suite exit 0.
  const env = { ...context.env, NODE_TEST_CONTEXT: undefined };
  const sandbox = policyFor(check, context);
  const request = {
    sandbox,
    argv: [SH, "-c", relocate(check.run, relocation)],
    relocation,
    cwd,
    env,
    signal,
    stdinFile,
    stdoutFile: outputFile,
    timeoutMs: check.timeoutMs,
  };
  for (let retry = 0; ; retry++) {
    const result = await runUnlessWatching(check, request, context);
    signal.throwIfAborted();
    const passed = result.ending === "exited" && result.exitCode === 0;
    if (passed || retry >= check.retries || watchesForChanges(result)) {
      const hint = !passed && sandbox && explainDenial(readTail(outputFile, 64 * KIB), sandbox);
      if (hint) appendFileSync(outputFile, `\n${SANDBOX_HINT}${hint}\n`);
      return { check, ...result, passed, flaky: passed && retry > 0, outputFile, cwd };
    }
  }
}

/** Starts the line that trackloop adds to the output of a command that the sandbox hindered. */
export const SANDBOX_HINT = "[trackloop] ";

/** Undefined if the command runs unconfined. */
export function policyFor(
  { pages }: Pick<Check, "pages">,
  { sandbox, relocation, cwd, env }: CheckContext,
): SandboxPolicy | undefined {
  if (!sandbox) return undefined;
  const policy = policyIn(sandbox, relocation?.to ?? cwd, "write");
  const screenshots = pages && env.TRACKLOOP_SCREENSHOTS;
  if (screenshots) makeFolder(screenshots);
  return { ...policy, rules: [...policy.rules, ...rulesFor("write", [screenshots])] };
}

/** Runs the visible checks one way and then the hidden ones another, and keeps their order. */
export async function withHiddenLast(
  checks: Check[],
  runVisible: (checks: Check[]) => Promise<CheckResult[]>,
  runHidden: (checks: Check[]) => Promise<CheckResult[]>,
): Promise<CheckResult[]> {
  const hidden = checks.filter((check) => check.hidden);
  if (hidden.length === 0) return runVisible(checks);
  const results = [...(await runVisible(visible(checks))), ...(await runHidden(hidden))];
  return results.sort((a, b) => checks.indexOf(a.check) - checks.indexOf(b.check));
}

/** The result with a hidden check's real output. It must never reach an agent. */
export function forUsersEyes(result: CheckResult): CheckResult {
  return { ...result, outputFile: result.hiddenOutput ?? result.outputFile };
}

export function failures<Result extends { passed: boolean }>(results: Result[]): Result[] {
  return results.filter((result) => !result.passed);
}

export function namesOf(results: CheckResult[]): string {
  return results.map(({ check }) => check.name).join(", ");
}

export function resultInWords(result: CheckResult): string {
  if (result.failedStep) {
    return `was not run, since ${result.failedStep} ${resultInWords({ ...result, failedStep: "" })}`;
  }
  if (result.cached) return "passed before, on the same inputs (cached)";
  if (result.passed) return result.flaky ? "passed on a retry (flaky)" : "passed";
  if (result.ending === "timeout") {
    return `failed: timed out after ${formatDuration(result.check.timeoutMs)}`;
  }
  if (watchesForChanges(result)) return "failed: it watches for changes, and never ends";
  if (result.ending === "flooded") return "failed: printed more than 1 GiB";
  return `failed with exit code ${result.exitCode}`;
}

/** The head and tail of a check's output, fit for a prompt or a screen. */
export function excerptOf(result: CheckResult, limit = EXCERPT_PER_CHECK): string {
  return withoutControls(readClipped(result.outputFile, limit)).trimEnd();
}

export function commandsForPrompt(checks: Check[]): string {
  const lines = checks.map(({ name, run, hidden }) =>
    hidden
      ? `# ${oneLine(name)}: a hidden check. The loop runs it, and tells you only whether it passed.`
      : run,
  );
  return lines.length > 0 ? fenced(lines.join("\n"), "sh") : NONE;
}

/** Formats results for a prompt. The total size is capped, however much the checks printed. */
export function resultsForPrompt(
  results: CheckResult[],
  kind: "check" | "probe" = "check",
): string {
  const limit = Math.min(EXCERPT_PER_CHECK, EXCERPT_IN_ALL / results.length);
  return paragraphs(
    ...results.flatMap((result) => [
      `${kind}:${result.check.name} ${resultInWords(result)}`,
      fenced(excerptOf(result, limit) || "(no output)"),
    ]),
  );
}

export function evidenceOf(results: CheckResult[]): Evidence | undefined {
  if (results.length === 0) return undefined;
  return {
    score: 1 - failures(results).length / results.length,
    checks: Object.fromEntries(results.map(({ check, passed }) => [check.name, passed])),
  };
}

const OUTPUT_IN_REPORT = 1000;

export function reportOf(result: CheckResult): CheckReport {
  const { check, passed, flaky, durationMs } = result;
  const output = passed ? undefined : excerptOf(result, OUTPUT_IN_REPORT);
  return {
    name: check.name,
    passed,
    flaky,
    result: resultInWords(result),
    duration_ms: durationMs,
    output,
    ...(result.hiddenOutput && { output_file: result.hiddenOutput }),
  };
}

const STEP_TIMEOUT_MS = 20 * MINUTE_MS;

/** Runs a command that comes before the checks. Returns its result if it failed. */
export async function runPreparation(
  name: "setup" | "build",
  run: string,
  context: CheckContext,
): Promise<CheckResult | undefined> {
  const step = { name, run, timeoutMs: STEP_TIMEOUT_MS, retries: 0 };
  return failures(await runChecks([step], { ...context, mayCollide: false }))[0];
}

/** The results of checks that could not run, because that step failed. */
export function notRun(checks: Check[], step: CheckResult): CheckResult[] {
  return checks.map((check) => {
    // Each result gets its own copy, because writing the record may move the file.
    const outputFile = `${step.outputFile}-${randomUUID()}`;
    copyFileSync(step.outputFile, outputFile);
    return { ...step, check, failedStep: step.check.name, outputFile };
  });
}

export function setupFailure(result: CheckResult): MachineError {
  const how = resultInWords({ ...result, failedStep: "" });
  return new MachineError(`the setup command ${how}: ${oneLine(excerptOf(result, 400), 400)}`);
}
