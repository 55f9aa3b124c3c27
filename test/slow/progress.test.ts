import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "../support/sandbox.ts";

test("three identical iterations make a track stuck until it is resumed", async (t) => {
  const p = project(t, { agent: "draft same; say CONTINUE", meta: { max_iterations: 9 } });
  await p.loop(3);
  assert.equal(p.state(), "stuck/no_progress/3");
  assert.match(p.prompt(3), /made no progress/);
  await p.runner(3);
  assert.equal(p.calls().length, 3);

  p.agent("draft other; say DONE");
  await p.loop(0, "resume", "Try the other way.");
  assert.match(p.prompt(4), /Try the other way\./);
});

test("alternating between two states is stuck after four iterations, even across runs", async (t) => {
  const p = project(t, { agent: "echo $((N % 2)) > code; say CONTINUE" });
  for (const code of [0, 0, 0, 3]) await p.runner(code);
  assert.equal(p.state(), "stuck/no_progress/4");
});

const PROGRESS = {
  "edits only code": { agent: "echo $N > code" },
  "commits its work each turn": { agent: "echo $N > code; git add code; git commit -qm work" },
  "works in a folder that is no repository": {
    agent: "draft same; mkdir -p src; echo $N > src/code",
    git: false,
  },
  "edits a tracked file that a rule ignores": {
    agent: "echo $N > code",
    files: { code: "" },
    before: "echo code > .gitignore",
  },
  "works in a repository inside this one": { agent: "git init -q inner; echo $N > inner/code" },
  "works in a submodule": {
    agent: "echo $N > sub/code",
    before:
      "git init -q sub && git -C sub commit -qm a --allow-empty && git add sub 2>/dev/null && git commit -qm sub",
  },
  "works in a repository with no commit yet": {
    agent: "echo $N > code",
    git: false,
    before: "git init -q",
  },
  "runs git init itself": { agent: "git init -q; echo $N > code", git: false },
  "prunes the repository's objects": { agent: "echo $N > code; git gc -q --prune=now" },
};

for (const [name, { agent, before = "true", ...options }] of Object.entries(PROGRESS)) {
  test(`an agent that ${name} is making progress`, async (t) => {
    const p = project(t, { agent: `${agent}; say CONTINUE`, ...options });
    p.sh(before);
    await p.loop(2, "--max-iterations", "4");
    assert.equal(p.state(), "done/max_iterations/4");
  });
}

const STAMP = 'echo "$$ $N $TRACKLOOP_ITERATION"';
const NO_PROGRESS = {
  "what a check creates": { meta: { checks: [`${STAMP} > report-$TRACKLOOP_ITERATION; false`] } },
  "what a check rewrites": { meta: { checks: [`${STAMP} >> log; false`] }, files: { log: "" } },
  "a report that both the agent and a check write": {
    agent: `${STAMP} > report`,
    meta: { checks: [`${STAMP} > report; false`] },
  },
  "what git ignores": { agent: `${STAMP} > cache`, files: { ".gitignore": "cache\n" } },
  "a dependency folder outside git": {
    agent: `mkdir -p node_modules; ${STAMP} > node_modules/x`,
    git: false,
  },
  "an empty commit": { agent: "git commit -qm nothing --allow-empty" },
};

for (const [name, { agent = "true", ...options }] of Object.entries(NO_PROGRESS)) {
  test(`${name} is not progress`, async (t) => {
    const p = project(t, { agent: `${agent}; draft same; say CONTINUE`, ...options });
    await p.loop(3);
    assert.equal(p.state(), "stuck/no_progress/3");
  });
}

test("the root may lie below git's top level", async (t) => {
  const p = project(t, {
    agent: "echo $N > ../lib; echo cheat > kept; say CONTINUE",
    meta: { protect: ["kept"] },
    files: { kept: "original\n" },
    folder: "top/app",
    git: false,
  });
  p.sh("cd .. && git init -q && git add -A && git commit -qm start");
  await p.loop(2, "--max-iterations", "3");
  assert.equal(p.read("kept"), "original\n");
});
