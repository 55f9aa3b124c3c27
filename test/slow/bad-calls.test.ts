// One bad call does not end the night, and a fault of the whole run does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse, WRITES_FILE } from "../support/backlog-project.ts";
import { MANUAL_TIMEOUT, useManualTimeout } from "../support/manual-timeout.ts";
import { until } from "../support/sandbox.ts";

const prints = (...lines) => lines.map((line) => `echo '${JSON.stringify(line)}'`).join("; ");
const result = (fields) => ({ type: "result", subtype: "success", num_turns: 2, ...fields });
const DONE = `echo x > $TRACKLOOP_TASK.txt; ${prints(result({ result: "STATUS: DONE" }))}`;

/** The Player is driven as claude, and the Coach as a plain command. */
function claudePlays(t, options) {
  const p = backlogProject(t, { tasks: ["one", "two"], registry: { retries: null }, ...options });
  const cli = { type: "claude", command: [`${p.base}/agent.sh`] };
  p.set({ roles: { player: { agent: "cli" } }, agents: { cli } });
  return p;
}

for (const [name, failure] of [
  ["a full context", { is_error: true, api_error_status: 400, result: "Prompt is too long" }],
  ["a turn cap", { is_error: true, subtype: "error_max_turns" }],
  ["an output cap", { is_error: true, result: "exceeded the 32000 output token maximum" }],
]) {
  test(`${name} uses the task's attempts and parks it, and the run goes on`, async (t) => {
    const player = `[ $TRACKLOOP_TASK = one ] && { ${prints(result(failure))}; exit 1; }; ${DONE}`;
    const p = claudePlays(t, { player, meta: { max_attempts: 2 } });
    await p.loop(3);
    assert.deepEqual(p.calls(), ["player", "player", "player", "coach"]);
    assert.deepEqual(p.subjects(), ["two"]);
    assert.ok(p.meta().parked[0].reason.includes(failure.result ?? failure.subtype));
    assert.match(p.prompt(2), /Take a smaller slice/);
  });
}

test("a change that is too large for the Coach's context goes back to the Player", async (t) => {
  const coach = `[ $CALL = 2 ] && { echo "Prompt is too long" >&2; exit 1; }; ${approve()}`;
  const p = backlogProject(t, { coach });
  await p.loop(0);
  assert.match(p.prompt(3), /Make the change smaller/);
});

test("a CLI that crashes is tried once more, unless `retries` says otherwise", async (t) => {
  for (const [retries, crashes, code, calls] of [
    [null, 1, 0, 3],
    [null, 9, 4, 2],
    [0, 1, 4, 1],
    [2, 9, 4, 3],
  ]) {
    const player = `[ $CALL -le ${crashes} ] && exit 1; ${WRITES_FILE}`;
    const p = backlogProject(t, { player, registry: { retries } });
    await p.loop(code);
    assert.equal(p.calls().length, calls);
  }
});

for (const [name, player, says] of [
  [
    "says that it made no turn",
    `echo a hook blocked it >&2; ${prints(result({ num_turns: 0, result: "" }))}`,
    /never reached its model: a hook blocked it[\s\S]*doctor --live/,
  ],
  ["exits 0 with only a complaint", "echo bad config >&2", /never reached its model: bad config/],
  [
    "has lost its login",
    "echo OAuth session expired and could not be refreshed >&2; exit 1",
    /not logged in: OAuth session expired[\s\S]*\/login/,
  ],
]) {
  test(`a CLI that ${name} stops the run at once, and parks nothing`, async (t) => {
    const p = claudePlays(t, { player });
    assert.match((await p.loop(4)).stdout, says);
    assert.deepEqual([p.calls(), p.meta().parked], [["player"], undefined]);
  });
}

test("an agent that waits for its background helper is left to finish, and its last result counts", async (t) => {
  const helper = { type: "system", task_id: "a", task_type: "local_agent" };
  // The wait for a finished CLI to exit ends at once in this test, if it is ever begun.
  const player = `touch "$OUT/time-is-up"
${prints({ ...helper, subtype: "task_started" }, result({ result: "STATUS: BLOCKED not yet" }))}
ready; await_go; rm "$OUT/time-is-up"
${prints({ ...helper, subtype: "task_notification" }, { type: "system", subtype: "init" })}; ${DONE}`;
  const p = claudePlays(t, { tasks: ["one"], player });
  useManualTimeout(p);
  p.env.MANUAL_TIMEOUT_MS = "5000";
  const run = p.start();
  await p.journalHas("not yet");
  p.go();
  assert.equal((await run.done).code, 0);
});

test("time spent suspended does not count toward a timeout", async (t) => {
  const player = `ready; await_go; ${WRITES_FILE}`;
  const p = backlogProject(t, { player, meta: { timeout: MANUAL_TIMEOUT, max_attempts: 1 } });
  useManualTimeout(p);
  // Waking is simulated: the clock jumps by an hour, and the timer that is now due fires.
  p.env.NODE_OPTIONS += ` --require "${p.out}/jump.cjs"`;
  p.write(
    `${p.out}/jump.cjs`,
    `const now = performance.now.bind(performance);
performance.now = () => now() + (require("fs").existsSync("${p.out}/woken") ? 3600e3 : 0);`,
  );
  const run = p.start();
  await p.ready();
  p.sh('touch "$OUT/woken" "$OUT/time-is-up"');
  await until(() => !p.exists(`${p.out}/time-is-up`), "the timer to fire");
  p.go();
  assert.equal((await run.done).code, 0);
});

for (const parallel of [1, 2]) {
  test(`after two refusals a task gets the stronger model, and the next does not (--parallel ${parallel})`, async (t) => {
    const p = backlogProject(t, {
      tasks: ["one", "two"],
      meta: { parallel, escalate: { after: 2, model: "large" } },
      player: `echo $TRACKLOOP_MODEL >> "$OUT/$TRACKLOOP_TASK"; ${WRITES_FILE}`,
      coach: `echo $TRACKLOOP_MODEL >> "$OUT/coach"
if [ $TRACKLOOP_TASK = one ] && ! grep -q large "$OUT/one"; then ${refuse("FIX")}\nelse ${approve()}\nfi`,
    });
    await p.loop(0, "--model", "small");
    assert.deepEqual(
      ["one", "two", "coach"].map((name) => p.read(`${p.out}/${name}`)),
      ["small\nsmall\nlarge\n", "small\n", "small\n".repeat(4)],
    );
    assert.match(
      p.sh("grep -rh escalated tracks/t/history"),
      /After 2 refusals.*scripted \(large\)/,
    );
  });
}

test("an `escalate` that cannot work is reported before any call", async (t) => {
  const p = backlogProject(t, { meta: { escalate: { after: 2 } } });
  assert.match(
    (await p.loop(1)).all,
    /meta\.yaml:\d+.*escalate[\s\S]*`model`, an `agent`, or both/,
  );
  p.set({ escalate: { agent: "claud" } });
  assert.match((await p.loop(1)).all, /meta\.yaml:\d+.*no agent "claud"/);
  p.set({ escalate: { after: 3, model: "large" } });
  assert.match((await p.loop(0, "doctor")).stdout, /`escalate` never applies/);
  assert.deepEqual(p.calls(), []);
});
