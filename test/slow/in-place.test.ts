// In the user's own folder, what cannot be kept apart from the agent's work is saved and named.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";

function bringBack(p, output) {
  for (const [, command] of output.matchAll(/bring (?:it|them) back: (.*)/g)) p.sh(command);
}

test("a stash, a branch and a tag that the agent drops come back with the printed commands", async (t) => {
  const p = backlogProject(t, {
    player: `git stash clear; git branch -D wip; git tag -d v1; ${WRITES_FILE}`,
  });
  p.sh("git tag -am one v1; git branch wip; echo // wip >> src/sum.js; git stash -q");
  const refs = () => p.sh("git rev-parse wip v1 refs/stash");
  const before = refs();
  const { stderr } = await p.loop(0);
  p.sh("git gc -q --prune=now");
  bringBack(p, stderr);
  assert.equal(refs(), before);
});

test("an overwritten .env and untracked file come back with the printed command", async (t) => {
  const p = backlogProject(t, {
    files: { ".gitignore": ".env\n" },
    player: `echo A= > .env; echo agent > notes; ${WRITES_FILE}`,
  });
  p.sh("echo A=1 > .env; echo mine > notes");
  bringBack(p, (await p.loop(0)).stderr);
  assert.deepEqual([p.read(".env"), p.read("notes")], ["A=1\n", "mine\n"]);
});

test("an agent's git reset is not taken for tampering with trackloop's uncommitted state", async (t) => {
  const p = backlogProject(t, {
    tasks: ["one", "two"],
    player: `git reset -q --hard; ${WRITES_FILE}`,
  });
  await p.loop(0);
  assert.deepEqual([p.subjects(), p.state()], [["one", "two"], "done/completed/2"]);
});

test("a hook that resets everything and refuses reaches none of the user's files or commits", async (t) => {
  const p = backlogProject(t, { meta: { max_attempts: 1 } });
  const hook = "#!/bin/sh\n[ -e one.txt ] || exit 0\ngit reset -q --hard; git clean -fdq; exit 1\n";
  p.write(".git/hooks/pre-commit", hook, 0o755);
  p.write("notes", "mine\n");
  await p.loop(3);
  assert.deepEqual([p.subjects(), p.changes(), p.calls()], [[], "?? notes", ["player"]]);
});

test("work that passes only with the user's untracked file waits, and lands once that is committed", async (t) => {
  const p = backlogProject(t, { meta: { checks: ["test ! -e one.txt || test -e helper"] } });
  p.write("helper", "");
  assert.match((await p.loop(7)).stdout, /for want of .* untracked files: helper/);
  p.sh("git add helper; git commit -qm helper");
  await p.loop(0, "resume");
  assert.deepEqual(
    [p.subjects(), p.calls()],
    [
      ["helper", "one"],
      ["player", "coach"],
    ],
  );
});

test("checks that have always needed an untracked file only get a warning", async (t) => {
  const p = backlogProject(t, { meta: { checks: ["test -e local.conf"] } });
  p.write("local.conf", "");
  assert.match(
    (await p.loop(0)).stderr,
    /untracked files: local\.conf\. So did the commit before it/,
  );
});

test("a snapshot that a check writes is named to the user and to the Coach", async (t) => {
  const p = backlogProject(t, { meta: { checks: ["test ! -e one.txt || touch one.snap"] } });
  assert.match((await p.loop(0)).stderr, /not in the commit: one\.snap/);
  assert.match(p.prompt(2), /not in the commit: one\.snap/);
});

test("saved work goes through the file's filter, so that it is not kept in the clear and comes back", async (t) => {
  const p = backlogProject(t, {
    player: "echo secret >> x.sec; say DONE",
    coach: refuse("REVERT"),
    meta: { max_attempts: 1 },
  });
  p.sh(`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
echo '*.sec filter=rot' > .gitattributes; echo plain > x.sec; git add -A; git commit -qm filter`);
  bringBack(p, (await p.loop(3)).stderr);
  assert.equal(p.read("x.sec"), "plain\nsecret\n");
  assert.equal(
    p.sh("git show $(git for-each-ref --format='%(refname)' refs/trackloop/saved):x.sec"),
    "cynva\nfrperg",
  );
});
