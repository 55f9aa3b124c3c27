// Other tools' task files through ./loop, and steering a list.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";

const withFile = (t, text, { meta, files, ...options } = {}) =>
  backlogProject(t, {
    files: { "PRD.md": text, ...files },
    meta: { checks: ["test ! -e broken"], ...meta },
    ...options,
  });
const ticks = (p) => p.read("PRD.md").match(/\[.\]/g).join("");

/** The user, in another terminal, during the first call. */
const meanwhile = (line) =>
  `if mkdir "$OUT/once" 2>/dev/null; then (cd "$OUT/../project" && unset TRACKLOOP_ROLE && ${line}) >&2; fi`;

const MODES = { "in place": {}, isolated: { isolate: true }, "in parallel": { parallel: 2 } };

test("both roles get the task as typed, the introduction, the headings above it and its companions", async (t) => {
  const tasks =
    "# Dates\n\nDay first, always.\n\n## Parsing\n- [x] a\n\n## Printing\nUse one formatter.\n\n- [ ] Fix `__init__` in *_test.py for a<b>\n";
  const p = backlogProject(t, {
    files: { "specs/1/tasks.md": tasks, "specs/1/spec.md": "x\n" },
    meta: { backlog: "specs/1/tasks.md", isolate: true, checks: ["true"] },
  });
  p.write("specs/1/design.md", "Never committed.\n");
  await p.loop(0);
  for (const call of [1, 2]) {
    for (const text of [
      "Fix `__init__` in *_test.py for a<b>",
      "Day first, always.",
      "## Printing\n\nUse one formatter.",
      "- specs/1/spec.md",
      "Never committed.",
    ]) {
      assert.ok(p.prompt(call).includes(text), `${text} in prompt ${call}`);
    }
  }
});

for (const [mode, meta] of Object.entries(MODES)) {
  test(`a failing test lands in one commit with the task that makes it pass, ${mode}`, async (t) => {
    const text =
      "## Phase 3: Story\n### Tests for User Story 1\n- [ ] T001 [P] Test it\n### Implementation\n- [ ] T002 [P] Model\n- [ ] T003 Service\n- [ ] T004 Logging\n";
    const p = withFile(t, text, {
      meta: { ...meta, checks: ["test ! -e T001.txt || test -e T003.txt"] },
    });
    await p.loop(0);
    assert.deepEqual(p.calls(), ["player", "player", "player", "coach", "player", "coach"]);
    assert.deepEqual(p.filesIn("HEAD~1"), ["PRD.md", "T001.txt", "T002.txt", "T003.txt"]);
    assert.match(p.sh("git log -1 --format=%B HEAD~1"), /Task: T001\n.*Task: T002\n.*Task: T003/);
    assert.match(p.prompt(4), /T001 .*T002 .*T003 Service/);
    assert.doesNotMatch(p.read("PRD.md"), /\[ \]/);
  });

  test(`add and skip are heeded by a running loop, ${mode}`, async (t) => {
    const text =
      "## Phase 1\n- [ ] T001 a\n## Phase 2\n- [ ] T002 b\n- [ ] T003 c (depends on T002)\n";
    const steering = meanwhile(
      '$LOOP skip T002 -m "not now" && $LOOP add late --criterion "It is on time"',
    );
    const p = withFile(t, text, { meta, player: `${steering}; ${WRITES_FILE}` });
    const { stdout } = await p.loop(0);
    assert.deepEqual([p.subjects(), ticks(p), p.changes()], [["a", "late"], "[x][ ][ ][x]", ""]);
    assert.match(stdout, /Skipped: T002 \(you skipped it: not now\); T003 \(it needs T002/);
    assert.match(p.prompt(3), /It is on time/);

    await p.loop(0, "skip", "--undo", "T002");
    await p.loop(0);
    assert.equal(ticks(p), "[x][x][x][x]");
  });
}

const card = (n, more = "") =>
  `---\nid: task-${n}\ntitle: Card ${n}\nstatus: To Do\n${more}---\n\n## Acceptance Criteria\n- [ ] #1 It works\n`;

for (const [mode, meta] of Object.entries({ ...MODES, "on its own branch": { worktree: true } })) {
  test(`a Backlog.md folder is worked and added to, ${mode}`, async (t) => {
    const p = backlogProject(t, {
      files: {
        "backlog/tasks/task-1 - a.md": card(1, "dependencies: [TASK-2, task-0]\n"),
        "backlog/tasks/task-2 - b.md": card(2),
      },
      meta: { ...meta, backlog: "backlog", checks: ["true"] },
    });
    await p.loop(0);
    const branch = meta.worktree ? "loop/t" : "main";
    assert.deepEqual([p.subjects(branch), p.changes()], [["Card 2", "Card 1"], ""]);
    assert.deepEqual(p.filesIn(branch), ["backlog/tasks/task-1 - a.md", "task-1.txt"]);
    assert.equal(
      p.sh(`git show "${branch}:backlog/tasks/task-2 - b.md"`),
      card(2).replace("To Do", "Done").trim(),
    );

    await p.loop(0, "add", "One more");
    await p.loop(0);
    assert.equal(p.subjects(branch).at(-1), "One more");
    assert.match(p.read("backlog/tasks/task-3 - one-more.md"), /^status: Done$/m);
  });
}

test("skipping the task in progress saves and undoes its work, and the run goes on", async (t) => {
  const p = withFile(t, "- [ ] a\n- [ ] b\n", {
    player: `${meanwhile("$LOOP skip a")}; ${WRITES_FILE}`,
    coach: `if [ $TRACKLOOP_TASK = a ]; then ${refuse("FIX")}\nelse ${approve()}\nfi`,
  });
  assert.match((await p.loop(0)).stderr, /task a is no longer open.*a\.txt[\s\S]*to bring it back/);
  assert.deepEqual([p.subjects(), p.changes()], [["b"], ""]);
});

test("under isolation, the user's edits to the task file are kept and heeded", async (t) => {
  const edit = meanwhile("printf -- '- [ ] c\\n- [ ] new\\n' > PRD.md");
  const p = withFile(t, "- [ ] a\n- [ ] b\n- [ ] c\n", {
    meta: { isolate: true },
    player: `${edit}; ${WRITES_FILE}`,
  });
  await p.loop(0);
  assert.deepEqual(
    [p.subjects(), p.read("PRD.md"), p.exists("a.txt")],
    [["c", "new"], "- [x] c\n- [x] new\n", false],
  );
});

test("add and skip refuse bad input, and a call from inside an agent", async (t) => {
  const p = withFile(t, "- [x] old\n- [ ] login\n", {
    player: `$LOOP add x 2>> "$OUT/said"; $LOOP skip login 2>> "$OUT/said"; ${WRITES_FILE}`,
  });
  for (const [args, says] of [
    [["skip", "logn"], /no task "logn"[\s\S]*Did you mean "login"/],
    [["skip", "old"], /not open/],
    [["skip", "--undo", "login"], /was not skipped/],
    [["add", "login"], /PRD\.md:2: task login has this title/],
  ]) {
    assert.match((await p.loop(1, ...args)).stderr, says);
  }
  await p.loop(0);
  assert.deepEqual(
    [p.read(`${p.out}/said`).match(/is for a person/g).length, ticks(p)],
    [2, "[x][x]"],
  );
});

test("a held task ends the run with exit 7, and what may have been missed is said again at the end", async (t) => {
  const held = withFile(
    t,
    "| Task | Status |\n|-|-|\n| a | Todo |\n| b | Done |\n| c | Simmering |\n",
  );
  assert.match(
    (await held.loop(7)).stdout,
    /Held: c \(its status is "Simmering", which is not known/,
  );
  await held.loop(0, "skip", "c");
  await held.loop(0);

  const stray = withFile(t, "- [ ] a\n- [-] b\n");
  assert.match((await stray.loop(0)).stdout, /complete[\s\S]*no task is read at line 2/);
});

const STORIES =
  "### US-001: Lend\n- [x] It lends\n- [ ] It logs\n\n### US-002: Return\n- [ ] It returns\n";

test("a track that version 0.1 began keeps its ids, and a new one reads the stories", async (t) => {
  const old = withFile(t, STORIES, {
    meta: { iteration: 1, parked: [{ task: "it-logs", reason: "no" }] },
  });
  const list = await old.json(0, "tasks");
  assert.deepEqual([list.next, list.parked[0].task], ["it-returns", "it-logs"]);
  assert.match(list.warnings[0], /would read it as story-prd.*backlog_format/);

  const fresh = withFile(t, STORIES, {
    coach: approve({
      criteria: [1, 2].map((id) => ({ id, met: true, evidence: ["package.json:1"] })),
    }),
  });
  await fresh.runner(0);
  assert.deepEqual([fresh.subjects(), (await fresh.json(0, "tasks")).next], [["Lend"], "US-002"]);
});
