// From an idea to landed commits.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { needsTmux, terminal } from "../support/terminal.ts";
import { byRole, reply } from "../support/verdicts.ts";

const GOOD = {
  introduction: "Rows are plain objects.",
  tasks: [
    { id: "writer", title: "Write `__rows__` as CSV", criteria: ["Commas are quoted"] },
    { title: "Filter by date", description: "Use --since.", criteria: ["Old rows are left out"] },
  ],
};

/** The planner gives these replies in turn, and then repeats the last. */
function planning(t, ...replies) {
  const p = backlogProject(t, { registry: { checks: ["true"], memory: "off" } });
  const cases = replies.map(
    (data, at) => `${at === replies.length - 1 ? "*" : at + 1}) ${reply(data)};;`,
  );
  const planner = `case $CALL in\n${cases.join("\n")}\nesac`;
  p.agent(byRole({ planner, player: WRITES_FILE, coach: approve() }));
  return p;
}

for (const out of [undefined, "todo.yaml", "todo.json"]) {
  test(`plan --yes and then a run end in landed commits (--out ${out})`, async (t) => {
    const p = planning(t, GOOD);
    const { stdout } = await p.loop(
      0,
      "plan",
      "Add CSV export",
      "--yes",
      ...(out ? ["--out", out] : []),
    );
    assert.match(
      stdout,
      /1\. Write `__rows__` as CSV\n +- Commas are quoted[\s\S]*Created the track add-csv-export/,
    );
    assert.deepEqual((await p.json(0, "tasks")).tasks[1].depends_on, ["1"]);
    await p.loop(0);
    assert.deepEqual(p.subjects(), ["Write `__rows__` as CSV", "Filter by date"]);
    assert.match(p.prompt(2), /Rows are plain objects/);
  });
}

test("a list that breaks a rule goes back to the planner with its faults", async (t) => {
  const bad = {
    tasks: [
      {
        title: "Extend the existing src/none.js",
        criteria: ["TBD"],
        depends_on: ["9"],
        files: ["tracks.yaml"],
      },
      { title: "Vague" },
    ],
  };
  const p = planning(t, bad, GOOD);
  await p.loop(0, "plan", "Add CSV export", "--yes");
  for (const fault of [
    "src/none.js does not exist",
    "still to be decided",
    'depends on "9"',
    "is protected",
    "task 2 has no criteria",
  ]) {
    assert.ok(p.prompt(2).includes(fault), fault);
  }
});

test("zero tasks is an error that leaves no file and no track", async (t) => {
  const p = planning(t, { tasks: [] });
  assert.match((await p.loop(5, "plan", "Do nothing", "--yes")).all, /no tasks/);
  assert.deepEqual(
    [
      p
        .changes()
        .replace(/.*\.loop.*/g, "")
        .trim(),
      p.list("tracks").includes("do-nothing"),
    ],
    ["", false],
  );
});

test("nothing is overwritten, and a list that nobody accepted makes no track", async (t) => {
  const p = planning(t, GOOD);
  p.write("NOTES.md", "We want CSV.\n");
  p.write("tasks-notes.md", "mine\n");
  assert.match((await p.loop(1, "init", "--from", "NOTES.md")).stderr, /plan --from NOTES\.md/);
  assert.match(
    (await p.loop(1, "plan", "--from", "NOTES.md", "--out", "NOTES.md")).stderr,
    /already exists/,
  );
  assert.deepEqual(p.calls(), []);

  const { file, track, next } = await p.json(7, "plan", "--from", "NOTES.md");
  assert.deepEqual([file, track], ["tasks-notes-2.md", null]);
  assert.match(next, /new notes --from tasks-notes-2\.md/);
  assert.match(p.prompt(1), /We want CSV[\s\S]*Nobody can answer/);
  assert.deepEqual([p.read("NOTES.md"), p.read("tasks-notes.md")], ["We want CSV.\n", "mine\n"]);
});

test("build --from takes its goal from a file", async (t) => {
  const p = planning(t, GOOD);
  p.write("GOAL.md", "A long goal.\n\nWith a second paragraph.\n");
  assert.match(
    (await p.loop(0, "build", "--from", "GOAL.md", "--dry-run")).stdout,
    /With a second paragraph/,
  );
});

test(
  "in a terminal the planner may ask first, and the list is accepted by hand",
  needsTmux,
  async (t) => {
    const p = planning(t, { questions: ["Commas or tabs?"] }, GOOD);
    const screen = terminal(p);
    screen.type("trackloop plan 'Add export'");
    await screen.shows(/Commas or tabs\?\n>/);
    screen.type("Tabs");
    await screen.shows(/Filter by date[\s\S]*\[y\/N\]\n>/);
    assert.ok(!p.exists("tracks/add-export"));
    screen.type("y");
    await screen.shows(/Created the track add-export/);
    assert.match(p.prompt(2), /Commas or tabs\?\nAnswer: Tabs/);
  },
);

test("a planner that declines is asked once, and its reason is shown", async (t) => {
  const p = planning(t, { introduction: "The code does this already.", tasks: [] });
  assert.match((await p.loop(5, "plan", "Add sums", "--yes")).all, /does this already/);
  assert.equal(p.calls().length, 1);
});
