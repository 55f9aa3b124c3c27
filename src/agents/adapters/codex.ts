import {
  type Access,
  type Adapter,
  type AgentError,
  type AgentEvent,
  flag,
  type Reader,
} from "../adapter.ts";

interface Item {
  type?: string;
  text?: string;
  message?: string;
  command?: string;
  query?: string;
  tool?: string;
  status?: string;
  changes?: { path: string }[];
}

interface Line {
  type?: string;
  item?: Item;
  message?: string;
  error?: { message?: string };
  usage?: {
    input_tokens?: number;
    cached_input_tokens?: number;
    cache_write_input_tokens?: number;
    output_tokens?: number;
  };
}

const SANDBOXES: Record<Access, string> = {
  "read-only": "read-only",
  edit: "workspace-write",
  full: "danger-full-access",
};
/** Where WebSockets are blocked, Codex makes one numbered series of retries, and then says this. */
const FALLBACK_NOTICE = /^Falling back from WebSockets/i;
const TOOL_ITEMS = ["command_execution", "file_change", "mcp_tool_call", "web_search"];

export const codexAdapter: Adapter = {
  type: "codex",
  command: ["codex"],
  install: "Install it with `npm install -g @openai/codex`.",
  login: "Run `codex login`.",
  testedVersion: "0.177.3",
  reports: ["tokens"],
  needs: {
    folders: [
      {
        variable: "CODEX_HOME",
        fallback: ".codex",
        settings: ["config.toml", "AGENTS.md", "AGENTS.override.md", "prompts", "rules"],
        logins: ["auth.json"],
      },
    ],
    variables: /^(OPENAI|CODEX)_/,
    hosts: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
  },
  launch: ({ model, access, isSandboxed, maySearch, schema, userArgs, addFile }) => ({
    args: [
      ...["exec", "--json", "--skip-git-repo-check", "-c", 'approval_policy="never"'],
      ...["-s", SANDBOXES[isSandboxed ? "full" : access]],
      // By default Codex searches a cache of the web, whatever the sandbox.
      ...(access === "read-only" ? ["-c", `web_search="${maySearch ? "live" : "disabled"}"`] : []),
      ...flag("-m", model),
      ...flag("--output-schema", schema && addFile("schema.json", JSON.stringify(strict(schema)))),
      ...userArgs,
      "-",
    ],
    stdin: "prompt",
  }),
  reader: codexReader,
};

interface JsonSchema {
  type?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  default?: unknown;
}

/**
 * Converts a schema to OpenAI's strict form: objects are closed, every field is required, and an
 * optional field becomes nullable.
 */
function strict({ default: _default, ...schema }: JsonSchema): object {
  if (schema.anyOf) return { anyOf: schema.anyOf.map(strict) };
  if (schema.items) return { ...schema, items: strict(schema.items) };
  if (!schema.properties) return Object.keys(schema).length > 0 ? schema : { type: "string" };
  const fields = Object.entries(schema.properties).map(([name, field]) => [
    name,
    schema.required?.includes(name) ? strict(field) : { anyOf: [strict(field), { type: "null" }] },
  ]);
  return {
    ...schema,
    properties: Object.fromEntries(fields),
    required: Object.keys(schema.properties),
    additionalProperties: false,
  };
}

function codexReader(): Reader {
  let lastMessage = "";
  let hasFallenBack = false;
  return {
    line({ type, item, message = "", error, usage }: Line) {
      if (FALLBACK_NOTICE.test(item?.message ?? message)) {
        hasFallenBack = true;
        return [];
      }
      if (item?.type === "agent_message" && type === "item.completed") {
        lastMessage = item.text ?? "";
        return [{ type: "text", text: lastMessage }];
      }
      if (item) return toolEvents(type, item);
      // An `error` event is only a retry: successful runs have them too.
      if (type === "error" && /^Reconnecting|waiting for network/i.test(message)) {
        const mayWaitLong = /\b429\b|(rate|usage).?limit|waiting for network/i.test(message);
        const hasFallback = !hasFallenBack && !mayWaitLong && /\d\/\d/.test(message);
        return [{ type: "retry", error: errorFrom(message), mayWaitLong, hasFallback }];
      }
      if (type === "turn.failed") {
        return [
          { type: "error", ...errorFrom(error?.message ?? "the turn failed") },
          { type: "result", message: "" },
        ];
      }
      if (type !== "turn.completed") return [];
      return [...(usage ? [usageEvent(usage)] : []), { type: "result", message: lastMessage }];
    },
  };
}

function toolEvents(type: string | undefined, item: Item): AgentEvent[] {
  const { type: tool = "", status, command, query, changes } = item;
  if (!TOOL_ITEMS.includes(tool)) return [];
  const detail = command ?? query ?? item.tool ?? changes?.map(({ path }) => path).join(", ") ?? "";
  if (type === "item.started") return [{ type: "tool_call", tool, detail }];
  if (type !== "item.completed") return [];
  const denied = status === "declined" || (tool === "file_change" && status === "failed");
  return [
    { type: "tool_result", failed: denied || status === "failed" },
    ...(denied ? [{ type: "denial" as const, tool, detail }] : []),
  ];
}

function errorFrom(message: string): AgentError {
  return { message, status: Number(/\bstatus:? (\d{3})\b/.exec(message)?.[1]) || undefined };
}

/** Codex counts cached tokens as input, so they are subtracted here. */
function usageEvent(tokens: NonNullable<Line["usage"]>): AgentEvent {
  const { input_tokens = 0, output_tokens: output = 0 } = tokens;
  const cache_read = tokens.cached_input_tokens ?? 0;
  const cache_write = tokens.cache_write_input_tokens ?? 0;
  const input = Math.max(0, input_tokens - cache_read - cache_write);
  return { type: "usage", usage: { input, output, cache_read, cache_write } };
}
