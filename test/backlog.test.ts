import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { stringify } from "yaml";
import { parseBacklog } from "../src/backlog/backlog.ts";
import { checkDependencies, nextTask } from "../src/backlog/order.ts";
import { selectProposals } from "../src/backlog/proposals.ts";
import { CHECKOUT } from "./support/sandbox.ts";

const parse = (content, name = "tasks.md") =>
  parseBacklog(Buffer.from(content), { path: `/nowhere/${name}`, name });
const ids = (content, name) => parse(content, name).tasks.map(({ id }) => id);

const SAVED = {
  "as it is": (text) => Buffer.from(text),
  "with CRLF and a BOM": (text) => Buffer.from(`\uFEFF${text.replace(/\r?\n/g, "\r\n")}`),
};
const MARKER = /\[[ xX]\]|(?<="passes": ?)\w+|(?<=completed: )\w+|(?<="status": ?)"[\w-]+"/g;

/** Ticks each open task in turn: only markers may change, and only that task's. */
function assertTicksAlone(bytes, name) {
  let current = bytes;
  for (const { id, criteria } of parse(bytes, name).tasks.filter(({ done }) => !done)) {
    const before = parse(current, name);
    const ticked = before.ticked([id]);
    const states = ({ tasks }) => tasks.map((task) => [task.id, task.done]);
    assert.deepEqual(
      states(parse(ticked, name)),
      states(before).map(([other, done]) => [other, done || other === id]),
    );

    const [old, now] = [current, ticked].map((each) => each.toString("latin1"));
    assert.equal(now.replace(MARKER, "?"), old.replace(MARKER, "?"));
    const markers = now.match(MARKER);
    const changed = old.match(MARKER).filter((marker, at) => marker !== markers[at]).length;
    assert.ok(
      changed === 1 || (before.format === "markdown-plan" && changed <= criteria.length),
      `${changed} markers changed for ${id}`,
    );
    current = ticked;
  }
}

// Task files of real projects are not ours to ship. The tests look for them beside the checkout.
const REAL_FILES = process.env.TRACKLOOP_TASK_FILES ?? join(CHECKOUT, "../shared/task-files");

test("real projects' task files give their true counts, and tick cleanly", {
  skip: !existsSync(REAL_FILES) && `there are no task files in ${REAL_FILES}`,
}, () => {
  const expected = JSON.parse(readFileSync(join(REAL_FILES, "expected.json"), "utf8"));
  assert.ok(expected.length > 0);
  for (const { file, tasks, done } of expected) {
    for (const [how, save] of Object.entries(SAVED)) {
      const bytes = save(readFileSync(join(REAL_FILES, file), "utf8"));
      const found = parse(bytes, file).tasks;
      assert.deepEqual(
        [found.length, found.filter((task) => task.done).length],
        [tasks, done],
        `${file} ${how}`,
      );
      checkDependencies(found, file);
      assertTicksAlone(bytes, file);
    }
  }
});

const DECOYS = [
  "```\n- [ ] fenced\n### Task 99: fenced\n```",
  "1. Steps:\n\n   ~~~md\n   - [ ] in an indented fence\n   ~~~",
  "Text.\n\n    - [ ] indented code",
  "<!--\n- [ ] commented\n\n- [x] out\n-->",
  "Text <!-- opens here\n- [ ] commented\n-->",
  "- [2026-03-04] a note\n- [P] a tag\n- [-] dropped\n- [x](https://example.com)\n- [ ]",
  "Write `<!--` or `- [ ] this`.",
];
const box = (done) => (done ? "[x]" : "[ ]");
const WRITERS = {
  "PRD.md": (tasks) =>
    tasks
      .map(
        ({ title, done, decoy, bullet }) =>
          `${decoy}\n\n## Part\n\n${bullet} ${box(done)} ${title}\n`,
      )
      .join("\n# Next\n\n"),
  "plan.md": (tasks) =>
    tasks
      .map(
        ({ title, done, decoy }, at) =>
          `### Task ${at + 1}: ${title}\n\n- [x] one\n- ${box(done)} two\n\n#### Notes\n\n${decoy}\n`,
      )
      .join("\n"),
  "prd.json": (tasks) =>
    JSON.stringify(
      {
        userStories: tasks.map(({ title, done, decoy }) => ({ title, notes: decoy, passes: done })),
      },
      null,
      "\t",
    ),
  "tasks.yaml": (tasks) =>
    `# Mine.\n${stringify({ tasks: tasks.map(({ title, done, decoy }) => ({ title, completed: done, notes: decoy })) })}`,
  "tasks.json": (tasks) =>
    JSON.stringify({
      master: {
        tasks: tasks.map(({ title, done }, at) => ({
          id: at + 1,
          title,
          status: done ? "done" : "in-progress",
        })),
      },
    }),
};

for (const [name, write] of Object.entries(WRITERS)) {
  test(`any generated ${name} gives its true tasks, ticks cleanly, and takes a new task`, () => {
    const title = fc
      .array(
        fc.constantFrom("Add", "café", "日本語", "😀", "a:b", '"q"', "`c`", "[ ]", "#", "\\"),
        { maxLength: 4 },
      )
      .map((words) => ["Do", ...words, "it"].join(" "));
    const task = fc.record({
      title,
      done: fc.boolean(),
      decoy: fc.constantFrom(...DECOYS),
      bullet: fc.constantFrom("-", "*", "+", "1.", "> -"),
    });
    const property = fc.property(
      fc.array(task, { minLength: 1, maxLength: 6 }),
      fc.constantFrom(...Object.values(SAVED)),
      (tasks, save) => {
        const bytes = save(write(tasks));
        const backlog = parse(bytes, name);
        assert.deepEqual(
          backlog.tasks.map(({ done }) => done),
          tasks.map(({ done }) => done),
        );
        assertTicksAlone(bytes, name);

        const longer = parse(
          backlog.withTask({
            title: "New: one\n- [ ] two",
            description: "# <!-- x",
            criteria: ["- [ ] y"],
          }).bytes,
          name,
        );
        assert.deepEqual(
          longer.tasks.slice(0, -1).map(({ id, done }) => [id, done]),
          backlog.tasks.map(({ id, done }) => [id, done]),
        );
        assert.deepEqual(
          [longer.tasks.at(-1).title, longer.tasks.at(-1).done],
          ["New: one - [ ] two", false],
        );
      },
    );
    fc.assert(property, { seed: 4, numRuns: 60 });
  });
}

test("UTF-16 and Windows-1252 files keep every other byte", () => {
  for (const save of [
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    (text) => Buffer.from(text, "latin1"),
  ]) {
    assert.deepEqual(
      parse(save("- [ ] Café\r\n- [ ] b\n")).ticked(["café"]),
      save("- [x] Café\r\n- [ ] b\n"),
    );
  }
});

test("Windows-1252 quotes and dashes are read as such, and kept", () => {
  const saved = (mark) =>
    Buffer.from(`### Task 1 \x96 Say \x93hi\x94\n- [${mark}] \x80 5\n`, "latin1");
  const backlog = parse(saved(" "));
  assert.deepEqual([backlog.tasks[0].title, backlog.tasks[0].criteria], ["Say “hi”", ["€ 5"]]);
  assert.deepEqual(backlog.ticked(["1"]), saved("x"));
});

test("tasks with no-break spaces are read, and a malformed checkbox gives a warning", () => {
  const pasted = (text) => text.replaceAll(" ", "\u00a0");
  assert.deepEqual(ids(pasted("### Task: a\n### Task: b\n")), ["a", "b"]);
  const backlog = parse(pasted("- [ ] one\n- [ ] two\n"));
  assert.equal(String(backlog.ticked(["two"])), pasted("- [ ] one\n- [x] two\n"));

  for (const line of [
    "-[ ] b",
    "- [] b",
    "- [ ]b",
    "• [ ] b",
    "\x1b[32m- [ ] b",
    "\u200b- [ ] b",
  ]) {
    assert.match(parse(`- [ ] a\n\n${line}\n`).warnings[0], /no task is read at line 3/, line);
  }
  assert.deepEqual(parse("- [ ] a\n- [](logo.png)\n").warnings, []);
  assert.match(parse("### Task: a\n\n###Task: b\n").warnings[0], /no task is read at line 3/);
});

test("a task is never added where an open fence would hide it", () => {
  assert.throws(
    () => parse("### Task 1: a\n```\ncode\n").withTask({ title: "b" }),
    /tasks\.md:1: a task that is added after the last one would not be read/,
  );
});

test("a task with no marker gets one", () => {
  const cases = [
    [
      "t.yaml",
      "tasks:\n  - title: a # mine\n\n  # Next.\n  - title: b\n",
      "tasks:\n  - title: a # mine\n    completed: true\n\n  # Next.\n  - title: b\n",
    ],
    [
      "t.yaml",
      "tasks:\n- title: a\n  notes: |\n    text\n",
      "tasks:\n- title: a\n  notes: |\n    text\n  completed: true\n",
    ],
    [
      "t.yaml",
      "tasks:\r  - title: a\r    completed: no\r",
      "tasks:\r  - title: a\r    completed: true\r",
    ],
    ["t.yaml", "tasks: [{ title: a }]", "tasks: [{ title: a, completed: true }]"],
    [
      "t.yaml",
      "tasks:\n  - title: a\n    completed:\n",
      "tasks:\n  - title: a\n    completed: true\n",
    ],
    [
      "p.json",
      '{"userStories": [{\n  "title": "a"\n}]}',
      '{"userStories": [{\n  "title": "a",\n  "passes": true\n}]}',
    ],
    ["p.md", "### Task 1: a\n\nText.\n", "### Task 1: a\n\n- [x] Done\n\n\nText.\n"],
  ];
  for (const [name, before, after] of cases) {
    assert.equal(
      parse(before, name)
        .ticked([ids(before, name)[0]])
        .toString(),
      after,
    );
  }
});

test("an id is the file's own, or a slug that holds when tasks are inserted", () => {
  const list =
    "- [ ] T001 [P] Set up\n- [ ] **US-7**: Log in\n- [ ] 3.1 Nest\n- [ ] S3 upload\n- [ ] 10 fixtures\n- [ ] Same\n- [ ] Same\n- [ ] 日本語\n";
  assert.deepEqual(ids(list), [
    "T001",
    "US-7",
    "3.1",
    "s3-upload",
    "10-fixtures",
    "same",
    "same-2",
    "日本語",
  ]);
  const long = (end) => `- [ ] ${"word ".repeat(20)}${end}\n`;
  assert.deepEqual(
    ids(`- [ ] New\n${long("a")}${list}${long("b")}`).slice(2),
    ids(list + long("b")),
  );
});

test("AGENTS.md is read despite variations in its layout", () => {
  const text = `# P
## About
Status: active
#### Task: first
**Description:** Do one thing.
More about it.
**Priority:** Low
**Success criteria:**
- [ ] It works,
  also twice
- **Speed**: it is quick
**Coach checks:** Look closely

---
### Task: second — The title
- **Description**: Do another.
- **Success criteria**:
  1. One
- **Files**: a.js
- **Depends on**: \`first\`
### Task: An old one
Status: Done
## Coach Configuration
Be strict.`;
  const { format, tasks } = parse(text, "AGENTS.md");
  assert.equal(format, "agents-md");
  assert.deepEqual(
    tasks.map(({ id, title, done, criteria, coachChecks, depends_on }) => [
      id,
      title,
      done,
      criteria,
      coachChecks,
      depends_on,
    ]),
    [
      [
        "first",
        "Do one thing.",
        false,
        ["It works, also twice", "**Speed**: it is quick"],
        ["Look closely"],
        [],
      ],
      ["second", "The title", false, ["One"], [], ["first"]],
      ["an-old-one", "An old one", true, [], [], []],
    ],
  );
  assert.match(tasks[1].description, /Do another[\s\S]*a\.js/);
  assert.deepEqual(
    parse(parse(text).withTask({ title: "A third", criteria: ["X"] }).bytes).tasks.at(-1).criteria,
    ["X"],
  );
});

test("a plan's checkboxes outside any task give a warning, and block no task", () => {
  const { tasks, warnings } = parse(
    "- [ ] Before\n### Task 1: a\n- [x] one\n## Later\n- [ ] After\n",
  );
  assert.deepEqual([tasks.length, tasks[0].done], [1, true]);
  assert.match(warnings[0], /"Before" \(line 1\), "After" \(line 5\)/);
});

function orderOf({ tasks }, parked) {
  const order = [];
  for (let task = nextTask(tasks, parked); task; task = nextTask(tasks, parked)) {
    order.push(task.id);
    task.done = true;
  }
  return order.join(" ");
}

test("the order is dependencies, then priority, then position; children come before their parent", () => {
  assert.equal(
    orderOf(
      parse(
        "- [ ] a\n  - [ ] b\n    - [ ] c\n- [x] d\n  - [ ] e\n- [ ] T001 f (depends on T002)\n- [ ] T002 g\n",
      ),
    ),
    "c b a T002 T001",
  );
  const tasks = [
    { id: 1, title: "x", status: "pending", priority: "low" },
    {
      id: 2,
      title: "x",
      status: "pending",
      priority: "high",
      dependencies: [1, 4],
      subtasks: [
        { id: 1, title: "x", dependencies: [2] },
        { id: 2, title: "x" },
      ],
    },
    { id: 3, title: "x", status: "pending", priority: "medium" },
    { id: 4, title: "x", status: "cancelled" },
  ];
  const read = () => parse(JSON.stringify({ tasks }), "tasks.json");
  assert.equal(orderOf(read()), "3 1 2.2 2.1 2");
  assert.equal(orderOf(read(), new Set(["1"])), "3");
});

test("a file with no task, a cycle, an unknown dependency and bad syntax are each named", () => {
  const faults = [
    ["a.md", "# Prose\n\n```\n- [ ] a\n```\n", /a.md: no task was found/],
    ["a.json", '{"userStories": []}', /no task was found/],
    [
      "a.json",
      '{"userStories": [\n{"title": "a"}\n{"title": "b"}]}',
      /a.json:3: malformed JSON: comma expected/,
    ],
    ["a.yaml", "tasks:\n  - title: a\n  - just text\n", /a.yaml:3: entry 2 of tasks has no title/],
    [
      "a.yaml",
      "tasks:\n  - { id: a, title: x }\n  - { id: b, title: x, depends_on: aa }\n",
      /a.yaml:3: task b depends on "aa"/,
    ],
    [
      "a.yaml",
      "tasks:\n  - { id: a, title: x, depends_on: b }\n  - { id: b, title: x, depends_on: a }\n",
      /a.yaml:2: .*cycle: a → b → a/,
    ],
  ];
  for (const [name, text, message] of faults) {
    assert.throws(() => checkDependencies(parse(text, name).tasks, name), message);
  }
});

test("proposals are ranked by weight times confidence; weak ones and near-duplicates go", () => {
  const proposals = [
    { title: "Polish", weight: 1, confidence: 0.7 },
    { title: "Fragile script", weight: 1.5, confidence: 0.7 },
    { title: "Login is broken", weight: 3, confidence: 1 },
    { title: "login is broken!", weight: 2, confidence: 1 },
    { title: "Add the CSV export", weight: 3, confidence: 1 },
  ];
  assert.deepEqual(
    selectProposals(proposals, [{ title: "Add CSV export" }]).map(({ title }) => title),
    ["Login is broken", "Fragile script"],
  );
});

test("every open task is either read or warned about", () => {
  assert.deepEqual(ids("- [ ] one\n- [ ] two\n\n## Task: notes\n"), ["one", "two"]);
  assert.deepEqual(ids("- [x] one\n\n## Task: notes\n"), ["one"]);
  assert.deepEqual(ids("### Task: a\n### Task 2: b\n### 🔧 Task: c\n"), ["a", "b", "c"]);
  assert.equal(ids("- [x] Strip <!-- from input\n- [ ] two\n- [ ] map a --> b\n").length, 3);
  assert.match(
    parse("- [ ] a\n- [~] b\n\n<summary>c</summary>\n- [ ] d\n").warnings[0],
    /no task is read at line 2, 5/,
  );
});

test("AGENTS.md keeps criteria and dependencies that are written loosely", () => {
  const text =
    "### Task: a\n**Depends on:** b (needs the schema)\n**Success criteria** (all):\n- One\n### Task: b\n**Dependencies:** express, zod\n### Success criteria\n- Two\n";
  assert.deepEqual(
    parse(text).tasks.map(({ criteria, depends_on }) => [criteria, depends_on]),
    [
      [["One"], ["b"]],
      [["Two"], []],
    ],
  );
});

test("two methods of one endpoint are not near-duplicates", () => {
  const titles = ["GET", "PUT", "PUT"].map((method) => ({
    title: `Implement ${method} /api/v1/items/:id`,
  }));
  assert.deepEqual(selectProposals(titles, []), titles.slice(0, 2));
});
