// An attempt that is cut short is no iteration, so it uses up none of a task's attempts or slices.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { approve, backlogProject, refuse } from "../support/backlog-project.ts";
import { findTool, until } from "../support/sandbox.ts";
import { byRole } from "../support/verdicts.ts";

/** Kills a run as it saves the work that it is about to undo, the first time that `when` holds. */
async function killInUndo(p, when = "true") {
  const [git, realGit] = [join(p.bin, "git"), findTool("git")];
  const stalls = `*"update-ref refs/trackloop/saved/"*) ${when} && touch "$OUT/ready" && sleep 300 ;;`;
  p.sh(`rm -f "$OUT/ready" ${git}`);
  p.write(git, `#!/bin/sh\ncase "$*" in ${stalls} esac\nexec ${realGit} "$@"\n`, 0o755);

  const run = p.start();
  await p.ready();
  run.child.kill("SIGKILL");
  await until(() => p.survivors().length === 0, "the watchdog");
  p.sh(`ln -sf ${realGit} ${git}`);
}

test("a REVERT that is killed during its undo costs no attempt, and its reason is kept", async (t) => {
  const p = backlogProject(t, {
    coach: `if [ $N = 1 ]; then ${refuse("REVERT")} else ${approve()} fi`,
  });
  await killInUndo(p);
  assert.match((await p.loop(0, "--dry-run")).stdout, /was refused\. The coach said REVERT/);
  await killInUndo(p);
  await p.loop(0);
  assert.deepEqual([p.state(), p.subjects()], ["done/completed/2", ["one"]]);
});

test("a last slice that is killed while its task is parked is given again", async (t) => {
  const p = backlogProject(t, {
    player: "echo $CALL > work; say CONTINUE",
    meta: { max_slices: 2 },
  });
  await killInUndo(p);
  p.set({ max_slices: 3 });
  await p.loop(3);
  assert.equal(p.meta().iteration, 3);
});

test("a last attempt that is interrupted at the curator is not charged twice", async (t) => {
  const p = backlogProject(t, { meta: { memory: "learn", checks: ["test ! -e work"] } });
  p.agent(byRole({ player: "echo $CALL > work; say DONE", curator: "ready; sleep 300" }));
  const run = p.start();
  await p.ready();
  run.child.kill("SIGINT");
  await run.done;

  const { stdout } = await p.loop(0, "--dry-run");
  assert.match(stdout, /attempt 3 of 3/i);
});

test("a last landing that is killed while its task is parked is repeated, with no further try", async (t) => {
  // The check passes for the Coach, and fails at the landing.
  const p = backlogProject(t, {
    player: "echo $CALL > work; say DONE",
    meta: {
      parallel: 2,
      max_attempts: 1,
      checks: ['! grep -q coach "$OUT/calls" || test ! -e work'],
    },
  });
  await killInUndo(p);
  await p.loop(3);
  assert.deepEqual([p.calls(), p.meta().iteration], [["player", "coach"], 1]);

  p.sh(p.meta().parked[0].restore);
  assert.equal(p.read("work"), "1\n");
});
