import { text } from "node:stream/consumers";
import { EXIT, STOPS } from "../../engine/stops.ts";
import { parseHookInput, StopHook } from "../../engine/verify/stop-hook.ts";
import { findSubject, type Subject } from "../../engine/verify/subject.ts";
import {
  type Allowance,
  snapshotChange,
  type Verification,
  verifyChange,
} from "../../engine/verify/verify-change.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import { InputError, unlessAborted } from "../../system/errors.ts";
import { suggestName } from "../../system/nearest.ts";
import { redactedJson } from "../../system/redact.ts";
import { oneLine } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time-units.ts";
import { excerptOf, failures, forUsersEyes } from "../../verify/checks.ts";
import { KINDS, type Kind } from "../../verify/proof/finding.ts";
import type { Comparison } from "../../verify/test-guard/harness.ts";
import { reportBackgroundJobStop } from "../background-job.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { printDocument, printJson, printProgress } from "../output/print.ts";
import { reporter } from "../output/progress.ts";
import { asJson, asMarkdown, describeSubject, printVerification } from "../output/verification.ts";
import { abortOnSignals } from "../signals.ts";

interface VerifyFlags extends RunOptions {
  base?: string;
  check?: string[];
  allow?: string[];
  markdown?: boolean;
  mutate?: boolean;
  mutateTime?: number;
  review?: boolean;
  hook?: "claude";
}

const EXIT_CODES: Record<Verification["result"], number> = {
  failed: EXIT.checksFailed,
  review: STOPS.needs_person.exitCode,
  unproved: EXIT.ok,
  proved: EXIT.ok,
};
const MUTATION_TIME_MS = 2 * MINUTE_MS;

export async function verify(options: VerifyFlags): Promise<number> {
  if ([options.json, options.markdown, options.hook].filter(Boolean).length > 1) {
    throw new InputError(
      "--json, --markdown and --hook are three forms of one answer",
      "Give only one.",
    );
  }
  const allowed = (options.allow ?? []).map(allowanceFrom);
  const input =
    options.hook && parseHookInput(process.stdin.isTTY ? "" : await text(process.stdin));
  // The agent may have changed its folder, but the hook belongs to the project.
  const hookFolder = input && (process.env.CLAUDE_PROJECT_DIR || input.cwd);
  const directory = options.directory ?? hookFolder ?? ".";
  const subject = await findSubject({ ...options, directory, checks: options.check });
  const change = await snapshotChange(subject);
  const hook = input && new StopHook(subject.project, input, change.now);
  if (hook && (hook.wasJudged || change.changes.length === 0)) return EXIT.ok;

  const verification = await judge(subject, change, allowed, options);
  if (typeof verification === "number") return verification;
  if (hook) {
    printDocument(`${redactedJson(hook.replyTo(verification))}\n`);
    return EXIT.ok;
  }
  const exitCode = EXIT_CODES[verification.result];
  // Markdown is for a pull request, which an agent may read.
  const shown = process.env.TRACKLOOP_ROLE ? verification : withHiddenOutput(verification);
  if (options.json) printJson(asJson(subject, change, shown, exitCode));
  else if (options.markdown) printDocument(asMarkdown(subject, change, verification));
  else printVerification(shown);
  return exitCode;
}

/** Returns an exit code if it could not finish. */
async function judge(
  subject: Subject,
  change: Comparison,
  allowed: Allowance[],
  options: VerifyFlags,
): Promise<Verification | number> {
  const { mutate, mutateTime, quiet, json, hook } = options;
  const say = (line: string): void => {
    if (!quiet && !json && !hook) printProgress(line, "faint");
  };
  say(describeSubject(subject, change));
  const controller = abortOnSignals();
  const { signal } = controller;
  const running = verifyChange(subject, change, {
    allowed,
    mutation: mutate || mutateTime ? { timeMs: mutateTime ?? MUTATION_TIME_MS } : undefined,
    signal,
    onStart: ({ name }) => say(`  running ${name}`),
    onWarning: (message) => printProgress(`warning: ${message}`, "warn"),
  });
  const verification = await unlessAborted(signal, running);
  if (!verification) return interruptedExitCode(signal);
  if (!options.review || verification.result === "failed" || change.changes.length === 0)
    return verification;

  const { askCoach } = await import("../../engine/verify/ask-coach.ts");
  const emit = reporter({ ...options, json: false, quiet: quiet || json || !!hook });
  const answer = await askCoach(subject, change, verification, {
    flags: settingsFrom(options),
    emit,
    controller,
  });
  if (answer.ok) return answer.reply;
  if (!json && !hook && !options.markdown) printVerification(verification);
  return reportBackgroundJobStop("verify", answer.stop, signal, options);
}

function withHiddenOutput(verification: Verification): Verification {
  const checks = verification.checks.map(forUsersEyes);
  const findings = verification.findings.map((finding) => {
    const failed = failures(checks).find(
      ({ check, hiddenOutput }) =>
        hiddenOutput &&
        finding.kind === "checks_failed" &&
        finding.message.startsWith(`${check.name} `),
    );
    return failed
      ? { ...finding, evidence: [excerptOf(failed), `All of it: ${failed.outputFile}`] }
      : finding;
  });
  return { ...verification, checks, findings };
}

function allowanceFrom(written: string): Allowance {
  const [, kind = "", path] = /^([^:]*)(?::(.+))?/s.exec(written) ?? [];
  const kinds = Object.keys(KINDS).filter((each) => each !== "checks_failed");
  if (kinds.includes(kind)) return { kind: kind as Kind, path };
  throw new InputError(
    `--allow: "${oneLine(kind)}" is no kind of finding that can be excused`,
    kind === "checks_failed"
      ? "Fix the check, or name another with --check."
      : suggestName(kind, kinds),
  );
}
