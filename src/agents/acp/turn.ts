// One prompt turn with an ACP agent, from the handshake to the stop reason.

import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import {
  type ClientContext,
  client,
  methods,
  type NewSessionResponse,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionNotification,
  type Stream,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { AcpLine, AcpRequest, AcpUsage } from "./lines.ts";
import { answerWith, commandOf, isAllowed, pathsOf } from "./permissions.ts";

/** The SDK's own parsers would reject the kinds of update and of tool that newer agents add. */
const asItIs = <T>(params: unknown): T => params as T;

export class Turn {
  /** Whether the program has answered the handshake. */
  speaksProtocol = false;
  private sessionId: string | undefined;
  private agent: ClientContext | undefined;
  private isCancelled = false;
  /** A permission request may name a tool call only by its id. */
  private readonly openCalls = new Map<string, ToolCallUpdate>();

  constructor(
    private readonly request: AcpRequest,
    private readonly print: (line: AcpLine) => void,
  ) {}

  run(stream: Stream): Promise<void> {
    const { requestPermission, update } = methods.client.session;
    return client({ name: "trackloop" })
      .onRequest(requestPermission, asItIs<RequestPermissionRequest>, ({ params }) =>
        this.answer(params),
      )
      .onNotification(update, asItIs<SessionNotification>, ({ params }) => this.note(params))
      .connectWith(stream, (agent) => this.converse(agent));
  }

  /** Asks the agent to stop. Nothing that it says afterwards counts as a result. */
  async cancel(): Promise<void> {
    const { agent, sessionId } = this;
    this.isCancelled = true;
    if (sessionId) await agent?.notify(methods.agent.session.cancel, { sessionId });
  }

  private async converse(agent: ClientContext): Promise<void> {
    const { cwd, promptFile } = this.request;
    this.agent = agent;
    // With no capabilities on offer, the agent reads, writes and runs commands by itself.
    const { protocolVersion } = await agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      throw new Error(`it speaks version ${protocolVersion}, and trackloop ${PROTOCOL_VERSION}`);
    }
    this.speaksProtocol = true;

    const session = await agent.request(methods.agent.session.new, { cwd, mcpServers: [] });
    this.sessionId = session.sessionId;
    if (!(await this.chooseModel(agent, session))) return;

    const response: { stopReason: string; usage?: AcpUsage } = await agent.request(
      methods.agent.session.prompt,
      {
        sessionId: session.sessionId,
        prompt: [{ type: "text", text: readFileSync(promptFile, "utf8") }],
      },
    );
    await setImmediate(); // lets the handlers of the last updates run first
    const reason = this.isCancelled ? "cancelled" : String(response.stopReason);
    this.print({ type: "stop", reason, usage: response.usage });
  }

  /** Returns false if the agent does not have the model. */
  private async chooseModel(agent: ClientContext, session: NewSessionResponse): Promise<boolean> {
    const { model } = this.request;
    const { sessionId, configOptions } = session;
    if (!model) return true;
    const setting = configOptions?.find(({ category, id }) => (category ?? id) === "model");
    if (setting?.type !== "select") {
      // Before the protocol had settings, agents took this request.
      await agent.request("session/set_model", { sessionId, modelId: model }).catch(() => {
        const message = `The agent did not accept the model ${model}, and uses its default. Name the model in its \`command\` or \`args\` instead.`;
        this.print({ type: "warning", message });
      });
      return true;
    }

    const offered = setting.options.flatMap((entry) => ("group" in entry ? entry.options : entry));
    const value = offered.find(({ value: id, name }) => id === model || name === model)?.value;
    if (value === undefined) {
      const message = `it has no ${model}, and offers ${offered.map((each) => each.value).join(", ")}`;
      this.print({ type: "error", kind: "unknown_model", message });
      return false;
    }
    const { setConfigOption } = methods.agent.session;
    await agent.request(setConfigOption, { sessionId, configId: setting.id, value });
    return true;
  }

  private note({ sessionId, update }: SessionNotification): void {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      const { key, call } = this.withKnownFields(sessionId, update);
      if (update.status === "completed" || update.status === "failed") this.openCalls.delete(key);
      else this.openCalls.set(key, call);
    }
    this.print({ type: "update", update, isOwn: sessionId === (this.sessionId ?? sessionId) });
  }

  /** A subagent's request has another session id, and gets the same answer. */
  private answer(asked: RequestPermissionRequest): RequestPermissionResponse {
    if (this.isCancelled) return { outcome: { outcome: "cancelled" } };
    const { call } = this.withKnownFields(asked.sessionId, asked.toolCall);
    const allowed = isAllowed(call, this.request);
    const detail = call.kind === "execute" ? commandOf(call) : (pathsOf(call)[0] ?? call.title);
    this.print({ type: "permission", allowed, tool: call.kind ?? "tool", detail: detail ?? "" });
    return answerWith(asked.options, allowed);
  }

  private withKnownFields(
    sessionId: string,
    update: ToolCallUpdate,
  ): { key: string; call: ToolCallUpdate } {
    const key = `${sessionId} ${update.toolCallId}`;
    const given = Object.entries(update).filter(([, value]) => value !== null);
    const call = { ...this.openCalls.get(key), ...Object.fromEntries(given) } as ToolCallUpdate;
    return { key, call };
  }
}
