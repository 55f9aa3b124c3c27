// What passes between the ACP adapter and its client program.

import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Action, AgentError, Invocation } from "../adapter.ts";

export type AcpRequest = Pick<
  Invocation,
  "promptFile" | "cwd" | "top" | "model" | "access" | "maySearch" | "commands" | "timeoutMs"
>;

/** Token counts are not part of the stable protocol yet, so an agent may leave them out. */
export type AcpUsage = Partial<
  Record<"inputTokens" | "outputTokens" | "cachedReadTokens" | "cachedWriteTokens", number>
>;

export type AcpLine =
  /** `isOwn` is false for a subagent's session. */
  | { type: "update"; update: SessionUpdate; isOwn: boolean }
  | ({ type: "permission"; allowed: boolean } & Action)
  | { type: "warning"; message: string }
  | ({ type: "error" } & AgentError)
  | { type: "stop"; reason: string; usage?: AcpUsage | undefined };
