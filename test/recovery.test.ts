import assert from "node:assert/strict";
import { mkdirSync, utimesSync } from "node:fs";
import { hostname } from "node:os";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { processTable } from "../src/system/process/table.ts";
import { project, until } from "./support/sandbox.ts";

const LOCK = ".git/trackloop/top/tracks/t/lock";
const diesInSecond = (
  script,
) => `if [ $CALL = 2 ]; then ${script}; draft partial; echo so-far; ready; sleep 300; fi
draft; [ $N = 2 ] && say DONE || say CONTINUE`;

async function crash(p) {
  const run = p.start();
  await p.ready();
  await p.journalHas("so-far");
  run.child.kill("SIGKILL");
  await run.done;
  await until(() => p.survivors().length === 0, "the watchdog");
}

/** Like a power cut: no process gets to act on another's death. */
async function cutPower(p, shouldSurvive) {
  const run = p.start();
  await p.ready();
  // Recovery dates a power cut by the journal's last heartbeat, which must follow the agent's
  // edits.
  await until(() => p.sh(`find .git -name attempt.jsonl -newer "$OUT/ready"`), "a heartbeat");
  p.killAll(shouldSurvive);
  await run.done;
}

describe("recovery", { concurrency: 3 }, () => {
  for (const git of [true, false]) {
    test(`after SIGKILL the next run records the attempt and repeats nothing, ${git ? "in" : "outside"} git`, async (t) => {
      const p = project(t, { agent: diesInSecond("true"), git });
      await crash(p);
      assert.equal((await p.json(0, "status")).tracks[0].interrupted, true);
      assert.match((await p.loop(0)).stderr, /Recovered: iteration 2/);

      assert.deepEqual(p.history(), [
        "iter-001.md",
        "iter-002-fail.draft.txt",
        "iter-002-fail.md",
        "iter-002.md",
      ]);
      assert.match(p.history("iter-002-fail"), /Reach the goal[\s\S]*so-far/);
      assert.deepEqual(
        p.closingEvents().map(({ type, iteration }) => `${type} ${iteration}`),
        ["task.complete 1", "task.error 2", "task.complete 2"],
      );
    });
  }

  for (const script of [
    "echo '{ broken' > tracks/t/meta.yaml",
    "rm -rf tracks.yaml tracks .loop; mkdir -p tracks/t/artifacts",
  ]) {
    test(`it recovers by itself from \`${script}\` before the crash`, async (t) => {
      const p = project(t, { agent: diesInSecond(script), meta: { checks: ["true"] } });
      await crash(p);
      await p.loop(0);
      assert.equal(p.state(), "done/completed/2");
      assert.ok(p.history().includes("iter-001.md"));
      assert.equal(p.events().length, 6);
    });
  }

  for (const [name, die] of [
    ["a crash", crash],
    ["a power cut", cutPower],
  ]) {
    test(`after ${name}, the agent's edit is undone and the user's later edit stays`, async (t) => {
      const agent = diesInSecond(
        "echo cheat > tracks/t/completion.md; touch -t 209901010000 tracks/t/completion.md; rm kept",
      );
      const p = project(t, { agent, files: { kept: "kept\n" }, meta: { protect: ["kept"] } });
      await die(p);
      // An edit is the user's only if its time is clearly after the run's end. More delay is
      // harmless.
      await sleep(die === crash ? 50 : 1000);
      p.write("tracks/t/current.md", "A better goal.\n");
      p.set({ model: "mine" });
      await p.loop(0);

      assert.deepEqual(
        [p.read("tracks/t/completion.md"), p.read("kept")],
        ["It is reached.\n", "kept\n"],
      );
      assert.match(p.prompt(3), /A better goal\./);
      assert.equal(p.meta().model, "mine");
    });
  }

  test("a project that is moved after a crash recovers where it now is", async (t) => {
    const p = project(t, { agent: diesInSecond("echo cheat > tracks/t/current.md") });
    await crash(p);
    p.sh("mv ../project ../moved");
    p.root = `${p.base}/moved`;
    await p.loop(0);
    assert.deepEqual(
      [p.read("tracks/t/current.md"), p.exists("../project")],
      ["Reach the goal.\n", false],
    );
  });

  test("a protected file that the user deletes after a crash stays deleted", async (t) => {
    const p = project(t, { agent: diesInSecond("true") });
    await crash(p);
    p.sh("rm tracks/t/completion.md");
    await p.loop(0);
    assert.ok(!p.exists("tracks/t/completion.md"));
  });

  test("if the watchdog is killed too, the next run ends the agent", async (t) => {
    const p = project(t, { agent: diesInSecond('echo $$ > "$OUT/agent"') });
    const agent = () => Number(p.read(`${p.out}/agent`));
    // The agent's children must survive too, or it would report a death and die of the closed pipe.
    await cutPower(p, (pid) => processTable.find(pid)?.session === agent());
    assert.ok(p.survivors().includes(agent()));
    await p.loop(0);
    assert.deepEqual(p.survivors(), []);
  });

  test("a record that was cut short is completed, not repeated", async (t) => {
    // A folder in the bus's place lets everything but the closing event be written.
    const p = project(t, {
      agent: "draft; say DONE",
      meta: {
        checks: [
          '[ -e "$OUT/once" ] || { touch "$OUT/once"; rm .loop/state.jsonl; mkdir -p .loop/state.jsonl/x; }',
        ],
      },
    });
    await p.loop(70);
    p.sh("rm -r .loop/state.jsonl");
    assert.match((await p.loop(0)).stderr, /cut short, and is now complete/);
    assert.deepEqual(
      p.events().map(({ type }) => type),
      ["task.start", "task.complete"],
    );
    assert.deepEqual([p.calls().length, p.history()], [1, ["iter-001.md"]]);
  });

  test("a write that fails leaves the last good state, exits 70, and ends the agent", async (t) => {
    const p = project(t, {
      agent: "draft; [ $CALL = 2 ] && { echo cheat > tracks/t/current.md; yes; }; say CONTINUE",
    });
    const { stderr } = await p.expect(70, ["bash", "-c", 'ulimit -f 200; exec "$LOOP"']);
    assert.match(stderr, /the disk is full/);
    assert.doesNotMatch(stderr, /\n\s+at /);
    assert.equal(p.state(), "active//1");
    assert.equal(p.read("tracks/t/current.md"), "Reach the goal.\n");
    assert.deepEqual(p.survivors(), []);
    await p.loop(2, "--max-iterations", "2");
  });

  for (const [name, stale] of [
    ["a free lock", false],
    ["a dead owner's lock", true],
  ]) {
    test(`of loops that start together on ${name}, one runs and the others exit 9`, async (t) => {
      const p = project(t, { agent: "await_go; draft; say DONE" });
      // Our own pid with another start time: the number has been used again.
      if (stale) p.write(`${LOCK}/${process.pid}@1.old@${hostname()}`, "");
      const codes = [];
      const runs = [1, 2, 3, 4].map(() => p.start().done.then(({ code }) => codes.push(code)));
      await until(() => codes.length === 3, "three loops to give up");
      assert.equal((await p.json(0, "status")).tracks[0].running, true);
      p.go();
      await Promise.all(runs);
      assert.deepEqual(codes, [9, 9, 9, 0]);
      assert.equal(p.calls().length, 1);
    });
  }

  test("another machine's lock holds until its heartbeat is stale", async (t) => {
    const p = project(t);
    mkdirSync(p.path(LOCK), { recursive: true });
    p.write(`${LOCK}/77@1.boot@elsewhere`, "");
    assert.match((await p.loop(9)).stderr, /pid 77 on elsewhere/);
    utimesSync(p.path(`${LOCK}/77@1.boot@elsewhere`), 0, 0);
    await p.loop(0);
  });
});
