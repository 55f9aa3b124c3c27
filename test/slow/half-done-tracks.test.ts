// A `tasks` track that version 1 left half done must finish in every release. In each sample task
// one has landed, and the run was killed further on. scripts/record-formats.ts made them.
// These tests look only at what a user sees, so they hold however work is checked out and landed.

import assert from "node:assert/strict";
import fs from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { approve } from "../support/backlog-project.ts";
import { FINISHES, TASKS, USERS_FILES } from "../support/half-done.ts";
import { restoreSample } from "../support/stored-samples.ts";
import { byRole } from "../support/verdicts.ts";

/** Calls side by side may get the same number, so each is noted by its role and task. */
const NOTES_CALL = 'echo "$TRACKLOOP_ROLE $TRACKLOOP_TASK" >> "$OUT/asked"';

/** This Player does only the second half of a task that was begun, and says so of any other. */
const PLAYER = `[ -e $TRACKLOOP_TASK/added.txt ] || echo fresh > $TRACKLOOP_TASK/fresh.txt
${FINISHES}; say DONE`;

/**
 * Version 1's watchdog marked when the agent was gone with the time of a file, and a later change
 * is the user's. Restoring changes every file, so the mark has to move to just after that.
 */
function markAgentGone(p) {
  const files = fs.readdirSync(p.root, { recursive: true });
  const now = new Date(Date.now() + 1); // Date.now() rounds down, and files' times are finer.
  for (const file of files.filter((each) => basename(each) === "watchdog.json")) {
    fs.utimesSync(p.path(file), now, now);
  }
}

function restore(t, sample) {
  const p = restoreSample(t, 1, sample);
  markAgentGone(p);
  p.agent(`${NOTES_CALL}\n${byRole({ player: PLAYER, coach: approve() })}`);
  const usersRefs = () =>
    p.sh("git symbolic-ref HEAD; git rev-parse mine; git stash list --format=%H");
  const refsBefore = usersRefs();

  return Object.assign(p, {
    /** The roles that were called for this task since the kill. */
    askedFor: (task) => p.sh(`sed -n 's/ ${task}$//p' "$OUT/asked"`).split("\n").filter(Boolean),
    assertUsersWorkIsUntouched() {
      for (const [file, content] of Object.entries(USERS_FILES)) {
        assert.equal(p.read(file), content);
      }
      assert.equal(usersRefs(), refsBefore);
    },
    /** `git status`, without trackloop's own files. */
    changes: () => p.sh("git status --short -uall -- . ':!tracks' ':!.loop'"),
  });
}

/** What a commit did outside the backlog, as lines such as "A one/added.txt". */
function workIn(p, commit) {
  const diff = p.sh(`git show --format= --name-status --no-renames ${commit} -- . ':!PRD.md'`);
  return diff.replaceAll("\t", " ").split("\n");
}

/**
 * The branch has one commit for each task, with that task's work and nothing else. The tasks in
 * `begun` must include what the Player did before the kill.
 */
function assertLandedOnce(p, branch, begun) {
  const commits = p.sh(`git rev-list mine..${branch}`).split("\n");
  const taskOf = (commit) =>
    p.sh(`git log -1 --format='%(trailers:key=Trackloop-Task,valueonly)' ${commit}`);
  assert.deepEqual(commits.map(taskOf).toSorted(), TASKS.toSorted());

  for (const commit of commits) {
    const task = taskOf(commit);
    const expected = begun.includes(task)
      ? ["A added.txt", "D deleted.txt", "M edited.txt", "A finished.txt"]
      : ["A finished.txt", "A fresh.txt"];
    assert.deepEqual(
      workIn(p, commit),
      expected.map((line) => line.replace(" ", ` ${task}/`)),
    );
  }
  for (const task of begun) {
    assert.equal(
      p.sh(`git show ${branch}:${task}/added.txt ${branch}:${task}/edited.txt`),
      "begun\nbegun",
    );
  }
  assert.equal(p.sh(`git show ${branch}:PRD.md`), TASKS.map((task) => `- [x] ${task}`).join("\n"));
}

async function assertFinishedOnMain(p, begun) {
  assertLandedOnce(p, "main", begun);
  assert.equal(p.changes(), "?? ideas.txt");
  await assertFinished(p);
}

async function assertFinished(p) {
  assert.deepEqual(p.askedFor("one"), []);
  p.assertUsersWorkIsUntouched();
  const { tasks, parked } = await p.json(0, "tasks");
  assert.deepEqual([tasks.map(({ done }) => done), parked], [[true, true, true], []]);
}

/** Version 1 did not keep the Player's reply for its review, so a release may ask for it again. */
function assertReviewedOnce(p, task) {
  assert.match(p.askedFor(task).join(" "), /^(player )?coach$/);
}

test("version 1, killed in a Player's call: its edits land with the task", async (t) => {
  const p = restore(t, "tasks-in-call");
  await p.loop(0);
  await assertFinishedOnMain(p, ["one", "two"]);
  assert.deepEqual(p.askedFor("two"), ["player", "coach"]);
});

test("version 1, killed in a review: the work is reviewed, and lands", async (t) => {
  const p = restore(t, "tasks-in-review");
  await p.loop(0);
  await assertFinishedOnMain(p, ["one", "two"]);
  assertReviewedOnce(p, "two");
});

test("version 1, killed under --worktree: it finishes on loop/t, without the flag", async (t) => {
  const p = restore(t, "tasks-in-worktree");
  const [main, landed] = [p.sh("git rev-parse main"), p.sh("git rev-parse loop/t")];
  p.write("two/edited.txt", "the user is typing\n");
  await p.loop(0);

  assertLandedOnce(p, "loop/t", ["one", "two"]);
  await assertFinished(p);
  assert.deepEqual(p.askedFor("two"), ["player", "coach"]);
  assert.deepEqual([p.sh("git rev-parse main"), p.sh("git rev-parse loop/t~2")], [main, landed]);
  assert.equal(p.changes(), " M two/edited.txt\n?? ideas.txt");
  assert.equal(p.read("two/edited.txt"), "the user is typing\n");
});

for (const flags of [["--parallel", "2"], []]) {
  const command = ["./loop", ...flags].join(" ");

  test(`version 1, killed in a parallel review and call: ${command} lands both`, async (t) => {
    const p = restore(t, "tasks-in-parallel");
    await p.loop(0, ...flags);
    await assertFinishedOnMain(p, TASKS);
    assertReviewedOnce(p, "two");
    assert.deepEqual(p.askedFor("three"), ["player", "coach"]);
  });

  test(`version 1, killed in a parallel landing: ${command} lands it with no new call`, async (t) => {
    const p = restore(t, "tasks-in-landing");
    await p.loop(0, ...flags);
    await assertFinishedOnMain(p, TASKS);
    assert.deepEqual([p.askedFor("two"), p.askedFor("three")], [[], ["player", "coach"]]);
  });
}

test("version 1, killed with a question waiting: the parked work and the question hold", async (t) => {
  const p = restore(t, "tasks-with-question");
  assert.match((await p.loop(7)).all, /Which colour\?/);
  assert.deepEqual([p.askedFor("two"), p.askedFor("three")], [[], ["player", "coach"]]);
  assert.equal(p.changes(), "?? ideas.txt");

  const { parked } = await p.json(0, "tasks");
  p.sh(parked[0].restore);
  // Version 1 saved what files held, and not that one was deleted.
  assert.deepEqual([p.read("two/added.txt"), p.read("two/edited.txt")], ["begun\n", "begun\n"]);
  // An answered task starts afresh, and a run does not start over uncommitted changes.
  p.sh("git checkout -q -- two && rm two/added.txt");

  const nextCall = p.calls().length + 1;
  await p.loop(0, "resume", "Use blue.");
  assert.match(p.prompt(nextCall), /Use blue\./);
  assert.deepEqual(p.askedFor("two"), ["player", "coach"]);
  await assertFinishedOnMain(p, ["one", "three"]);
});
