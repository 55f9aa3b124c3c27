import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "../support/sandbox.ts";

const ASKS_ONCE = "if [ $N = 1 ]; then say BLOCKED Which database?; else draft; say CONTINUE; fi";

test("BLOCKED waits for a person, whose answer reaches the next iteration that counts", async (t) => {
  const p = project(t, { agent: `[ $CALL = 2 ] && exit 1; ${ASKS_ONCE}` });
  assert.match((await p.loop(7)).stdout, /Which database\?[\s\S]*Next: .*resume/);
  assert.equal(p.state(), "blocked/needs_person/1");
  assert.equal(p.closingEvents()[0].status, "blocked");
  await p.runner(7);
  assert.match((await p.loop(0, "pending")).stdout, /t: Which database\?/);

  await p.loop(4, "resume", "Use SQLite.");
  await p.loop(2, "--max-iterations", "3");
  assert.match(p.prompt(3), /Which database\?\n\nUse SQLite\./);
  assert.doesNotMatch(p.prompt(4), /SQLite/);
  assert.deepEqual((await p.json(0, "pending")).pending, []);
});

for (const [command, word] of [
  ["approve", "yes"],
  ["reject", "no"],
]) {
  test(`${command} answers a question, and makes the track active`, async (t) => {
    const p = project(t, { agent: ASKS_ONCE });
    await p.loop(7);
    assert.match((await p.loop(1, command, "a000000")).stderr, /Name one of: a\w+ \(t\)/);
    await p.loop(0, command);
    assert.equal(p.state(), "active//1");
    assert.match((await p.loop(1, command)).stderr, /nothing waits/);
    await p.runner(0);
    assert.ok(p.prompt(2).includes(`The answer is ${word}.`));
  });
}

test("an agent cannot approve, reject or resume", async (t) => {
  const p = project(t, { agent: ASKS_ONCE });
  await p.loop(7);
  for (const command of ["approve", "reject", "resume"]) {
    const { stderr } = await p.expect(1, [p.env.LOOP, command], {
      env: { TRACKLOOP_ROLE: "refiner" },
    });
    assert.match(stderr, /from inside an agent/);
  }
  assert.equal(p.state(), "blocked/needs_person/1");
});

test("--require-verified makes an unverified claim wait for a person", async (t) => {
  const p = project(t, { agent: "draft same; say DONE" });
  await p.loop(7, "--require-verified");
  assert.equal(p.state(), "blocked/needs_person/1");
  await p.loop(0, "approve");
  await p.loop(0, "--require-verified");
  assert.equal(p.closingEvents().at(-1).verifier, "manual");
});

test("resume with a missing agent changes nothing", async (t) => {
  const p = project(t, { agent: ASKS_ONCE });
  await p.loop(7);
  await p.loop(1, "resume", "An answer.", "--agent", "claude");
  assert.equal(p.state(), "blocked/needs_person/1");
});
