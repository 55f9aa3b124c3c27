// The wire format of each provider's API. Every reply reports 100 tokens in and 20 out.

const named = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

const ERROR_TYPES = {
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const anthropic = {
  route: /^\/v1\/messages(\?|$)/,
  error: ({ status, message }) => ({
    type: "error",
    error: { type: ERROR_TYPES[status], message },
  }),
  frames({ text, write, shell, data }, id, { model }) {
    const call =
      (write && ["Write", { file_path: write[0], content: write[1] }]) ||
      (shell && ["Bash", { command: shell }]) ||
      (data && ["StructuredOutput", data]);
    const [content_block, delta] = call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: call[0], input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call[1]) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text },
        ];
    const message = {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model,
      content: [],
      usage: { input_tokens: 100, output_tokens: 1 },
    };
    return [
      named("message_start", { message }),
      named("content_block_start", { index: 0, content_block }),
      named("content_block_delta", { index: 0, delta }),
      named("content_block_stop", { index: 0 }),
      named("message_delta", {
        delta: { stop_reason: call ? "tool_use" : "end_turn" },
        usage: { output_tokens: 20 },
      }),
      named("message_stop"),
    ];
  },
};

const plain = (fields) => `data: ${JSON.stringify(fields)}\n\n`;
const openAiError = ({ status, message }) => ({
  error: { message, type: ERROR_TYPES[status], code: null },
});

function patchAdding(path, content) {
  const lines = content
    .trimEnd()
    .split("\n")
    .map((line) => `+${line}`);
  return ["*** Begin Patch", `*** Add File: ${path}`, ...lines, "*** End Patch"].join("\n");
}

const responses = {
  route: /^\/v1\/responses$/,
  error: openAiError,
  frames({ write, shell, data, text = JSON.stringify(data) }, id) {
    const item =
      (write && {
        type: "custom_tool_call",
        call_id: id,
        name: "apply_patch",
        input: patchAdding(...write),
      }) ||
      (shell && {
        type: "function_call",
        call_id: id,
        name: "exec_command",
        arguments: JSON.stringify({ cmd: shell, login: false }),
      }) ||
      (text && {
        type: "message",
        role: "assistant",
        id,
        content: [{ type: "output_text", text }],
      });
    const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 };
    return [
      named("response.created", { response: { id } }),
      item ? named("response.output_item.done", { item }) : "",
      named("response.completed", { response: { id, usage } }),
    ];
  },
};

const google = {
  route: /:streamGenerateContent/,
  error: ({ status, message }) => ({
    error: { code: status, message, status: ERROR_TYPES[status] },
  }),
  frames({ write, shell, tool, data, text = JSON.stringify(data) }) {
    const [name, args] =
      (write && ["write_file", { file_path: write[0], content: write[1] }]) ||
      (shell && ["run_shell_command", { command: shell }]) ||
      tool ||
      [];
    const content = { role: "model", parts: [name ? { functionCall: { name, args } } : { text }] };
    const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 20, totalTokenCount: 120 };
    return [plain({ candidates: [{ content, finishReason: "STOP" }], usageMetadata })];
  },
};

const chat = {
  route: /^\/v1\/chat\/completions$/,
  error: openAiError,
  frames({ write, shell, data, text = JSON.stringify(data) }, id) {
    const call =
      (write && ["write", { filePath: write[0], content: write[1] }]) ||
      (shell && ["bash", { command: shell, description: "run" }]);
    const delta = call
      ? {
          tool_calls: [
            {
              index: 0,
              id,
              type: "function",
              function: { name: call[0], arguments: JSON.stringify(call[1]) },
            },
          ],
        }
      : { content: text };
    const chunk = (fields) => plain({ id, object: "chat.completion.chunk", ...fields });
    return [
      chunk({ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] }),
      chunk({ choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] }),
      chunk({
        choices: [],
        usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
      }),
      "data: [DONE]\n\n",
    ];
  },
};

export const PROTOCOLS = [anthropic, responses, google, chat];
