// The formats of other tools, and how a file that may be misread is reported.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { stringify } from "yaml";
import { parseBacklog, readBacklog } from "../src/backlog/backlog.ts";
import { nextTask, openTasks } from "../src/backlog/order.ts";
import { CHECKOUT } from "./support/sandbox.ts";

const parse = (content, name = "tasks.md", format = undefined) =>
  parseBacklog(Buffer.from(content), { path: `/nowhere/${name}`, name, format });
const stateOf = ({ done, dropped, held }) =>
  (done && "done") || (dropped && "dropped") || (held && "held") || "open";
const states = (...args) =>
  parse(...args)
    .tasks.map(stateOf)
    .join(" ");

const each =
  (write, glue = "\n") =>
  (tasks) =>
    tasks.map((task, at) => write(task, at + 1)).join(glue);
const box = (done) => (done ? "[x]" : "[ ]");
const entries = (make) => (tasks) => tasks.map(({ title, done }, at) => make(title, done, at + 1));

/** Each file starts with a task that is done, which shows the file's own way to say so. */
const WRITERS = {
  "story-prd prd.md": each(
    ({ title, done }, n) =>
      `### US-00${n}: ${title}\n\n**Acceptance Criteria:**\n- ${box(done)} one\n- [x] two\n`,
  ),
  "kiro tasks.md": each(
    ({ title, done }, n) =>
      `- ${done ? "[x]" : n % 2 ? "[-]" : "[ ]"} ${n}. ${title}\n  - _Requirements: 1.1_\n`,
  ),
  "checklist spec-kit.md": each(
    ({ title, done }, n) => `## Phase ${n}: Part\n- ${box(done)} T00${n} [P] ${title}\n`,
  ),
  "headings status-lines.md": each(
    ({ title, done }, n) =>
      `## Stage ${n}: ${title}\n**Goal**: it\n**Status**: ${done ? "Complete" : "Not Started"}\n`,
  ),
  "headings marks.md": each(
    ({ title, done }, n) => `## Phase ${n}: ${title}${done ? " ✅" : ""}\n- a note\n`,
  ),
  "headings leading-marks.md": each(
    ({ title, done }, n) => `### ${done ? "✅" : "⬜"} Step ${n}: ${title}\n`,
  ),
  "table table.md": (tasks) =>
    `| ID | Task | Status |\n|-|-|-|\n${each(({ title, done }, n) => `| A-${n} | ${title} | ${done ? "✅ Done" : "🚧 In progress"} |`)(tasks)}\n`,
  "list bare.json": (tasks) =>
    JSON.stringify(
      entries((description, passes) => ({ description, steps: ["a"], passes }))(tasks),
      null,
      2,
    ),
  "list features.yaml": (tasks) =>
    stringify({
      features: entries((name, done) => ({ name, status: done ? "completed" : "todo" }))(tasks),
    }),
  "list phases.json": (tasks) =>
    JSON.stringify({
      phases: entries((title, done) => ({ name: "Part", tasks: [{ title, done }] }))(tasks),
    }),
  "beads issues.jsonl": each(({ title, done }, n) =>
    JSON.stringify({ id: `bd-${n}`, title, status: done ? "closed" : "open", issue_type: "task" }),
  ),
};

const SAVES = [(text) => text, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`];
const title = fc
  .array(
    fc.constantFrom("café", "日本語", "😀", "`__init__`", "*_test.py", "a<b>", '"q"', "status"),
    { maxLength: 3 },
  )
  .map((words) => ["Do", ...words, "it"].join(" "));

for (const [key, write] of Object.entries(WRITERS)) {
  const [format, name] = key.split(" ");
  test(`ticking a task in any generated ${name} gives the file as its author would have written it`, () => {
    const list = fc.array(fc.record({ title, done: fc.boolean() }), { minLength: 1, maxLength: 5 });
    const property = fc.property(list, fc.constantFrom(...SAVES), (rest, save) => {
      const tasks = [{ title: "First", done: true }, ...rest];
      const backlog = parse(save(write(tasks)), name);
      const read = ({ tasks }) =>
        tasks.map(({ title, done }) => ({ title: title.replace("[P] ", ""), done }));
      assert.deepEqual(
        [backlog.format, read(backlog), backlog.warnings],
        [format, read({ tasks }), []],
      );

      for (const [at, { id }] of backlog.tasks.entries()) {
        const after = tasks.with(at, { ...tasks[at], done: true });
        assert.equal(String(backlog.ticked([id])), save(write(after)));
        assert.deepEqual(read(parse(backlog.ticked([id]), name)), read({ tasks: after }));
      }
      const longer = parse(
        backlog.withTask({ title: "*_test.py too", criteria: ["It holds"] }).bytes,
        name,
      );
      assert.deepEqual([longer.format, read(longer).slice(0, -1)], [format, read(backlog)]);
      assert.match(longer.tasks.at(-1).title, /^\*_test\.py too/);
      assert.equal(stateOf(longer.tasks.at(-1)), "open");
      assert.match(JSON.stringify(longer.tasks.at(-1)), /It holds/);
    });
    fc.assert(property, { seed: 16, numRuns: 25 });
  });
}

test("ticking any generated Backlog.md file changes only its status", () => {
  const card = (title, status) =>
    `---\nid: task-7\ntitle: ${JSON.stringify(title)}\nstatus: ${status}\nassignee:\n  - @me\n---\n\n## Acceptance Criteria\n- [ ] #1 status: open\n`;
  const property = fc.property(
    title,
    fc.constantFrom("To Do", "In Progress"),
    fc.constantFrom(...SAVES),
    (text, status, save) => {
      const backlog = parse(save(card(text, status)), "task-7 - x.md");
      assert.deepEqual(
        [backlog.tasks[0].title, backlog.tasks[0].criteria],
        [text, ["status: open"]],
      );
      assert.equal(String(backlog.ticked(["task-7"])), save(card(text, "Done")));
      assert.equal(states(backlog.ticked(["task-7"]), "task-7 - x.md"), "done");
    },
  );
  fc.assert(property, { seed: 16, numRuns: 25 });
});

// Task files of real projects are not ours to ship. The tests look for them beside the checkout.
const REAL_FILES = `${process.env.TRACKLOOP_TASK_FILES ?? join(CHECKOUT, "../shared/task-files")}-2`;

test("real files of other tools give their true counts and next task", {
  skip: !existsSync(REAL_FILES) && `there are no task files in ${REAL_FILES}`,
}, () => {
  for (const wanted of JSON.parse(readFileSync(join(REAL_FILES, "expected.json"), "utf8"))) {
    const { tasks } = readBacklog({ path: join(REAL_FILES, wanted.file), name: wanted.file });
    const found = {
      tasks: tasks.length,
      done: tasks.filter(({ done }) => done).length,
      next: nextTask(tasks).id,
    };
    for (const [key, value] of Object.entries(found)) {
      assert.ok([wanted[key]].flat().includes(value), `${wanted.file}: ${key} is ${value}`);
    }
  }
});

test("a status is read in its usual wordings, and one that is not known is held and named", () => {
  const wordings = {
    done: [
      "Done",
      "**COMPLETE**",
      "✅",
      "[x]",
      "Completed (2026-01-05)",
      "✅ Done in v2",
      "closed",
      "100%",
    ],
    open: ["", "-", "To Do", "in_progress", "⬜", "[ ]", "Not started", "Planned", "40%"],
    dropped: ["Superseded", "won't fix", "❌ Cancelled", "N/A"],
    held: ["Blocked", "Ready for review", "Done except docs", "Mostly there", "🟣"],
  };
  const rows = Object.entries(wordings).flatMap(([state, list]) =>
    list.map((text) => [state, text]),
  );
  const { tasks, warnings } = parse(
    `| Task | Status |\n|-|-|\n${rows.map(([, text], n) => `| t${n} x | ${text} |\n`).join("")}`,
  );
  assert.deepEqual(
    tasks.map((task, n) => [stateOf(task), rows[n][1]]),
    rows,
  );
  assert.match(warnings[0], /"Mostly there", which is not known/);
});

test("a finished task is not handed out again, whichever key or line says so", () => {
  assert.equal(
    states("### Task 1: a\nStatus: Done\n\n### Task 2: b ✅\n\n### Task 3: c\n"),
    "done done open",
  );
  assert.equal(
    states("### [x] US-1: a\n- [ ] c\n\n### US-2: b (DONE)\n\n### US-3: c\n- [ ] d\n"),
    "done done open",
  );
  assert.equal(
    states('{"tasks": [{"title": "a", "passes": true}, {"title": "b", "done": false}]}', "t.json"),
    "done open",
  );
  assert.equal(
    states(
      '{"userStories": [{"title": "a", "status": "done"}, {"title": "b", "status": "done", "passes": false}]}',
      "t.json",
    ),
    "done held",
  );
});

test("a heading that only mentions a status is no task, and a phase's subtasks are", () => {
  assert.equal(
    parse("## Board\n| Task | Status |\n|-|-|\n| a | Done |\n\n## Areas (Done vs Not Done)\n")
      .format,
    "table",
  );
  assert.equal(
    states("### Task 1: Show ✅ when saved\n\n### Task 2: Parse [x] marks\n"),
    "held open",
  );
  const subtasks = [
    { description: "a", status: "completed" },
    { description: "b", status: "pending" },
  ];
  assert.equal(
    states(JSON.stringify({ phases: [{ name: "One", subtasks }] }), "plan.json"),
    "done open",
  );
});

test("tasks under Optional, Out of scope and the like are named and not worked", () => {
  for (const heading of [
    "## Optional",
    "## 5. Ideas (optional)",
    "## Out of Scope",
    "## Future enhancements",
    "**Nice to have:**",
    "## Phase 1 ✅",
  ]) {
    const backlog = parse(`## Now\n- [ ] a\n\n${heading}\n- [ ] b\n`);
    assert.equal(backlog.tasks.map(stateOf).join(" "), "open dropped", heading);
    assert.match(backlog.warnings[0], /will not be worked: b \(it is under/);
    assert.equal(
      nextTask(parse(backlog.withTask({ title: "c" }).bytes).tasks, new Set(["a"])).id,
      "c",
    );
  }
  for (const heading of [
    "## Optional chaining",
    "## Future-proofing",
    "## ✅ Checklist",
    "## Review",
    "### Tests for User Story 1 (OPTIONAL)",
  ]) {
    assert.equal(states(`## Now\n- [ ] a\n\n${heading}\n- [ ] b\n`), "open open", heading);
  }
  assert.equal(states("- [-] 1. a\n- [ ]* 2. b\n- [?] 3. c\n"), "open dropped held");
});

test("Task Master's blocked and review tasks are held with their dependants", () => {
  const tasks = [
    { id: 1, title: "a", status: "blocked", subtasks: [{ id: 1, title: "s", status: "pending" }] },
    { id: 2, title: "b", status: "review" },
    { id: 3, title: "c", status: "pending", dependencies: [2] },
    { id: 4, title: "d", status: "pending" },
  ];
  const read = parse(JSON.stringify({ tasks }), "tasks.json").tasks;
  assert.deepEqual(
    [nextTask(read).id, nextTask(read, new Set(["4"])), openTasks(read).length],
    ["4", undefined, 5],
  );
});

test("a beads issue waits for what blocks it, and for the children of an epic that does", () => {
  const link = (depends_on_id, type) => ({ dependencies: [{ depends_on_id, type }] });
  const issues = [
    { id: "later", priority: 0, ...link("epic", "blocks") },
    { id: "epic", priority: 0, issue_type: "epic" },
    { id: "child", priority: 2, ...link("epic", "parent-child") },
    { id: "related", priority: 3, ...link("later", "related") },
  ];
  const { tasks } = parse(
    issues.map((issue) => JSON.stringify({ title: "x", status: "open", ...issue })).join("\n"),
    "issues.jsonl",
  );
  assert.deepEqual(
    [nextTask(tasks).id, nextTask(tasks, new Set(["child"])).id],
    ["child", "related"],
  );
});

test("phases and [P] say which tasks may run together, and a parked foundation holds the stories", () => {
  const { tasks } = parse(`## Phase 1: Setup
- [ ] T001 a
## Phase 2: Story
- [ ] T002 [P] b
- [ ] T003 [P] c
- [ ] T004 d
## Phase 3: Story
- [ ] T005 [P] e`);
  assert.equal(nextTask(tasks, new Set(["T001"])), undefined);
  const waves = [];
  while (nextTask(tasks)) {
    const running = new Set();
    for (let task = nextTask(tasks); task; task = nextTask(tasks, new Set(), running))
      running.add(task.id);
    for (const task of tasks) task.done ||= running.has(task.id);
    waves.push([...running].join("+"));
  }
  assert.deepEqual(waves, ["T001", "T002+T003", "T004", "T005"]);
});

test("a file that can be read in two ways, or is mostly unread, names backlog_format, which settles it", () => {
  const plan =
    "# Plan\n\n### Phase 1: Storage\n- schema\n\n### Phase 2: Reports\n- export\n\n## Smoke\n- [ ] It starts\n";
  const both = "| Task | Status |\n|-|-|\n| a | Todo |\n\n- [ ] b\n- [ ] c\n";
  const prose = `${"- a requirement\n".repeat(30)}\n## End\n- [ ] Ship it\n`;
  for (const text of [plan, both, prose]) {
    assert.match(parse(text).warnings.join(), /backlog_format/);
    assert.deepEqual(parse(text, "tasks.md", "checklist").warnings, []);
  }
  assert.deepEqual(
    parse(plan, "tasks.md", "headings").tasks.map(({ title }) => title),
    ["Storage", "Reports"],
  );
  assert.throws(() => parse(plan, "tasks.md", "heading"), { remedy: /headings/ });
  assert.throws(() => parse("Some prose.\n", "NOTES.md"), { remedy: /plan --from NOTES\.md/ });
  assert.match(
    parse('{"features": [{"name": "a"}],\n"stories": [{"name": "b"}]}', "t.json").warnings[0],
    /not read as tasks/,
  );
});

test("a rule at the top of a file hides no task, and front matter does", () => {
  assert.equal(states("---\n# Now\n- [ ] a\n\n---\n- [ ] b\n"), "open open");
  assert.equal(states("---\nNote: mine\n- [ ] a\n\n---\n- [ ] b\n"), "open open");
  assert.equal(states("---\ntext: |\n  - [ ] a\n---\n- [ ] b\n"), "open");
});

test("deep nesting is refused in every syntax, with its line", () => {
  const nested = (line) =>
    Array.from({ length: 400 }, (_, depth) => `${"  ".repeat(depth)}${line}\n`).join("");
  for (const [name, text] of [
    ["t.json", `{"tasks": ${"[".repeat(50_000)}`],
    ["t.yaml", `tasks: ${"[".repeat(50_000)}`],
    ["t.yaml", nested("a:")],
    ["t.md", nested("- [ ] a")],
  ]) {
    assert.throws(() => parse(text, name), /t\.\w+:\d+: the backlog is nested too deeply/);
  }
});

test("an added task keeps its text, however long, and whatever sign it starts with", () => {
  const task = {
    title: "<Button> gets a label",
    description: `${"Some words. ".repeat(300)}The end.`,
    criteria: ["> 100 rows are paged"],
  };
  for (const [name, text] of [
    ["PRD.md", "- [ ] One\n"],
    ["tasks.json", '{"tasks":[{"id":1,"title":"One","completed":false}]}'],
  ]) {
    const longer = parseBacklog(Buffer.from(text), { path: name, name }).withTask(task);
    const written = String(longer.bytes);
    for (const part of [task.title, task.description, ...task.criteria]) {
      assert.ok(written.includes(part), `${name} lacks ${part.slice(0, 30)}`);
    }
  }
});
