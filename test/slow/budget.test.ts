import assert from "node:assert/strict";
import { test } from "node:test";
import { recording, replaying } from "../support/recorded.ts";
import { project } from "../support/sandbox.ts";
import { approval, byRole } from "../support/verdicts.ts";

/** Each call costs $1 and 100 tokens. */
const costing = (result, more) =>
  `printf '%s\\n' '${JSON.stringify({ type: "result", result, total_cost_usd: 1, usage: { input_tokens: 60, output_tokens: 40 }, ...more })}'`;

function paid(t, script, meta) {
  const p = project(t, {
    agent: `echo "$*" >> "$OUT/args"\n${script}`,
    meta: { max_iterations: 20, ...meta },
  });
  p.set({ agents: { scripted: { type: "claude", command: [`${p.base}/agent.sh`] } } });
  return p;
}

test("the money budget spans runs, is overrun by at most one call, and its remainder is passed to the CLI", async (t) => {
  const p = paid(t, `draft; ${costing("")}`, { budget: { usd: 2.5 } });
  await p.runner(0);
  assert.match((await p.loop(8)).stdout, /\$3.00 used, of \$2.50[\s\S]*Next: .*--budget-usd 6/);
  assert.deepEqual([p.state(), p.meta().spent], ["active/budget/3", { usd: 3, tokens: 300 }]);
  assert.deepEqual(p.read(`${p.out}/args`).match(/(?<=--max-budget-usd )\S+/g), [
    "2.5",
    "1.5",
    "0.5",
  ]);

  p.sh("git add -A && git commit -qm state && git clone -q . ../clone");
  p.root = `${p.base}/clone`;
  await p.loop(8);
  assert.equal(p.calls().length, 3);
  await p.loop(8, "--budget-usd", "4");
  assert.equal(p.calls().length, 4);
});

test("failed calls count, and deleting the track resets nothing", async (t) => {
  const p = paid(t, `rm -rf tracks; ${costing("broke", { is_error: true })}`, { retries: 9 });
  await p.loop(8, "--budget-tokens", "200");
  assert.equal(p.calls().length, 2);
});

test("the budget is tested before every role's call, and the review waits for more budget", async (t) => {
  const p = paid(
    t,
    byRole({
      refiner: `draft; ${costing("STATUS: DONE")}`,
      verifier: costing("", { structured_output: approval() }),
    }),
    { verifier: true },
  );
  await p.loop(8, "--budget-usd", "1");
  await p.loop(0, "--budget-usd", "2");
  assert.deepEqual([p.calls(), p.meta().spent.usd], [["refiner", "verifier"], 2]);
});

test("what a killed call had reported is spent too", async (t) => {
  const p = paid(t, `draft; ${costing("")}; ready; sleep 300`, { budget: { usd: 1 } });
  const run = p.start();
  await p.ready();
  await p.journalHas("total_cost_usd");
  run.child.kill("SIGKILL");
  await run.done;
  await p.loop(8);
  assert.deepEqual([p.calls().length, p.meta().spent.usd], [1, 1]);
});

test("a CLI that stops itself at the budget has paused, not failed", async (t) => {
  const p = replaying(t, "claude", recording("claude", "budget"), {
    meta: { budget: { usd: 0.0001 } },
  });
  await p.loop(8);
  assert.equal(p.state(), "active/budget/0");
});

test("the iteration and time budgets start afresh with each run", async (t) => {
  const p = project(t, {
    agent: "draft; [ $N = 5 ] && echo >> $OUT/hours; say CONTINUE",
    meta: { max_iterations: 20, budget: { iterations: 2 } },
  });
  await p.loop(8);
  await p.loop(8);
  assert.equal(p.state(), "active/budget/4");
  assert.match((await p.loopAt(Date.now(), 8, "--budget-time", "1h")).stdout, /time budget/);
  assert.equal(p.state(), "active/budget/5");
  await p.loopAt(Date.now(), 8, "--budget-time", "1h");
  assert.equal(p.meta().iteration, 7, "the last run's hour was charged to this one");
});

test("a wait that would outlast the time budget is not begun", async (t) => {
  const p = project(t, { agent: "echo 'Rate limit exceeded. Try again in 2 hours.'; exit 1" });
  await p.loop(8, "--budget-time", "1h");
  assert.equal(p.state(), "active/budget/0");
});

test("a cost that is not reported is unknown, never zero, and such a budget is called unenforceable", async (t) => {
  const p = replaying(t, "codex", recording("codex", "write"));
  const { stderr, stdout } = await p.runner(0, "--budget-usd", "5", "--budget-tokens", "9000");
  assert.match(stderr, /usd budget cannot be enforced for cli[\s\S]*Iteration 1/);
  assert.doesNotMatch(stderr, /tokens budget cannot/);
  assert.match(stdout, /cost unknown, 240 tokens/);
  assert.equal((await p.json(0, "status")).tracks[0].spent.usd, null);
});
