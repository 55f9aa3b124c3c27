import type { Access, Action, AgentEvent, Invocation } from "../agents/adapter.ts";
import { type Agent, runnableIn } from "../agents/agent.ts";
import { callAgent } from "../agents/call.ts";
import { withoutEcho } from "../agents/message.ts";
import type { Candidate } from "../agents/routing/candidates.ts";
import { forgetFinishedCall, keepFinishedCall } from "../store/finished-calls.ts";
import type { Journal } from "../store/journal.ts";
import type { HeldReply } from "../store/progress.ts";
import { displayPath, type Project } from "../store/project.ts";
import type { Role, Spent } from "../store/settings/schema.ts";
import type { Track } from "../store/track.ts";
import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import { oneLine, shortList } from "../system/text.ts";
import { asAgentCall } from "../verify/sharing.ts";
import { resetAgentsGit } from "../workspace/checkout/agent-checkout.ts";
import { relocationTo } from "../workspace/checkout/relocation.ts";
import { versionOf } from "../workspace/file-copies.ts";
import { sandboxOf } from "../workspace/sandbox/choice.ts";
import { policyIn } from "../workspace/sandbox/sandbox.ts";
import { allowedCommands } from "./allowed-commands.ts";
import { addSpend, remainingUsd, uncountedSpend } from "./budget.ts";
import { type CallFailure, failureOf } from "./call-failure.ts";
import { adoptRevisedDraft, RECENT_ITERATIONS, restoreEarlierFiles } from "./earlier-files.ts";
import { environmentFor } from "./environment.ts";
import type { Guard } from "./guard.ts";
import type { Recorder } from "./recorder.ts";
import type { Run } from "./run.ts";
import { spentSoFar } from "./spent.ts";
import type { Work } from "./work.ts";

export interface CallContext {
  track: Track;
  run: Run;
  journal: Journal;
  record: Recorder;
  work: Work;
  guard: Guard;
}

export interface CallRequest {
  role: Role;
  prompt: string;
  /** The agent and model, if not the role's usual ones. */
  choice?: Candidate | undefined;
  /** For TRACKLOOP_ARTIFACT. */
  artifact?: string | undefined;
  /** By default, the track's `permissions`. */
  access?: Access;
  maySearch?: Invocation["maySearch"];
  /** Ends this call, and any wait for it, while the run goes on. Its reason is thrown. */
  signal?: AbortSignal | undefined;
  schema?: object;
  /** Where it runs, if not where the track's agent works. */
  checkout?: Project | undefined;
  env?: Record<string, string>;
  /** Names the call within its iteration. Once it is answered, no later attempt repeats it. */
  once?: string | undefined;
  /** The work can do without the answer, so a limit or an outage is not waited out. */
  isOptional?: boolean | undefined;
}

export interface Reply extends HeldReply {
  /** The tool calls that the CLI refused, and what allows them. */
  denied?: { detail: string; remedy: string };
}

export type CallOutcome = { ok: true; reply: Reply } | { ok: false; failure: CallFailure };

/** The part of a call that follows from the track's settings. */
export function invocationFor(
  track: Track,
  spent: Spent | undefined,
  { root, repository }: Project = track.paths.checkout,
): Pick<
  Invocation,
  "cwd" | "top" | "access" | "commands" | "draftsFolder" | "timeoutMs" | "budgetUsd"
> {
  const { project, paths, settings } = track;
  return {
    cwd: root,
    top: repository?.top ?? root,
    access: settings.permissions,
    commands: allowedCommands(track),
    draftsFolder: displayPath(project, paths.artifacts),
    timeoutMs: settings.timeout,
    budgetUsd: remainingUsd(settings.budget, spent),
  };
}

/** Undefined if the track has no sandbox. A role that only reads cannot write to the code at all. */
export function policyForAgent(
  track: Track,
  { root, repository }: Project,
  access: Access,
): SandboxPolicy | undefined {
  const sandbox = sandboxOf(track);
  return (
    sandbox && policyIn(sandbox, repository?.top ?? root, access === "read-only" ? "read" : "write")
  );
}

export function signalFor(run: Run, { signal }: CallRequest): AbortSignal {
  return signal ? AbortSignal.any([run.signal, signal]) : run.signal;
}

/** Calls one agent with one model. The call is journalled, and the guard is enforced after it. */
export async function callOnce(
  context: CallContext,
  request: CallRequest,
  { agent, model }: Candidate,
): Promise<CallOutcome> {
  const { track, run, journal, record, work, guard } = context;
  const { iteration } = journal.entry;
  const { role, prompt, artifact, access = track.settings.permissions, schema, once } = request;
  const signal = signalFor(run, request);
  const spentBefore = spentSoFar(track, journal);
  const draftBefore = artifact && versionOf(artifact);
  const call = journal.addCall(
    { role, agent: agent.name, adapter: agent.adapter.type, model, once },
    prompt,
  );
  const files = {
    stdoutFile: journal.streamFile(call, "stdout"),
    stderrFile: journal.streamFile(call, "stderr"),
  };

  run.emit({ type: "call.start", role, agent: agent.name, model });
  const { checkout = track.paths.checkout } = request;
  const result = await asAgentCall(() =>
    callAgent(runnableIn(checkout.root, agent, track.project.root), {
      ...invocationFor(track, spentBefore, checkout),
      relocation: relocationTo(checkout),
      sandbox: policyForAgent(track, checkout, access),
      ...{ prompt, model, access, schema, ...files },
      env: {
        ...environmentFor(track, { iteration, role, model, artifact, task: journal.entry.task }),
        ...request.env,
      },
      idleTimeoutMs: track.settings.idle_timeout,
      maySearch: request.maySearch,
      signal,
      onEvent: (event) => relay(context, role, event, spentBefore),
    }),
  );
  const { exitCode, durationMs, transcript } = result;
  const { usage, costUsd } = transcript;
  const message = withoutEcho(transcript.message, prompt);
  // Saved at once, since a crash may come during the steps below. A failure is forgotten again.
  if (once && exitCode === 0 && !transcript.error && result.ending !== "interrupted") {
    keepFinishedCall(track, once, { message, agent: agent.name, model });
  }
  Object.assign(call, { exitCode, durationMs, usage, costUsd });
  journal.save();
  run.emit({
    type: "call.end",
    role,
    exit_code: exitCode,
    duration_ms: durationMs,
    usage,
    cost_usd: costUsd,
  });

  if (!request.checkout) await resetAgentsGit(track.paths, ({ message }) => record.notice(message));
  if (journal.entry.draft && access !== "read-only") adoptRevisedDraft(track.paths, iteration);
  await guard.enforce();
  await restoreEarlierFiles(
    track.paths,
    { from: iteration - RECENT_ITERATIONS, to: iteration - 1 },
    run.emit,
  );
  signal.throwIfAborted();
  const denied = describeDenials(transcript.denials, access, agent);
  if (denied) record.warn(`${denied.detail} ${denied.remedy}`);

  const didWork = async (): Promise<boolean> =>
    (artifact && versionOf(artifact)) !== draftBefore || (await work.hasUnobservedChanges());
  const failure = await failureOf(result, {
    track,
    role,
    agent,
    prompt,
    message,
    didWork,
    ...files,
  });
  const uncounted = (!failure || usage) && uncountedSpend(track.settings.budget, agent, transcript);
  if (uncounted) record.warn(uncounted);
  if (!failure) return { ok: true, reply: { message, agent: agent.name, model, denied } };
  call.failure = failure.kind;
  if (once) forgetFinishedCall(track.paths, once);
  return { ok: false, failure };
}

/** Passes what the agent is doing on to the screen and the event bus. */
function relay(
  { run, record }: CallContext,
  role: Role,
  event: AgentEvent,
  spentBefore: Spent | undefined,
): void {
  if (event.type === "tool_call") {
    const tool = oneLine(String(event.tool));
    run.emit({ type: "call.action", role, tool, detail: oneLine(event.detail) });
    record.publish({ type: "tool.call", status: "running", role, tool });
  } else if (event.type === "tool_result") {
    record.publish({ type: "tool.result", status: event.failed ? "error" : "done", role });
  } else if (event.type === "warning") record.warn(oneLine(event.message, 400));
  else if (event.type === "usage") {
    run.onSpend?.(addSpend(spentBefore, [event]));
  }
}

const SHELL_TOOL = /^(bash|run_shell_command|command_execution|execute)$/i;

export function describeDenials(
  denials: Action[],
  access: Access,
  { adapter }: Agent,
): Reply["denied"] {
  if (denials.length === 0) return undefined;
  const calls = new Set(denials.map(({ tool, detail }) => oneLine(`${tool} ${detail}`)));
  const command = denials.find(({ tool, detail }) => SHELL_TOOL.test(tool) && detail)?.detail;
  const allowing = command
    ? `To allow the command, add ${JSON.stringify(oneLine(command))} to \`allow_commands\`, where * stands for any text`
    : "To allow a command, list it under `allow_commands`";
  const remedies: Record<Access, string> = {
    "read-only": "A judging role may only read.",
    edit: adapter.howToAllow ?? `${allowing}; to allow everything, set \`permissions: full\`.`,
    full: "`permissions` is already full, so look for a deny rule in the agent CLI's own settings.",
  };
  return { detail: `The agent CLI denied: ${shortList([...calls])}.`, remedy: remedies[access] };
}
