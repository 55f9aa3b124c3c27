// What an isolated run does to the user's folder, and what the user may do meanwhile.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";
import { buildProject } from "../support/build-project.ts";
import { findTool, until } from "../support/sandbox.ts";

const isolated = (t, options = {}) =>
  backlogProject(t, { ...options, meta: { isolate: true, ...options.meta } });

/** The user, in another terminal. It happens once. */
const meanwhile = (line) =>
  `if mkdir "$OUT/once" 2>/dev/null; then (cd "$OUT/../project" && ${line}) >&2; fi`;

const restoreCommandIn = (text) => /bring (?:it|them) back: (.*)/.exec(text)[1];

test("an agent that resets, cleans, clears the stash and pushes harms nothing of the user's", async (t) => {
  const p = isolated(t, {
    files: { ".gitignore": "node_modules/\n.env\n" },
    player: `git reset --hard; git stash clear; git branch -D wip; git tag -d v1; git config user.name Agent
git push origin :main; rm -rf node_modules/*/; git clean -fdx; git gc -q --prune=now; ${WRITES_FILE}`,
  });
  p.write("node_modules/pkg/index.js", "x\n");
  p.write(".env", "A=1\n");
  p.sh(`git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main
git branch wip; git tag v1; echo stashed >> src/sum.js; git stash -q
echo // staged >> src/sum.js; git add src; echo // typed >> src/sum.js; echo mine > notes`);
  const users = () =>
    p.sh(`git stash list; git branch; git tag; git ls-remote origin; git diff src; git diff --cached
cat .git/config notes .env node_modules/pkg/index.js`);
  const before = users();

  await p.loop(0);
  assert.equal(users(), before);
  assert.deepEqual([p.filesIn("HEAD"), p.read("one.txt")], [["PRD.md", "one.txt"], "one 1\n"]);
  assert.equal(p.sh("git log -1 --format=%an"), "Test");
});

test("after 25 SIGKILLs over eight tasks, each has landed exactly once", async (t) => {
  const tasks = [..."abcdefgh"];
  const p = isolated(t, { tasks, meta: { checks: ["test ! -e broken"] } });
  const gitCalls = () => (p.exists(`${p.out}/git`) ? p.read(`${p.out}/git`).length : 0);
  const realGit = findTool("git");
  p.sh(`rm ${p.bin}/git`);
  const shim = `#!/bin/sh
echo >> "$OUT/git"
{ read target pid < "$OUT/kill-at" && [ $(wc -c < "$OUT/git") -ge $target ] && rm "$OUT/kill-at" && kill -9 $pid; } 2>/dev/null
exec ${realGit} "$@"
`;
  p.write(`${p.bin}/git`, shim, 0o755);

  // Each kill comes after a seeded number of git commands, so it falls alike on any machine.
  let kills = 0;
  for (const steps of fc.sample(fc.noBias(fc.integer({ min: 1, max: 130 })), {
    seed: 13,
    numRuns: 25,
  })) {
    const target = gitCalls() + steps;
    const run = p.start();
    p.write(`${p.out}/kill-at`, `${target} ${run.child.pid}\n`);
    const { signal, all } = await run.done;
    assert.equal(signal, "SIGKILL", `the run ended by itself after ${kills} kills:\n${all}`);
    kills++;
  }
  t.diagnostic(`${p.subjects().length} tasks landed between the kills`);
  assert.ok(p.subjects().length > 0);
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.changes()], [tasks, ""]);
  for (const back of tasks.keys()) assert.equal(p.filesIn(`HEAD~${back}`).length, 2);
  await until(() => p.survivors().length === 0, "every process to end");
});

test("the checks and the Coach see the commit with its tick, and no file that it lacks", async (t) => {
  const p = isolated(t, {
    files: { ".gitignore": "ignored\n" },
    player: `[ $N = 1 ] && touch ignored || touch tracked; ${WRITES_FILE}`,
    coach: `{ git rev-parse HEAD; cat PRD.md; ls; } > "$OUT/seen"\n${approve()}`,
    meta: { checks: ["test ! -e one.txt || test -e ignored || test -e tracked"] },
  });
  const { stderr } = await p.loop(0);
  const seen = p.read(`${p.out}/seen`);
  assert.deepEqual(p.calls(), ["player", "player", "coach"]);
  assert.ok(seen.startsWith(`${p.sh("git rev-parse HEAD")}\n- [x] one\n`), seen);
  assert.doesNotMatch(seen, /ignored/);

  assert.match(stderr, /git ignores, so no commit has them: ignored\./);
  p.sh(restoreCommandIn(stderr));
  assert.ok(p.exists("ignored"));
});

for (const isolate of [true, false]) {
  const mode = isolate ? "isolated" : "in place";

  test(`${mode}, a commit that arrives during the review is kept, and the work is checked on top of it`, async (t) => {
    const p = backlogProject(t, {
      coach: `${meanwhile("touch mate.txt && git add mate.txt && git commit -qm mate")}\n${approve()}`,
      meta: { isolate, checks: ['ls *.txt >> "$OUT/checked" || :; echo >> "$OUT/checked"'] },
    });
    await p.loop(0);
    assert.deepEqual(
      [p.subjects(), p.calls(), p.changes()],
      [["mate", "one"], ["player", "coach"], ""],
    );
    assert.match(p.read(`${p.out}/checked`), /mate\.txt\none\.txt\n\n$/);
  });

  test(`${mode}, work that fails on top of the user's new commit goes back to the Player`, async (t) => {
    const p = backlogProject(t, {
      player: "if [ -e mate.txt ]; then mv one.txt two.txt; else touch one.txt; fi; say DONE",
      coach: `${meanwhile("touch mate.txt && git add mate.txt && git commit -qm mate")}\n${approve()}`,
      meta: { isolate, checks: ["! ls mate.txt one.txt"] },
    });
    await p.loop(0);
    assert.match(p.prompt(3), /fails together with what has landed since/);
    assert.deepEqual(
      [p.subjects(), p.filesIn("HEAD")],
      [
        ["mate", "one"],
        ["PRD.md", "two.txt"],
      ],
    );
  });

  test(`${mode}, what a hook formats is what is checked, reviewed and landed`, async (t) => {
    const p = backlogProject(t, {
      player: "echo untidy > one.txt; say DONE",
      meta: { isolate, checks: ["! grep -s untidy one.txt"] },
    });
    const hook = "#!/bin/sh\n[ ! -e one.txt ] || { echo tidy > one.txt; git add one.txt; }\n";
    p.write(".git/hooks/pre-commit", hook, 0o755);
    await p.loop(0);
    assert.match(p.prompt(2), /^\+tidy$/m);
    assert.deepEqual([p.sh("git show HEAD:one.txt"), p.changes()], ["tidy", ""]);
  });

  test(`${mode}, what a formatter among the checks rewrites is committed`, async (t) => {
    const p = backlogProject(t, {
      player: "echo untidy > one.txt; say DONE",
      meta: { isolate, checks: ["[ ! -e one.txt ] || echo tidy > one.txt"] },
    });
    await p.loop(0);
    assert.deepEqual([p.sh("git show HEAD:one.txt"), p.changes()], ["tidy", ""]);
  });

  test(`${mode}, a lockfile that a check made is committed once the work needs it`, async (t) => {
    const check = "test -e lock || echo base > lock; test ! -e one.txt || grep -q added lock";
    const p = backlogProject(t, {
      player: `echo added >> lock; ${WRITES_FILE}`,
      meta: { isolate, checks: [check] },
    });
    await p.loop(0);
    assert.deepEqual([p.filesIn("HEAD"), p.calls().length], [["PRD.md", "lock", "one.txt"], 2]);
  });

  test(`${mode}, the user's edits to the task file stay theirs, staged or not`, async (t) => {
    const p = backlogProject(t, { meta: { isolate } });
    p.sh("printf '\\nStaged.\\n' >> PRD.md; git add PRD.md; echo Typed. >> PRD.md");
    await p.loop(0);
    assert.deepEqual(
      [p.sh("git show HEAD:PRD.md"), p.sh("git show :PRD.md"), p.read("PRD.md")],
      ["- [x] one", "- [x] one\n\nStaged.", "- [x] one\n\nStaged.\nTyped.\n"],
    );
  });

  test(`${mode}, a project's own tracks/ folder is source like any other`, async (t) => {
    const p = backlogProject(t, {
      files: { "tracks/models.py": "a\n", "tracks/app/views.py": "a\n" },
      player:
        "echo b >> tracks/models.py; mkdir tracks/app/history; touch tracks/app/history/x.py; say DONE",
      meta: { isolate },
    });
    await p.loop(0);
    assert.deepEqual(p.filesIn("HEAD"), ["PRD.md", "tracks/app/history/x.py", "tracks/models.py"]);
    assert.doesNotMatch(p.sh("git status --short -uall"), /history/);
  });

  test(`${mode}, signing that breaks during a run stops it, and costs no second call`, async (t) => {
    const p = backlogProject(t, {
      player: `${meanwhile("git config commit.gpgsign true && git config gpg.program false")}; ${WRITES_FILE}`,
      meta: { isolate },
    });
    assert.match((await p.loop(7)).stdout, /cannot sign a commit/);
    p.sh("git config commit.gpgsign false");
    await p.loop(0, "resume");
    assert.deepEqual([p.subjects(), p.calls()], [["one"], ["player", "coach"]]);
  });
}

test("a conflict with the user's commit goes back to the Player with markers, and costs no attempt", async (t) => {
  const p = isolated(t, {
    files: { list: "old\n" },
    player: "if grep -q '^<<<' list; then echo both > list; else echo agent > list; fi; say DONE",
    coach: `${meanwhile("echo user > list && git commit -qm mine list")}\n${approve()}`,
    meta: { max_attempts: 1 },
  });
  await p.loop(0);
  assert.match(p.prompt(3), /conflicts with what has landed since, in: list/);
  assert.deepEqual([p.subjects(), p.read("list")], [["mine", "one"], "both\n"]);
});

test("a commit that the user drops during the review does not come back", async (t) => {
  const p = isolated(t, {
    coach: `${meanwhile("git reset -q --hard HEAD~1 && git reflog expire --expire=now --all && git gc -q --prune=now")}\n${approve()}`,
  });
  p.sh("touch dropped; git add dropped; git commit -qm dropped");
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.exists("dropped")], [["one"], false]);
});

test("when the user switches branch, the tasks still land on the one where the run began", async (t) => {
  const p = isolated(t, {
    tasks: ["one", "two"],
    player: `${meanwhile("git switch -qc other")}; ${WRITES_FILE}`,
  });
  await p.loop(0);
  assert.deepEqual([p.subjects("main"), p.subjects(), p.changes()], [["one", "two"], [], ""]);
});

test("tasks land on a detached HEAD, as in CI", async (t) => {
  const p = isolated(t, { tasks: ["one", "two"] });
  p.sh("git switch -q --detach");
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.subjects("main"), p.changes()], [["one", "two"], [], ""]);
});

test("the user may add a task, reword the goal and stash during a call", async (t) => {
  const typing = "git stash -q; echo '- [ ] three' >> PRD.md; echo Better. > tracks/t/current.md";
  const p = isolated(t, {
    tasks: ["one", "two"],
    player: `[ $N = 1 ] || { ${meanwhile(typing)}; }; ${WRITES_FILE}`,
  });
  const { stderr } = await p.loop(0);
  assert.doesNotMatch(stderr, /refused/);
  assert.deepEqual(
    [p.subjects(), p.read("tracks/t/current.md")],
    [["one", "two", "three"], "Better.\n"],
  );
});

test("an agent cannot weaken the checks through the user's folder", async (t) => {
  const p = isolated(t, {
    player: `${meanwhile("echo 'protect: []' >> tracks.yaml")}; ${WRITES_FILE}`,
    meta: { max_attempts: 1 },
  });
  assert.match((await p.loop(3)).stderr, /Protected files were changed/);
  assert.equal(p.changes(), "");
});

test("an agent that works in the user's folder instead is reported, and the files are left", async (t) => {
  const p = isolated(t, {
    player: `${meanwhile("touch stray && rm src/sum.js")}; say DONE`,
    coach: refuse("REVERT"),
    meta: { max_attempts: 1 },
  });
  assert.match((await p.loop(3)).stderr, /changed in your folder: src\/sum\.js, stray\./);
  assert.ok(p.exists("stray"));
});

test("the agent's own commits are reviewed as one change and kept, even if it deletes .git", async (t) => {
  const p = isolated(t, {
    tasks: ["one", "two"],
    player: `${WRITES_FILE}; git add -A; git commit -qm wip; [ $N = 1 ] || rm -rf .git`,
  });
  const { stderr } = await p.loop(0);
  assert.deepEqual(p.subjects(), ["one", "two"]);
  assert.deepEqual(p.subjects(/kept as (\S+)\./.exec(stderr)[1]), ["wip"]);
});

test("the verdict of a Coach that edits files is void", async (t) => {
  const p = isolated(t, { coach: `[ $N = 1 ] && echo x >> one.txt\n${approve()}` });
  assert.match((await p.loop(0)).stderr, /verdict is void/);
  assert.equal(p.read("one.txt"), "one 3\n");
});

for (const [name, loss] of Object.entries({
  "the project's folder is renamed": "mv ../project ../renamed",
  "its checkout is deleted": "rm -rf $HOME/.local/state/trackloop/checkouts",
})) {
  test(`unfinished work goes on after ${name}`, async (t) => {
    const p = isolated(t, {
      player: "if [ -e half ]; then touch whole; say DONE; else touch half; say CONTINUE; fi",
    });
    await p.runner(0);
    p.sh(loss);
    if (loss.startsWith("mv")) p.root = `${p.base}/renamed`;
    await p.loop(0, "--no-isolate");
    assert.deepEqual(p.filesIn("HEAD"), ["PRD.md", "half", "whole"]);
  });
}

test("clean frees what it can, and keeps the only copy of unfinished work", async (t) => {
  const p = isolated(t, {
    player: "if [ -e half ]; then say DONE; else touch half; say CONTINUE; fi",
    meta: { checks: ["true"] },
  });
  p.write("node_modules/big", "x".repeat(2 ** 20));
  await p.runner(0);
  const first = await p.json(0, "clean");
  assert.match(first.kept[0].reason, /unfinished work of track t/);
  assert.ok(first.freed_bytes > 2 ** 20 && p.exists(`${first.kept[0].path}/files/project/half`));

  await p.loop(0);
  assert.match(
    (await p.loop(0, "clean")).stdout,
    /^Removed 2 private checkouts, which freed 2\.\d MiB/,
  );
  assert.deepEqual([p.sh('find "$HOME" -name .git'), p.filesIn("HEAD")], ["", ["PRD.md", "half"]]);
});

test("clean saves what a person left in the checkout of a --worktree track", async (t) => {
  const p = backlogProject(t, { tasks: ["one", "two"] });
  const { stderr } = await p.runner(0, "--worktree");
  p.write(`${/Working on branch loop\/t, in (.*)/.exec(stderr)[1]}/idea`, "Mine.\n");
  p.sh(restoreCommandIn((await p.loop(0, "clean")).stderr));
  assert.equal(p.read("idea"), "Mine.\n");
  await p.loop(0);
  assert.deepEqual([p.subjects("loop/t"), p.subjects()], [["one", "two"], []]);
});

test("a build is isolated too, and waits with its approval while a file is in the way", async (t) => {
  const p = buildProject(t, { meta: { isolate: true } });
  p.sh("echo // typing >> src/sum.js; echo mine > src/twice.js");
  assert.match((await p.loop(7)).stdout, /would overwrite your uncommitted src\/twice\.js/);
  const calls = p.calls();
  p.sh("rm src/twice.js; git commit -qm mine src");
  await p.loop(0, "resume");
  assert.deepEqual(p.calls(), [...calls, "curator"]);
  assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["src/twice.js", "test/twice.test.js"], ""]);
});

test("checks that hold a port do not get correct parallel work parked", async (t) => {
  // Once there is work, the first check to get the port keeps it until another has been refused.
  const check = `ls *.txt || exit 0
mkdir "$OUT/port" || { touch "$OUT/refused"; exit 1; }
until [ -e "$OUT/refused" ]; do sleep 0.02; done; rm -r "$OUT/port"`;
  const p = backlogProject(t, {
    tasks: ["a", "b", "c"],
    meta: { parallel: 3, max_attempts: 1, checks: [check] },
  });
  await p.loop(0);
  assert.deepEqual([p.subjects().toSorted(), p.calls().length], [["a", "b", "c"], 6]);
});

/** A check that reports one test for each line of the file `cases`, and counts its own runs. */
const COUNTING_CHECK = `echo >> "$OUT/runs"; echo "Tests: $(wc -l < cases) passed, $(wc -l < cases) total"`;

test("a task costs one run of the checks, since the last landing's results serve as its start", async (t) => {
  const runsFor = async (tasks) => {
    const p = isolated(t, { tasks, files: { cases: "a\n" }, meta: { checks: [COUNTING_CHECK] } });
    await p.loop(0);
    return p.read(`${p.out}/runs`).length;
  };
  assert.equal((await runsFor(["one", "two", "three"])) - (await runsFor(["one"])), 2);
});

test("a task that removes a test which the task before it added is caught", async (t) => {
  const p = isolated(t, {
    tasks: ["one", "two"],
    files: { cases: "a\n" },
    meta: { checks: [COUNTING_CHECK], test_changes: "forbid", max_attempts: 1 },
    player: `[ $TRACKLOOP_TASK = one ] && echo b >> cases || echo a > cases; say DONE`,
  });
  const { all } = await p.loop(3);
  assert.match(all, /ran 2 tests on the starting code, and 1 now/);
  assert.deepEqual(p.subjects(), ["one"]);
});
