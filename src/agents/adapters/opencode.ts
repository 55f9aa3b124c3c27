import type { Usage } from "../../store/bus.ts";
import {
  type Adapter,
  type AgentEvent,
  detailOf,
  flag,
  type Invocation,
  type Reader,
  withBareForms,
  withSubcommands,
} from "../adapter.ts";
import { roundUsd, sumUsage } from "../usage.ts";

interface Part {
  text?: string;
  tool?: string;
  /** Why a step ended, such as "stop", "tool-calls" or "length". */
  reason?: string;
  state?: { status?: string; input?: unknown; error?: string };
  cost?: number;
  tokens?: {
    input?: number;
    output?: number;
    reasoning?: number;
    cache?: { read?: number; write?: number };
  };
}

interface Line {
  type?: string;
  part?: Part;
  error?: {
    name?: string;
    data?: { message?: string; statusCode?: number; responseHeaders?: Record<string, string> };
  };
}

const DENIED = /rejected permission|rule which prevents you|unavailable tool/i;

export const opencodeAdapter: Adapter = {
  type: "opencode",
  command: ["opencode"],
  install: "Install it with `npm install -g opencode-ai`.",
  login: "Run `opencode auth login`.",
  testedVersion: "1.19.5",
  reports: ["tokens", "cost"],
  needs: {
    folders: [
      {
        variable: "XDG_DATA_HOME",
        fallback: ".local/share",
        inside: "opencode",
        logins: ["auth.json"],
      },
      { variable: "XDG_STATE_HOME", fallback: ".local/state", inside: "opencode" },
      {
        variable: "XDG_CONFIG_HOME",
        fallback: ".config",
        inside: "opencode",
        settings: [
          "opencode.json",
          "opencode.jsonc",
          "config.json",
          "AGENTS.md",
          "agent",
          "agents",
          "skills",
        ],
      },
    ],
    variables:
      /^(OPENCODE|ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI)_/,
    hosts: ["opencode.ai", "models.dev", "api.anthropic.com", "api.openai.com", "openrouter.ai"],
  },
  launch: (invocation) => ({
    args: [
      ...["run", "--format", "json", "--dir", invocation.cwd],
      ...["--title", "trackloop"], // otherwise a model call makes up a title
      ...["--print-logs", "--log-level", "ERROR"], // only the log shows retries
      ...flag("-m", invocation.model),
      ...(invocation.access === "full" ? ["--auto"] : []),
      ...invocation.userArgs,
    ],
    env:
      invocation.access === "full"
        ? undefined
        : { OPENCODE_PERMISSION: JSON.stringify(permissions(invocation)) },
    // Without this variable, only models from opencode's own provider get the search tool.
    defaults: invocation.maySearch ? { OPENCODE_ENABLE_EXA: "1" } : undefined,
    stdin: "prompt",
  }),
  reader: opencodeReader,
};

/**
 * Uses "deny" and never "ask", because an unanswered question ends opencode's turn. Its plan agent
 * can write files, so it is no substitute for read-only permissions.
 */
function permissions({ access, commands, maySearch }: Invocation): object {
  const websearch = maySearch ? "allow" : "deny";
  const closed = { webfetch: "deny", websearch, external_directory: "deny" };
  if (access === "read-only") return { ...closed, edit: "deny", bash: "deny", task: "deny" };
  const allowed = withBareForms(withSubcommands(commands)).map((command) => [command, "allow"]);
  return { ...closed, edit: "allow", bash: { "*": "deny", ...Object.fromEntries(allowed) } };
}

function opencodeReader(): Reader {
  let usage: Usage = sumUsage([]);
  let cost = 0;
  let hasFailed = false;
  /** Why the latest step ended, unless an error came after it. */
  let lastReason: string | undefined;
  return {
    line({ type, part = {}, error }: Line) {
      if (type === "text") return [{ type: "text", text: part.text ?? "" }];
      if (type === "tool_use") return toolEvents(part);
      if (type === "step_start") lastReason = undefined;
      if (type === "step_finish") lastReason = part.reason;
      if (type === "error") {
        hasFailed = true;
        lastReason = undefined;
        const {
          message = error?.name ?? "an error",
          statusCode: status,
          responseHeaders,
        } = error?.data ?? {};
        return [{ type: "error", message, status, retryAfter: responseHeaders?.["retry-after"] }];
      }
      if (type !== "step_finish" || !part.tokens) return [];
      const { input = 0, output = 0, reasoning = 0, cache } = part.tokens;
      usage = sumUsage([
        usage,
        {
          input,
          output: output + reasoning,
          cache_read: cache?.read ?? 0,
          cache_write: cache?.write ?? 0,
        },
      ]);
      cost = roundUsd(cost + (part.cost ?? 0));
      // opencode reports a cost of 0 when it does not know the model's price.
      return [{ type: "usage", usage, costUsd: cost || undefined }];
    },
    end() {
      if (lastReason === "length") {
        return [
          { type: "error", kind: "task", message: "The reply was cut off at the output limit" },
        ];
      }
      return hasFailed && lastReason === "stop" ? [{ type: "recovered" }] : [];
    },
    errorLine(line) {
      const message =
        /message="stream error".* small=false .*error\.error="(?:\w+Error: )?(.*)"/.exec(line)?.[1];
      return message ? [{ type: "retry", error: { message }, mayWaitLong: true }] : [];
    },
  };
}

function toolEvents({ tool = "", state = {} }: Part): AgentEvent[] {
  // opencode reports a call to a denied tool as a call to the tool "invalid".
  const deniedCall =
    tool === "invalid" ? (state.input as { tool?: string; error?: string }) : undefined;
  const action = { tool: deniedCall?.tool ?? tool, detail: detailOf(state.input) };
  const denied = DENIED.test(deniedCall?.error ?? state.error ?? "");
  return [
    { type: "tool_call", ...action },
    { type: "tool_result", failed: denied || state.status === "error" },
    ...(denied ? [{ type: "denial" as const, ...action }] : []),
  ];
}
