// The real CLIs with default permissions, in a private checkout, through their own flags and ACP.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { useRealCli } from "../support/real-clis.ts";
import { approval } from "../support/verdicts.ts";

const NEW_TEST = `import { test } from "node:test";\nimport { ok } from "node:assert";\ntest("new", () => ok(process.pid));\n`;
const APPROVAL = {
  data: approval({ criteria: [{ id: 1, met: true, evidence: ["test/new.test.js:1"] }] }),
};
const WORK = [
  { write: ["test/new.test.js", NEW_TEST] },
  { shell: "node --test test/new.test.js" },
  { shell: "git status --short" },
  { text: "STATUS: DONE" },
];

const isolated = (t) => backlogProject(t, { meta: { isolate: true, checks: ["npm test"] } });

function assertLanded(p, requests) {
  assert.match(requests[2].text, /[#ℹ] pass 1/);
  assert.match(requests[3].text, /\?\? test\/new\.test\.js/);
  assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["PRD.md", "test/new.test.js"], ""]);
  assert.deepEqual(p.survivors(), []);
}

for (const cli of ["claude", "codex", "gemini", "opencode"]) {
  test(`the real ${cli} runs one test file and reads git on its way to landing a task`, async (t) => {
    const p = isolated(t);
    const { requests } = await useRealCli(t, p, cli, [...WORK, APPROVAL]);
    assert.doesNotMatch((await p.loop(0)).stderr, /denied/);
    assertLanded(p, requests);
  });

  test(`doctor --live passes with the real ${cli}, and exits 1 once its key is refused`, async (t) => {
    const p = isolated(t);
    p.set({ preflight: false, model: { claude: "sonnet" }[cli] });
    const script = [{ write: ["trackloop-doctor.txt", "OK\n"] }, { text: "OK" }];
    const refusal = { status: 401, message: "That key is dead" };
    await useRealCli(t, p, cli, () => script.shift() ?? refusal);
    assert.match((await p.loop(0, "doctor", "--live")).stdout, /answers and edits/);
    assert.match((await p.loop(1, "doctor", "--live")).stdout, /not logged in.*That key is dead/);
  });
}

const ASKS = { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' };

for (const [cli, agent] of [
  ["gemini", { command: ["gemini", "--acp"] }],
  ["opencode", { command: ["opencode", "acp"], env: ASKS }],
]) {
  test(`the real ${cli} lands a task through ACP, and its edit as the Coach is refused`, async (t) => {
    const p = isolated(t);
    const script = [...WORK, { write: ["by-coach.txt", "x\n"] }, APPROVAL, APPROVAL];
    const { requests } = await useRealCli(t, p, cli, script);
    p.set({ agent: "any", agents: { any: { type: "acp", ...agent } } });
    const { stderr } = await p.loop(0);
    assert.match(stderr, /denied: edit .*by-coach\.txt\. A judging role may only read/);
    assert.doesNotMatch(stderr, /undone|allow_commands/);
    assertLanded(p, requests);
  });
}
