import assert from "node:assert/strict";
import { appendFileSync, renameSync, rmSync, statSync } from "node:fs";
import { test } from "node:test";
import { readSignals } from "../../src/learn/signals/signal.ts";
import { projectAt } from "../../src/store/project.ts";
import { jsonLines, project, until } from "../support/sandbox.ts";

const BUS = ".loop/state.jsonl";
const HOUR = 3_600_000;

function failure(id, hoursAgo = 0, more = {}) {
  const ts = new Date(Date.now() - hoursAgo * HOUR).toISOString();
  const event = { ts, type: "task.error", task_id: id, task_type: "api", track: "t" };
  return JSON.stringify({ ...event, failure_class: "lint_error", ...more });
}

function busProject(t, lines, options) {
  const p = project(t, options);
  p.write(BUS, "");
  const append = (more) => appendFileSync(p.path(BUS), `${more.join("\n")}\n`);
  append(lines);
  return Object.assign(p, {
    append,
    mine: (...args) => p.json(0, "signals", ...args),
    written: () =>
      p.list(".loop/training").flatMap((name) => jsonLines(p.read(`.loop/training/${name}`))),
  });
}

const brief = ({ signals }) =>
  signals.map((each) => `${each.context.category} ${each.count} ${each.recommended_action}`);

test("real failures that arrive one a run add up to a cluster of their output's class", async (t) => {
  const p = project(t, {
    files: { "broken.js": "const a = (;\n" },
    meta: { checks: ["node broken.js"] },
  });
  const seen = [];
  for (let run = 0; run < 4; run++) {
    await p.runner(0);
    const { signals } = await p.json(0, "signals");
    assert.deepEqual(
      signals.map((each) => [
        each.signal_type,
        each.verifier,
        each.verifier_score,
        each.context.new,
      ]),
      [
        ["failure-cluster", "execution", 0, 1],
        ["verifier-stamp", "execution", 0, 1],
      ],
    );
    seen.push(brief({ signals })[0]);
  }
  assert.deepEqual(seen, [
    "compile_error 1 no-action",
    "compile_error 2 no-action",
    "compile_error 3 skill-update",
    "compile_error 1 no-action",
  ]);
  const cluster = readSignals(await projectAt(p.root))[4];
  assert.deepEqual(
    cluster.examples,
    p
      .closingEvents()
      .slice(0, 3)
      .map(({ task_id }) => task_id),
  );
  assert.deepEqual(cluster.context.tracks, ["t"]);
  assert.deepEqual(cluster.context.errors, ["These checks failed: node broken.js."]);
});

test("clusters are routed by size, cause and skill, and background jobs are left out", async (t) => {
  const three = (more) => ["a", "b", "c"].map((id) => failure(id, 0, more));
  const p = busProject(t, [
    ...three({ skills_for: ["lint_error"] }),
    ...three({ failure_class: "timeout", skills_for: ["lint_error"] }),
    ...three({ failure_class: undefined, category: "usage_limit" }),
    ...three({ failure_class: undefined, error: "a.ts(1,1): error TS2304: Cannot find name" }),
    ...three({ failure_class: "scope", track: "@skills" }),
    ...three({ type: "task.complete" }),
    ...three({ type: "task.complete", evidence: { score: 0, checks: { tests: false } } }),
    failure("d", 0, { task_type: "docs" }),
  ]);
  assert.deepEqual(brief(await p.mine()), [
    "lint_error 3 fine-tune-round",
    "timeout 3 skill-update",
    "usage_limit 3 no-action",
    "compile_error 3 skill-update",
    "lint_error 1 no-action",
    "success 3 no-action",
  ]);
});

test("no event counts twice: not in overlapping windows, late, rolled over or trimmed", async (t) => {
  const p = busProject(t, [
    failure("ancient", 2000),
    failure("old", 1000),
    failure("a", 3),
    failure("b"),
  ]);
  const consumed = async (since) => (await p.mine("--since", since)).consumed;
  assert.deepEqual([await consumed("1h"), await consumed("6h"), await consumed("6h")], [1, 1, 0]);

  p.append([failure("late", 2)]);
  p.write(".loop/logs/bus/.keep", "");
  renameSync(p.path(BUS), p.path(`.loop/logs/bus/state-${Date.now()}.jsonl`));
  assert.deepEqual([await consumed("6h"), await consumed("60d"), await consumed("0h")], [1, 1, 1]);

  p.sh(`tail -n 3 .loop/logs/bus/state-*.jsonl > ${BUS} && rm -r .loop/logs/bus`);
  assert.equal(await consumed("0h"), 0);
  assert.deepEqual(
    p.written().map(({ count }) => count),
    [1, 2, 3, 1, 2],
  );
});

test("runs at once emit and deliver each signal once, and never write the bus", async (t) => {
  const lines = Array.from({ length: 3000 }, (_, n) =>
    failure(`id-${n}`, 0, { task_type: `type-${n % 2}` }),
  );
  const p = busProject(t, lines, {
    registry: { on: { signal: 'cat >> "$OUT/delivered"; exit 3' } },
  });
  const busNow = () => [p.read(BUS), statSync(p.path(BUS)).mtimeMs];
  const before = busNow();
  const runs = await Promise.all([1, 2, 3, 4].map(() => p.loop(0, "signals")));

  assert.deepEqual(
    p.written().map(({ count }) => count),
    [1500, 1500],
  );
  assert.deepEqual(
    jsonLines(p.read(`${p.out}/delivered`)),
    p.written().map((signal) => ({ version: 1, ...signal, type: "signal" })),
  );
  assert.match(
    runs.map(({ stderr }) => stderr).join(""),
    /on\.signal hook failed with exit code 3/,
  );
  assert.equal(p.read(".loop/logs/selfimprove.log").trim().split("\n").length, 4);
  assert.deepEqual(busNow(), before);
  assert.equal(p.sh("git status --short"), "");
});

test("a run that is killed in its hook loses no signal, and writes none again", async (t) => {
  const signal = '[ -e "$OUT/go" ] || { touch "$OUT/ready"; sleep 300; }; cat >> "$OUT/delivered"';
  const p = busProject(t, [failure("a"), failure("b", 0, { task_type: "docs" })], {
    registry: { on: { signal } },
  });
  const { child, done } = p.start("signals");
  await p.ready();
  child.kill("SIGKILL");
  await done;
  await until(() => p.survivors().length === 0, "the hook to be ended");
  p.go();
  assert.equal((await p.mine()).consumed, 0);
  const ids = (signals) => signals.map(({ id }) => id);
  assert.equal(p.written().length, 2);
  assert.deepEqual(ids(jsonLines(p.read(`${p.out}/delivered`))), ids(p.written()));
});

test("torn and foreign lines are counted, odd fields do no harm, and secrets stay out", async (t) => {
  const odd = { task_type: { a: 1 }, track: 7, evidence: "x", skills_for: 3, error: ["x"] };
  const p = busProject(t, [
    '{"ts":"2026-',
    "null",
    "plain text",
    '{"type":"task.error","ts":2026}',
    failure("odd", 0, odd),
    failure("other", 0, { type: "their.own" }),
    `${failure("leak", 0, { error: "login with hunter2hunter2" })}\r`,
  ]);
  p.env.DB_PASSWORD = "hunter2hunter2";
  const before = p.everything();
  const { stdout } = await p.loop(0, "signals", "--dry-run");
  assert.match(stdout, /^3 events in the last 6h, 4 lines skipped: 2 new attempts, 2 signals/);
  assert.deepEqual(p.everything(), before);

  await p.mine();
  assert.deepEqual(
    p.written().map(({ context }) => context.errors),
    [[], ["login with [redacted]"]],
  );
  assert.equal(p.sh("grep -rl hunter2 . "), `./${BUS}`);
});

test("a large bus is read from its recent end, past stray old lines", async (t) => {
  const filler = (count, hoursAgo) =>
    Array(count).fill(failure("x", hoursAgo, { type: "tool.call" }));
  const recent = Array.from({ length: 9 }, (_, n) => [failure(`id-${n}`), ...filler(900, 50)]);
  const junk = Array(3).fill("x".repeat(300_000));
  const p = busProject(t, ["{torn long ago", ...filler(9000, 50), ...recent.flat(), ...junk]);
  const { events, skipped } = await p.mine("--dry-run");
  assert.deepEqual([events, skipped], [9, 3]);
});

test("signals --verify passes only while events, signals and regular runs are all there", async (t) => {
  const p = busProject(t, []);
  const failed = async (hours, code) => {
    const { stdout } = await p.loopAt(
      Date.now() + hours * HOUR,
      code,
      "signals",
      "--verify",
      "--json",
    );
    return JSON.parse(stdout).conditions.flatMap(({ name, passed }) => (passed ? [] : name));
  };
  rmSync(p.path(BUS));
  assert.deepEqual(await failed(0, 1), ["bus", "signals", "cadence"]);
  assert.match((await p.loop(0, "signals")).stdout, /^0 events/);

  p.append([failure("a")]);
  await p.mine();
  assert.deepEqual(await failed(6, 0), []);
  assert.deepEqual(await failed(10, 1), ["cadence"]);
  await p.loopAt(Date.now() + 30 * HOUR, 0, "signals");
  assert.deepEqual(await failed(31, 1), ["cadence"]);
  await p.loopAt(Date.now() + 36 * HOUR, 0, "signals");
  p.write(".git/trackloop/top/signals/ledger.json", "{");
  assert.deepEqual(await failed(37, 1), ["dry_run"]);
  assert.match((await p.loop(1, "signals", "--since", "soon")).stderr, /Write a time such as/);
});
