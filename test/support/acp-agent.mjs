// A scripted ACP agent that speaks the wire format by hand. $OUT/script.mjs plays its turns, and
// every message that it gets is logged in $OUT/acp.jsonl.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { OUT, TRACKLOOP_ROLE } = process.env;
const script = await import(`${OUT}/script.mjs`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const waiting = new Map();
let onCancel = () => {};

const update = (fields, sessionId = "own") =>
  send({ method: "session/update", params: { sessionId, update: fields } });

const tools = {
  update,
  say: (text, sessionId) =>
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } }, sessionId),
  cancelled: () =>
    new Promise((resolve) => {
      onCancel = resolve;
    }),
  /** Returns the id of the chosen option, which is its kind. */
  async ask(toolCall, { sessionId = "own", kinds } = {}) {
    const id = `ask-${waiting.size}`;
    const options = (kinds ?? ["allow_always", "allow_once", "reject_always", "reject_once"]).map(
      (kind) => ({ optionId: kind, name: kind, kind }),
    );
    const params = { sessionId, toolCall: { toolCallId: id, ...toolCall }, options };
    send({ id, method: "session/request_permission", params });
    const { outcome } = await new Promise((resolve) => waiting.set(id, resolve));
    return outcome.optionId ?? outcome.outcome;
  },
};

const handlers = {
  initialize: () => ({ protocolVersion: 1 }),
  "session/new": () => ({ sessionId: "own", ...script.session }),
  "session/set_config_option": () => ({ configOptions: [] }),
  "session/prompt": async () => ({
    stopReason: "end_turn",
    ...(await script[TRACKLOOP_ROLE](tools)),
  }),
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  appendFileSync(`${OUT}/acp.jsonl`, `${line}\n`);
  const { id, method, result } = JSON.parse(line);
  if (!method) return waiting.get(id)(result);
  if (method === "session/cancel") return onCancel();
  if (!handlers[method]) return send({ id, error: { code: -32601, message: "Method not found" } });
  try {
    send({ id, result: await handlers[method]() });
  } catch ({ code = -32603, message }) {
    send({ id, error: { code, message } });
  }
});
