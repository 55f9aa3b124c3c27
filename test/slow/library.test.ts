// Each test runs a program that imports the built package, as a user's script does.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { CHECKOUT, project, until } from "../support/sandbox.ts";

/** The script runs outside the project, which is `cwd`. It saves what it returns, and prints nothing. */
function writeScript(p, body) {
  if (!p.exists(join(p.base, "node_modules"))) {
    p.write(join(p.base, "node_modules/.keep"), "");
    symlinkSync(CHECKOUT, join(p.base, "node_modules/trackloop"));
  }
  const file = join(p.out, "script.mjs");
  p.write(
    file,
    `import assert from "node:assert/strict";
import fs from "node:fs";
const state = () => [process.cwd(), process.exitCode, { ...process.env },
  process.eventNames().map((name) => [name, process.listenerCount(name)])];
const before = state();
const { run, readTasks, TrackloopError } = await import("trackloop");
const cwd = ${JSON.stringify(p.root)};
const events = [];
const onEvent = (event) => events.push(event);
const result = await (async () => { ${body} })();
assert.deepEqual(state(), before);
assert.deepEqual(fs.readdirSync(process.env.TMPDIR).filter((name) => /^trackloop/.test(name)), []);
fs.writeFileSync("result.json", JSON.stringify({ result, events }));`,
  );
  return ["node", file];
}

async function runScript(p, body) {
  const { all } = await p.expect(0, writeScript(p, body), { cwd: p.out });
  assert.equal(all, "");
  assert.deepEqual(p.survivors(), []);
  return JSON.parse(p.read(join(p.out, "result.json")));
}

const landedIn = (events) => events.filter(({ type }) => type === "task.landed");

function landedOnBranch(p) {
  return p
    .sh("git log --reverse --format='%H %s'")
    .split("\n")
    .slice(1)
    .map((line) => line.split(" "))
    .map(([commit, title]) => ({ type: "task.landed", task: title, title, commit }));
}

test("a run that pauses and a second that finishes give the command's summaries", async (t) => {
  const [p, twin] = [1, 2].map(() => backlogProject(t, { tasks: ["one", "two"] }));
  const { result, events } = await runScript(
    p,
    `return [await run({ cwd, onEvent, budgetIterations: 1 }),
      await run({ cwd, track: "t", onEvent, timeout: "5m", junit: "../report.xml" })];`,
  );

  assert.deepEqual(result, [await twin.json(8, "--budget-iterations", "1"), await twin.json(0)]);
  assert.deepEqual(p.subjects(), ["one", "two"]);
  assert.deepEqual(landedIn(events), landedOnBranch(p));
  for (const { type } of events) assert.match(type, /^\w+\.\w+$/);
  assert.match(p.read("../report.xml"), /<testsuites name="t"/);
});

test("two projects run at once, and parallel tasks are reported as they land", async (t) => {
  const p = backlogProject(t, { tasks: ["one", "two"] });
  const quick = project(t);
  const { result, events } = await runScript(
    p,
    `return Promise.all([run({ cwd, onEvent, parallel: 2 }), run({ cwd: "${quick.root}" })]);`,
  );

  assert.deepEqual(
    result.map(({ reason }) => reason),
    ["completed", "completed_unverified"],
  );
  assert.equal(landedIn(events).length, 2);
  assert.deepEqual(landedIn(events), landedOnBranch(p));
});

test("a landing that a crash cut short is reported by the run that finishes it", async (t) => {
  const p = backlogProject(t);
  const waits = '#!/bin/sh\ntouch "$OUT/ready"\nuntil [ -e "$OUT/go" ]; do sleep 0.05; done\n';
  p.write(".git/hooks/post-commit", waits, 0o755);
  const { child, done } = p.spawn(writeScript(p, "await run({ cwd });"), { cwd: p.out });
  await p.ready();
  child.kill("SIGKILL");
  await done;
  await until(() => p.survivors().length === 0, "the watchdog");

  const { result, events } = await runScript(p, "return run({ cwd, onEvent });");
  assert.equal(result.exit_code, 0);
  assert.equal(landedIn(events).length, 1);
  assert.deepEqual(landedIn(events), landedOnBranch(p));
});

test("aborting ends the agent and records the attempt; the track is locked until then", async (t) => {
  const p = project(t, { agent: "ready; await_go" });
  const { result } = await runScript(
    p,
    `const controller = new AbortController();
    const running = run({ cwd, signal: controller.signal });
    while (!fs.existsSync("ready")) await new Promise((wake) => setTimeout(wake, 20));
    await assert.rejects(run({ cwd }), { exit_code: 9 });
    controller.abort();
    return running;`,
  );

  assert.deepEqual([result.exit_code, result.reason], [130, "interrupted"]);
  assert.match(p.read(result.record), /interrupted by its AbortSignal/);
});

test("a signal that is already aborted calls no agent", async (t) => {
  const p = backlogProject(t);
  const { result } = await runScript(p, "return run({ cwd, signal: AbortSignal.abort() });");
  assert.deepEqual([result.exit_code, result.reason, p.calls()], [130, "interrupted", []]);
});

for (const kind of ["", "async "]) {
  test(`an error in the ${kind}onEvent stops the run cleanly, and is what it rejects with`, async (t) => {
    const p = backlogProject(t, { tasks: ["one", "two"] });
    await runScript(
      p,
      `const mine = new Error("mine");
      const fails = ${kind}({ type }) => { if (type === "task.landed") throw mine; };
      await assert.rejects(run({ cwd, onEvent: fails }), (error) => error === mine);`,
    );
    assert.deepEqual([p.subjects(), p.state()], [["one"], "active/interrupted/1"]);
  });
}

test("a secret that the caller sets after the import is redacted", async (t) => {
  const p = backlogProject(t, { player: `${WRITES_FILE}; say BLOCKED "Is $MY_API_KEY right?"` });
  const seen = await runScript(
    p,
    `process.env.MY_API_KEY = "a-rather-private-value";
    return run({ cwd, onEvent }).finally(() => delete process.env.MY_API_KEY);`,
  );
  assert.match(JSON.stringify(seen), /Is \S+ right/);
  assert.doesNotMatch(JSON.stringify(seen), /rather-private/);
});

test("readTasks gives what the tasks command prints", async (t) => {
  const userStories = [
    { id: "a", title: "First", passes: true },
    { id: "b", title: "Second", acceptanceCriteria: ["It works"], passes: false },
  ];
  const p = backlogProject(t);
  p.write(join(p.out, "prd.json"), JSON.stringify({ userStories }));
  const { result } = await runScript(
    p,
    'return [await readTasks("prd.json"), await readTasks(undefined, { cwd })];',
  );
  assert.equal(result[0].next, "b");
  assert.deepEqual(result, [await p.json(0, "tasks", "../out/prd.json"), await p.json(0, "tasks")]);
});

test("bad input rejects with the command's message, and calls no agent", async (t) => {
  const p = backlogProject(t, { files: { "empty.md": "Nothing.\n" } });
  const cases = [
    ['run({ cwd, track: "nope" })', "--track", "nope"],
    ['run({ cwd, timeout: "soon" })', "--timeout", "soon"],
    ["run({ cwd, parallel: 0 })", "--parallel", "0"],
    ["run({ cwd, budgetUsd: NaN })", "--budget-usd", "NaN"],
    ["run({ cwd: cwd + '/missing' })", "-C", "missing"],
    ['readTasks("empty.md", { cwd })', "tasks", "empty.md"],
  ];
  const { result } = await runScript(
    p,
    `await assert.rejects(run({ cwd, dryRun: true }), /unknown option "dryRun"/);
    const explain = (error) => error instanceof TrackloopError && [error.message, error.exit_code, error.file];
    return [${cases.map(([call]) => `await ${call}.catch(explain)`)}];`,
  );

  for (const [at, [, ...args]] of cases.entries()) {
    const { message, exit_code, file = null } = await p.json(1, ...args);
    assert.deepEqual(result[at], [message, exit_code, file]);
  }
  assert.deepEqual(p.calls(), []);
});
