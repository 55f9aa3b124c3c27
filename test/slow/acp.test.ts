import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { MANUAL_TIMEOUT, useManualTimeout } from "../support/manual-timeout.ts";
import { CHECKOUT, jsonLines } from "../support/sandbox.ts";
import { approval } from "../support/verdicts.ts";

const WORKS = `fs.writeFileSync(task + ".txt", "x"); say("STATUS: "); say("DONE");`;
const verdict = approval({ criteria: [{ id: 1, met: true, evidence: ["package.json:1"] }] });
const APPROVES = `say(${JSON.stringify(JSON.stringify(verdict))});`;

function acpProject(
  t,
  { player = WORKS, coach = APPROVES, session = {}, command, ...options } = {},
) {
  const p = backlogProject(t, { ...options, meta: { checks: ["test -d src"], ...options.meta } });
  const tools = "{ say, ask, update, cancelled }";
  p.write(
    join(p.out, "script.mjs"),
    `import fs from "node:fs";
const { OUT, TRACKLOOP_TASK: task } = process.env;
const note = (...answers) => fs.appendFileSync(OUT + "/answers", answers.join(" ") + "\\n");
export const session = ${JSON.stringify(session)};
export async function player(${tools}) { ${player} }
export async function coach(${tools}) { ${coach} }`,
  );
  const agent = {
    type: "acp",
    command: command ?? ["node", join(CHECKOUT, "test/support/acp-agent.mjs")],
  };
  p.set({ agent: "any", agents: { any: agent } });
  return Object.assign(p, {
    answers: () => p.read(join(p.out, "answers")).trim().split("\n"),
    received: (method) =>
      jsonLines(p.read(join(p.out, "acp.jsonl"))).filter((it) => it.method === method),
  });
}

test("an ACP agent lands a task, with its tool calls on the screen and its spend counted", async (t) => {
  const p = acpProject(t, {
    meta: { isolate: true },
    player: `say("STATUS: BLOCKED only thinking aloud");
update({ sessionUpdate: "tool_call", toolCallId: "1", title: "Write one.txt", kind: "edit" });
update({ sessionUpdate: "from_the_future" });
update({ sessionUpdate: "usage_update", used: 1, size: 9, cost: { amount: 0.25, currency: "USD" } });
${WORKS} say("a subagent's last word", "sub");
return { usage: { inputTokens: 10, outputTokens: 5 } };`,
  });
  const { stderr } = await p.loop(0);
  assert.match(stderr, /edit.*Write one\.txt/);
  assert.deepEqual([p.subjects(), p.meta().spent], [["one"], { usd: 0.25, tokens: 15 }]);
  assert.match(p.history("iter-001"), /Write one\.txt/);
  assert.match(p.received("session/new")[0].params.cwd, /checkouts/);
  assert.deepEqual(p.survivors(), []);
});

test("a Player may edit in its checkout and run allowed commands, and a Coach may only read", async (t) => {
  const p = acpProject(t, {
    meta: { allow_commands: ["make *"] },
    player: `const edit = (path) => ({ kind: "edit", locations: [{ path }] });
const run = (command) => ask({ kind: "execute", rawInput: { command } });
fs.symlinkSync(OUT, "away");
note(await ask(edit("src/new.js")), await ask(edit("a"), { sessionId: "sub" }), await run("make x 2>&1 | tail"), await run(["bash", "-lc", "cd src && git diff"]));
note(await ask(edit("../a")), await ask(edit("away/a")), await ask(edit(".git/config")), await run("curl x"), await run("make x; curl y"), await run("make $(curl y)"), await run("make > ../a"));
update({ sessionUpdate: "tool_call", toolCallId: "known", title: "x", ...edit("/etc/hosts") });
note(await ask({ toolCallId: "known" }), await ask(edit("a"), { kinds: ["allow_always", "reject_once"] }), await ask(edit("/a"), { kinds: ["allow_once"] }));
fs.rmSync("away"); ${WORKS}`,
    coach: `note(await ask({ kind: "read" }), await ask({ kind: "edit" }), await ask({ kind: "execute", title: "git diff" }, { sessionId: "sub" })); ${APPROVES}`,
  });
  const { stderr } = await p.loop(0);
  assert.deepEqual(p.answers(), [
    Array(4).fill("allow_once").join(" "),
    Array(7).fill("reject_once").join(" "),
    "reject_once allow_always cancelled",
    "allow_once reject_once reject_once",
  ]);
  assert.match(stderr, /add "curl x" to `allow_commands`/);
});

for (const [stopReason, code, landed] of [
  ["max_tokens", 3, ["two"]],
  ["max_turn_requests", 3, ["two"]],
  ["refusal", 3, ["two"]],
  ["cancelled", 4, []],
  ["brand_new", 4, []],
]) {
  test(`a turn that ends with ${stopReason} is no finished turn, whatever it said`, async (t) => {
    const p = acpProject(t, {
      tasks: ["one", "two"],
      meta: { max_attempts: 1 },
      player: `${WORKS} if (task === "one") return { stopReason: "${stopReason}" };`,
    });
    assert.match((await p.loop(code)).all, new RegExp(stopReason));
    assert.deepEqual(p.subjects(), landed);
  });
}

test("a timeout cancels the turn, and an end_turn after that does not count", async (t) => {
  const p = acpProject(t, {
    meta: { timeout: MANUAL_TIMEOUT, max_attempts: 1 },
    player: `const cancel = cancelled(); fs.writeFileSync(OUT + "/time-is-up", ""); await cancel; ${WORKS}`,
  });
  useManualTimeout(p);
  assert.match((await p.loop(3)).all, /did not finish within 13m/);
  assert.deepEqual([p.received("session/cancel").length, p.subjects(), p.survivors()], [1, [], []]);
});

for (const [name, error, code, says] of [
  ["a login", { code: -32000, message: "Authentication required" }, 4, /is not logged in/],
  ["a limit", { message: "Usage limit reached. Try again in 3 days." }, 8, /usage or rate limit/],
]) {
  test(`an ACP error about ${name} is handled as for any agent`, async (t) => {
    const p = acpProject(t, { player: `throw ${JSON.stringify(error)};` });
    assert.match((await p.loop(code)).all, says);
    assert.equal(p.meta().parked, undefined);
  });
}

for (const [name, command, says] of [
  ["exits", "echo unknown flag >&2; exit 2", /exited with code 2. It printed: unknown flag/],
  ["echoes its input", "cat", /Method not found/],
  ["waits in silence", "sleep 300", /did not answer the handshake/],
]) {
  test(`a program that ${name} is named as not speaking the protocol`, async (t) => {
    // Only the silent one has to wait for the handshake's limit, which is half of this.
    const timeout = command.startsWith("sleep") ? "30s" : "10m";
    const p = acpProject(t, { command, meta: { timeout } });
    const { stdout } = await p.loop(4);
    assert.match(stdout, /no Agent Client Protocol was spoken[\s\S]*--acp/);
    assert.match(stdout, says);
    assert.deepEqual(p.survivors(), []);
  });
}

test("a model is chosen from those on offer, and an unknown one stops the run", async (t) => {
  const options = [{ value: "large", name: "Large" }];
  const setting = {
    id: "m",
    name: "m",
    category: "model",
    type: "select",
    currentValue: "",
    options,
  };
  const p = acpProject(t, { session: { configOptions: [setting] } });
  assert.match((await p.loop(4, "--model", "huge")).stdout, /has no huge, and offers large/);
  await p.loop(0, "--model", "large");
  assert.equal(p.received("session/set_config_option")[0].params.value, "large");
});

test("a budget that an ACP agent gives no figures for is named", async (t) => {
  assert.match((await acpProject(t).loop(0, "--budget-usd", "5")).stderr, /reported no cost/);
});
