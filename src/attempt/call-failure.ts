import type { AgentError, FailureKind } from "../agents/adapter.ts";
import type { Agent } from "../agents/agent.ts";
import type { CallResult } from "../agents/call.ts";
import { classify, type Failure, readsLikeNotice } from "../agents/failures/classify.ts";
import { withoutEcho } from "../agents/message.ts";
import { totalTokens } from "../agents/usage.ts";
import type { Role } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import { clock } from "../system/clock.ts";
import { formatDuration } from "../system/duration.ts";
import { redact } from "../system/redact.ts";
import { explainDenial } from "../system/sandbox/denials.ts";
import { KIB, oneLine, readClipped, readTail, withoutControls } from "../system/text.ts";
import { spentBudget } from "./budget.ts";
import type { Stop } from "./stop.ts";

export interface CallFailure extends Failure {
  stop: Stop;
}

interface Call {
  track: Track;
  role: Role;
  agent: Agent;
  prompt: string;
  /** The final message. */
  message: string;
  stdoutFile: string;
  stderrFile: string;
  didWork(): Promise<boolean>;
}

const LAST_WORDS = 400;
const LAST_LINES = 4;
/** A vendor's notice is a line or two. Anything longer is the agent's own answer. */
const LONGEST_NOTICE = 500;

const WHAT_HAPPENED: Record<Exclude<FailureKind, "other">, string> = {
  limit: "hit a usage or rate limit",
  overloaded: "found its provider overloaded",
  network: "could not reach its provider",
  auth: "is not logged in",
  credit: "has no credit",
  unknown_model: "does not know the model",
  not_started: "never reached its model",
  task: "could not finish its turn",
};

/** Why a call failed; undefined if it did not. */
export async function failureOf(result: CallResult, call: Call): Promise<CallFailure | undefined> {
  const failure = await classifyCall(result, call);
  if (!failure || !result.sandbox || failure.stop.reason !== "agent_failed") return failure;
  const said = `${failure.stop.detail}\n${readTail(call.stderrFile, 16 * KIB)}`;
  const hint =
    explainDenial(said, result.sandbox) ??
    (["auth", "other", "not_started"].includes(failure.kind) &&
      "The agent ran in the sandbox. If it works outside, give it what it lacks with `sandbox.env`, `sandbox.read` or `sandbox.write`.");
  const remedy = [failure.stop.remedy, hint].filter(Boolean).join(" ");
  return hint ? { ...failure, stop: { ...failure.stop, remedy } } : failure;
}

/** An exit code of 0 proves nothing by itself. */
async function classifyCall(result: CallResult, call: Call): Promise<CallFailure | undefined> {
  const { ending, exitCode, transcript } = result;
  const who = `The ${call.role} (${call.agent.name})`;
  const stop = stopByEnding(result, call, who);
  if (stop) return { kind: "other", stop };

  // opencode exits 1 after any error, even one that it has recovered from.
  const exitedBadly = ending !== "lingered" && exitCode !== 0 && !transcript.hasRecovered;
  const hasNotStarted =
    transcript.error?.kind === "not_started" ||
    (!exitedBadly && (await onlyComplained(result, call)));
  const hasFailed = transcript.error !== undefined || exitedBadly || hasNotStarted;
  const reports = hasNotStarted
    ? reportsOfNoStart(result, call)
    : hasFailed
      ? reportsOfFailure(result, call)
      : possibleNotices(call);
  const context = { now: clock.now(), userPatterns: call.track.settings.limit_patterns };
  const classified = reports.map((report) => ({ report, ...classify(report, context) }));
  // Noise on one stream must not hide a limit on the other.
  const found =
    classified.find(({ kind }) => kind === "limit") ??
    classified.find(({ kind }) => kind !== "other");
  if (found && found.kind !== "other") {
    const { kind, resetsAt, report } = found;
    // An agent that succeeds while writing about HTTP 429 has not been rate-limited.
    if (!hasFailed && (await call.didWork())) return undefined;
    const detail = `${who} ${WHAT_HAPPENED[kind]}: ${sentence(report.message)}`;
    if (kind === "task")
      return { kind, stop: { reason: "agent_failed", detail, isTooLarge: true } };
    return {
      kind,
      resetsAt,
      stop: { reason: "agent_failed", detail, remedy: remedyFor(kind, call.agent), isFinal: true },
    };
  }
  if (!hasFailed) return undefined;
  const what = transcript.error
    ? `reported an error: ${sentence(transcript.error.message)}`
    : `exited with code ${exitCode}: ${lastWords(call)}`;
  return {
    kind: "other",
    stop: { reason: "agent_failed", detail: `${who} ${what}`, isCrash: true },
  };
}

function stopByEnding(
  { ending, transcript }: CallResult,
  call: Call,
  who: string,
): Stop | undefined {
  const { timeout, idle_timeout = 0, budget } = call.track.settings;
  if (ending === "timeout" || transcript.error?.isTimeout) {
    return {
      reason: "timeout",
      detail: `${who} did not finish within ${formatDuration(timeout)}.`,
    };
  }
  if (ending === "idle") {
    const remedy =
      "Raise `idle_timeout`, or remove it: some agents print nothing until they finish.";
    return {
      reason: "timeout",
      detail: `${who} printed nothing for ${formatDuration(idle_timeout)}.`,
      remedy,
    };
  }
  if (ending === "flooded") {
    return { reason: "agent_failed", detail: `${who} printed more than 1 GiB, and was stopped.` };
  }
  if (ending === "unstartable") {
    return {
      reason: "agent_failed",
      detail: `${who} could not be started: ${lastWords(call)}`,
      remedy: call.agent.adapter.install,
      isFinal: true,
    };
  }
  const usedUp = transcript.error?.isBudget && budget.usd !== undefined;
  return usedUp
    ? spentBudget("usd", `${call.agent.name} stopped at what was left of it`)
    : undefined;
}

/** A CLI that has no usage, reply or work to show, and prints something else, asked no model. */
async function onlyComplained({ transcript }: CallResult, call: Call): Promise<boolean> {
  const { usage, costUsd, hasUsedTools, denials, error, finished } = transcript;
  const hasSpent = !!costUsd || (usage !== undefined && totalTokens(usage) > 0);
  const hasActed = hasUsedTools || denials.length > 0 || call.message.trim() !== "";
  if (!call.agent.adapter.testedVersion || finished || error || hasSpent || hasActed) return false;
  return complaintOf(call) !== "" && !(await call.didWork());
}

function complaintOf(call: Call): string {
  return lastLines(stderrOf(call)) || lastLines(plainStdoutOf(call));
}

/** What such a CLI printed may name a cause that is known, such as a login. That comes first. */
function reportsOfNoStart({ transcript }: CallResult, call: Call): AgentError[] {
  const message = transcript.error?.message || complaintOf(call) || "it printed no reason";
  return [{ message }, { message, kind: "not_started" }];
}

/** Where to look for the cause: the CLI's error event, or else the end of its output. */
function reportsOfFailure({ transcript, exitCode }: CallResult, call: Call): AgentError[] {
  const said = call.message || plainStdoutOf(call);
  const reports = transcript.error
    ? [transcript.error]
    : [stderrOf(call), said].map((text) => ({ message: lastLines(text) }));
  const kind = call.agent.adapter.exitCodes?.[exitCode];
  return kind
    ? [...reports, { message: reports[0]?.message || `exit code ${exitCode}`, kind }]
    : reports;
}

/** A CLI may fail before it has begun its events, and then says why in plain words. */
function plainStdoutOf({ stdoutFile, prompt }: Call): string {
  const text = withoutEcho(readClipped(stdoutFile, 64 * KIB), redact(prompt));
  return /^\{/m.test(text) ? "" : text;
}

/** Some CLIs print a limit notice as if it were their answer, and exit 0. */
function possibleNotices(call: Call): AgentError[] {
  const message = call.message.trim();
  const isAnswer =
    message.length > LONGEST_NOTICE || /^\W*(status:|reflection\b)|"decision"/im.test(message);
  if (isAnswer) return [];
  return [withoutControls(message), lastLines(stderrOf(call))]
    .filter((text) => readsLikeNotice(text, call.track.settings.limit_patterns))
    .map((text) => ({ message: text }));
}

function stderrOf({ stderrFile, prompt }: Call): string {
  return withoutEcho(readTail(stderrFile, 64 * KIB), redact(prompt));
}

function lastLines(text: string): string {
  const lines = withoutControls(text.slice(-16 * KIB)).split("\n");
  // Stack frames would crowd out the message that they follow.
  return lines
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .slice(-LAST_LINES)
    .join("\n")
    .slice(-2 * KIB);
}

function lastWords({ stderrFile, stdoutFile }: Call): string {
  const [stderr, stdout] = [stderrFile, stdoutFile].map((file) =>
    oneLine(readTail(file, LAST_WORDS), LAST_WORDS),
  );
  return stderr || stdout || "it printed nothing.";
}

function sentence(text: string): string {
  return oneLine(text, LAST_WORDS).replace(/(?<![.!?…])$/, ".");
}

function remedyFor(kind: FailureKind, { adapter }: Agent): string | undefined {
  if (kind === "auth") {
    return adapter.login ?? "Log the agent in, or give it a valid key, and run again.";
  }
  if (kind === "not_started") {
    return adapter.type === "acp"
      ? adapter.install
      : "Run the CLI by hand in this project, and check its hooks and settings. `./loop doctor --live` tries it.";
  }
  if (kind === "credit") {
    return "Add credit to the provider's account, or choose another agent with `--agent`.";
  }
  return kind === "unknown_model"
    ? "Check `model` and `models`; `./loop models` shows what each role asks for."
    : undefined;
}
