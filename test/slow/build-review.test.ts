// Review, Iterate, the scorecard and the human gates.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import {
  ASSESSMENT,
  buildProject,
  IMPLEMENTS,
  oneScriptPerCall,
  plan,
  STEP,
  TWICE,
  verdict,
  writes,
} from "../support/build-project.ts";
import { until } from "../support/sandbox.ts";
import { reply } from "../support/verdicts.ts";

const FIX = reply({ decision: "FIX", feedback: "It overflows." });
const UNTESTED = `${writes("src/twice.js", TWICE)}say DONE`;

test("a sixth Iterate never starts, nothing is committed, and Learn still runs", async (t) => {
  const p = buildProject(t, { roles: { critic: FIX } });
  const { all } = await p.loop(3);
  assert.equal(all.match(/\[Phase 5: Iterate\]/g).length, 5);
  assert.match(p.promptsOf("implementer")[5], /round 5 of at most 5[\s\S]*It overflows/);
  assert.deepEqual(
    [p.promptsOf("critic").length, p.calls().at(-1), p.commits(), p.exists("src/twice.js")],
    [6, "curator", 0, true],
  );
  assert.match(p.scorecard(), /Review failed[\s\S]*It overflows/);
  assert.match(p.read(".learnings/t.md"), /outcome: no_progress[\s\S]*iterates: 5/);

  const calls = p.calls().length;
  await p.loop(3);
  assert.equal(p.calls().length, calls);
  p.script({ critic: reply(verdict()) });
  await p.loop(0, "resume");
  assert.deepEqual([p.calls()[calls], p.commits()], ["critic", 1]);
});

test("a criterion whose check was green before any work is ❓, unless it is a regression", async (t) => {
  const criteria = [
    { text: "It doubles" },
    { text: "sum still adds", regression: true },
    { text: "It is elegant" },
  ];
  const p = buildProject(t, {
    roles: {
      assessor: reply({ ...ASSESSMENT, criteria }),
      planner: reply(
        plan({
          criteria: ["c1", "c2"].map((id) => ({ id, check: "node --test" })),
          steps: [{ ...STEP, covers: ["c1", "c2", "c3"] }],
        }),
      ),
      implementer: UNTESTED,
    },
  });
  await p.loop(0, "--junit", `${p.out}/report.xml`);
  assert.match(
    p.scorecard(),
    /❓ \| c1 .*green before any work.*\n\| ✅ \| c2 .*regression.*\n\| ❓ \| c3 .*no check/,
  );
  assert.deepEqual([p.state(), p.commits()], ["done/completed_unverified/5", 1]);
  assert.match(
    p.read(`${p.out}/report.xml`),
    /t\.criteria" tests="3" failures="0" errors="0" skipped="2"/,
  );
});

for (const [name, mark, check, implementer, files] of [
  ["a check that failed before the work", "✅", "grep -q twice src/twice.js", UNTESTED],
  [
    "a new test that passes without the work",
    "❓",
    "node --test test/twice.test.js",
    `echo 'import("node:test").then(({ test }) => test("x", (t) => t.assert?.ok(process.pid)));' > test/twice.test.js\n${UNTESTED}`,
  ],
  ["a new script that checks nothing", "❓", "node src/twice.js", UNTESTED],
  [
    "a new script that fails on the starting code",
    "✅",
    "node verify.js",
    `echo 'import "./src/twice.js";' > verify.js\n${UNTESTED}`,
  ],
  [
    "a check that fails in any scratch worktree",
    "❓",
    "grep -q x ignored",
    IMPLEMENTS,
    { ".gitignore": "ignored\n", ignored: "x\n" },
  ],
]) {
  test(`${name} earns ${mark}`, async (t) => {
    const p = buildProject(t, {
      files,
      meta: { allow_commands: ["grep *", "node *"] },
      roles: {
        planner: reply(
          plan({
            criteria: [{ id: "c1", check }],
            steps: [{ ...STEP, owns: [...STEP.owns, "verify.js"] }],
          }),
        ),
        implementer,
      },
    });
    await p.loop(0);
    assert.match(p.scorecard(), new RegExp(`\\| ${mark} \\| c1`));
  });
}

test("an approving critic cannot outvote a criterion's failing check", async (t) => {
  const p = buildProject(t, {
    meta: { allow_commands: ["grep *"] },
    roles: {
      planner: reply(plan({ criteria: [{ id: "c1", check: "grep -q twice README.md" }] })),
      implementer: oneScriptPerCall(IMPLEMENTS, "echo twice > README.md; say DONE"),
    },
  });
  await p.loop(8, "--budget-iterations", "4");
  assert.match(p.scorecard(), /⚠️ \| c1 .*failed with exit code/);
  assert.equal(p.commits(), 0);
  await p.loop(0);
  assert.match(p.promptsOf("critic")[1], /no step of the plan owns: README\.md/);
  assert.match(p.scorecard(), /✅ \| c1/);
});

test("with --require-verified a ❓ waits for a person, and the review is not paid for again", async (t) => {
  const p = buildProject(t, { roles: { implementer: UNTESTED } });
  await p.loop(7, "--require-verified");
  assert.equal(p.commits(), 0);
  await p.loop(0, "approve");
  await p.loop(0, "--require-verified");
  assert.deepEqual([p.commits(), p.promptsOf("critic").length], [1, 1]);
});

test("REVERT undoes the work, and goes back to the planner", async (t) => {
  const p = buildProject(t, {
    roles: {
      critic: oneScriptPerCall(
        reply({ decision: "REVERT", feedback: "Wrong idea." }),
        reply(verdict()),
      ),
      implementer: `test -e src/twice.js && exit 1\n${IMPLEMENTS}`,
    },
  });
  await p.loop(0);
  assert.match(p.promptsOf("planner")[1], /has been undone.*Wrong idea/);
  assert.equal(p.promptsOf("implementer").length, 2);
});

test("a claim with no source, or with one that does not exist, goes to Iterate", async (t) => {
  const claim = (text, source) => ({
    claim: text,
    where: "src/twice.js:1",
    source,
    supported: true,
  });
  const p = buildProject(t, {
    roles: {
      "fact-checker": oneScriptPerCall(
        reply({
          claims: [
            claim("10x faster", "bench.txt:3"),
            claim("Loved", "src/twice.js:1"),
            claim("Adds", "src/sum.js:1"),
          ],
        }),
        reply({ claims: [claim("Tested", "check:node --test")] }),
      ),
    },
  });
  await p.loop(0);
  const fixing = p.promptsOf("implementer")[1];
  assert.match(
    fixing,
    /"10x faster".*bench\.txt:3, which does not exist\n- "Loved".*has no source/,
  );
  assert.doesNotMatch(fixing, /"Adds"/);
  assert.match(p.scorecard(), /Fact-check: 1 claim traced/);
});

for (const [name, simplifier, stays] of [
  [
    "that holds up stays",
    "echo 'export const twice = (n) => n + n;' > src/twice.js; echo x > other.txt",
    true,
  ],
  ["that breaks a check is undone", "echo 'export const twice = (n) => n;' > src/twice.js"],
  [
    "that weakens the new test is undone",
    `echo 'export const twice = (n) => n;' > src/twice.js; sed -i 's/twice(2), 4/4, 4/' test/twice.test.js`,
  ],
]) {
  test(`a simplification ${name}`, async (t) => {
    const p = buildProject(t, { roles: { simplifier } });
    await p.loop(0);
    assert.equal(
      p.sh("git show HEAD:src/twice.js"),
      stays ? "export const twice = (n) => n + n;" : TWICE.trim(),
    );
    assert.deepEqual(
      [p.state(), p.filesIn("HEAD").length, p.changes()],
      ["done/completed/5", 2, ""],
    );
  });
}

test("only findings marked safe are applied, and the rest stay on the scorecard", async (t) => {
  const p = buildProject(t, {
    roles: {
      critic: reply(
        verdict({ findings: [{ text: "Add a comment", safe: true }, { text: "Consider BigInt" }] }),
      ),
      implementer: oneScriptPerCall(IMPLEMENTS, "echo '// Doubles.' >> src/twice.js; say DONE"),
    },
  });
  await p.loop(0);
  assert.match(p.promptsOf("implementer")[1], /Add a comment/);
  assert.doesNotMatch(p.promptsOf("implementer")[1], /BigInt/);
  assert.match(p.sh("git show HEAD:src/twice.js"), /Doubles/);
  assert.match(p.scorecard(), /Findings left open\n\n- Consider BigInt\n$/);
});

test("a hook's refusal goes to Iterate, which may reword the subject", async (t) => {
  const p = buildProject(t, {
    roles: {
      implementer: oneScriptPerCall(
        IMPLEMENTS,
        "printf '## Commit\\nfeat: twice\\n\\nSTATUS: DONE'",
      ),
    },
  });
  p.write(
    ".git/hooks/commit-msg",
    '#!/bin/sh\ngrep -q ^feat: "$1" || { echo "use feat:"; exit 1; }\n',
    0o755,
  );
  await p.loop(0);
  assert.match(p.promptsOf("implementer")[1], /use feat:/);
  assert.deepEqual([p.commits(), p.sh("git log -1 --format=%s")], [1, "feat: twice"]);
});

test("smoke starts the app, probes it and stops it; it and deploy_check can fail a Review", async (t) => {
  let status = 200;
  const other = createServer((_request, response) => response.writeHead(status).end());
  await once(other.listen(0, "127.0.0.1"), "listening");
  t.after(() => other.close());
  const { port } = other.address();
  const app = `import { createServer } from "node:http";\nimport { existsSync } from "node:fs";\ncreateServer((_, r) => r.writeHead(existsSync("fit") ? 200 : 500).end()).listen(${port}, "127.0.0.1");\n`;
  const smoke = { start: "node app.js", probe: `http://127.0.0.1:${port}/`, timeout: "4m" };
  const p = buildProject(t, {
    files: { "app.js": app },
    meta: {
      smoke,
      deploy_check: "test -e fit",
    },
    roles: { implementer: oneScriptPerCall(IMPLEMENTS, "say DONE", "touch fit; say DONE") },
  });
  await p.loop(8, "--budget-iterations", "4");

  // The test's server stands in for an app that is up and broken, so no start-up races the limit.
  status = 500;
  p.set({ smoke: { ...smoke, start: "sleep 300", timeout: "1s" } });
  await p.loop(8, "--budget-iterations", "2");

  other.close().closeAllConnections();
  p.set({ smoke });
  await p.loop(0);
  assert.match(
    p.promptsOf("implementer")[1],
    /failed: smoke, deploy_check[\s\S]*answered before the app was started/,
  );
  assert.match(p.promptsOf("implementer")[2], /did not pass within 1s.*answered 500/);
  assert.match(p.scorecard(), /smoke: passed\n- deploy_check: passed/);
  assert.deepEqual(p.survivors(), []);
});

const logs = (word) => `echo ${word} >> "$OUT/actions"`;
const logged = (p) => (p.exists(`${p.out}/actions`) ? p.read(`${p.out}/actions`) : "");

test("a gated action does not run before approve, and runs once after", async (t) => {
  const actions = [
    { id: "old", kind: "delete", description: "Drop the old data.", run: logs("deleted") },
    { id: "api", kind: "decision", description: "Drop v1." },
  ];
  const p = buildProject(t, {
    meta: { deploy: logs("deployed") },
    roles: { planner: reply(plan({ actions })) },
  });
  const waiting = async () => (await p.json(0, "pending")).pending.map(({ kind }) => kind).join();

  await p.loop(7);
  assert.deepEqual([await waiting(), p.promptsOf("implementer")], ["decision", []]);
  await p.loop(0, "approve");
  await p.loop(7);
  await p.loop(7, "resume");
  assert.deepEqual([await waiting(), p.commits(), logged(p)], ["delete", 1, ""]);
  await p.loop(0, "reject");
  await p.loop(7);
  await p.loop(0, "approve");

  // The approval was for that commit.
  p.sh("git commit -q --allow-empty -m mine");
  await p.loop(7);
  assert.match((await p.loop(0, "pending")).stdout, /not the one that was reviewed/);
  await p.loop(0, "approve");
  assert.equal(logged(p), "");
  assert.match((await p.loop(0)).stdout, /A person rejected: old/);
  await p.loop(0);
  assert.equal(logged(p), "deployed\n");
});

test("a deploy that was killed, or that failed, is not run again unasked", async (t) => {
  const p = buildProject(t, {
    meta: { deploy: `${logs("deployed")}; test -e "$OUT/go" || sleep 300; exit 1` },
  });
  await p.loop(7);
  await p.loop(0, "approve");
  const run = p.start();
  await until(() => logged(p), "the deploy");
  run.child.kill("SIGKILL");
  await run.done;
  p.go();

  await p.loop(7);
  assert.match((await p.loop(0, "pending")).stdout, /may or may not have finished/);
  await p.loop(0, "approve");
  await p.loop(7);
  assert.match((await p.loop(0, "pending")).stdout, /run before, and failed/);
  assert.equal(logged(p), "deployed\ndeployed\n");
});

test("a rejected decision goes back to the planner with the reason", async (t) => {
  const p = buildProject(t, {
    roles: {
      planner: oneScriptPerCall(
        reply(plan({ actions: [{ id: "api", kind: "decision", description: "Drop v1." }] })),
        reply(plan()),
      ),
    },
  });
  await p.loop(7);
  await p.loop(0, "reject", "-m", "Customers use it");
  await p.loop(0);
  assert.match(p.promptsOf("planner")[1], /rejected this decision.*Drop v1[\s\S]*Customers use it/);
});

test("a red check that is tolerated leaves its criterion ❓, and starts no Iterate", async (t) => {
  const p = buildProject(t, {
    meta: { baseline: "tolerate" },
    files: { "src/sum.js": "export const sum = (a, b) => a - b;\n" },
  });
  await p.loop(0);
  assert.match(p.scorecard(), /after 0 rounds[\s\S]*❓ \| c1 .*failed before any work/);
  assert.match((await p.loop(0)).stdout, /The scorecard says which/);
});

test("a commit that would fail without an untracked file waits until that is committed", async (t) => {
  const p = buildProject(t);
  p.write("src/twice.js", "// a stub\n");
  p.write("notes.txt", "mine\n");
  assert.match(
    (await p.loop(7)).stdout,
    /would fail node --test.*src\/twice\.js[\s\S]*Next: .* resume\n/,
  );
  assert.equal(p.commits(), 0);

  const calls = p.calls();
  p.sh("git add src/twice.js && git commit -qm mine");
  await p.loop(0, "resume");
  assert.deepEqual(
    [p.calls(), p.filesIn("HEAD"), p.changes(), p.meta().termination_reason],
    [[...calls, "curator"], ["test/twice.test.js"], "?? notes.txt", "completed"],
  );
});

test("caches that the implementer's own test run leaves are not committed", async (t) => {
  const p = buildProject(t, {
    roles: {
      planner: reply(plan({ steps: [{ ...STEP, owns: ["src/**", "test/**"] }] })),
      implementer: `mkdir src/__pycache__; echo x > src/__pycache__/a.pyc\n${IMPLEMENTS}`,
    },
  });
  await p.loop(0);
  assert.deepEqual(p.filesIn("HEAD"), STEP.owns);
});

test("when nothing was changed, the optional review calls are skipped", async (t) => {
  const p = buildProject(t, {
    roles: { implementer: "say DONE", critic: reply(verdict({ already_done: true })) },
  });
  await p.loop(0);
  assert.deepEqual([p.calls().slice(-2), p.commits()], [["critic", "curator"], 0]);
});

test("a clone made while a deploy waits for approval rebuilds nothing, and asks for approval again", async (t) => {
  const p = buildProject(t, { meta: { deploy: 'echo ran >> "$OUT/deployed"' } });
  await p.loop(7);
  await p.loop(0, "approve");
  p.sh("git add -A && git commit -qm state && git clone -q . ../clone");
  p.root = `${p.base}/clone`;

  const calls = p.calls();
  await p.loop(7);
  assert.equal(p.exists(`${p.out}/deployed`), false);
  await p.loop(0, "approve");
  await p.loop(0);
  assert.deepEqual(
    [p.calls(), p.read(`${p.out}/deployed`), p.meta().termination_reason],
    [[...calls, "curator"], "ran\n", "completed"],
  );
});
