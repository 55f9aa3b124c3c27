import assert from "node:assert/strict";
import { test } from "node:test";
import { plainCheck } from "../../src/store/settings/resolve.ts";
import { needsApproval, permittedCheck } from "../../src/verify/model-commands.ts";
import { nextWave, placeSteps } from "../../src/workflows/build/waves.ts";
import { numberIn } from "../../src/workflows/optimize/round.ts";
import { buildProject, plan, verdict } from "../support/build-project.ts";
import { reply } from "../support/verdicts.ts";

test("one sentence becomes a planned, reviewed commit with a scorecard", async (t) => {
  const checkedBy = (check) =>
    plan({ criteria: [{ id: "c1", check }], steps: [{ ...plan().steps[0], check }] });
  const p = buildProject(t, {
    roles: {
      planner: reply(checkedBy("npm test")),
      critic: reply(verdict({ observations: ["One file a function"] })),
    },
  });
  const before = p.everything();
  const dry = await p.loop(0, "build", "Add twice", "--dry-run");
  assert.match(dry.stdout, /You are the assessor[\s\S]*Add twice/);
  assert.match(dry.stderr, /Checks: +npm test/);
  assert.deepEqual(p.everything(), before);

  const { all } = await p.loop(0, "build", "Add twice");
  assert.match(all, /takes the repository's test command: npm test/);
  assert.deepEqual(all.match(/(?<=^ *\[).*?(?=\])/gm), [
    ...[
      "Phase 1: Assess",
      "Phase 2: Plan",
      "Phase 3: Execute",
      "Step lib: The function",
      "Phase 4: Review",
    ],
    ...[
      "Critic",
      "Validate",
      "Optimize",
      "Fact-check",
      "Simplify",
      "Auto-resolve",
      "Report",
      "Phase 6: Learn",
    ],
  ]);
  assert.deepEqual(p.calls(), ["assessor", "planner", "plan-critic", "implementer", "critic"]);
  assert.deepEqual(
    [p.state("add-twice"), p.filesIn("HEAD"), p.changes()],
    ["done/completed/5", ["src/twice.js", "test/twice.test.js"], ""],
  );
  assert.match(
    p.read("tracks/add-twice/scorecard.md"),
    /\| ✅ \| c1 \| twice doubles a number \| .*new tests failed on the starting code/,
  );
  assert.match(
    p.read(".learnings/add-twice.md"),
    /outcome: completed\n[\s\S]*### One file a function/,
  );
  await p.loop(0, "plan", "verify", "tracks/add-twice/plan.yaml");

  assert.match((await p.loop(0, "build", "Add twice")).all, /already complete/);
  assert.deepEqual([p.calls().length, p.commits()], [5, 1]);
});

test("a model's command runs only if it is a check, is a simple allowed command, or permissions are full", () => {
  const rights = {
    checks: [plainCheck("make a && make b")],
    allow_commands: ["node --test *"],
    permissions: "edit",
  };
  const runs = (command, more) => permittedCheck(command, { ...rights, ...more }) !== undefined;
  for (const command of ["make a && make b", "node --test test/a.js", "node --test"]) {
    assert.ok(runs(command), command);
  }
  for (const command of [
    "make a",
    "node --testx",
    "node --test a; id",
    "node --test $(id)",
    "node --test `id`",
    "node --test > a",
    "node --test a\nid",
    "node --test a | sh",
    "x node --test a",
  ]) {
    assert.ok(!runs(command), command);
    assert.ok(runs(command, { permissions: "full" }), command);
  }
});

test("a push, a deploy and a delete are distinguished from checks that only sound like one", () => {
  for (const command of [
    "git push origin main",
    "npm test && npm publish",
    "CI=1 npm run deploy",
    "rm -rf /var/data",
    "kubectl apply -f a.yaml",
  ])
    assert.ok(needsApproval(command), command);
  for (const command of [
    "npm publish --dry-run",
    "npm run deploy:check",
    "rm -rf dist && npm test",
    "node --test test/push.test.js",
    "grep 'git push' README.md",
  ])
    assert.ok(!needsApproval(command), command);
});

test("steps run in waves, and one is reused only while it and all before it are unchanged", () => {
  const steps = (title) => ({
    steps: [
      { id: "c", depends_on: ["a", "b"] },
      { id: "a", depends_on: [] },
      { id: "b", title, depends_on: ["a"] },
      { id: "d", depends_on: [] },
    ],
  });
  const placed = placeSteps(steps("one"));
  assert.deepEqual(
    placed.map(({ step, wave }) => `${step.id}${wave}`),
    ["a1", "d1", "b2", "c3"],
  );

  const done = placed.map(({ key }) => key);
  assert.deepEqual(nextWave(steps("one"), done), []);
  assert.deepEqual(
    placeSteps(steps("two")).map(({ key }) => done.includes(key)),
    [true, true, false, false],
  );
});

test("a metric's number is the last that it prints", () => {
  const cases = {
    "run 3\ntook 12.5 ms\n": 12.5,
    "1,234,567 bytes": 1234567,
    "score=-3e2": -300,
    "p95 took .5s": 0.5,
    "\x1b[32m7\x1b[0m": 7,
    "utf8 only": undefined,
  };
  for (const [output, number] of Object.entries(cases)) {
    assert.equal(numberIn(output), number, output);
  }
});
