import assert from "node:assert/strict";
import { test } from "node:test";
import index from "../../src/agents/routing/models.json" with { type: "json" };
import { ROLES, SEGMENTS, TIERS } from "../../src/store/settings/schema.ts";
import { CHECKOUT, project } from "../support/sandbox.ts";

const NOON = Date.parse("2026-06-01T12:00Z");
const listed = (...models) => models.map((model) => ({ model }));
const outAre = (pattern) => `echo "$TRACKLOOP_MODEL" >> "$OUT/models"
case $TRACKLOOP_MODEL in ${pattern}) echo 'API Error: 529 Overloaded'; exit 1 ;; esac; draft; say CONTINUE`;
const modelsCalled = (p) => p.read(`${p.out}/models`).trim().split("\n").join(" ");

async function choices(p, ...args) {
  const { roles } = await p.json(0, "models", ...args);
  return Object.fromEntries(roles.map(({ role, agent, model }) => [role, `${agent} ${model}`]));
}

test("the index places every role, and gives every tier a contract", () => {
  assert.deepEqual(Object.keys(index.roles).sort(), [...ROLES].sort());
  for (const { segment, tier } of Object.values(index.roles)) {
    assert.ok(SEGMENTS.includes(segment) && TIERS.includes(tier));
  }
  assert.deepEqual(Object.keys(index.tiers), ["T0", "T1", "T2", "T3", "T4", "T5", "T-S"]);
});

test("an unavailable model is skipped until its TTL ends, also by later runs", async (t) => {
  const p = project(t, {
    agent: outAre("a"),
    meta: { models: { frontier: listed("a", "b") }, outage_ttl: 600 },
  });
  await p.loopAt(NOON, 2, "--max-iterations", "2");
  assert.match(
    (await p.loopAt(NOON + 599_000, 0, "models")).stdout,
    /refiner .* scripted \(b\) .*\(a\) is out \(overloaded\) until/,
  );
  await p.loopAt(NOON + 601_000, 0, "step");
  assert.equal(modelsCalled(p), "a b b a b");
});

test("TRACKLOOP_OUTAGE_TTL_SECONDS sets the TTL", async (t) => {
  const p = project(t, { agent: outAre("a"), meta: { models: { frontier: listed("a", "b") } } });
  await p.expect(2, [p.env.LOOP, "--max-iterations", "2"], {
    env: { TRACKLOOP_OUTAGE_TTL_SECONDS: "0" },
  });
  assert.equal(modelsCalled(p), "a b a b");
});

test("a frontier role degrades to thinking and no further; then the TTL gives way to the back-off", async (t) => {
  const models = {
    frontier: listed("f"),
    thinking: listed("t"),
    code: listed("c"),
    pattern: listed("p"),
  };
  const p = project(t, { agent: outAre("f|t"), meta: { models, max_wait: 2 } });
  await p.loopAt(NOON, 8);
  assert.equal(modelsCalled(p), "f t f t");
});

test("the user's model lists override the shipped mapping, and a pinned model overrides both", async (t) => {
  const p = project(t, { registry: { agent: "claude" } });
  p.write(`${p.bin}/claude`, "#!/bin/sh\nexit 1\n", 0o755);
  const pick = ({ refiner, coach, assessor, player, scout }) =>
    [refiner, coach, assessor, player, scout].join(", ");
  assert.equal(
    pick(await choices(p)),
    "claude null, claude opus, claude sonnet, claude sonnet, claude haiku",
  );

  const models = {
    frontier: [{ agent: "codex" }, { agent: "scripted", model: "f" }],
    governance_and_evaluation: { frontier: listed("judge") },
  };
  p.set({ models, roles: { scout: { agent: "scripted" } } });
  assert.equal(
    pick(await choices(p)),
    "scripted f, claude judge, claude sonnet, claude sonnet, scripted null",
  );
  assert.match((await p.loop(0, "models")).stdout, /codex is not installed/);
  assert.ok(
    Object.values(await choices(p, "--agent", "scripted")).every((choice) =>
      choice.startsWith("scripted"),
    ),
  );

  p.set({ model: "pinned", roles: {} });
  assert.deepEqual([...new Set(Object.values(await choices(p)))], ["claude pinned"]);
});

test("models sync keeps templates' front matter equal to the index, and the prompt is free of it", async (t) => {
  const p = project(t, {
    files: { ".loop/prompts/refiner.md": "---\r\nmodel: old # mine\r\n---\r\n{{goal}}\r\n" },
  });
  await p.loop(1, "models", "sync", "--check");
  await p.loop(0, "models", "sync");
  assert.equal(
    p.read(".loop/prompts/refiner.md"),
    `---\r\nmodel: ${index.models.claude.frontier} # mine\r\n---\r\n{{goal}}\r\n`,
  );
  assert.equal((await p.loop(0, "--dry-run")).stdout, "Reach the goal.\n");
  await p.loop(0, "-C", CHECKOUT, "models", "sync", "--check");
});

test("a CLI that fails in plain words, before any event, still gets its remedy", async (t) => {
  const p = project(t, { registry: { agent: "claude" } });
  p.write(`${p.bin}/claude`, "#!/bin/sh\necho Invalid API key. Please run /login; exit 1\n", 0o755);
  assert.match((await p.loop(4)).stdout, /is not logged in[\s\S]*set ANTHROPIC_API_KEY/);
});
