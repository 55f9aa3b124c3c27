import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../system/files.ts";
import { type ProcessRequest, type ProcessResult, runProcess } from "../system/process/run.ts";
import { makeTemporaryFolder } from "../system/process/temporary.ts";
import type { SandboxPolicy } from "../system/sandbox/policy.ts";
import type { AgentEvent, Invocation } from "./adapter.ts";
import { type Agent, commandLineOf } from "./agent.ts";
import { RetryWatch } from "./retry-watch.ts";
import { sandboxCall } from "./sandboxed.ts";
import { Transcript } from "./transcript.ts";

export interface CallRequest
  extends Omit<Invocation, "promptFile" | "userArgs" | "addFile" | "isSandboxed">,
    Pick<ProcessRequest, "env" | "relocation" | "sandbox" | "signal" | "idleTimeoutMs"> {
  stdoutFile: string;
  stderrFile: string;
  onEvent(event: AgentEvent): void;
}

export interface CallResult extends ProcessResult {
  transcript: Transcript;
  /** What the CLI was allowed, if it ran in the sandbox. */
  sandbox?: SandboxPolicy | undefined;
}

/** The one place where an agent is started. */
export async function callAgent(agent: Agent, request: CallRequest): Promise<CallResult> {
  const folder = makeTemporaryFolder("call");
  const addFile = (name: string, content: string): string => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
  const retries = new RetryWatch(request.signal);
  const sandboxed = request.sandbox && sandboxCall(agent, request.sandbox, folder);
  try {
    const line = commandLineOf(agent, {
      ...request,
      isSandboxed: sandboxed !== undefined,
      addFile,
      promptFile: addFile("prompt.md", request.prompt),
    });
    const transcript = new Transcript(agent.adapter.reader(), (event) => {
      retries.onEvent(event);
      request.onEvent(event);
    });
    const result = await runProcess({
      ...request,
      ...line,
      env: { ...line.env, ...request.env },
      sandbox: sandboxed?.policy,
      signal: retries.signal,
      onStderr: (bytes) => transcript.pushStderr(bytes),
      onStdout(bytes) {
        retries.clearSilenceTimer();
        transcript.push(bytes);
        return transcript.finished ? "finished" : undefined;
      },
    });
    transcript.end(request);
    // If the call was given up, keep that error over whatever the CLI printed while being killed.
    transcript.error = retries.gaveUpOn ?? transcript.error;
    return { ...result, transcript, sandbox: sandboxed?.policy };
  } finally {
    retries.clearSilenceTimer();
    sandboxed?.finish();
    remove(folder);
  }
}
