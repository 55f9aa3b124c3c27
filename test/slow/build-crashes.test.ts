import assert from "node:assert/strict";
import { test } from "node:test";
import { buildProject, IMPLEMENTS, plan, ROLES, STEP, verdict } from "../support/build-project.ts";
import { crashCampaign } from "../support/crash-campaign.ts";
import { until } from "../support/sandbox.ts";
import { byRole, reply } from "../support/verdicts.ts";

const asked = (text) => `grep -q '${text}' "$OUT/prompt-$CALL"`;
const check = "grep -q sum src/sum.js";
const STEPS = [
  { ...STEP, check },
  { id: "docs", owns: ["README.md"], check },
];
const CRITERIA = [{ id: "c1", check: "test -e src/twice.js" }];

/**
 * Every phase and sub-step has work. Each role goes by what it sees, so that a call may be
 * repeated.
 */
const SCRIPTS = {
  ...ROLES,
  planner: `if ${asked("first draft")}; then ${reply(plan({ steps: [] }))} else ${reply(plan({ criteria: CRITERIA, steps: STEPS }))} fi`,
  implementer: `if ${asked("Step lib of")}; then touch stray; ${IMPLEMENTS}
elif ${asked("Step docs of")}; then echo docs > README.md
elif ${asked("Review failed it")}; then touch fixed
else echo resolved > README.md; fi`,
  critic: `if [ -e fixed ]; then ${reply(verdict({ findings: [{ text: "Reword", safe: true }] }))} else ${reply({ decision: "FIX", feedback: "Fix it." })} fi`,
  optimizer: "echo 1 > cost",
  simplifier: "rm -f src/twice.js",
};
const CALLS = [
  ...[
    "assessor",
    "planner",
    "planner",
    "plan-critic",
    "implementer",
    "implementer",
    "critic",
    "implementer",
  ],
  ...["critic", "optimizer", "fact-checker", "simplifier", "implementer", "curator"],
];

function setUp(t) {
  return buildProject(t, {
    roles: SCRIPTS,
    files: { cost: "2\n" },
    meta: {
      checks: [check],
      allow_commands: ["test *"],
      optimize: { metric: "cat cost", rounds: 1 },
    },
  });
}

function assertBuilt(p) {
  assert.deepEqual(
    [p.commits(), p.filesIn("HEAD"), p.changes(), p.read("README.md"), p.meta().termination_reason],
    [
      1,
      ["README.md", "cost", "fixed", "src/twice.js", "test/twice.test.js"],
      "",
      "resolved\n",
      "completed",
    ],
  );
  assert.equal(p.read(".learnings/t.md").match(/outcome:/g).length, 1);
}

test("killed during each call in turn, a build repeats that call and no other", async (t) => {
  const p = setUp(t);
  // Every other call does its work, and then hangs.
  p.agent(
    `${byRole(SCRIPTS)}\nif [ $((CALL % 2)) = 1 ]; then touch "$OUT/hangs-$CALL"; sleep 300; fi`,
  );
  for (let call = 1; call < 2 * CALLS.length; call += 2) {
    const run = p.start();
    await until(() => p.exists(`${p.out}/hangs-${call}`), `call ${call}`);
    run.child.kill("SIGKILL");
    await run.done;
  }
  await p.loop(0);
  assert.deepEqual(
    p.calls(),
    CALLS.flatMap((role) => [role, role]),
  );
  assertBuilt(p);
});

test("SIGKILL at seeded instants of a build costs at most the call in flight", async (t) => {
  await crashCampaign(t, {
    kills: 40,
    seed: 5,
    setUp,
    hasBegun: (p) => p.exists(".loop"),
    afterKill: () => {},
    afterRerun(p) {
      assertBuilt(p);
      const kills = p.history().filter((name) => name.includes("fail")).length;
      assert.ok(p.calls().length <= CALLS.length + kills, p.calls().join());
      assert.deepEqual(
        p.calls().filter((role, at, all) => role !== all[at - 1]),
        CALLS.filter((role, at) => role !== CALLS[at - 1]),
      );
    },
  });
});

test("killed in the checks that follow a call, a build does not pay for that call again", async (t) => {
  const hangs =
    'if [ -e src/twice.js ] && [ ! -e "$OUT/ready" ]; then touch "$OUT/ready"; sleep 300; fi';
  const p = buildProject(t, {
    meta: { permissions: "full" },
    roles: { planner: reply(plan({ steps: [{ ...STEP, check: hangs }] })) },
  });
  const run = p.start();
  await p.ready();
  run.child.kill("SIGKILL");
  await run.done;
  await p.loop(0);
  assert.deepEqual([p.promptsOf("implementer").length, p.filesIn("HEAD").length], [1, 2]);
});
