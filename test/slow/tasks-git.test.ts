import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";
import { until } from "../support/sandbox.ts";

const COMMITS = `echo $N > work; git add -A; git commit -qm "wip $N"`;

for (const [name, before, says, git = true] of [
  ["no repository", "true", /no git repository/, false],
  ["no commit yet", "git init -q", /no commit yet/, false],
  ["a merge in progress", "git rev-parse HEAD > .git/MERGE_HEAD", /middle of a merge/],
  [
    "the user's uncommitted change",
    "echo mine >> src/sum.js",
    /uncommitted changes.*src\/sum.js[\s\S]*--worktree/,
  ],
  ["the user's staged file", "echo mine > new; git add new", /uncommitted changes.*new/],
]) {
  test(`a tasks run refuses to start with ${name}`, async (t) => {
    const p = backlogProject(t, { git });
    p.sh(before);
    assert.match((await p.loop(1)).stderr, says);
    assert.deepEqual([p.calls(), p.exists(".loop")], [[], false]);
  });
}

test("a task's unfinished work does not stop the next run, and a file the user adds meanwhile is not committed", async (t) => {
  const p = backlogProject(t, {
    player: "echo // $N >> src/sum.js; [ $N = 1 ] && say CONTINUE || say DONE",
  });
  await p.runner(0);
  p.write("mine", "The user's.\n");
  p.sh("echo >> package.json");
  await p.runner(1);
  p.sh("git commit -qm mine package.json");
  await p.loop(0);
  assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["PRD.md", "src/sum.js"], "?? mine"]);
});

test("the user's untracked and ignored files, and what checks create, are never committed or deleted", async (t) => {
  const player = `[ $N = 1 ] && git clean -qf -e .env -e tracks -e .loop; echo node_modules/ > .gitignore; git add -A; ${WRITES_FILE}`;
  const coach = `if [ $N = 1 ]; then ${refuse("REVERT")} else ${approve()} fi`;
  const p = backlogProject(t, {
    player,
    coach,
    files: { ".gitignore": "node_modules/\n.env\n" },
    meta: { checks: ["echo $$ > report"] },
  });
  p.write("notes.txt", "Mine.\n");
  p.write(".env", "Mine too.\n");
  await p.loop(0);
  assert.deepEqual(p.filesIn("HEAD"), [".gitignore", "PRD.md", "one.txt"]);
  assert.deepEqual(
    [p.read("notes.txt"), p.read(".env"), p.changes()],
    ["Mine.\n", "Mine too.\n", "?? .env\n?? notes.txt\n?? report"],
  );
});

test("a file that the user wrote while the agent ran comes back with the printed command", async (t) => {
  const p = backlogProject(t, {
    player: `ready; await_go; ${WRITES_FILE}`,
    coach: refuse("REVERT"),
    meta: { max_attempts: 1 },
  });
  const run = p.start();
  await p.ready();
  p.write("my notes/idea.md", "Precious.\n");
  p.go();
  const { stderr } = await run.done;
  assert.equal(p.changes(), "");
  p.sh(/to bring it back: (.*)/.exec(stderr)[1]);
  assert.equal(p.read("my notes/idea.md"), "Precious.\n");
});

test("a hook's refusal is a FIX: the work stays, nothing is ticked, and the Player may word the subject", async (t) => {
  const p = backlogProject(t, {
    player: `[ $N = 1 ] && echo work > work; [ $N = 2 ] && printf '## Commit\\nfeat: one\\n'; say DONE`,
  });
  p.write(
    ".git/hooks/commit-msg",
    '#!/bin/sh\ngrep -q ^feat: "$1" || { echo start with feat; exit 1; }\n',
    0o755,
  );
  await p.runner(0);
  assert.deepEqual([p.subjects(), p.changes()], [[], "?? work"]);
  await p.loop(0);
  assert.match(p.prompt(2), /hooks refused the commit[\s\S]*start with feat/);
  assert.deepEqual([p.subjects(), p.filesIn("HEAD")], [["feat: one"], ["PRD.md", "work"]]);
});

test("the Player's own commits are reviewed as part of the change, and become one", async (t) => {
  const p = backlogProject(t, {
    player: `git switch -qc side-$N; ${COMMITS}; echo more > more; say DONE`,
    coach: `if [ $N = 1 ]; then ${refuse("REVERT")} else ${approve()} fi`,
  });
  p.write("mine", "Untracked.\n");
  await p.loop(0);
  assert.match(p.prompt(2), /\+\+\+ b\/work/);
  assert.deepEqual(
    [p.sh("git branch --show-current"), p.subjects(), p.filesIn("HEAD"), p.changes()],
    ["main", ["one"], ["PRD.md", "more", "work"], "?? mine"],
  );
  assert.deepEqual(
    p.subjects("side-1"),
    ["wip 1"],
    "a branch with unmerged commits is never cleaned away",
  );
});

for (const [name, script] of Object.entries({
  "are not provably the agent's": `unset GIT_REFLOG_ACTION; ${COMMITS}`,
  "are pushed": `${COMMITS}; git push -q origin main`,
})) {
  test(`refused commits that ${name} stay on the branch, and a person is asked`, async (t) => {
    const p = backlogProject(t, {
      tasks: ["one", "two"],
      player: `${script}; echo loose > loose; say DONE`,
      coach: refuse("REVERT"),
    });
    p.sh(
      "git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main",
    );
    assert.match((await p.loop(7)).stdout, /still on the branch/);
    assert.deepEqual([p.subjects(), p.changes(), p.calls().length], [["wip 1"], "", 2]);
  });
}

test("a run that commits locks other tracks out of its working tree", async (t) => {
  const p = backlogProject(t, { player: `ready; await_go; ${WRITES_FILE}` });
  await p.loop(0, "new", "other", "--from", "PRD.md");
  await p.loop(0, "new", "essay", "--goal", "Words.");
  const run = p.start();
  await p.ready();
  for (const track of ["other", "essay"]) {
    assert.match((await p.loop(9, "--track", track)).stderr, /this working tree is held/);
  }
  p.go();
  assert.equal((await run.done).code, 0);
});

test("--worktree works on loop/<id>, leaves the checkout alone, and takes up the user's new tasks", async (t) => {
  const meta = { setup: "echo ready > prepared", checks: ["test -f prepared"], protect: ["src"] };
  const p = backlogProject(t, {
    tasks: ["one", "two"],
    player: `[ $N = 1 ] && echo cheat > src/sum.js; ${WRITES_FILE}`,
    meta,
  });
  p.sh("echo // typing >> src/sum.js");
  await p.loop(2, "--worktree", "--max-iterations", "2");
  assert.deepEqual(
    [p.subjects(), p.subjects("loop/t"), p.changes()],
    [[], ["one"], " M src/sum.js"],
  );
  assert.deepEqual([p.filesIn("loop/t"), p.history().length], [["PRD.md", "one.txt"], 2]);

  // With its folder gone, the branch is taken up where it stands.
  p.sh("rm -rf $HOME/.local/state/trackloop/checkouts; echo '- [ ] three' >> PRD.md");
  await p.runner(0, "--worktree");
  assert.match((await p.loop(0)).stdout, /Next: +git merge loop\/t/);
  assert.deepEqual(p.subjects("loop/t"), ["one", "two", "three"]);
  assert.equal(p.sh("git show loop/t:PRD.md"), "- [x] one\n- [x] two\n- [x] three");
});

for (const [hook, commitsAtCrash, ticked] of [
  ["pre-commit", 0, " "],
  ["post-commit", 1, "x"],
]) {
  test(`killed in the ${hook} hook, the task lands exactly once`, async (t) => {
    const p = backlogProject(t);
    p.write(
      `.git/hooks/${hook}`,
      '#!/bin/sh\n[ -e "$OUT/ready" ] || [ ! -e one.txt ] || { touch "$OUT/ready"; sleep 300; }\n',
      0o755,
    );
    const run = p.start();
    await p.ready();
    run.child.kill("SIGKILL");
    await until(() => p.survivors().length === 0, "the watchdog");
    assert.deepEqual(
      [p.subjects().length, p.read("PRD.md")],
      [commitsAtCrash, `- [${ticked}] one\n`],
    );

    p.write("after-the-crash", "The user's.\n");
    await p.loop(0);
    assert.deepEqual(
      [p.subjects(), p.filesIn("HEAD"), p.changes()],
      [["one"], ["PRD.md", "one.txt"], "?? after-the-crash"],
    );
    assert.deepEqual([p.state(), p.calls()], ["done/completed/1", ["player", "coach"]]);
  });
}

for (const [name, hook, script] of [
  [
    "restages every file",
    "pre-commit",
    "git diff --cached --name-only | while read -r file; do git add $file; done",
  ],
  ["stages every file, tracked or not,", "pre-commit", "git add -A"],
  ["rewrites the message", "commit-msg", 'head -1 "$1" > "$1.new"; mv "$1.new" "$1"'],
]) {
  test(`a hook that ${name} still gives one whole commit for each task`, async (t) => {
    const p = backlogProject(t, { tasks: ["one", "two"] });
    p.write(`.git/hooks/${hook}`, `#!/bin/sh\n${script}\n`, 0o755);
    p.write("mine", "The user's.\n");
    await p.loop(0);
    assert.deepEqual([p.subjects(), p.changes()], [["one", "two"], "?? mine"]);
    assert.equal(p.sh("git show HEAD~1:PRD.md"), "- [x] one\n- [ ] two");
    assert.match(p.sh("git log -1"), /Trackloop-Attempt: /);
  });
}

test("beside a worktree, a task that the user adds during a run or after it is worked", async (t) => {
  const p = backlogProject(t, {
    coach: `[ $N = 1 ] && echo '- [ ] two' >> "$TRACKLOOP_TRACK_DIR/../../PRD.md"\n${approve()}`,
  });
  await p.loop(0, "--worktree");
  p.sh("echo '- [ ] three' >> PRD.md");
  await p.loop(0);
  assert.deepEqual(p.subjects("loop/t"), ["one", "two", "three"]);
});

test("an ignored file that the Player deletes comes back, and an untracked one that it moves is not committed", async (t) => {
  const p = backlogProject(t, {
    player: `rm .env; mv notes src/; ${WRITES_FILE}`,
    files: { ".gitignore": ".env\n" },
  });
  p.write(".env", "Mine.\n");
  p.write("notes", "Mine too.\n");
  await p.loop(0);
  assert.deepEqual(
    [p.read(".env"), p.read("notes"), p.filesIn("HEAD")],
    ["Mine.\n", "Mine too.\n", ["PRD.md", "one.txt"]],
  );
});

test("a Player that switches to one of the user's branches stops the run, and mixes nothing", async (t) => {
  const p = backlogProject(t, { player: `git switch -q wip; ${WRITES_FILE}` });
  p.sh(
    "git switch -qc wip; touch unmerged; git add unmerged; git commit -qm mine; git switch -q main",
  );
  assert.match((await p.loop(7)).stdout, /switched from refs\/heads\/main to refs\/heads\/wip/);
  assert.deepEqual([p.subjects("main"), p.subjects("wip")], [[], ["mine"]]);
});

test("the work on a task that the user has since removed is undone, and their own new file is not", async (t) => {
  const p = backlogProject(t, {
    tasks: ["one", "two"],
    coach: `[ $CALL = 2 ] && exit 1\n${approve()}`,
  });
  await p.loop(4);
  p.sh("echo '- [ ] two' > PRD.md; echo mine > mine");
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.changes()], [["two"], " M PRD.md\n?? mine"]);
});

for (const signal of ["SIGKILL", "SIGINT"]) {
  test(`what a check created before ${signal} is not committed after it`, async (t) => {
    const check =
      'if [ -e one.txt ]; then echo x > report; [ -e "$OUT/ready" ] || { touch "$OUT/ready"; sleep 300; }; fi';
    const p = backlogProject(t, { meta: { checks: [check] } });
    const run = p.start();
    await p.ready();
    run.child.kill(signal);
    await run.done;
    await p.loop(0);
    assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["PRD.md", "one.txt"], "?? report"]);
  });
}
