// The less common paths of the `tasks` workflow. The main ones are in ../tasks.test.ts.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { MANUAL_TIMEOUT, TIMES_OUT, useManualTimeout } from "../support/manual-timeout.ts";
import { jsonLines, Sandbox } from "../support/sandbox.ts";
import { SUM_FILES } from "../support/sum-project.ts";

test("timeouts and empty output use up attempts, and three tasks parked in a row stop the run", async (t) => {
  const player = `case $TRACKLOOP_TASK in a) ${TIMES_OUT} ;; b) ;; *) say CONTINUE ;; esac`;
  const p = backlogProject(t, {
    player,
    tasks: ["a", "b", "c", "d"],
    meta: { max_attempts: 1, timeout: MANUAL_TIMEOUT },
  });
  useManualTimeout(p);
  assert.match((await p.loop(3)).stdout, /3 tasks in a row were parked/);
  assert.deepEqual(
    p.closingEvents().map(({ task, category }) => `${task} ${category}`),
    ["a timeout", "b no_output", "c no_output"],
  );
});

test("CONTINUE goes on with the same task, red checks being only feedback, up to max_slices", async (t) => {
  const player = 'echo $N >> "$TRACKLOOP_TASK"; [ $N = 3 ] && say DONE || say CONTINUE';
  const p = backlogProject(t, {
    player,
    tasks: ["a", "endless"],
    meta: {
      max_attempts: 1,
      max_slices: 3,
      checks: ["! test -f a || grep 3 a || { echo not-yet; false; }"],
    },
  });
  for (const code of [0, 0, 0, 0, 0, 3]) await p.runner(code);
  assert.match(p.prompt(2), /continuing this task[\s\S]*not-yet/);
  assert.deepEqual([p.subjects(), p.read("a"), p.changes()], [["a"], "1\n2\n3\n", ""]);
});

test("a task that is added between runs is picked up, also on a complete track", async (t) => {
  const p = backlogProject(t);
  await p.loop(0);
  await p.runner(10);
  p.write("PRD.md", `${p.read("PRD.md")}- [ ] later\n`);
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.changes()], [["one", "later"], ""]);
});

test("an empty diff lands only as already done", async (t) => {
  const p = backlogProject(t, {
    player: "echo It is there already.",
    coach: `if [ $N = 1 ]; then ${approve()} else ${approve({ already_done: true })} fi`,
  });
  await p.loop(0);
  assert.deepEqual([p.state(), p.filesIn("HEAD")], ["done/completed/2", ["PRD.md"]]);
});

test("a Player that ticks its own box is unticked, with no penalty", async (t) => {
  const player = `sed 's/\\[ \\] one/[X] one/' PRD.md > new; mv new PRD.md; ${WRITES_FILE}`;
  const p = backlogProject(t, {
    player,
    coach: `grep -q '\\[ \\] one' PRD.md || exit 1\n${approve()}`,
  });
  await p.loop(0);
  assert.deepEqual([p.state(), p.read("PRD.md")], ["done/completed/1", "- [x] one\n"]);
});

test("`baseline: fix` makes red checks part of the first task, and stops if that is parked", async (t) => {
  const meta = { checks: ["test -f fixed || { echo was-red; false; }"], max_attempts: 1 };
  const p = backlogProject(t, { tasks: ["a", "b"], meta });
  assert.match((await p.loop(3)).stdout, /red before the first task/);
  assert.match(p.prompt(1), /Fixing them is part of this task[\s\S]*was-red/);
  assert.equal(p.calls().length, 1);

  p.script({ player: `touch fixed; ${WRITES_FILE}` });
  await p.loop(0, "resume");
  assert.doesNotMatch(p.prompt(4), /was-red\n/);
});

test("`baseline: tolerate` lets tasks land past red checks, unless they get worse; the track is not complete", async (t) => {
  const player = `[ $N = 1 ] && echo 'export const sum = () => 0;' > src/sum.js; [ $N = 2 ] && git checkout -q src; ${WRITES_FILE}`;
  const p = backlogProject(t, {
    player,
    files: SUM_FILES,
    meta: { baseline: "tolerate", checks: ["node --test"] },
  });
  const { stdout, stderr } = await p.loop(3);
  assert.match(stderr, /got worse: 1 of 2 tests failed then, and 2 of 2/);
  assert.match(stdout, /Every task is done, but these checks fail/);
  assert.deepEqual(p.subjects(), ["one"]);

  p.sh("sed 's/a - b/a + b/' src/sum.js > new; mv new src/sum.js; git commit -qm fix src");
  await p.loop(0, "resume");
});

const PROPOSED = [
  { title: "Cache it", weight: 2, confidence: 0.7, criteria: ["It is cached"] },
  { title: "A hunch", weight: 1, confidence: 0.2 },
];

test("the Coach's tasks are proposals that stop nothing, until a person approves one", async (t) => {
  const p = backlogProject(t, { coach: approve({ tasks: PROPOSED }) });
  await p.loop(0);
  assert.deepEqual(
    (await p.json(0, "pending")).pending.map(({ proposal }) => proposal.title),
    ["Cache it"],
  );
  await p.loop(0, "approve");
  await p.loop(0);
  assert.deepEqual([p.subjects(), (await p.json(0, "pending")).pending], [["one", "Cache it"], []]);
});

test("under `discover: true` the Coach's tasks are added to the backlog, once", async (t) => {
  const p = backlogProject(t, { coach: approve({ tasks: PROPOSED }), meta: { discover: true } });
  await p.loop(0);
  assert.deepEqual(
    [p.read("PRD.md"), p.changes()],
    ["- [x] one\n- [x] Cache it\n  - It is cached\n", ""],
  );
});

test("AGENTS.md goes into the prompts, and its checkpoint gets each sha after the commit", async (t) => {
  const agents =
    "## About\nStatus: legacy\n## Conventions\nUse tabs.\n## Coach Configuration\nBe stern.\n## Tasks\n### Task: a\n**Description:** First.\n### Task: b\n**Description:** Second.\n";
  const files = {
    "AGENTS.md": agents,
    ".checkpoint.json": '{\n\t"mine": 1,\n\t"current_task": "tbd",\n\t"completed": []\n}\n',
  };
  const p = backlogProject(t, { files, meta: { backlog: undefined } });
  await p.loop(0);

  assert.match(p.prompt(1), /legacy[\s\S]*Use tabs\./);
  assert.doesNotMatch(p.prompt(1), /Be stern|Second/);
  assert.match(p.prompt(2), /Be stern/);
  const [second, first] = p.sh("git rev-parse HEAD HEAD~1").split("\n");
  const shas = (text) => JSON.parse(text).completed.map(({ task, sha }) => [task, sha]);
  assert.deepEqual(shas(p.sh("git show HEAD:.checkpoint.json")), [
    ["a", first],
    ["b", null],
  ]);
  assert.deepEqual(shas(p.read(".checkpoint.json")), [
    ["a", first],
    ["b", second],
  ]);
  assert.match(p.read(".checkpoint.json"), /^{\n\t"mine": 1,\n\t"current_task": "done"/);
  assert.equal(p.read("AGENTS.md"), agents);
});

test("the Player's prompt does not grow with the backlog", async (t) => {
  const prompts = [];
  for (const length of [2, 5000]) {
    const p = backlogProject(t, { tasks: Array.from({ length }, (_, at) => `Task number ${at}`) });
    prompts.push((await p.loop(0, "--dry-run")).stdout);
  }
  assert.equal(prompts[1], prompts[0]);
});

test("`tasks FILE` needs no tracks.yaml; a file with no task is an error, never all done", async (t) => {
  const box = new Sandbox(t);
  box.write("a.md", "- [ ] Parent\n  - [x] Child\n");
  const { format, tasks } = jsonLines((await box.loop(0, "tasks", "a.md", "--json")).stdout)[0];
  assert.deepEqual(
    [format, tasks[1]],
    [
      "checklist",
      { id: "child", title: "Child", done: true, criteria: [], depends_on: [], parent: "parent" },
    ],
  );

  const p = backlogProject(t, { files: { "PRD.md": "- [2026-03-04] a note\n" } });
  assert.match((await p.loop(1)).stderr, /PRD.md: no task was found/);
  await box.loop(1, "init", "--from", p.path("PRD.md"));
  assert.deepEqual(box.list("."), ["a.md"]);
});

test("`init --workflow tasks` writes AGENTS.md and its checkpoint", async (t) => {
  const box = new Sandbox(t);
  await box.loop(0, "init", "--workflow", "tasks");
  const { format, tasks } = await box.json(0, "tasks");
  assert.deepEqual([format, tasks[0].criteria.length], ["agents-md", 2]);
  assert.deepEqual(Object.keys(JSON.parse(box.read(".checkpoint.json"))), [
    "project",
    "repo",
    "current_task",
    "completed",
    "health",
    "last_sha",
    "blocker",
  ]);
  assert.doesNotMatch((await box.loop(0, "--dry-run")).stdout, /<!--/);
});

for (const [backlog, open, done] of [
  ["plan.md", "### Task 1: a\r\n- [ ] It works\r\n", "### Task 1: a\r\n- [x] It works\r\n"],
  [
    "prd.json",
    '{"userStories":[{"id":"US-1","title":"a","passes":false}]}',
    '{"userStories":[{"id":"US-1","title":"a","passes":true}]}',
  ],
  [
    "tasks.yaml",
    "tasks:\n  - title: a # mine\n    completed: no\n",
    "tasks:\n  - title: a # mine\n    completed: true\n",
  ],
  [
    "tm/tasks.json",
    '{"master":{"tasks":[{"id":1,"title":"a","status":"pending"}]}}',
    '{"master":{"tasks":[{"id":1,"title":"a","status":"done"}]}}',
  ],
]) {
  test(`a task of ${backlog} lands with its tick, reviewed by the Coach's own agent`, async (t) => {
    const roles = { coach: { agent: "second" } };
    const p = backlogProject(t, {
      files: { [backlog]: open },
      coach: "exit 1",
      meta: { backlog, roles, agents: { second: { command: approve() } } },
    });
    await p.loop(0);
    assert.deepEqual([p.read(backlog), p.changes(), p.subjects()], [done, "", ["a"]]);
  });
}
