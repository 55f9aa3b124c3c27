import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";
import { buildProject, IMPLEMENTS, plan, STEP } from "../support/build-project.ts";
import { crashCampaign } from "../support/crash-campaign.ts";
import { project, until } from "../support/sandbox.ts";
import { reply } from "../support/verdicts.ts";

/** Goes on only once `count` agents are here at the same time. */
const waitForAgents = (count) =>
  `touch "$OUT/here-$$"; until [ $(ls "$OUT" | grep -c '^here-') -ge ${count} ]; do sleep 0.05; done`;
const promptHas = (text) => `grep -q '${text}' "$OUT/own-$$"`;

/** Calls side by side may get the same number, so each finds its prompt by its own id. */
function ownPrompts(p) {
  const script = `${p.base}/agent.sh`;
  p.write(
    script,
    p.read(script).replace("$OUT/prompt-$CALL", () => "$OUT/own-$$"),
  );
}

const parallel = (t, options) => {
  const p = backlogProject(t, {
    ...options,
    meta: { parallel: 3, timeout: "4m", ...options.meta },
  });
  ownPrompts(p);
  return p;
};
const prompts = (p) => p.sh('cat "$OUT"/own-*');

/** No checkout is still claimed, and no commit is still pinned. */
function assertTidy(p) {
  assert.deepEqual(
    [
      p.changes(),
      p.sh('find "$HOME" -name claim.json'),
      p.sh("git for-each-ref refs/trackloop/pinned"),
    ],
    ["", "", ""],
  );
}

test("log --follow shows each parallel task's output under its task", async (t) => {
  const player = `echo "at work on $TRACKLOOP_TASK"; ${waitForAgents(2)}; ready; await_go; ${WRITES_FILE}`;
  const p = parallel(t, { tasks: ["one", "two"], player });
  const run = p.start();
  await p.ready();
  const following = p.start("log", "--follow");
  await until(() => following.seen.stdout.split("at work").length === 3, "both Players' output");
  p.go();

  assert.equal((await run.done).code, 0);
  const { stdout } = await following.done;
  for (const task of ["one", "two"]) {
    assert.ok(stdout.includes(`${task}: player (scripted)\nat work on ${task}\n`), stdout);
  }
});

test("independent tasks run side by side, and a dependent one only on top of what it needs", async (t) => {
  const tasks = ["a", "b", "c"].map((id) => ({ id, title: id, completed: false }));
  const p = parallel(t, {
    files: {
      "tasks.yaml": JSON.stringify({
        tasks: [{ id: "z", title: "z", depends_on: ["a", "c"], completed: false }, ...tasks],
      }),
    },
    meta: { backlog: "tasks.yaml", checks: ["test -e node_modules/dep"], parallel: undefined },
    player: `${waitForAgents(3)}\n[ $TRACKLOOP_TASK != z ] || cat a.txt c.txt || exit 1\n${WRITES_FILE}`,
  });
  p.write("node_modules/dep", "");
  const { stderr } = await p.loop(0, "--parallel", "3");
  assert.deepEqual(
    [p.subjects().toSorted(), p.state()],
    [["a", "b", "c", "z"], "done/completed/4"],
  );
  for (const back of [0, 1, 2, 3]) assert.equal(p.filesIn(`HEAD~${back}`).length, 2);
  assert.match(stderr, /^\[b\] +player: asking/m);
  assert.match(p.history("iter-001"), /history\/lanes\/.*iter-001\.md[\s\S]*You are the Player/);
  assert.equal((await p.loop(0, "export", "--format", "sft")).stdout.trim().split("\n").length, 4);
  assertTidy(p);
});

test("two changes that pass alone and fail together never both land", async (t) => {
  const p = parallel(t, {
    tasks: ["a", "b"],
    meta: { checks: ["! ls a.txt b.txt"], max_attempts: 2 },
    player: `${waitForAgents(2)}\n${WRITES_FILE}`,
  });
  await p.loop(3);
  assert.deepEqual([p.subjects().length, p.read("PRD.md").match(/\[x\]/g).length], [1, 1]);
  assert.match(prompts(p), /fails together with what has landed since/);
  assertTidy(p);
  p.sh(p.meta().parked[0].restore);
  assert.ok(p.exists("a.txt") && p.exists("b.txt"));
});

test("a conflict goes back to its Player, whose markers cannot land, and edits that merge need nobody", async (t) => {
  const p = parallel(t, {
    tasks: ["a", "b", "c"],
    files: { list: "top\n1\n2\n3\n4\n5\nend\n" },
    player: `${waitForAgents(3)}
if ${promptHas("still hold conflict markers")}; then sed -i '/^[<=>]\\{7\\}/d' list
elif ${promptHas("conflicts with what has landed")}; then :
elif [ $TRACKLOOP_TASK = c ]; then sed -i s/end/c/ list
else sed -i "s/top/$TRACKLOOP_TASK/" list; fi; say DONE`,
  });
  await p.loop(0);
  assert.match(p.read("list"), /^(a\nb|b\na)\n1\n2\n3\n4\n5\nc\n$/);
  assert.equal(p.calls().filter((role) => role === "player").length, 5);
  assertTidy(p);
});

test("a blocked task and a refused one are parked, the others land, and an answer reaches its task", async (t) => {
  const p = parallel(t, {
    tasks: ["a", "b", "c"],
    meta: { max_attempts: 1 },
    player: `if [ $TRACKLOOP_TASK = a ] && ! ${promptHas("Use red")}; then say BLOCKED Which colour; else ${WRITES_FILE}; fi`,
    coach: `if [ $TRACKLOOP_TASK = b ] && [ ! -e "$OUT/go" ]; then ${refuse("FIX")} else ${approve()} fi`,
  });
  await p.loop(7);
  assert.deepEqual(
    [
      p.subjects(),
      p
        .meta()
        .parked.map(({ task }) => task)
        .toSorted(),
    ],
    [["c"], ["a", "b"]],
  );
  assertTidy(p);
  p.go();
  await p.loop(0, "resume", "Use red");
  assert.equal(p.subjects().length, 3);
});

test("after an interruption, even a run with no --parallel finishes the parallel work", async (t) => {
  const p = parallel(t, {
    tasks: ["a", "b"],
    meta: { parallel: undefined },
    player: `echo once >> $TRACKLOOP_TASK.txt; ${waitForAgents(2)}; ready; await_go; say DONE`,
  });
  const run = p.start("--parallel", "2");
  await p.ready();
  assert.match((await p.loop(0, "stop", "--now")).stdout, /^Stopped t\./);
  assert.equal((await run.done).code, 8);
  assert.equal(p.read("PRD.md"), "- [ ] a\n- [ ] b\n");
  p.go();
  await p.runner(0);
  await p.loop(0);
  assert.deepEqual([p.read("a.txt"), p.read("b.txt")], ["once\nonce\n", "once\nonce\n"]);
  assertTidy(p);
});

test("the user's file is never overwritten by a landing, and an agent cannot change the track's checks", async (t) => {
  const p = parallel(t, {
    tasks: ["a"],
    meta: { checks: ["true"] },
    player: `echo 'id: t' > "$TRACKLOOP_TRACK_DIR/meta.yaml"; ${WRITES_FILE}`,
  });
  p.write("a.txt", "mine\n");
  assert.match((await p.loop(7)).stdout, /would overwrite your uncommitted a\.txt/);
  assert.deepEqual([p.read("a.txt"), p.meta().checks], ["mine\n", ["true"]]);
  p.sh("rm a.txt");
  await p.loop(0, "resume");
  assert.deepEqual([p.subjects(), p.calls()], [["a"], ["player", "coach"]]);
});

test("a task that is removed while it runs is saved, and an ignored file in a landing's way stops it", async (t) => {
  const p = parallel(t, {
    tasks: ["a", "b"],
    files: { ".gitignore": "b.txt\n" },
    player: `${waitForAgents(2)}; ready; await_go; : > .gitignore; ${WRITES_FILE}`,
  });
  p.write("b.txt", "mine\n");
  const run = p.start();
  await p.ready();
  p.write("PRD.md", "- [ ] b\n");
  p.go();
  const { code, all } = await run.done;
  assert.deepEqual([code, p.subjects(), p.read("b.txt")], [7, [], "mine\n"], all);
  assert.match(all, /would overwrite your uncommitted b\.txt/);
  p.sh("mv b.txt mine.txt");
  await p.loop(0, "resume");
  assert.deepEqual([p.subjects(), p.calls().length], [["b"], 3]);

  p.sh(/git restore --overlay \S+ -- :\//.exec(all)[0]);
  assert.ok(p.exists("a.txt"));
});

test("parallel tasks share one budget, and the track's total is all that was reported", async (t) => {
  const result = (text) =>
    `echo '${JSON.stringify({ type: "result", subtype: "success", result: text, total_cost_usd: 1, usage: { input_tokens: 1, output_tokens: 1 } })}'`;
  const p = parallel(t, {
    tasks: ["a", "b", "c", "d"],
    meta: { parallel: 2 },
    player: `${waitForAgents(2)}; touch $TRACKLOOP_TASK.txt; ${result("STATUS: DONE")}`,
    coach: result(/\{.*\}/.exec(approve())[0]),
  });
  p.write(
    "tracks.yaml",
    p.read("tracks.yaml").replace("    command:", "    type: claude\n    command:"),
  );
  await p.loop(8, "--budget-usd", "2");
  assert.ok(p.calls().length <= 3, p.calls().join());
  assert.equal(p.meta().spent.usd, p.calls().length);
  await p.loop(0);
  assert.deepEqual([p.meta().spent.usd, p.calls().length], [8, 8]);
});

test("SIGKILL at seeded instants of a parallel run lands each task once, and frees every checkout", async (t) => {
  await crashCampaign(t, {
    kills: 20,
    seed: 9,

    setUp: (each) =>
      parallel(each, {
        tasks: ["a", "b", "c"],
        files: { list: "a\n1\n2\n3\n4\nb\n5\n6\n7\n8\nc\n" },
        meta: { checks: ["true"] },
        player:
          'sed -i "s/^$TRACKLOOP_TASK$/$TRACKLOOP_TASK!/" list; echo x > $TRACKLOOP_TASK.txt; say DONE',
      }),
    hasBegun: (p) => p.exists(".loop"),
    afterKill(p) {
      for (const [, task] of p.read("PRD.md").matchAll(/\[x\] (\w)/g)) {
        assert.ok(p.subjects().includes(task));
      }
    },
    afterRerun(p) {
      assert.deepEqual(
        [p.subjects().toSorted(), p.read("list").match(/!/g).length, p.sh("git ls-files '?.txt'")],
        [["a", "b", "c"], 3, "a.txt\nb.txt\nc.txt"],
      );
      assertTidy(p);
    },
  });
});

test("a plan's independent steps run side by side, on the earlier waves' work, and are checked together", async (t) => {
  const later = ["one", "two"].map((id) => ({
    id,
    owns: [`${id}.md`],
    depends_on: ["lib"],
    check: "node --test",
  }));
  const p = buildProject(t, {
    meta: { timeout: "4m" },
    roles: {
      planner: reply(plan({ steps: [STEP, ...later] })),
      implementer: `step=$(sed -n 's/^Step \\(.*\\) of the plan.*/\\1/p' "$OUT/own-$$")
if [ $step = lib ]; then ${IMPLEMENTS}
else ${waitForAgents(2)}; cat src/twice.js > $step.md; touch stray; fi`,
    },
  });
  ownPrompts(p);
  await p.loop(0, "--parallel", "2");
  assert.deepEqual(
    [p.commits(), p.filesIn("HEAD"), p.read("two.md")],
    [1, ["one.md", "src/twice.js", "test/twice.test.js", "two.md"], p.read("src/twice.js")],
  );
  assertTidy(p);
});

test("--all runs the active tracks side by side, and exits with the first failure in the registry's order", async (t) => {
  const ids = ["t", "capped", "failing", "finished"];
  const files = Object.fromEntries(
    ids.slice(1).flatMap((id) => [
      [
        `tracks/${id}/meta.yaml`,
        `id: ${id}\nmax_iterations: 1\nstatus: ${id === "finished" ? "done" : "active"}\n`,
      ],
      [`tracks/${id}/current.md`, "Goal.\n"],
    ]),
  );
  const afterFailing =
    "until grep -q '^status: error' tracks/failing/meta.yaml; do sleep 0.05; done";
  const p = project(t, {
    files,
    registry: { tracks: ids, timeout: "4m" },
    agent: `${waitForAgents(3)}; draft
case $TRACKLOOP_TRACK in t) say DONE;; capped) ${afterFailing}; say CONTINUE;; *) exit 1;; esac`,
  });
  assert.deepEqual(
    (await p.json(2, "--all", "--parallel", "3")).tracks.map(
      ({ id, exit_code }) => `${id} ${exit_code}`,
    ),
    ["t 0", "capped 2", "failing 4"],
  );
  await until(() => p.survivors().length === 0, "every process to end");
});
