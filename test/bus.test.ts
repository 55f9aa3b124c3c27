import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { test } from "node:test";
import { appendEvent, readEvents } from "../src/store/bus.ts";
import { projectAt } from "../src/store/project.ts";
import { HOUR_MS } from "../src/system/time-units.ts";
import { project } from "./support/sandbox.ts";

test("each attempt has one start and one closing event, with the documented fields", async (t) => {
  const p = project(t, { meta: { task_type: "docs", checks: ["true"] } });
  await p.loop(0);
  const [start, end, ...rest] = p.events();
  assert.deepEqual(rest, []);
  assert.match(start.task_id, /^[0-9a-f-]{36}$/);
  for (const event of [start, end]) {
    assert.match(event.ts, /^\d{4}-.*\.\d{3}Z$/);
    assert.deepEqual(
      [event.actor, event.task_id, event.task_type, event.track, event.iteration],
      ["agent-loop", start.task_id, "docs", "t", 1],
    );
    assert.equal(event.context_bytes, Buffer.byteLength(p.prompt(1)));
  }
  assert.deepEqual(
    [start.type, start.status, end.type, end.status, end.verifier],
    ["task.start", "running", "task.complete", "done", "execution"],
  );
  assert.ok(end.duration_ms > 0);
});

test("a line is never glued to a torn one; readers count torn lines and accept unknown types", async (t) => {
  const p = project(t, { agent: `printf '{"ts":"2026-' >> .loop/state.jsonl; draft` });
  p.write(
    ".loop/state.jsonl",
    '{"ts":"2026-01-01T00:00:00.000Z","actor":"selfimprove","type":"new.kind"}\n42\n{"torn',
  );
  await p.runner(0);
  const { events, skipped } = readEvents(await projectAt(p.root));
  assert.deepEqual(
    events.map(({ type }) => type),
    ["new.kind", "task.start", "task.complete"],
  );
  assert.equal(skipped, 3);
});

test("the bus rolls over by size, and a reader of recent events skips the archive", async (t) => {
  const p = project(t);
  const where = await projectAt(p.root);
  const event = (type) => ({
    ts: new Date(Date.now() + 2 * HOUR_MS).toISOString(),
    actor: "orchestrator",
    type,
  });
  appendEvent(where, event("first"));
  appendFileSync(p.path(".loop/state.jsonl"), `${"x".repeat(5_000_000)}\n`);
  appendEvent(where, event("second"));
  appendEvent(where, event("third"));

  assert.deepEqual(
    p.events().map(({ type }) => type),
    ["second", "third"],
  );
  assert.deepEqual([readEvents(where).events.length, readEvents(where).skipped], [3, 1]);
  const recent = readEvents(where, Date.now() + HOUR_MS);
  assert.deepEqual([recent.events.length, recent.skipped], [2, 0]);
});

test("two tracks that run at once lose no event", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE" });
  await p.loop(0, "new", "u", "--goal", "Another.");
  await Promise.all(["t", "u"].map((id) => p.loop(2, "--track", id)));
  assert.equal(p.events().length, 20);
});
