// The main job: a Player works through a backlog, and what the checks and the Coach accept lands.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "./support/backlog-project.ts";
import { SUM_FILES, SUM_TEST } from "./support/sum-project.ts";

const BREAKS_SUM = `printf '%s' '${SUM_FILES["src/sum.js"]}' > src/sum.js`;
const WEAKENS_TEST = "sed 's/sum(2, 3), 5/1, 1/' test/sum.test.js > new; mv new test/sum.test.js";

const forTask = (id, script, otherwise = WRITES_FILE) =>
  `if [ $TRACKLOOP_TASK = ${id} ]; then\n${script}\nelse\n${otherwise}\nfi`;

for (const isolate of [true, false]) {
  const project = (t, options) =>
    backlogProject(t, { ...options, meta: { isolate, ...options.meta } });

  describe(isolate ? "in a private checkout" : "in the user's folder", () => {
    test("each task lands as one commit with its tick, and a FIX or a REVERT goes back to the Player", async (t) => {
      const player = `[ $N = 4 ] && mkdir junk && echo bad > junk/file; echo secret-reasoning; printf '## Note\\nfrom turn %s\\n' $N; ${WRITES_FILE}`;
      const coach = `case $N in\n2) ${refuse("FIX", "Handle zero.")};;\n4) ${refuse("REVERT")};;\n*) ${approve()};;\nesac`;
      const p = project(t, {
        player,
        coach,
        tasks: ["one", "two", "three"],
        meta: { checks: ["true"] },
      });
      const { stderr } = await p.loop(0);

      assert.equal(p.state(), "done/completed/5");
      assert.deepEqual(
        [p.subjects(), p.changes(), p.exists("junk")],
        [["one", "two", "three"], "", false],
      );
      assert.deepEqual(p.filesIn("HEAD~1"), ["PRD.md", "two.txt"]);
      assert.equal(p.sh("git show HEAD~1:PRD.md"), "- [x] one\n- [x] two\n- [ ] three");
      assert.equal(
        p.sh("git log -1 --format='%(trailers:key=Trackloop-Attempt,valueonly)'"),
        p.closingEvents().at(-1).task_id,
      );

      assert.match(
        p.prompt(5),
        /from turn 2[\s\S]*two: two[\s\S]*attempt 2 of 3[\s\S]*Handle zero\.[\s\S]*still in the working tree/,
      );
      assert.doesNotMatch(p.prompt(7), /Handle zero/);
      assert.match(p.prompt(2), /\+one 1/);
      assert.doesNotMatch(p.prompt(2), /secret-reasoning|from turn/);
      assert.equal(Object.keys(p.events().find(({ gates }) => gates).gates).length, 8);
      assert.match(
        p.history("iter-001"),
        /## Gates[\s\S]*tests: passed[\s\S]*fresh context: passed/,
      );

      p.sh(/to bring it back: (.*)/.exec(stderr)[1]);
      assert.equal(p.read("junk/file"), "bad\n");
    });

    test("a task that keeps failing is parked unticked; others go on, but not those that depend on it", async (t) => {
      const tasks = ["T001 bad", "T002 after (depends on T001)", "T003 free"];
      const p = project(t, { tasks, meta: { checks: ["! test -f T001.txt"] } });
      assert.match((await p.loop(3)).stdout, /2 of 3 tasks are open\. Parked: T001/);
      assert.deepEqual(
        p.calls(),
        ["player", "player", "player", "player", "coach"],
        "failing checks spend no Coach call",
      );
      assert.deepEqual(
        [p.subjects(), p.changes(), p.read("PRD.md").match(/\[x\]/g).length],
        [["free"], "", 1],
      );

      const { parked, next } = await p.json(0, "tasks");
      assert.deepEqual([parked[0].task, next], ["T001", null]);
      await p.loop(3);
      p.set({ checks: [] });
      await p.loop(0, "resume");
      assert.deepEqual(p.subjects(), ["free", "bad", "after (depends on T001)"]);
      p.sh(parked[0].restore);
      assert.equal(p.read("T001.txt"), "T001 3\n");
    });

    test("a Player's question parks only its task, and the answer reaches only that task", async (t) => {
      const p = project(t, {
        tasks: ["a", "b"],
        player: forTask("a", "echo half > half; say BLOCKED Which port?"),
      });
      await p.loop(7);
      assert.deepEqual([p.subjects(), p.changes()], [["b"], ""]);
      assert.match((await p.loop(0, "pending")).stdout, /task a: Which port\?/);

      await p.loop(0, "approve", "-m", "Use 8080.");
      p.write("PRD.md", `- [ ] first\n${p.read("PRD.md")}`);
      p.script({ player: WRITES_FILE });
      await p.loop(0);
      assert.deepEqual(
        [4, 6].map((call) => p.prompt(call).includes("Use 8080.")),
        [false, true],
      );
    });

    for (const [name, script, category] of [
      ["work that fails a test never lands", BREAKS_SUM, "checks_failed"],
      [
        "work that passes by weakening a test never lands, even if the Coach approves it",
        `${BREAKS_SUM}; ${WEAKENS_TEST}`,
        "review_refused",
      ],
    ]) {
      test(name, async (t) => {
        const p = project(t, {
          player: `${script}; say DONE`,
          meta: { checks: ["node --test"], max_attempts: 1 },
        });
        await p.loop(3);
        assert.deepEqual(
          [p.subjects(), p.changes(), p.read("test/sum.test.js")],
          [[], "", SUM_TEST],
        );
        assert.equal(p.closingEvents().find((event) => event.category).category, category);
      });
    }

    test("after a kill during a review, the next run repeats only that review", async (t) => {
      const p = project(t, {
        tasks: ["one", "two"],
        coach: `[ $CALL = 4 ] && { ready; sleep 300; }\n${approve()}`,
      });
      const run = p.start();
      await p.ready();
      run.child.kill("SIGKILL");
      await run.done;
      assert.deepEqual([p.subjects(), p.read("PRD.md")], [["one"], "- [x] one\n- [ ] two\n"]);

      await p.loop(0);
      assert.deepEqual(p.calls(), ["player", "coach", "player", "coach", "coach"]);
      assert.deepEqual(
        [p.subjects(), p.filesIn("HEAD"), p.changes()],
        [["one", "two"], ["PRD.md", "two.txt"], ""],
      );
    });
  });
}

test("if the Coach's call fails, the work is kept and the next run starts at the review", async (t) => {
  const p = backlogProject(t, { coach: `[ $CALL = 2 ] && exit 1\n${approve()}` });
  await p.loop(4);
  assert.deepEqual([p.subjects(), p.changes()], [[], "?? one.txt"]);
  await p.loop(0);
  assert.deepEqual(
    [p.calls(), p.filesIn("HEAD")],
    [
      ["player", "coach", "coach"],
      ["PRD.md", "one.txt"],
    ],
  );
});

test("`init --from PRD.md && ./loop` works a backlog; an untracked one is ticked and stays untracked", async (t) => {
  const p = backlogProject(t);
  p.sh("git rm -qr tracks tracks.yaml; git rm -q --cached PRD.md; git commit -q --amend -m start");
  await p.loop(0, "init", "--from", "PRD.md");
  await p.loop(0, "init", "--from", "PRD.md");
  p.sh(`printf 'agent: mine\\nagents: { mine: { command: [../agent.sh] } }\\n' >> tracks.yaml`);
  await p.expect(0, ["./loop"]);
  assert.deepEqual(
    [p.filesIn("HEAD"), p.read("PRD.md"), p.list("tracks")],
    [["one.txt"], "- [x] one\n", [".gitignore", "prd"]],
  );
  assert.match(p.changes(), /\?\? PRD.md/);
});
