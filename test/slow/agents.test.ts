import assert from "node:assert/strict";
import { test } from "node:test";
import { recording, replaying } from "../support/recorded.ts";
import { project } from "../support/sandbox.ts";

const result = (fields) => ({
  stdout: `${JSON.stringify({ type: "result", subtype: "success", ...fields })}\n`,
});
const argsOf = (p) => p.read(`${p.out}/args`);

test("claude: the final message, tool calls, tokens and cost are read from its stream", async (t) => {
  const p = replaying(t, "claude", recording("claude", "write"));
  assert.match((await p.runner(0)).stderr, /Write \/project\/hello.txt/);
  assert.equal(p.read("tracks/t/reflection.md"), "All good.\n");
  assert.deepEqual(
    p.events().map(({ type }) => type),
    ["task.start", "tool.call", "tool.result", "task.complete"],
  );
  const [{ usage, cost_usd }] = p.closingEvents();
  assert.deepEqual(
    [usage, cost_usd],
    [{ input: 200, output: 40, cache_read: 80, cache_write: 0 }, 0.000808],
  );
});

test("claude: a second result's totals replace the first's", async (t) => {
  const p = replaying(t, "claude", recording("claude", "background"));
  await p.runner(0);
  assert.deepEqual(
    [p.closingEvents()[0].cost_usd, p.closingEvents()[0].usage.input],
    [0.001212, 300],
  );
});

test("claude: a status marker in the JSON result is read, even among lines that are not events", async (t) => {
  const noise = 'banner\n{"type":"assistant","message":{"content":[null]}}\n{ torn\n';
  const p = replaying(t, "claude", {
    stdout: noise + result({ result: "Done.\n\nSTATUS: DONE" }).stdout.trim(),
  });
  await p.loop(0);
});

test("claude: a status marker in a tool result or an earlier message is ignored", async (t) => {
  const said = (type, block) => `${JSON.stringify({ type, message: { content: [block] } })}\n`;
  const stdout =
    said("assistant", { type: "text", text: "STATUS: DONE" }) +
    said("user", { type: "tool_result", content: "STATUS: DONE" }) +
    result({ result: "More to do." }).stdout;
  const p = replaying(t, "claude", { stdout });
  await p.runner(0);
  assert.equal(p.state(), "active//1");
});

test('claude: "success" with the error flag set is a failure, even with exit code 0', async (t) => {
  const p = replaying(t, "claude", result({ is_error: true, result: "It broke.\nSTATUS: DONE" }));
  assert.match((await p.loop(4)).stdout, /reported an error: It broke/);
});

for (const [scenario, code, says] of [
  ["nokey", 4, /Not logged in/],
  ["max-turns", 4, /maximum number of turns/],
  ["empty", 5, /said nothing/],
  ["denied", 5, /denied: Write \/project\/hello.txt[\s\S]*permissions: full/],
]) {
  test(`claude: the ${scenario} recording exits ${code}, and says why`, async (t) => {
    const p = replaying(t, "claude", recording("claude", scenario), { before: "true" });
    assert.match((await p.loop(code)).stdout, says);
  });
}

test("agy: flags come before the prompt, stdin is empty, and its envelope is read", async (t) => {
  const stdout =
    '{"status":"SUCCESS","response":"Done.\nSTATUS: DONE\n","usage":{"input_tokens":9,"output_tokens":2}}\n';
  const p = replaying(t, "agy", { stdout }, { meta: { model: "m" } });
  assert.match((await p.loop(0)).stderr, /11 tokens, cost unknown/);
  assert.match(
    argsOf(p),
    /^--model\nm\n--output-format\nstream-json\n--add-dir\n.*\n--sandbox\n[\s\S]*--print-timeout\n20m\n-p\nYou are one iteration/,
  );
  assert.equal(p.prompt(1), "");
});

test("agy: a long prompt goes into a file that a short one points to", async (t) => {
  const before = `for last; do :; done; cp "$(echo "$last" | sed 's/.* file \\(.*\\) \\. Read.*/\\1/')" "$TRACKLOOP_ARTIFACT"`;
  const goal = "long goal ".repeat(30_000);
  const p = replaying(
    t,
    "agy",
    { stdout: "plain text" },
    { before, files: { "tracks/t/current.md": goal } },
  );
  await p.runner(0);
  assert.ok(p.read("tracks/t/artifacts/v1.md").includes(goal.trim()));
});

for (const [name, output, code, says] of [
  ["empty stdout", {}, 5, /said nothing/],
  [
    "an error status",
    { stdout: '{"status":"ERROR","response":"","error":"no such model"}' },
    4,
    /no such model/,
  ],
  [
    "a denial",
    { stderr: 'no output produced — a tool required the "command" permission' },
    5,
    /denied: command/,
  ],
]) {
  test(`agy: exit code 0 with ${name} exits ${code}`, async (t) => {
    assert.match((await replaying(t, "agy", output, { before: "true" }).loop(code)).stdout, says);
  });
}

test("a command agent gets its arguments, its variables and the prompt in a file", async (t) => {
  const script = '{ echo "$1 $FOO"; cat "$2"; cat; } > "$TRACKLOOP_ARTIFACT"';
  const list = {
    command: ["sh", "-c", script, "sh", "--fast"],
    args: ["{prompt_file}"],
    env: { FOO: 7 },
  };
  const line = { command: 'cp "{prompt_file}" "$TRACKLOOP_ARTIFACT"' };
  const p = project(t, { registry: { agents: { list, line } } });
  for (const [name, draft, prefix] of [
    ["list", "v1", "--fast 7\n"],
    ["line", "v2", ""],
  ]) {
    const { stdout } = await p.loop(0, "--dry-run");
    await p.runner(0, "--agent", name);
    assert.equal(p.read(`tracks/t/artifacts/${draft}.md`), prefix + stdout);
  }
});

test("with no agent set, an installed one is used and named, and agy comes last", async (t) => {
  const p = project(t, { registry: { agent: null } });
  for (const name of ["claude", "agy"]) {
    p.write(`${p.bin}/${name}`, `#!/bin/sh\necho ${name} > "$TRACKLOOP_ARTIFACT"\n`, 0o755);
  }
  assert.match((await p.runner(0)).stderr, /agent claude \(found on the PATH\)/);
  assert.equal(p.read("tracks/t/artifacts/v1.md"), "claude\n");
});

test("the demo agent gives up honestly on a fault that it has no rule for", async (t) => {
  const p = project(t, { meta: { checks: ["echo unheard-of; false"] } });
  assert.match(
    (await p.loop(7, "--agent", "demo")).all,
    /rule-based[\s\S]*no rule for what the checks report/,
  );
});
