// Events that the recordings lack, written from each CLI's own source, docs and bug reports.
import assert from "node:assert/strict";
import { test } from "node:test";
import { builtInAgent } from "../src/agents/agent.ts";
import { classify, kindOf } from "../src/agents/failures/classify.ts";
import { RetryWatch } from "../src/agents/retry-watch.ts";
import { Transcript } from "../src/agents/transcript.ts";
import { countTests } from "../src/verify/test-guard/test-counts.ts";

function read(cli, ...lines) {
  const events = [];
  const transcript = new Transcript(builtInAgent(cli).adapter.reader(), (it) => events.push(it));
  const push = (...more) => {
    for (const line of more) transcript.push(Buffer.from(`${JSON.stringify(line)}\n`));
    return transcript;
  };
  push(...lines);
  const end = () => {
    transcript.end({ stderrFile: "/nonexistent" });
    return transcript;
  };
  return { transcript, events, push, end };
}

test("claude is not finished while it waits for background work, or in the turn after that", () => {
  const tasks = (...list) => ({ type: "system", subtype: "background_tasks_changed", tasks: list });
  const said = (result) => ({ type: "result", result });
  const shell = { task_id: "s", task_type: "local_bash" };
  const { transcript, push } = read("claude", tasks(shell), said("Waiting for the tests."));
  assert.equal(transcript.finished, false);
  assert.equal(push(tasks(), { type: "system", subtype: "init" }).finished, false);
  assert.deepEqual([push(said("Green.")).finished, transcript.message], [true, "Green."]);

  assert.equal(read("claude", tasks(shell), said("STATUS: DONE")).transcript.finished, true);
  assert.equal(read("claude", tasks({ ambient: true }), said("x")).transcript.finished, true);
});

test("a limit that claude works past on extra usage does not make a later failure a limit", () => {
  const kindAfter = (more) => {
    const rate_limit_info = { status: "rejected", resetsAt: 2e9, ...more };
    const failure = { type: "result", is_error: true, result: "A tool crashed" };
    return kindOf(read("claude", { rate_limit_info }, failure).transcript.error);
  };
  assert.deepEqual([{}, { isUsingOverage: true }, { overageStatus: "allowed" }].map(kindAfter), [
    "limit",
    "other",
    "other",
  ]);
});

test("codex may finish its WebSocket retries and fall back, unless it reports a limit", () => {
  const givesUp = (...lines) => {
    const watch = new RetryWatch(new AbortController().signal);
    for (const event of read("codex", ...lines).events) watch.onEvent(event);
    watch.clearSilenceTimer();
    return watch.signal.aborted;
  };
  const retries = (why, ...numbers) =>
    numbers.map((n) => ({ type: "error", message: `Reconnecting... ${n}/5 (${why})` }));
  const message = "Falling back from WebSockets to HTTPS transport.";
  const first = [
    ...retries("closed", 2, 3, 4, 5),
    { type: "item.completed", item: { type: "error", message } },
  ];
  assert.equal(givesUp(...first, ...retries("closed", 1, 2)), false);
  assert.equal(givesUp(...first, ...retries("closed", 1, 2, 3)), true);
  assert.equal(givesUp(...retries("status 429", 1, 2, 3)), true);
});

test("agy's stream gives its tool calls, denials and tokens, and its status is not trusted", () => {
  const step = (state, error) => ({
    event: "step_update",
    step_update: {
      ...{ step_index: 1, step_type: "tool", state, tool_name: "run_command" },
      tool_info: { parameters: { CommandLine: "make" }, error },
    },
  });
  const result = (fields) => ({ event: "result", result: fields });
  const usage = { input_tokens: 10, output_tokens: 6, thinking_tokens: 5 };
  const { events, end } = read(
    "agy",
    step("ACTIVE"),
    step("ERROR", { message: "user denied permission" }),
    result({ status: "ERROR", error: "context canceled", response: "STATUS: DONE", usage }),
  );
  const { error, denials, usage: counted } = end();
  assert.deepEqual([error, denials[0].detail, counted.output], [undefined, "make", 6]);
  assert.equal(events.filter(({ type }) => type === "tool_call").length, 1);

  const timedOut = result({
    status: "SUCCESS",
    response: "Half",
    finished_reason: "print_timeout",
  });
  assert.equal(read("agy", timedOut).end().error.isTimeout, true);
  const stderr = "[agy] print timeout after 8s with turn in progress; returning partial output";
  const ending = builtInAgent("agy")
    .adapter.reader()
    .end({ stdout: '{"status":"SUCCESS"}', stderr });
  assert.equal(ending[0].isTimeout, true);
});

test("a lost login and a call that was too large are known in their many wordings", () => {
  const kinds = {
    auth: [
      "OAuth token revoked",
      "OAuth token has expired. Please obtain a new token or refresh your existing token.",
      "Failed to authenticate: OAuth session expired and could not be refreshed",
      "Your access token could not be refreshed because your refresh token was already used.",
      "Manual authorization is required but the current session is non-interactive.",
      "Cached credentials are not valid: invalid_grant",
      "Error: Token refresh failed: 401",
      "No auth type is selected.",
      "Error: No authentication information found.",
      "Please run 'agent login' first",
      "IneligibleTierError: This client is no longer supported",
    ],
    task: [
      "input length and `max_tokens` exceed context limit: 187254 + 20000 > 204798",
      "Codex ran out of room in the model's context window.",
      "The input token count (1054016) exceeds the maximum number of tokens allowed (1048576).",
      "prompt token count of 130389 exceeds the limit of 128000",
      "Session too large to compact",
      "Reached max session turns for this session.",
      "stream disconnected before completion: Incomplete response returned, reason: max_output_tokens",
    ],
    limit: ["You've hit your session limit\n/login to switch to an API usage-billed account."],
  };
  for (const [kind, messages] of Object.entries(kinds)) {
    for (const message of messages) assert.equal(kindOf({ message }), kind, message);
  }
});

test("a limit's relative time is read when more text follows it", () => {
  for (const [message, minutes] of [
    [
      "weekly usage limit reached. It will reset in 5 days 10 hours. To continue, enable 2 more",
      7800,
    ],
    ["Free usage exceeded, subscribe to Go [retrying in 8h 13m attempt #1]", 493],
    [
      "Sorry, you've hit a rate limit that restricts requests. Please try again in 2 hours. See",
      120,
    ],
    ["Sorry, you have been rate-limited. Please wait 2 minutes before trying again", 2],
    [
      "You've hit your rate limit. Please wait for your limit to reset in under a minute or switch",
      1,
    ],
    ["Individual quota reached. Resets in 1h20m0s. (response may be truncated)", 80],
    ["You've hit your usage limit. Try again in 4 days 20 hours 9 minutes, or upgrade.", 6969],
    ["You've hit your usage limit. Try again in 3 hours and upgrade for more.", 180],
  ]) {
    assert.deepEqual(
      classify({ message }, { now: 0 }),
      { kind: "limit", resetsAt: minutes * 60_000 },
      message,
    );
  }
});

test("tests are counted for bun, and behind the prefixes of workspace tools", () => {
  const summaries = [
    " 4 pass\n 1 skip\n 1 fail\nRan 6 tests across 1 files. [74.00ms]",
    "# pass 4\n# fail 1",
    "  4 passing (8ms)\n  1 failing",
    " Test Files  1 failed (1)\n      Tests  1 failed | 4 passed (5)",
  ];
  for (const prefix of [
    "",
    "packages/a test: ",
    "cli test:unit: ",
    "@a/ui:test: ",
    "@a/web: ",
    "[0] ",
    "[@a/b]: ",
  ]) {
    for (const summary of summaries) {
      const output = summary.replace(/^/gm, prefix);
      assert.deepEqual(countTests(output), { ran: 5, failed: 1, silentFiles: [] }, output);
    }
  }
});

test("opencode's reply that hits the output limit fails the task, and an error that it gets past does not", () => {
  const finish = (reason) => ({ type: "step_finish", part: { reason } });
  const overflow = { type: "error", error: { data: { message: "context length exceeded" } } };
  assert.equal(read("opencode", finish("length")).end().error.kind, "task");
  assert.equal(read("opencode", finish("length"), finish("stop")).end().error, undefined);

  const recovered = read("opencode", overflow, finish("stop")).end();
  assert.deepEqual([recovered.error, recovered.hasRecovered], [undefined, true]);
  assert.match(read("opencode", finish("stop"), overflow).end().error.message, /context length/);
});
