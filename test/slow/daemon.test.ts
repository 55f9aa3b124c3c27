import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { CHECKOUT, findTool, jsonLines, project, until, zoneAtNoon } from "../support/sandbox.ts";

const COUNT_POLLS = `--require "${join(CHECKOUT, "test/support/count-polls.cjs")}"`;

async function daemonIn(p, env) {
  const { child, seen, done } = p.spawn([p.env.LOOP, "serve", "--port", "0", "--json"], {
    env: { ...env, NODE_OPTIONS: COUNT_POLLS },
  });
  const pollsFile = join(p.out, `polls-${child.pid}`);
  const polls = () => (p.exists(pollsFile) ? p.read(pollsFile).length : 0);
  const eventsOf = (type, job) =>
    jsonLines(seen.stdout.slice(0, seen.stdout.lastIndexOf("\n") + 1)).filter(
      (event) => event.type === type && (!job || event.job === job),
    );
  await until(() => eventsOf("listening").length > 0, "the daemon");
  return {
    eventsOf,
    /** Resolves once a poll that began after this call has ended. */
    polled() {
      const before = polls();
      return until(() => polls() >= before + 2, "the daemon to poll");
    },
    ended: (job, times) => until(() => eventsOf("job.end", job).length >= times, `${job} to end`),
    status: async () =>
      (await fetch(new URL("/api/closed-loop/status", eventsOf("listening")[0].url))).json(),
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return done;
    },
  };
}

function publish(p, ...types) {
  const event = (type) => ({
    ts: new Date().toISOString(),
    actor: "agent-loop",
    type,
    task_id: randomUUID(),
    task_type: "x",
  });
  fs.mkdirSync(p.path(".loop"), { recursive: true });
  fs.appendFileSync(
    p.path(".loop/state.jsonl"),
    types.map((type) => `${JSON.stringify(event(`task.${type}`))}\n`).join(""),
  );
}

const scheduled = (p) =>
  p
    .events()
    .filter(({ type }) => type === "loop.scheduled")
    .map(({ job, trigger }) => `${job} ${trigger}`);

const withoutMemory = { meta: { memory: "off" } };

test("the signals job runs at start-up and once for each error streak, and a restart repeats no streak", async (t) => {
  const p = project(t);
  const began = Date.now();
  const daemon = await daemonIn(p);
  await daemon.ended("signals", 1);
  assert.match(p.read(".loop/logs/selfimprove.log"), /signals since=1h /);
  assert.match((await p.loop(9, "serve", "--port", "0")).stderr, /held by another process/);

  publish(p, "error", "error", "complete", "error", "error");
  await daemon.polled();
  assert.deepEqual(scheduled(p), ["signals start"]);

  // The third error comes after the bus has rolled over.
  p.sh(`mkdir -p .loop/logs/bus && mv .loop/state.jsonl .loop/logs/bus/state-${Date.now()}.jsonl`);
  p.sh("rm .git/trackloop/top/backup/.loop/state.jsonl");
  publish(p, "error");
  await daemon.ended("signals", 2);
  publish(p, "error", "error", "error");
  await daemon.polled();
  assert.deepEqual(scheduled(p), ["signals error_streak"]);

  const { last_run_logged_at, next_run_at, ...status } = await daemon.status();
  assert.deepEqual(status, { enabled: true, signal_file_count: 1, bus_event_count: 11 });
  assert.ok(Date.parse(last_run_logged_at) >= began);
  assert.equal(Math.round((Date.parse(next_run_at) - Date.now()) / 3_600_000), 6);
  assert.equal((await daemon.stop()).code, 0);

  const again = await daemonIn(p);
  await again.ended("signals", 1);
  await again.polled();
  assert.deepEqual(scheduled(p), ["signals error_streak", "signals start"]);
  assert.equal((await again.stop("SIGINT")).code, 0);
  assert.deepEqual(p.survivors(), []);
  assert.deepEqual(p.calls(), []);
});

test("TRACKLOOP_CLOSED_LOOP=false turns every trigger off", async (t) => {
  const p = project(t, { registry: { schedule: { signals: "1s" } } });
  const daemon = await daemonIn(p, { TRACKLOOP_CLOSED_LOOP: "false" });
  publish(p, "error", "error", "error");
  await daemon.polled();
  assert.deepEqual(await daemon.status(), {
    enabled: false,
    last_run_logged_at: null,
    signal_file_count: 0,
    bus_event_count: 3,
    next_run_at: null,
  });
  assert.deepEqual(scheduled(p), []);
});

test("a job outlives a killed daemon and is not doubled; its own crash leaves the daemon up", async (t) => {
  const p = backlogProject(t, {
    ...withoutMemory,
    player: `ready; await_go; ${WRITES_FILE}`,
    registry: { schedule: { tick: "1s", skills: "off", signals: "off" } },
  });
  await p.loop(0, "projects", "add");
  const first = await daemonIn(p);
  await p.ready();
  await first.stop("SIGKILL");

  const second = await daemonIn(p);
  await second.polled();
  assert.deepEqual(scheduled(p), ["tick schedule"]);

  process.kill(first.eventsOf("job.start")[0].pid, "SIGKILL");
  await until(() => p.calls().length === 2, "the next tick's Player");
  process.kill(second.eventsOf("job.start").at(-1).pid, "SIGKILL");
  await until(
    () => second.eventsOf("job.end").some(({ signal }) => signal === "SIGKILL"),
    "the crash",
  );
  p.go();
  await until(() => p.subjects("loop/t").length === 1, "the task to land");
  assert.equal((await second.stop()).code, 0);
});

test("the Coach comes coach_delay after the Player, and the delay is no failure and no success", async (t) => {
  const p = backlogProject(t, { ...withoutMemory, registry: { coach_delay: "2s" } });
  p.write("src/sum.js", "// the user is typing\n");
  await p.loop(0, "projects", "add");
  const daemon = await daemonIn(p);
  await daemon.ended("coach", 1);
  await daemon.stop();

  assert.deepEqual(p.calls(), ["player", "coach"]);
  const [played, reviewed] = p.closingEvents();
  assert.deepEqual(
    p.closingEvents().map(({ type, status }) => `${type} ${status}`),
    ["task.complete running", "task.complete done"],
  );
  assert.ok(Date.parse(reviewed.ts) - reviewed.duration_ms - Date.parse(played.ts) >= 2000);
  assert.deepEqual(p.history(), ["iter-001.md", "iter-002.md"]);
  assert.deepEqual([p.subjects("loop/t"), p.subjects()], [["one"], []]);
  assert.equal(p.read("src/sum.js"), "// the user is typing\n");
  assert.equal((await p.json(0, "signals", "--dry-run")).consumed, 1);

  const again = await daemonIn(p);
  await again.ended("signals", 1);
  assert.deepEqual(
    again.eventsOf("job.start").map(({ job }) => job),
    ["signals"],
  );
});

test("tick gives each project two turns and skips a broken one, until the daily budget is spent", async (t) => {
  const registry = { daily_budget: { unpriced_attempts: 3 } };
  const p = backlogProject(t, { ...withoutMemory, tasks: ["a", "b", "c", "d"], registry });
  p.env.TZ = zoneAtNoon();
  p.sh("cp -R . ../second && cp -R . ../third");
  await p.loop(0, "projects", "scan", "..", "--add");
  p.write(join(p.base, "second/tracks.yaml"), "tracks: [");

  const tick = async (code, ...args) =>
    jsonLines((await p.loop(code, "tick", "--json", ...args)).stdout)
      .filter(({ type }) => type === "tick")
      .map(({ project: path, outcome }) => `${path.split("/").at(-1)} ${outcome}`);
  assert.deepEqual(
    [await tick(0), await tick(0), await tick(0)],
    [["project worked"], ["project worked"], ["second broken", "third worked"]],
  );
  assert.deepEqual(await tick(0, "--all"), ["project worked", "second broken", "third worked"]);
  assert.deepEqual(await tick(0, "--all"), ["project paused", "second broken", "third worked"]);
  assert.deepEqual(p.subjects("loop/t"), ["a", "b", "c"]);
  assert.match(
    (await p.loop(8, "skills", "learn", "--scheduled")).stdout,
    /unpriced_attempts is spent/,
  );

  const checkpoint = JSON.parse(p.read(join(p.home, ".local/state/trackloop/checkpoint.json")));
  assert.equal(checkpoint.active_project, join(p.base, "third"));
  await p.loop(0, "projects", "remove", "second");
  await p.loopAt(Date.now() + 86_400_000, 0, "tick");
  assert.deepEqual(p.subjects("loop/t"), ["a", "b", "c", "d"]);

  await p.loop(0, "projects", "remove");
  assert.match((await p.loop(8, "radar", "--scheduled")).stdout, /not registered/);
});

test("scan offers a repository with AGENTS.md and a checkpoint, and add gives it a track", async (t) => {
  const p = project(t);
  p.sh(
    "mkdir ../old && cd ../old && git init -q && $LOOP init --workflow tasks && rm -r tracks tracks.yaml",
  );
  const { projects } = await p.json(0, "projects", "scan", "..");
  assert.deepEqual(
    projects.map(({ marker, registered }) => [marker, registered]),
    [
      ["AGENTS.md", false],
      ["tracks.yaml", false],
    ],
  );
  assert.match((await p.loop(1, "tick")).stderr, /no project is registered/);

  await p.loop(0, "projects", "add", "../old");
  assert.match(p.read("../old/tracks/tasks/meta.yaml"), /workflow: tasks/);
  assert.equal((await p.json(0, "projects", "add", "../old")).added, false);
  assert.match((await p.loop(1, "projects", "add", "../nowhere")).stderr, /not a folder/);
});

test("a bad schedule is refused with its line, and only warns a daemon that is already running", async (t) => {
  const p = project(t);
  const good = p.read("tracks.yaml");
  const daemon = await daemonIn(p);
  for (const bad of ["sometimes", '"0 0 30 2 *"', '"61 * * * *"', "0"]) {
    p.write("tracks.yaml", `schedule:\n  tick: ${bad}\n${good}`);
    assert.match((await p.loop(1, "schedule")).stderr, /tracks.yaml:2: schedule.tick cannot be/);
  }
  await until(() => daemon.eventsOf("warning").length > 0, "the warning");
  p.write("tracks.yaml", `schedule:\n  signals: 1s\n${good}`);
  await daemon.ended("signals", 3);
});

test("the printed schedules run, whatever the folder is called", async (t) => {
  const schedule = { signals: "0 9 1,15 * mon-fri", tick: "90m" };
  const p = backlogProject(t, {
    ...withoutMemory,
    folder: `50% of "it's" $HOME & <b>`,
    registry: { schedule },
  });
  await p.loop(0, "projects", "add");

  const { stdout } = await p.loop(0, "schedule", "--print", "cron");
  assert.match(stdout, /every 1h 30m \(the nearest in cron is 2h\)/);
  const lines = stdout.split("\n").filter((line) => /^[\d*]/.test(line));
  assert.equal(lines.length, 3);
  for (const line of lines) {
    assert.doesNotMatch(line, /[^\\]%/);
    p.sh(`cd / && ${line.split(" ").slice(5).join(" ").replaceAll("\\%", "%")}`);
  }
  assert.deepEqual(p.subjects("loop/t"), ["one"]);

  const { files } = await p.json(0, "schedule", "--print", "launchd");
  const { XMLValidator } = await import("fast-xml-parser");
  for (const { text } of files) assert.equal(XMLValidator.validate(text), true);
  assert.deepEqual(files[0].text.match(/Day|Weekday/g), [
    "Day",
    "Day",
    ...Array(5).fill("Weekday"),
  ]);

  const units = (await p.loop(0, "schedule", "--print", "systemd", "--out", p.out)).stdout
    .trim()
    .split("\n");
  assert.deepEqual(p.read(units[1]).match(/OnCalendar=.*/g), [
    "OnCalendar=*-*-1,15 9:0:00",
    "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 9:0:00",
  ]);
  await t.test("systemd finds no fault", { skip: !findTool("systemd-analyze") }, async () => {
    const { all } = await p.expect(0, [
      findTool("systemd-analyze"),
      "verify",
      "--man=no",
      ...units,
    ]);
    assert.doesNotMatch(all, /trackloop-/);
  });
});
