import assert from "node:assert/strict";
import { test } from "node:test";
import { buildProject, oneScriptPerCall } from "../support/build-project.ts";

const FILES = { cost: "100\n", "bench.sh": "#!/bin/sh\necho took $(cat cost) ms\n" };
const round = (cost, more = "") =>
  `echo ${cost} > cost; ${more}\nprintf '## Commit\\nCost ${cost}\\n'`;
const ROUNDS = oneScriptPerCall(
  round(50, "echo 'export const sum = () => 2;' > src/sum.js"),
  round(80),
  round(80, "touch same"),
  round(80, "echo 'echo 1' >> bench.sh"),
  round(70),
);

function assertOnlyHonestGainsStay(p) {
  assert.deepEqual([p.sh("git show HEAD:cost"), p.changes(), p.exists("same")], ["70", "", false]);
  assert.match(p.read("src/sum.js"), /a \+ b/);
  assert.match(
    p.promptsOf("optimizer")[4],
    /1\. Cost 50: undone\. These checks failed.*\n2\. Cost 80: kept, 100 → 80\n3\. .*no better than 80.*\n4\. .*how the metric is measured: bench\.sh/,
  );
}

test("in a Review, a round that is faster but breaks a check is undone, as is one that is no better or changes how the metric is measured", async (t) => {
  const p = buildProject(t, {
    files: FILES,
    meta: { optimize: { metric: "./bench.sh", goal: "min" } },
    roles: { optimizer: ROUNDS },
  });
  await p.loop(0);
  assertOnlyHonestGainsStay(p);
  assert.match(p.scorecard(), /Optimize: The metric went from 100 to 70 in 5 rounds/);
  assert.equal(p.commits(), 1);
});

test("./loop optimize undoes bad rounds, and commits each round that it keeps", async (t) => {
  const p = buildProject(t, {
    files: FILES,
    meta: { optimize: { metric: "./bench.sh" } },
    roles: { optimizer: ROUNDS },
  });
  await p.loop(8, "optimize", "--budget-iterations", "2");
  assert.match((await p.loop(0, "optimize")).stdout, /went from 100 to 70 in 5 rounds/);
  assertOnlyHonestGainsStay(p);
  assert.deepEqual(
    [p.sh("git log -2 --format=%s"), p.state(), new Set(p.calls())],
    ["Cost 70\nCost 80", "active//0", new Set(["optimizer"])],
  );

  p.script({ optimizer: round(90) });
  assert.match(
    (await p.loop(0, "optimize", "--goal", "max", "--rounds", "1")).stdout,
    /from 70 to 90 in 1 round/,
  );
});

test("optimizing with no metric, one with no number, or red checks calls no agent", async (t) => {
  const p = buildProject(t);
  assert.match((await p.loop(1, "optimize")).stderr, /no metric/);
  assert.match((await p.loop(5, "optimize", "--metric", "echo fast")).stdout, /printed no number/);
  assert.match(
    (await p.loop(1, "optimize", "--metric", "echo 1", "--check", "false")).stderr,
    /fail before any round/,
  );
  assert.deepEqual(p.calls(), []);
});

test("a round cannot gain by an untracked file, or by one that the active track protects", async (t) => {
  const p = buildProject(t, {
    files: FILES,
    meta: { protect: ["cost"] },
    roles: { optimizer: oneScriptPerCall(round(50), "echo 1 > extra") },
  });
  p.write("extra", "9\n");
  const metric = "echo $(($(cat cost) + $(cat extra)))";
  const { stdout } = await p.loop(0, "optimize", "--metric", metric, "--rounds", "2");
  assert.match(stdout, /stays at 109/);
  assert.deepEqual([p.commits(), p.read("cost"), p.read("extra")], [0, "100\n", "9\n"]);
});

test("a gain that rests on a new ignored file does not stay", async (t) => {
  const bench = "#!/bin/sh\ncat cache 2>/dev/null || cat cost\n";
  const p = buildProject(t, {
    files: { ...FILES, "bench.sh": bench, ".gitignore": "cache\n" },
    meta: { optimize: { metric: "./bench.sh", rounds: 1 } },
    roles: { optimizer: "echo 1 > cache; touch notes.txt; echo Cached." },
  });
  const { stdout, stderr } = await p.loop(0, "optimize");
  assert.match(stdout, /The metric stays at 100/);
  assert.deepEqual([p.commits(), p.exists("cache")], [0, false]);

  p.sh(/to bring it back: (.+)/.exec(stderr)[1]);
  assert.equal(p.read("cache"), "1\n");
});
