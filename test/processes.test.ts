import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import { processTable, psTable } from "../src/system/process/table.ts";
import { MANUAL_TIMEOUT, TIMES_OUT, useManualTimeout } from "./support/manual-timeout.ts";
import { findTool, project, until } from "./support/sandbox.ts";

const STUBBORN = `sh -c 'trap "" TERM HUP; echo $$ >> "$OUT/pids"; while :; do sleep 1; done' &`;
const escapee = (how) => `${how} /bin/sh -c 'echo $$ >> "$0/pids"; exec /bin/sleep 300' "$OUT"`;
const awaitPids = (count) =>
  `until [ "$(cat "$OUT/pids" 2>/dev/null | wc -l)" -ge ${count} ]; do sleep 0.05; done`;
const onLinux = { skip: process.platform !== "linux" && "needs Linux" };

function alive(p) {
  const noted = p.exists(join(p.out, "pids"))
    ? p.read(join(p.out, "pids")).trim().split("\n").map(Number)
    : [];
  return [...p.survivors(), ...noted.filter((pid) => processTable.find(pid))];
}

// Most of these wait out a grace period, so they do it side by side.
describe("process control", { concurrency: true }, () => {
  test("a timeout ends the agent and a grandchild that ignores SIGTERM", async (t) => {
    const p = project(t, { agent: `${STUBBORN}\n${awaitPids(1)}; echo so-far; ${TIMES_OUT}` });
    useManualTimeout(p);
    await p.loop(6, "--timeout", MANUAL_TIMEOUT);
    assert.equal(p.state(), "error/timeout/0");
    assert.match(p.history("iter-001-fail"), /so-far/);
    assert.deepEqual(alive(p), []);
  });

  test(
    "descendants that left the group, cleared their environment, or both, are ended too",
    onLinux,
    async (t) => {
      const ways = [
        `${escapee("setsid")} >/dev/null 2>&1 &`,
        `${escapee("env -i")} >/dev/null 2>&1 &`,
        `(${escapee("setsid env -i")} &)`,
      ];
      const p = project(t, { agent: `${ways.join("\n")}\n${awaitPids(3)}; draft; say DONE` });
      await p.loop(0);
      assert.deepEqual(alive(p), []);
    },
  );

  test("a background child that holds the pipe holds neither the agent's call nor a check", async (t) => {
    const p = project(t, {
      agent: "sleep 300 &\ndraft; say DONE",
      meta: { checks: ["sleep 300 & true"] },
    });
    await p.loop(0);
    assert.deepEqual(alive(p), []);
  });

  test("a CLI that lingers after its result is ended, and the result stands", async (t) => {
    const result = JSON.stringify({ type: "result", subtype: "success", result: "STATUS: DONE" });
    const p = project(t, { agent: `draft; echo '${result}'; ready; sleep 300` });
    p.set({
      agent: "slow",
      timeout: MANUAL_TIMEOUT,
      agents: { slow: { type: "claude", command: [join(p.base, "agent.sh")] } },
    });
    useManualTimeout(p);
    const run = p.start();
    await p.ready();
    await p.journalHas("STATUS: DONE");
    p.write(join(p.out, "time-is-up"), "");
    assert.equal((await run.done).code, 0);
    assert.deepEqual(alive(p), []);
  });

  for (const [signal, code] of [
    ["SIGHUP", 129],
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ]) {
    test(`${signal} stops the agent, records the attempt and exits ${code}`, async (t) => {
      const p = project(t, {
        agent: `${STUBBORN}\necho cheat > tracks/t/current.md; echo so-far; ready; sleep 300`,
      });
      const run = p.start();
      await p.ready();
      run.child.kill(signal);
      assert.equal((await run.done).code, code);
      assert.equal(p.state(), "active/interrupted/0");
      assert.match(p.history("iter-001-fail"), /so-far/);
      assert.equal(p.read("tracks/t/current.md"), "Reach the goal.\n");
      assert.deepEqual(alive(p), []);
    });
  }

  test("an interruption during a check does not count as a failed check", async (t) => {
    const p = project(t, { meta: { checks: ['touch "$OUT/ready"; sleep 300'] } });
    const run = p.start();
    await p.ready();
    run.child.kill("SIGTERM");
    assert.equal((await run.done).code, 143);
    assert.equal(p.state(), "active/interrupted/0");
  });

  test(
    "when trackloop is killed, its watchdog ends everything and cleans up",
    onLinux,
    async (t) => {
      const p = project(t, {
        agent: `${STUBBORN}\n${escapee("setsid env -i")} >/dev/null 2>&1 &\n${awaitPids(2)}; ready; sleep 300`,
      });
      const run = p.start();
      await p.ready();
      run.child.kill("SIGKILL");
      await until(() => alive(p).length === 0, "the watchdog");
      assert.deepEqual(p.list(p.tmp), []);
    },
  );

  test("in a terminal, reading /dev/tty does not hang, and closing the terminal leaves no process", {
    skip: !findTool("tmux") && "needs tmux",
  }, async (t) => {
    const p = project(t, {
      agent: `(read answer < /dev/tty) 2>/dev/null || echo no-terminal\n${STUBBORN}\nready; sleep 300`,
    });
    const tmux = (...args) =>
      spawnSync(findTool("tmux"), ["-S", join(p.base, "tmux"), ...args], {
        env: p.env,
        cwd: p.root,
      });
    tmux("new-session", "-d", p.env.LOOP);
    await p.ready();
    tmux("kill-server");
    await until(() => alive(p).length === 0, "every process to end");
    assert.equal(p.state(), "active/interrupted/0");
    assert.match(p.history("iter-001-fail"), /no-terminal/);
  });

  test("an agent may ignore its stdin, or open /dev/stdin and /dev/stderr by name", async (t) => {
    const deaf = { command: 'echo x > "$TRACKLOOP_ARTIFACT"' };
    const named = {
      command: 'set -e; cat /dev/stdin > "$TRACKLOOP_ARTIFACT"; echo by-name > /dev/stderr',
    };
    const p = project(t, {
      registry: { agents: { deaf, named } },
      files: { "tracks/t/current.md": "long ".repeat(60_000) },
    });
    await p.runner(0, "--agent", "deaf");
    await p.runner(0, "--agent", "named");
    assert.ok(p.read("tracks/t/artifacts/v2.md").length > 300_000);
    assert.match(p.history("iter-002"), /## Stderr\n\n```text\nby-name/);
  });

  test("a closed output pipe neither crashes nor ends the run", async (t) => {
    const p = project(t, { agent: "draft; [ $N = 3 ] && say DONE || say CONTINUE" });
    const run = p.start("--json");
    run.child.stdout.destroy();
    run.child.stderr.destroy();
    assert.equal((await run.done).code, 0);
    assert.equal(p.meta().iteration, 3);
  });

  test("the table built on ps finds a process, its parent and its environment", async (t) => {
    const { child } = project(t).spawn(["sleep", "300"], { env: { MARKED: "yes" } });
    await until(() => psTable.environmentOf(child.pid).includes("MARKED"), "the process");
    assert.equal(psTable.find(child.pid).parent, process.pid);
    assert.ok(psTable.list().some(({ pid, start }) => pid === child.pid && start > 0));
    assert.ok(psTable.environmentOf(child.pid).includes("MARKED=yes\0"));
  });
});

test("a second Ctrl-C exits without waiting for the record, and still nothing survives", async (t) => {
  // The agent sends the second one as soon as it is told to stop, so it falls in the grace period.
  const p = project(t, {
    agent: `trap 'read pid < "$OUT/loop-pid"; kill -INT $pid' TERM; ready; while :; do sleep 300 & wait; done`,
  });
  const run = p.start();
  p.write(join(p.out, "loop-pid"), `${run.child.pid}\n`);
  await p.ready();
  run.child.kill("SIGINT");
  const { code, stderr } = await run.done;
  assert.equal(code, 130);
  assert.match(stderr, /Ctrl-C again/);
  assert.deepEqual(p.history(), []);
  await until(() => alive(p).length === 0, "the watchdog");
});
