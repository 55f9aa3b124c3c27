// Assess, Plan and Execute.

import assert from "node:assert/strict";
import { test } from "node:test";
import { stringify } from "yaml";
import {
  ASSESSMENT,
  buildProject,
  IMPLEMENTS,
  oneScriptPerCall,
  plan,
  STEP,
  writes,
} from "../support/build-project.ts";
import { MANUAL_TIMEOUT, TIMES_OUT, useManualTimeout } from "../support/manual-timeout.ts";
import { reply } from "../support/verdicts.ts";

const DOCS = { id: "docs", owns: ["README.md"], depends_on: ["lib"], check: "node --test" };
const count = (p, role) => p.promptsOf(role).length;

test("a plan that breaks a rule or that the plan-critic refuses goes back to the planner, with the reason", async (t) => {
  const p = buildProject(t, {
    roles: {
      planner: oneScriptPerCall(
        reply(plan({ steps: [STEP, { ...DOCS, owns: ["src/**"] }] })),
        reply(plan({ assumptions: ["n is a number"] })),
        reply(plan()),
      ),
      "plan-critic": oneScriptPerCall(
        reply({ decision: "FIX", feedback: "A straw man." }),
        reply({ decision: "APPROVE" }),
      ),
    },
  });
  await p.loop(8, "--budget-iterations", "2");
  assert.deepEqual(p.calls(), [
    "assessor",
    "planner",
    "planner",
    "plan-critic",
    "planner",
    "plan-critic",
  ]);
  assert.match(p.promptsOf("planner")[1], /step docs: .*src\/twice\.js.*\[overlap\]/);
  assert.match(p.promptsOf("planner")[2], /n is a number[\s\S]*A straw man/);
  assert.match((await p.loop(0, "status")).stdout, /in execute/);
});

test("after three revisions the build fails, Learn runs, and an edited plan is taken up", async (t) => {
  const p = buildProject(t, { roles: { planner: reply(plan({ alternatives: [] })) } });
  await p.loop(3);
  assert.deepEqual([count(p, "planner"), p.calls().at(-1), p.commits()], [4, "curator", 0]);
  assert.match(p.read(".learnings/t.md"), /outcome: no_progress[\s\S]*no-alternatives/);

  const edited = `${p.read("tracks/t/plan.yaml")}# mine\nalternatives:\n  - { option: A, rejected_because: B }\n`;
  p.write("tracks/t/plan.yaml", edited);
  await p.loop(0, "resume");
  assert.deepEqual(
    [count(p, "planner"), count(p, "plan-critic"), p.read("tracks/t/plan.yaml")],
    [4, 1, edited],
  );
  assert.equal(p.read(".learnings/t.md").match(/outcome:/g).length, 2);
});

test("a plan that the user brought keeps its criteria, and needs no planner", async (t) => {
  const mine = {
    goal: "Mine",
    ...plan({ criteria: [{ id: "c1", text: "My words", check: "node --test" }] }),
  };
  const p = buildProject(t, { files: { "tracks/t/plan.yaml": stringify(mine) } });
  await p.loop(0);
  assert.equal(count(p, "planner"), 0);
  assert.match(p.scorecard(), /✅ \| c1 \| My words/);
});

test("the assessor is told which files other tracks own, and the user's criteria are kept", async (t) => {
  const p = buildProject(t, {
    registry: { tracks: [{ id: "t" }, { id: "u" }] },
    files: {
      "tracks/u/meta.yaml": "id: u\nworkflow: build\nworktree: true\nchecks: [node --test]\n",
      "tracks/u/current.md": "Other.\n",
    },
    meta: { criteria: { completion: ["It is pure"] } },
  });
  await p.loop(8, "--track", "u", "--budget-iterations", "3");
  await p.loop(8, "--budget-iterations", "1");
  assert.match(p.promptsOf("assessor")[1], /u \(unfinished\).*owns src\/twice\.js/);
  assert.match(
    p.read("tracks/t/assessment.yaml"),
    /id: c1\n +text: It is pure[\s\S]*id: c2\n +text: twice/,
  );

  await p.loop(0, "--track", "u");
  assert.deepEqual([p.filesIn("loop/u"), p.commits()], [["src/twice.js", "test/twice.test.js"], 0]);
});

test("an assessor's question waits for an answer, which reaches every later role", async (t) => {
  const p = buildProject(t, {
    roles: { assessor: oneScriptPerCall(reply({ question: "Integers only?" }), reply(ASSESSMENT)) },
  });
  assert.match((await p.loop(7)).stdout, /Integers only\?/);
  await p.loop(0, "resume", "Any number");
  for (const role of ["assessor", "planner", "implementer", "critic"]) {
    assert.match(p.promptsOf(role).at(-1), /Any number/, role);
  }
});

test("a command that may not be run goes back once, never runs, and leaves its criterion ❓", async (t) => {
  const check = 'touch "$OUT/ran"';
  const p = buildProject(t, {
    roles: {
      planner: reply(plan({ criteria: [{ id: "c1", check }], steps: [{ ...STEP, check }] })),
    },
  });
  await p.loop(0);
  assert.match(p.promptsOf("planner")[1], /forbidden-command/);
  assert.deepEqual(
    [count(p, "planner"), p.exists(`${p.out}/ran`), p.state()],
    [2, false, "done/completed_unverified/5"],
  );
  assert.match(p.scorecard(), /❓ \| c1 .*may not be run/);
});

test("steps run a wave an iteration, and an edit outside `owns` is undone and can be restored", async (t) => {
  const p = buildProject(t, {
    roles: {
      planner: reply(plan({ steps: [DOCS, STEP] })),
      implementer: oneScriptPerCall(
        `echo stray > README.md; echo hidden.js >> .gitignore; echo x > hidden.js; rm src/sum.js\n${IMPLEMENTS}`,
        "test ! -e README.md && echo docs > README.md; say DONE",
      ),
    },
  });
  const { all } = await p.loop(0);
  assert.deepEqual(
    [p.state(), p.filesIn("HEAD"), p.changes()],
    ["done/completed/6", ["README.md", "src/twice.js", "test/twice.test.js"], ""],
  );
  assert.match(
    all,
    /undone, because step lib does not own these files: .*README\.md \(added\), src\/sum\.js \(deleted\)/,
  );
  assert.ok(!p.exists("hidden.js"));
  p.sh(/git restore --overlay \S+ -- :\//.exec(all)[0]);
  assert.equal(p.read("README.md"), "stray\n");
});

test("no agent can change the criteria or the plan", async (t) => {
  const p = buildProject(t, {
    roles: {
      implementer: oneScriptPerCall(
        `echo 'goal: x' > tracks/t/assessment.yaml; rm tracks/t/plan.yaml\n${IMPLEMENTS}`,
        IMPLEMENTS,
      ),
    },
  });
  await p.loop(0);
  assert.match(
    p.promptsOf("implementer")[1],
    /Protected files were changed.*assessment\.yaml.*plan\.yaml/,
  );
  assert.match(p.read("tracks/t/assessment.yaml"), /twice doubles/);
});

test("a changed signature with a caller outside the step goes back, in the end to the planner", async (t) => {
  const wide = { ...STEP, owns: [...STEP.owns, "src/sum.js"], internal_only: true };
  const p = buildProject(t, {
    meta: { max_attempts: 2 },
    roles: {
      planner: oneScriptPerCall(
        reply(plan({ steps: [wide] })),
        reply(plan({ steps: [{ ...wide, owns: ["src/**", "test/**"], internal_only: false }] })),
      ),
      implementer: `${writes("src/sum.js", "export const sum = (a, b, c = 0) => a + b + c;\n")}${IMPLEMENTS}`,
    },
  });
  await p.loop(0);
  assert.match(
    p.promptsOf("implementer")[1],
    /sum in src\/sum\.js changed.*test\/sum\.test\.js:\d[\s\S]*internal_only/,
  );
  assert.match(p.promptsOf("planner")[1], /Step lib failed 2 times[\s\S]*test\/sum\.test\.js/);
  assert.deepEqual([count(p, "implementer"), p.commits()], [3, 1]);
});

test("a step whose check fails, or that times out, is tried again with the reason", async (t) => {
  const p = buildProject(t, {
    meta: { timeout: MANUAL_TIMEOUT },
    roles: {
      implementer: oneScriptPerCall(
        `${IMPLEMENTS}\necho 'export const twice = () => 5;' > src/twice.js`,
        TIMES_OUT,
        IMPLEMENTS,
      ),
    },
  });
  useManualTimeout(p);
  await p.loop(0);
  assert.match(p.promptsOf("implementer")[1], /These checks failed: node --test[\s\S]*5 !== 4/);
  assert.match(p.promptsOf("implementer")[2], /did not finish within 13m/);
});

test("a failed agent leaves an outcome, and the user's edits between runs are left alone", async (t) => {
  const p = buildProject(t, {
    roles: { implementer: oneScriptPerCall("echo stray > stray.txt; exit 1", IMPLEMENTS) },
  });
  await p.loop(4);
  assert.match(p.read(".learnings/t.md"), /outcome: agent_failed\n- detail: In execute/);
  p.write("mine.txt", "mine\n");
  await p.loop(0);
  assert.deepEqual([p.changes(), p.filesIn("HEAD").length], ["?? mine.txt", 2]);
});

test("a build refuses to start over the user's changes, or outside git, and calls no agent", async (t) => {
  const p = buildProject(t);
  p.write("src/sum.js", "// mine\n");
  assert.match((await p.loop(1)).stderr, /uncommitted changes.*src\/sum\.js/);

  const plain = buildProject(t, { git: false });
  assert.match((await plain.loop(1, "build", "Add twice")).stderr, /no git repository/);
  assert.deepEqual([p.calls(), plain.calls(), plain.list("tracks")], [[], [], ["t"]]);
});

test("a plan that holds a secret is not taken for a person's edit, so its revisions run out", async (t) => {
  const check = "test ! -e src/twice.js";
  const steps = [{ ...STEP, check, description: "postgres holds the rows" }];
  const p = buildProject(t, {
    meta: { checks: [check], max_attempts: 1 },
    roles: { planner: reply(plan({ criteria: [], steps })) },
  });
  p.env.DB_PASSWORD = "postgres";
  await p.loop(3, "--budget-iterations", "12");
  assert.deepEqual([p.promptsOf("planner").length, p.promptsOf("plan-critic").length], [4, 4]);
});
