// Google Antigravity. Written from its users' public reports, and not tested against the real CLI.

import { dirname } from "node:path";
import { KIB } from "../../system/text.ts";
import { type Access, type Adapter, type AgentEvent, flag, type Reader } from "../adapter.ts";
import { readStatus } from "../message.ts";

interface Envelope {
  status?: string;
  finished_reason?: string;
  response?: string;
  structured_output?: unknown;
  error?: string | { message?: string };
  denied_actions?: { action?: string; display_name?: string }[];
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    cache_read_tokens?: number;
  };
}

interface Step {
  step_index?: number;
  step_type?: string;
  state?: string;
  tool_name?: string;
  tool_info?: { parameters?: Record<string, unknown>; error?: { message?: string } };
}

interface Line {
  step_update?: Step;
  result?: Envelope;
}

/** Linux caps one argument at 128 KiB. */
const LONGEST_PROMPT_ARGUMENT = 100 * KIB;

// In headless mode, agy denies every action that it would have asked about.
const ACCESS_FLAGS: Record<Access, string[]> = {
  "read-only": ["--sandbox", "--mode", "plan"],
  edit: ["--sandbox", "--mode", "accept-edits"],
  full: ["--dangerously-skip-permissions"],
};

export const agyAdapter: Adapter = {
  type: "agy",
  command: ["agy"],
  login: "Run `agy` once to log in.",
  notice: "trackloop has never been tested with the real agy.",
  howToAllow:
    'agy denies every command that its own settings do not allow. Add a rule such as "command(npm test)" to `permissions.allow` in ~/.gemini/antigravity-cli/settings.json, or set `permissions: full`.',
  reports: ["tokens"],
  install: "Install Google's Antigravity CLI, and run `agy` once to log in.",
  // No variable is known to move its folder. Unless it honours Gemini's, it can only read that folder.
  needs: {
    folders: [
      {
        variable: "GEMINI_CLI_HOME",
        fallback: ".",
        inside: ".gemini",
        settings: ["antigravity-cli"],
      },
    ],
    variables: /^(GEMINI|ANTIGRAVITY)_/,
    hosts: ["*.googleapis.com"],
  },
  launch({ prompt, promptFile, cwd, model, access, isSandboxed, schema, timeoutMs, userArgs }) {
    const fits = Buffer.byteLength(prompt) <= LONGEST_PROMPT_ARGUMENT && !prompt.includes("\0");
    const pointer = `Your instructions are in the file ${promptFile} . Read all of it, and follow them.`;
    return {
      args: [
        ...flag("--model", model),
        ...["--output-format", "stream-json"],
        ...flag("--json-schema", schema && JSON.stringify(schema)),
        ...["--add-dir", cwd],
        ...flag("--add-dir", fits ? undefined : dirname(promptFile)),
        ...ACCESS_FLAGS[access].filter((word) => !isSandboxed || word !== "--sandbox"),
        ...["--print-timeout", withUnit(timeoutMs)],
        ...userArgs,
        ...["-p", fits ? prompt : pointer], // must be last: agy ignores later flags
      ],
      stdin: "empty", // agy hangs if stdin stays open
    };
  },
  reader: agyReader,
};

function withUnit(ms: number): string {
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${Math.ceil(ms / 1000)}s`;
}

function agyReader(): Reader {
  const begun = new Set<number | undefined>();
  let envelope: Envelope | undefined;
  let hasDenial = false;
  return {
    keepsOutput: true,
    line({ step_update: step, result }: Line) {
      envelope = result ?? envelope;
      if (step?.step_type !== "tool") return [];
      const { CommandLine, TargetFile, AbsolutePath } = step.tool_info?.parameters ?? {};
      const detail = String(CommandLine ?? TargetFile ?? AbsolutePath ?? "");
      const action = { tool: step.tool_name ?? "", detail };
      const error = step.tool_info?.error?.message;
      const events: AgentEvent[] = begun.has(step.step_index)
        ? []
        : [{ type: "tool_call", ...action }];
      begun.add(step.step_index);
      if (step.state !== "ACTIVE")
        events.push({ type: "tool_result", failed: error !== undefined });
      if (/denied|permission check/i.test(error ?? "")) {
        hasDenial = true;
        events.push({ type: "denial", ...action });
      }
      return events;
    },
    end({ stdout, stderr }) {
      const isStream = /^\{\s*"event"/m.test(stdout);
      const last =
        envelope ??
        (isStream ? { status: "unknown" } : (parseEnvelope(stdout) ?? { response: stdout }));
      return [...(hasDenial ? [] : denialsIn(last, stderr)), ...resultEvents(last, stderr)];
    },
  };
}

function denialsIn({ denied_actions }: Envelope, stderr: string): AgentEvent[] {
  const announced = /required the "(\w+)" permission/.exec(stderr)?.[1];
  return (denied_actions ?? (announced ? [{ action: announced }] : [])).map(
    ({ action = "", display_name }) => ({
      type: "denial",
      tool: display_name ?? action,
      detail: display_name ? action : "",
    }),
  );
}

function resultEvents(envelope: Envelope, stderr: string): AgentEvent[] {
  const { status = "SUCCESS", response = "", structured_output, error, usage } = envelope;
  const events: AgentEvent[] = [];
  if (usage) {
    // The output already includes the thinking tokens.
    const { input_tokens: input = 0, output_tokens: output = 0, cache_read_tokens = 0 } = usage;
    events.push({
      type: "usage",
      usage: { input, output, cache_read: cache_read_tokens, cache_write: 0 },
    });
  }
  const errorText = typeof error === "string" ? error : error?.message;
  // The status cannot be trusted: a timeout may say SUCCESS, and a finished answer may say ERROR.
  const ending = readStatus(response);
  const isFinished = !!structured_output || ending.said !== "continue" || ending.explicit;
  if (envelope.finished_reason === "print_timeout" || /\bprint timeout after\b/.test(stderr)) {
    events.push({ type: "error", isTimeout: true, message: "it reached its print timeout" });
  } else if (!isFinished && (errorText || status.toUpperCase() !== "SUCCESS")) {
    events.push({ type: "error", message: errorText || `its status is ${status}` });
  }
  const message = structured_output ? JSON.stringify(structured_output) : response;
  return [...events, { type: "result", message }];
}

/** Some versions leave raw newlines inside the JSON's strings, and those before 1.1.3 print no stream. */
function parseEnvelope(stdout: string): Envelope | undefined {
  const text = stdout.slice(stdout.search(/^\{/m)).trim();
  for (const json of [text, text.replace(/\p{Cc}/gu, (raw) => JSON.stringify(raw).slice(1, -1))]) {
    try {
      const parsed = JSON.parse(json) as Envelope;
      if (typeof parsed.status === "string" || typeof parsed.response === "string") return parsed;
    } catch {
      // Try again with the control characters escaped.
    }
  }
  return undefined;
}
