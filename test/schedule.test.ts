import assert from "node:assert/strict";
import { test } from "node:test";
import { limitReached, NOTHING_SPENT, withSpendOf } from "../src/serve/daily-budget.ts";
import { afterTick, turnOrder } from "../src/serve/projects/rotation.ts";
import { jobsOf } from "../src/serve/schedule/jobs.ts";
import { Scheduler } from "../src/serve/schedule/scheduler.ts";
import { Streaks } from "../src/serve/schedule/streaks.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../src/system/time-units.ts";

process.env.TZ = "Europe/Berlin";

const STEP_MS = 10 * MINUTE_MS;

/** The real scheduler, on a machine whose time is a number and whose jobs only take time. */
function simulation(from, { schedule = {}, takes = {}, canAfford = () => true, projects } = {}) {
  const jobs = jobsOf({
    root: "/a",
    schedule,
    makesSignals: true,
    projects: projects ?? [{ root: "/a", isRegistered: true, hasRadar: true }],
  });
  let saved = "{}";
  const runs = [];
  const machine = {
    readRecords: () => JSON.parse(saved),
    writeRecords(records) {
      saved = JSON.stringify(records);
    },
    inTurn: (work) => work(),
    isAlive: ({ pid }) => runs[pid].end > world.now,
    canAfford: (job) => canAfford(job, world.now),
    launch({ job, trigger, args }) {
      const { now } = world;
      const end = now + (takes[job.name] ?? MINUTE_MS);
      return { pid: runs.push({ ...job, trigger, args, at: now, end }) - 1, started: "" };
    },
  };
  const world = {
    now: Date.parse(from),
    reviewAt: undefined,
    scheduler: new Scheduler(machine),
    runs,
    of: (name) => runs.filter((run) => run.name === name),
    restart() {
      world.scheduler = new Scheduler(machine);
    },
    runFor(ms) {
      for (const end = world.now + ms; world.now < end; world.now += STEP_MS) {
        world.scheduler.pass({ jobs, reviewAt: world.reviewAt, now: world.now });
      }
    },
  };
  return world;
}

const gaps = (runs) => runs.slice(1).map((run, index) => run.at - runs[index].at);
const wallClock = ({ at }) => new Date(at).toString().slice(8, 21).replace(" 2026", "");

function assertNoOverlap(runs) {
  for (const [index, run] of runs.slice(1).entries()) assert.ok(run.at >= runs[index].end);
}

test("a fortnight fires every job on time, across a sleep, restarts and the end of summer time", () => {
  const world = simulation("2026-10-18T00:00+02:00", {
    schedule: { radar: { cron: "30 2 * * *" } },
  });
  world.runFor(3 * DAY_MS);
  world.now += 3 * DAY_MS; // asleep
  const woke = world.now;
  for (let day = 0; day < 8; day++) {
    world.restart();
    world.runFor(DAY_MS);
  }

  // The sleep is the one long gap, so what it missed was made up once and not twice.
  assert.deepEqual(
    gaps(world.of("signals")).map((ms) => ms / HOUR_MS),
    [...Array(10).fill(6), 78, ...Array(31).fill(6)],
  );
  const madeUp = world.of("signals").find(({ at }) => at === woke);
  assert.deepEqual(madeUp.args, ["signals", "--since", "156h"]);

  // On the 25th the clocks show 02:30 twice. Jobs that are due together go in turn.
  assert.deepEqual(
    world
      .of("radar")
      .map(wallClock)
      .filter((time) => !time.startsWith("24"))
      .map((time) => time.slice(0, 5)),
    ["18", "19", "20", "25", "26", "27", "28", "29", "30", "31"].map((day) => `${day} 02`),
  );
  assert.equal(world.of("radar").filter((run) => wallClock(run).startsWith("24")).length, 2);

  const lateBy = (name, everyMs) => gaps(world.of(name)).map((ms) => ms - everyMs);
  for (const [name, everyMs] of [
    ["tick", 30 * MINUTE_MS],
    ["skills", 48 * HOUR_MS],
  ]) {
    assert.ok(Math.min(...lateBy(name, everyMs)) >= 0, `${name} is never early`);
    assert.equal(lateBy(name, everyMs).filter((ms) => ms > 2 * STEP_MS).length, 1, name);
    assert.ok(world.now - world.of(name).at(-1).at <= everyMs + 2 * STEP_MS, name);
  }
  assertNoOverlap(world.runs.filter(({ name }) => name !== "signals"));
});

test("a time that the start of summer time skips is made up once", () => {
  const schedule = { tick: { cron: "30 2 * * *" }, skills: "off", radar: "off" };
  const world = simulation("2026-03-28T00:00+01:00", { schedule });
  world.runFor(3 * DAY_MS);
  assert.deepEqual(world.of("tick").map(wallClock), ["28 02:30", "29 03:00", "30 02:30"]);
});

test("a job that outlasts its interval never overlaps itself, and starves no other", () => {
  const world = simulation("2026-01-05T00:00Z", { takes: { tick: 2 * HOUR_MS } });
  for (let hour = 0; hour < 60; hour++) {
    world.restart();
    world.runFor(HOUR_MS);
  }
  assertNoOverlap(world.runs.filter(({ name }) => name !== "signals"));
  assert.deepEqual(
    [world.of("tick").length, world.of("skills").length, world.of("radar").length],
    [30, 2, 1],
  );
});

test("a run on request waits for the one before, and leaves the schedule where it was", () => {
  const world = simulation("2026-01-05T00:00Z", { takes: { signals: HOUR_MS } });
  const began = world.now;
  for (const trigger of ["start", "error_streak"]) {
    world.scheduler.request(
      { name: "signals", root: "/a" },
      { trigger, at: began, coversFrom: began },
    );
    world.runFor(STEP_MS);
  }
  world.runFor(7 * HOUR_MS);
  assert.deepEqual(
    world.of("signals").map(({ trigger, at }) => [trigger, (at - began) / HOUR_MS]),
    [
      ["start", 0],
      ["error_streak", 1],
      ["schedule", 6],
    ],
  );
});

test("jobs still run after the clock is set back", () => {
  const world = simulation("2027-01-05T00:00Z", {
    takes: { tick: -Infinity },
    schedule: { skills: "off", radar: "off" },
  });
  world.runFor(HOUR_MS);
  world.now -= 365 * DAY_MS;
  world.runFor(HOUR_MS);
  assert.equal(world.of("tick").length, 3);
});

test("a job that the budget puts off runs once it can, and not 48 hours later", () => {
  const from = "2026-01-05T00:00Z";
  const affordableAt = Date.parse(from) + 5 * HOUR_MS;
  const world = simulation(from, {
    canAfford: ({ name }, now) => name !== "skills" || now >= affordableAt,
  });
  world.runFor(DAY_MS);
  const [{ at }, ...more] = world.of("skills");
  assert.ok(at >= affordableAt && at <= affordableAt + 2 * HOUR_MS);
  assert.deepEqual(more, []);
});

test("a project that is not registered gets signals, and nothing that calls a model", () => {
  const projects = [{ root: "/a", isRegistered: false, hasRadar: true }];
  const world = simulation("2026-01-05T00:00Z", { projects });
  world.runFor(DAY_MS);
  assert.deepEqual([...new Set(world.runs.map(({ name }) => name))], ["signals"]);
});

test("three projects share a fortnight's ticks fairly while one is broken", () => {
  for (const round of ["next", "all"]) {
    const projects = ["a", "broken", "c"].map((path) => ({ path }));
    let checkpoint = { last_run: null, active_project: null, consecutive_on_project: 0, projects };
    let worked = "";
    for (let at = 0; at < 14 * DAY_MS; at += 30 * MINUTE_MS) {
      for (const { path } of turnOrder(checkpoint, round)) {
        const outcome = path === "broken" ? "broken" : "worked";
        checkpoint = afterTick(checkpoint, { path, outcome, detail: "", at });
        if (outcome === "worked") worked += path;
        if (outcome === "worked" && round === "next") break;
      }
    }
    assert.equal(worked, round === "next" ? "aacc".repeat(168) : "ac".repeat(672));
  }
});

test("a streak ends on its third error, once; a success resets it, and a delayed review does not", () => {
  const kinds = {
    e: { type: "task.error", task_type: "a" },
    s: { type: "task.complete", task_type: "a", status: "done" },
    d: { type: "task.complete", task_type: "a", status: "running" },
    x: { type: "task.error", task_type: "b" },
    y: { type: "task.complete", task_type: "b" },
  };
  const endsAt = (story) => {
    const streaks = new Streaks();
    const ts = new Date().toISOString();
    return [...story].flatMap((kind, at) => (streaks.see({ ts, ...kinds[kind] }) ? at : []));
  };
  assert.deepEqual(endsAt("eeeeeee"), [2]);
  assert.deepEqual(endsAt("eeseeseeeseee"), [8, 12]);
  assert.deepEqual(endsAt("exeyxe"), [5]);
  assert.deepEqual(endsAt("dedede"), [5]);
});

test("the daily budget counts cost, tokens, and attempts whose cost is unknown", () => {
  const usage = { input: 70, output: 30, cache_read: 0, cache_write: 0 };
  const spent = [
    { type: "task.complete", agent: "claude", cost_usd: 6, usage },
    { type: "task.error", agent: "claude", track: "@skills", cost_usd: 3.5 },
    { type: "task.complete", agent: "codex", usage },
    { type: "task.error", agent: "codex", category: "usage_limit" },
    { type: "task.complete", cost_usd: "many", usage: "some" },
    { type: "tool.call", agent: "claude", cost_usd: 100 },
  ].reduce((sum, event) => withSpendOf(event, sum), NOTHING_SPENT);
  assert.deepEqual(spent, { usd: 9.5, tokens: 200, unpriced_attempts: 1 });
  assert.equal(limitReached({}, spent), undefined);
  assert.match(limitReached({}, { ...spent, usd: 10 }), /usd is spent: \$10.00/);
  assert.match(limitReached({ tokens: 200 }, spent), /tokens is spent/);
  assert.match(limitReached({ unpriced_attempts: 1 }, spent), /unpriced_attempts is spent/);
});
