import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse } from "../support/backlog-project.ts";
import { crashCampaign } from "../support/crash-campaign.ts";
import { project } from "../support/sandbox.ts";

// This agent edits the goal and runs `git clean` in iteration 2, and always leaves a child behind.
const REFINER = `sleep 300 &
echo "output of call $CALL"
[ $N = 2 ] && { echo cheat > tracks/t/current.md; git clean -qfdx tracks .loop; mkdir -p tracks/t/artifacts; }
echo $N > code; draft
[ $N = 3 ] && say DONE || say CONTINUE`;

test("SIGKILL at seeded instants loses and repeats nothing, and leaves no process", async (t) => {
  await crashCampaign(t, {
    kills: 200,
    seed: 20,
    setUp: (each) =>
      project(each, {
        agent: REFINER,
        files: { code: "0\n" },
        meta: { checks: ["grep -q 3 code"] },
      }),
    hasBegun: (p) => p.exists(".git/trackloop"),
    // Through a shell, since an agent that is still alive may be deleting them.
    afterKill: (p) => p.sh("cat tracks/t/history/iter-001.md 2>/dev/null || true"),
    afterRerun(p, firstRecord) {
      assert.equal(p.state(), "done/completed/3");
      assert.deepEqual(
        [p.read("tracks/t/current.md"), p.read("tracks/t/reflection.md")],
        ["Reach the goal.\n", "thought 3\n"],
      );
      for (const n of [1, 2, 3]) {
        assert.equal(p.read(`tracks/t/artifacts/v${n}.md`), `draft ${n}\n`);
      }
      assert.ok(p.history("iter-001").startsWith(firstRecord), "a record changed");
      assert.ok(p.calls().length <= p.closingEvents().length, "an iteration was repeated");
    },
  });
});

// The Player's first attempt at task b is reverted.
const PLAYER = `[ $N = 2 ] && echo reverted-work > junk
echo "$TRACKLOOP_TASK" > "$TRACKLOOP_TASK.txt"; say DONE`;
const COACH = `if [ -e junk ]; then ${refuse("REVERT")} else ${approve()} fi`;

function assertTicksHaveCommits(p) {
  const ticked = [...p.read("PRD.md").matchAll(/\[x\] (\w)/g)].map(([, task]) => task);
  assert.deepEqual(ticked, p.subjects().slice(0, ticked.length));
}

test("SIGKILL at seeded instants of a backlog lands each task once, and loses no work", async (t) => {
  await crashCampaign(t, {
    kills: 100,
    seed: 4,
    setUp(each) {
      const p = backlogProject(each, {
        tasks: ["a", "b"],
        player: PLAYER,
        coach: COACH,
        meta: { checks: ["true"] },
      });
      p.write("mine", "The user's.\n");
      // Slow hooks widen the moments just before and just after the commit.
      for (const hook of ["pre-commit", "post-commit"]) {
        p.write(`.git/hooks/${hook}`, "#!/bin/sh\nsleep 0.08\n", 0o755);
      }
      return p;
    },
    hasBegun: (p) => p.exists(".loop"),
    afterKill: assertTicksHaveCommits,
    afterRerun(p) {
      assert.deepEqual(
        [p.subjects(), p.read("PRD.md"), p.changes()],
        [["a", "b"], "- [x] a\n- [x] b\n", "?? mine"],
      );
      assert.deepEqual(
        [p.filesIn("HEAD~1"), p.filesIn("HEAD")],
        [
          ["PRD.md", "a.txt"],
          ["PRD.md", "b.txt"],
        ],
      );
      const records = p.sh("cat tracks/t/history/*.md");
      p.sh(/git restore --overlay \S+ -- :\//.exec(records)[0]);
      assert.equal(p.read("junk"), "reverted-work\n");
    },
  });
});
