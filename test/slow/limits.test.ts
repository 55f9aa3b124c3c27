import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { recording, replaying } from "../support/recorded.ts";
import { jsonLines, project, until } from "../support/sandbox.ts";

const EVENING = Date.parse("2026-06-01T20:00Z");
const HOUR = 3_600_000;
const waitsIn = ({ stdout }) =>
  jsonLines(stdout)
    .filter(({ type }) => type === "wait")
    .map(({ duration_ms }) => duration_ms);

describe("limits", { concurrency: 2 }, () => {
  test("a limit is waited out until its reset, within one attempt that uses no iteration", async (t) => {
    const agent = `[ $NOW -lt ${EVENING + 5 * HOUR} ] && { echo "You've hit your limit · resets 4am (Europe/Vilnius)" >&2; exit 1; }; draft; say DONE`;
    const p = project(t, { agent, meta: { max_iterations: 1 } });
    assert.deepEqual(waitsIn(await p.loopAt(EVENING, 0, "--json")), [5 * HOUR + 1000]);
    assert.deepEqual(
      p.events().map(({ type }) => type),
      ["task.start", "task.complete"],
    );
    assert.deepEqual([p.history(), p.calls().length], [["iter-001.md"], 2]);
  });

  test("with no stated time it backs off from 2 s, with jitter, and pauses after max_wait", async (t) => {
    const p = project(t, {
      agent: "echo 'API Error: 529 Overloaded'; exit 1",
      meta: { max_wait: "1m", retries: 3 },
    });
    const waits = waitsIn(await p.loopAt(EVENING, 8, "--json"));
    for (const [at, least] of [2000, 4000, 8000, 16_000].entries()) {
      assert.ok(waits[at] >= least && waits[at] <= least * 1.25, String(waits));
    }
    assert.equal(
      waits.reduce((sum, ms) => sum + ms),
      60_000,
    );
    assert.equal(p.state(), "active/usage_limit/0");
  });

  test("a reset beyond max_wait exits 8 at once and names the time; the next run tries again", async (t) => {
    const p = project(t, {
      agent: "[ $CALL = 1 ] && { echo 'usage limit reached|4102444800'; exit 1; }; draft; say DONE",
    });
    assert.match((await p.loop(8)).stdout, /resets at 2100-01-01T00:00:00Z.*max_wait` \(6h\)/);
    await p.loop(0);
  });

  test("in CI the longest wait is 10 minutes", async (t) => {
    const p = project(t, { agent: "echo 'Rate limit exceeded. Try again in 11 minutes.'; exit 1" });
    assert.match(
      (await p.expect(8, [p.env.LOOP], { env: { CI: "true" } })).stdout,
      /max_wait` \(10m\)/,
    );
  });

  test("a notice with exit 0 and no work is a limit, and a reset already past still gets a pause", async (t) => {
    const p = project(t, {
      agent:
        "[ $CALL = 1 ] && { echo 'Claude AI usage limit reached|1751385600'; exit 0; }; draft; say DONE",
    });
    const [wait] = waitsIn(await p.loopAt(EVENING, 0, "--json"));
    assert.ok(wait >= 2000);
  });

  test("an agent that works while writing about limits has not hit one", async (t) => {
    const p = project(t, {
      agent: `[ $N = 1 ] && draft; [ $N = 2 ] && echo x > code; echo "Handled HTTP 429: usage limit reached."; [ $N = 3 ] && say CONTINUE; true`,
    });
    await p.loop(5, "--max-wait", "0");
    assert.equal(p.state(), "error/no_output/2");
  });

  test("limit text in a tool's result or in the echoed prompt is not a limit", async (t) => {
    const stdout = `${JSON.stringify({ type: "user", message: { content: [{ type: "tool_result", content: "usage limit reached" }] } })}\n`;
    await replaying(t, "claude", { stdout, exit: 1 }).loop(4, "--max-wait", "0");
    const files = { ".loop/prompts/refiner.md": "Show 'usage limit reached' to the user." };
    await project(t, { agent: 'cat "$OUT/prompt-1" >&2; exit 1', files }).loop(
      4,
      "--max-wait",
      "0",
    );
  });

  test("a remark about rate limits is not a limit, and other output does not hide a real one", async (t) => {
    await project(t, {
      agent: "echo 'The rate-limited endpoint returns HTTP 429 to unauthorized users already.'",
    }).loop(5, "--max-wait", "0");
    const p = project(t, {
      agent: "echo Loaded credentials.; echo 'usage limit reached|4102444800' >&2",
    });
    assert.match(
      (await p.loop(8, "--require-verified", "--budget-time", "9h")).stdout,
      /2100-01-01[\s\S]*Next: .*--budget-time 9h --require-verified/,
    );
  });

  test("a note sent during a wait reaches the retry, and the user's edit is not the agent's work", async (t) => {
    const p = project(t, {
      agent:
        "[ $CALL = 1 ] && { echo 'Rate limit exceeded. Try again in 6s.'; exit 1; }; say CONTINUE",
    });
    p.write(`${p.out}/hold-clock`, "");
    const run = p.startAt(EVENING);
    await until(() => run.seen.stderr.includes("waiting"));
    await p.loop(0, "note", "Mind the zebra.");
    p.write("mine", "The user's.\n");
    p.sh('rm "$OUT/hold-clock"');
    assert.equal((await run.done).code, 5);
    assert.match(p.prompt(2), /Mind the zebra/);
  });

  test("idle_timeout ends a silent agent", async (t) => {
    const p = project(t, { agent: "sleep 300", meta: { idle_timeout: 1 } });
    assert.match((await p.loop(6)).stdout, /printed nothing for 1s/);
    assert.equal(p.state(), "error/timeout/0");
  });

  test("idle_timeout does not end an agent that keeps printing", async (t) => {
    // This needs real time. Only a stall of ten seconds could make it fail.
    const p = project(t, {
      agent: "for i in $(seq 60); do echo . >&2; sleep 0.2; done; draft; say DONE",
      meta: { idle_timeout: 10 },
    });
    await p.loop(0);
  });

  test("limit_patterns adds the user's own limit messages", async (t) => {
    const p = project(t, { agent: "echo 'Kontingent leer'; exit 1", meta: { max_wait: 0 } });
    await p.loop(4);
    p.set({ limit_patterns: "kontingent\\s+leer" });
    await p.loop(8);
    p.set({ limit_patterns: "(" });
    assert.match((await p.loop(1)).stderr, /valid regular expression/);
  });

  test("a missing login stops at once with the remedy, whatever `retries` says", async (t) => {
    const p = replaying(t, "claude", recording("claude", "auth"), { meta: { retries: 3 } });
    assert.match((await p.loop(4)).stdout, /is not logged in[\s\S]*\/login/);
    assert.equal(p.calls().length, 1);
  });

  test("a wait ends when asked to, and what the user edits meanwhile stays", async (t) => {
    const p = project(t, { agent: "echo 'Rate limit exceeded. Try again in 2 hours.'; exit 1" });
    const run = p.start();
    await until(() => run.seen.stderr.includes("waiting"));
    p.write("tracks/t/current.md", "A better goal.\n");
    await p.loop(0, "stop");
    assert.equal((await run.done).code, 8);
    assert.deepEqual(
      [p.state(), p.read("tracks/t/current.md")],
      ["active/stopped/0", "A better goal.\n"],
    );
  });
});
