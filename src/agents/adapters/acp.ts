// Any agent that speaks the Agent Client Protocol. The conversation is held by ../acp/program.ts,
// which starts the agent and prints what happens as lines of JSON. This adapter reads those lines.

import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Usage } from "../../store/bus.ts";
import { packageFile } from "../../system/package.ts";
import { MIB } from "../../system/text.ts";
import type { AcpLine, AcpRequest, AcpUsage } from "../acp/lines.ts";
import {
  type Adapter,
  type AgentError,
  type AgentEvent,
  detailOf,
  type Reader,
} from "../adapter.ts";
import { sumUsage } from "../usage.ts";

export const acpAdapter: Adapter = {
  type: "acp",
  command: [],
  install: "Check its `command`. Most agents need a flag or subcommand, such as `--acp` or `acp`.",
  reports: ["tokens", "cost"],
  launch({ promptFile, cwd, top, model, access, maySearch, commands, timeoutMs, ...invocation }) {
    const request = { promptFile, cwd, top, model, access, maySearch, commands, timeoutMs };
    const file = invocation.addFile("acp.json", JSON.stringify(request satisfies AcpRequest));
    return {
      client: [process.execPath, packageFile("dist", "acp.js"), file],
      args: invocation.userArgs,
      stdin: "empty",
    };
  },
  reader: acpReader,
};

const STOP_REASONS: Record<string, AgentError> = {
  max_tokens: { kind: "task", message: "it reached its limit of tokens (max_tokens)" },
  max_turn_requests: { kind: "task", message: "it reached its limit of turns (max_turn_requests)" },
  refusal: { kind: "task", message: "the model refused to go on (refusal)" },
  cancelled: { kind: "other", message: "it cancelled its own turn (cancelled)" },
};

function acpReader(): Reader {
  let text = "";
  /** The id of the message that `text` belongs to. Null once a tool call has ended that message. */
  let messageId: string | null | undefined = null;
  let usage: Usage = sumUsage([]);
  let costUsd: number | undefined;

  const updateEvents = (update: SessionUpdate, isOwn: boolean): AgentEvent[] => {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      if (!isOwn) return [];
      const id = update.messageId ?? undefined;
      const before = messageId === null ? "" : id === messageId ? text : `${text}\n\n`;
      if (!before && !update.content.text.trim()) return [];
      text = (before + update.content.text).slice(-MIB);
      messageId = id;
      return [{ type: "text", text }];
    }
    if (update.sessionUpdate === "tool_call") {
      if (isOwn) messageId = null;
      const detail = detailOf(update.rawInput) || update.title;
      return [{ type: "tool_call", tool: update.kind ?? "tool", detail }];
    }
    if (update.sessionUpdate === "tool_call_update") {
      const hasEnded = update.status === "completed" || update.status === "failed";
      return hasEnded ? [{ type: "tool_result", failed: update.status === "failed" }] : [];
    }
    if (update.sessionUpdate !== "usage_update" || update.cost?.currency !== "USD" || !isOwn)
      return [];
    costUsd = update.cost.amount || undefined; // an agent that does not know the price says 0
    return costUsd ? [{ type: "usage", usage, costUsd }] : [];
  };

  return {
    line(json) {
      const line = json as AcpLine;
      if (line.type === "update") return updateEvents(line.update, line.isOwn);
      if (line.type === "permission") {
        return line.allowed ? [] : [{ type: "denial", tool: line.tool, detail: line.detail }];
      }
      if (line.type !== "stop") return [line];

      if (line.usage) usage = toUsage(line.usage);
      return [
        ...(line.usage ? [{ type: "usage" as const, usage, costUsd }] : []),
        ...(line.reason === "end_turn" ? [] : [errorFor(line.reason)]),
        { type: "result", message: text },
      ];
    },
  };
}

function errorFor(reason: string): AgentEvent {
  const known = Object.hasOwn(STOP_REASONS, reason) ? STOP_REASONS[reason] : undefined;
  const message = `it ended its turn for an unknown reason (${reason})`;
  return { type: "error", ...(known ?? { kind: "other", message }) };
}

function toUsage(tokens: AcpUsage): Usage {
  return {
    input: tokens.inputTokens ?? 0,
    output: tokens.outputTokens ?? 0,
    cache_read: tokens.cachedReadTokens ?? 0,
    cache_write: tokens.cachedWriteTokens ?? 0,
  };
}
