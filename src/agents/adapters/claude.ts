import type { Usage } from "../../store/bus.ts";
import {
  type Adapter,
  type AgentEvent,
  detailOf,
  flag,
  type Invocation,
  type Reader,
  withSubcommands,
} from "../adapter.ts";
import { sumUsage } from "../usage.ts";
import { BackgroundTasks, type TaskLine } from "./claude-background.ts";

interface Tokens {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
}

interface ModelTokens {
  inputTokens?: number;
  outputTokens?: number;
  cacheReadInputTokens?: number;
  cacheCreationInputTokens?: number;
}

interface Block {
  type: string;
  text?: string;
  name?: string;
  input?: unknown;
  is_error?: boolean;
}

interface Line extends TaskLine {
  type?: string;
  message?: { id?: string; content?: Block[] | string; usage?: Tokens };
  parent_tool_use_id?: string | null;
  rate_limit_info?: {
    status?: string;
    resetsAt?: number;
    isUsingOverage?: boolean;
    overageStatus?: string;
  };
  num_turns?: number;
  is_error?: boolean;
  api_error_status?: number | null;
  errors?: string[];
  result?: string;
  structured_output?: unknown;
  total_cost_usd?: number;
  usage?: Tokens;
  modelUsage?: Record<string, ModelTokens>;
  permission_denials?: { tool_name: string; tool_input?: unknown }[];
}

export const claudeAdapter: Adapter = {
  type: "claude",
  command: ["claude"],
  login: "Run `claude` once and log in with /login, or set ANTHROPIC_API_KEY.",
  testedVersion: "2.1.358",
  reports: ["tokens", "cost"],
  install: "Install it with `npm install -g @anthropic-ai/claude-code`.",
  needs: {
    folders: [
      {
        variable: "CLAUDE_CONFIG_DIR",
        fallback: ".claude",
        settings: [
          "settings.json",
          "CLAUDE.md",
          "rules",
          "agents",
          "commands",
          "skills",
          "plugins",
        ],
        logins: [".credentials.json"],
        copied: ".claude.json",
      },
    ],
    variables: /^(ANTHROPIC|CLAUDE_CODE)_|^AWS_BEARER_TOKEN_BEDROCK$/,
    hosts: ["api.anthropic.com", "platform.claude.com"],
  },
  launch: (invocation) => ({
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose"],
      ...flag("--model", invocation.model),
      ...flag("--json-schema", invocation.schema && JSON.stringify(invocation.schema)),
      ...flag("--max-budget-usd", invocation.budgetUsd?.toString()),
      ...accessFlags(invocation),
      ...flag("--settings", settingsFor(invocation)),
      ...invocation.userArgs,
    ],
    // By default Claude Code retries ten times, even with a wrong key, which takes minutes.
    defaults: { CLAUDE_CODE_MAX_RETRIES: "2" },
    stdin: "prompt",
  }),
  reader: claudeReader,
};

function accessFlags({ access, maySearch }: Invocation): string[] {
  const acceptEdits = ["--permission-mode", "acceptEdits"];
  if (access === "read-only") {
    const tools = maySearch
      ? ["Read,Grep,Glob,WebSearch", "--allowedTools", "WebSearch"]
      : ["Read,Grep,Glob"];
    return ["--tools", ...tools, "--strict-mcp-config", "--permission-mode", "dontAsk"];
  }
  if (access === "full") {
    // Claude Code refuses to skip permissions as root, so root allows the tools by name.
    const asRoot = [...acceptEdits, "--allowedTools", "Bash,Read,Edit,Write,WebFetch,WebSearch"];
    return process.getuid?.() === 0 ? asRoot : ["--dangerously-skip-permissions"];
  }
  return acceptEdits;
}

function settingsFor({ access, commands, isSandboxed }: Invocation): string | undefined {
  // Given as settings, since --allowedTools would split a command at its commas.
  const allow = withSubcommands(access === "edit" ? commands : []).map(
    (command) => `Bash(${command.replace(/[\\()]/g, "\\$&")})`,
  );
  const settings = {
    ...(allow.length > 0 && { permissions: { allow } }),
    ...(isSandboxed && { sandbox: { enabled: false } }),
  };
  return Object.keys(settings).length > 0 ? JSON.stringify(settings) : undefined;
}

function claudeReader(): Reader {
  // If the call is killed before its result line, these are the only usage figures.
  const usageByMessage = new Map<string | undefined, Usage>();
  const background = new BackgroundTasks();
  let hasTotals = false;
  let resetsAt: number | undefined;
  return {
    line(line: Line) {
      // Successful turns also report rate limit info, with the status "allowed".
      const limit = line.rate_limit_info;
      if (limit) {
        // With extra usage, Claude Code goes on working past a limit.
        const hasOverage = limit.isUsingOverage || limit.overageStatus?.startsWith("allowed");
        const isOut = limit.status === "rejected" && !hasOverage;
        resetsAt = isOut && limit.resetsAt ? limit.resetsAt * 1000 : undefined;
      }
      if (line.type === "system") {
        background.note(line);
        return line.subtype === "init" && hasTotals ? [{ type: "resumed" }] : [];
      }
      if (line.type === "result") {
        const message = line.structured_output
          ? JSON.stringify(line.structured_output)
          : (line.result ?? "");
        const isWaiting = !line.is_error && background.areAwaitedAfter(message);
        const events = resultEvents(line, resetsAt);
        // This happens when a hook blocks the prompt, for one.
        if (line.num_turns === 0 && !hasTotals && !line.is_error) {
          events.push({ type: "error", kind: "not_started", message });
        }
        hasTotals = true;
        return [...events, { type: "result", message, isWaiting }];
      }
      const { id, content, usage } = line.message ?? {};
      const events = Array.isArray(content)
        ? content.flatMap((block) => blockEvents(block, line))
        : [];
      if (!usage || hasTotals) return events;
      usageByMessage.set(id, toUsage(usage));
      return [...events, { type: "usage", usage: sumUsage([...usageByMessage.values()]) }];
    },
  };
}

function blockEvents(block: Block, line: Line): AgentEvent[] {
  if (block.type === "tool_use") {
    return [{ type: "tool_call", tool: block.name ?? "", detail: detailOf(block.input) }];
  }
  if (block.type === "tool_result") {
    return [{ type: "tool_result", failed: block.is_error === true }];
  }
  const isOwnText = line.type === "assistant" && !line.parent_tool_use_id;
  return isOwnText && block.text ? [{ type: "text", text: block.text }] : [];
}

function resultEvents(line: Line, resetsAt: number | undefined): AgentEvent[] {
  const events: AgentEvent[] = [];
  const usage = totalUsage(line);
  if (usage) events.push({ type: "usage", usage, costUsd: line.total_cost_usd });
  for (const { tool_name, tool_input } of line.permission_denials ?? []) {
    events.push({ type: "denial", tool: tool_name, detail: detailOf(tool_input) });
  }
  // After an API error, `subtype` still says "success" and only `is_error` shows the failure.
  if (line.is_error || line.subtype?.startsWith("error")) {
    const message =
      line.result || line.errors?.join("; ") || `its result is an error (${line.subtype})`;
    events.push({
      type: "error",
      message,
      kind: line.subtype === "error_max_turns" ? "task" : undefined,
      status: line.api_error_status ?? undefined,
      resetsAt,
      isBudget: line.subtype === "error_max_budget_usd",
    });
  }
  return events;
}

/** `modelUsage` covers subagents and earlier results; `usage` does not. */
function totalUsage({ modelUsage = {}, usage, total_cost_usd }: Line): Usage | undefined {
  const perModel = Object.values(modelUsage).map((tokens) => ({
    input: tokens.inputTokens ?? 0,
    output: tokens.outputTokens ?? 0,
    cache_read: tokens.cacheReadInputTokens ?? 0,
    cache_write: tokens.cacheCreationInputTokens ?? 0,
  }));
  if (perModel.length > 0) return sumUsage(perModel);
  return usage || total_cost_usd !== undefined ? toUsage(usage ?? {}) : undefined;
}

function toUsage(tokens: Tokens): Usage {
  return {
    input: tokens.input_tokens ?? 0,
    output: tokens.output_tokens ?? 0,
    cache_read: tokens.cache_read_input_tokens ?? 0,
    cache_write: tokens.cache_creation_input_tokens ?? 0,
  };
}
