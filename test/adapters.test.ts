import assert from "node:assert/strict";
import { test } from "node:test";
import { builtInAgent } from "../src/agents/agent.ts";
import { classify } from "../src/agents/failures/classify.ts";
import { Transcript } from "../src/agents/transcript.ts";
import { recording, replaying } from "./support/recorded.ts";

const FINAL = "Done with the task.\n\n## Reflection\nAll good.";
const RECORDED_AT = Date.parse("2026-12-25T05:10Z");

function read(cli, scenario) {
  const events = [];
  const transcript = new Transcript(builtInAgent(cli).adapter.reader(), (event) =>
    events.push(event),
  );
  transcript.push(Buffer.from(recording(cli, scenario).stdout));
  transcript.end({ stderrFile: "/nonexistent" });
  return Object.assign(transcript, { events });
}

for (const [cli, costUsd] of [
  ["codex", undefined],
  ["gemini", undefined],
  ["opencode", 0.00096],
]) {
  test(`${cli}: the final message, tool calls, tokens and cost are read`, () => {
    const transcript = read(cli, "write");
    assert.deepEqual(
      [transcript.message, transcript.error, transcript.costUsd],
      [FINAL, undefined, costUsd],
    );
    assert.deepEqual(transcript.usage, { input: 120, output: 40, cache_read: 80, cache_write: 0 });
    assert.deepEqual(
      transcript.events.filter(({ type }) => type === "tool_call").map(({ detail }) => detail),
      ["/project/hello.txt"],
    );
  });

  test(`${cli}: a truncated stream is not a failure, an empty reply stays empty, and a denial is reported`, () => {
    assert.deepEqual([read(cli, "cut").message, read(cli, "cut").error], [FINAL, undefined]);
    assert.deepEqual([read(cli, "empty").message, read(cli, "empty").error], ["", undefined]);
    assert.deepEqual(
      read(cli, "denied").denials.map(({ detail }) => detail),
      ["/project/hello.txt"],
    );
  });
}

const KINDS = {
  "rate-limit": "limit",
  "usage-limit": "limit",
  overloaded: "overloaded",
  auth: "auth",
  "bad-model": "unknown_model",
};
const RESETS = {
  "claude usage-limit": "07:06:24",
  "codex usage-limit": "07:08:00",
  "gemini usage-limit": "06:10:00",
  "opencode rate-limit": "05:10:02",
  "opencode overloaded": "05:10:01",
};

for (const cli of ["claude", "codex", "gemini", "opencode"]) {
  test(`${cli}: each recorded failure is classified, with its reset`, async () => {
    for (const [scenario, expected] of Object.entries(KINDS).filter(([name]) =>
      recording(cli, name),
    )) {
      const { kind, resetsAt } = await classify(read(cli, scenario).error, {
        now: RECORDED_AT,
        zone: "UTC",
      });
      assert.deepEqual(
        [kind, resetsAt && new Date(resetsAt).toISOString().slice(11, 19)],
        [expected, RESETS[`${cli} ${scenario}`]],
        scenario,
      );
    }
  });
}

for (const [cli, remedy] of [
  ["codex", /codex login/],
  ["gemini", /Set GEMINI_API_KEY/],
]) {
  test(`${cli}: with no key it exits 4, with the remedy`, async (t) => {
    assert.match((await replaying(t, cli, recording(cli, "nokey")).loop(4)).stdout, remedy);
  });
}

test("a CLI that keeps retrying by itself is ended, and trackloop handles the limit", async (t) => {
  const stdout = recording("codex", "rate-limit").stdout.split("\n").slice(0, 5).join("\n");
  const p = replaying(
    t,
    "codex",
    { stdout: `${stdout}\n` },
    { before: 'cat "$OUT/stdout"; sleep 300' },
  );
  assert.match((await p.loop(8, "--max-wait", "0")).stdout, /429 Too Many Requests/);
});
