// What version 1 stored must open in every release. scripts/record-formats.ts made the samples;
// when a test here fails, the program needs a migration, and the sample stays as it is.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { approve, WRITES_FILE } from "../support/backlog-project.ts";
import { ROLES } from "../support/build-project.ts";
import { watchFeed } from "../support/one-item-feed.ts";
import { jsonLines } from "../support/sandbox.ts";
import { restoreSample } from "../support/stored-samples.ts";
import { byRole } from "../support/verdicts.ts";

for (const sample of ["refine", "refine-outside-git"]) {
  test(`version 1, ${sample}: a killed run is recovered, with its note and snapshots`, async (t) => {
    const p = restoreSample(t, 1, sample);
    p.agent("draft; say DONE");
    assert.match((await p.loop(0)).stderr, /Recovered: iteration 2/);

    assert.equal(p.state(), "done/completed/2");
    assert.match(p.history("iter-002-fail"), /said in 2/);
    assert.match(p.prompt(1), /thought 1[\s\S]*Every check passed[\s\S]*Keep it short/);
    assert.equal(p.closingEvents().length, 3);
    assert.match((await p.loop(0, "diff", "1")).stdout, /^\+line 1$/m);
    await p.loop(0, "rewind", "1");
    assert.equal(p.read("notes.txt"), "line 1\n");
  });
}

test("version 1, backlog: its checkpoint, saved work and questions hold", async (t) => {
  const p = restoreSample(t, 1, "backlog");
  const { tasks, parked } = await p.json(0, "tasks");
  assert.deepEqual(
    tasks.map(({ done }) => done),
    [true, false, false],
  );
  p.sh(parked[0].restore);
  assert.equal(p.sh("cat parked.txt && rm parked.txt"), "work");

  const { pending } = await p.json(0, "pending");
  assert.deepEqual(
    pending.map(({ kind }) => kind),
    ["proposal", "question"],
  );
  await p.loop(0, "approve", pending[0].id);
  p.agent(byRole({ player: WRITES_FILE, coach: approve() }));
  await p.loop(0, "resume", "Blue.");
  assert.deepEqual(
    JSON.parse(p.read(".checkpoint.json")).completed.map(({ task }) => task),
    ["landed", "parked", "asking", "write-a-manual"],
  );
});

test("version 1, build: it goes on at its Review, with its assessment and plan", async (t) => {
  const p = restoreSample(t, 1, "build");
  await p.loop(0, "plan", "verify", "tracks/t/plan.yaml");
  p.agent(byRole(ROLES));
  await p.loop(0);
  assert.deepEqual(p.calls(), ["critic"]);
  assert.match(p.read("tracks/t/scorecard.md"), /✅ \| c1 \| twice doubles a number/);
  assert.match(p.sh("git show --name-only"), /src\/twice\.js/);
});

test("version 1, learning: nothing that was learned is lost, or counted again", async (t) => {
  const p = restoreSample(t, 1, "learning");
  const [observation] = (await p.json(0, "memory", "list")).observations;
  assert.deepEqual([observation.text, observation.trust], ["The goal needs four lines.", 0.37]);
  assert.equal((await p.json(0, "memory", "breaker")).runs, 4);
  assert.equal((await p.json(0, "skills")).skills[0].name, "four-lines");
  assert.deepEqual((await p.json(0, "skills", "learn", "--dry-run")).topics, []);

  const { events, skipped, consumed } = await p.json(0, "signals", "--since", "0h");
  assert.deepEqual([events, skipped, consumed], [p.events().length, 0, 0]);
  const { conditions } = await p.json(1, "signals", "--verify", "--since", "0.001s");
  assert.match(conditions[1].detail, /has 2 signals/);
  assert.equal((await p.json(0, "audit", "--since", "0h")).refused.attempts, 3);
  assert.equal(jsonLines((await p.loop(0, "export", "--format", "preference")).stdout).length, 3);
  assert.equal((await p.json(0, "report", "--html", join(p.out, "report.html"))).records, 4);

  await watchFeed(t, p);
  const [source] = (await p.json(0, "radar", "--dry-run")).sources;
  assert.deepEqual([source.new, source.seen], [0, 1]);
});

test("version 1, daemon: its project, its schedule and its worktree are taken up", async (t) => {
  const p = restoreSample(t, 1, "daemon");
  const { projects } = await p.json(0, "projects", "list");
  assert.deepEqual([projects[0].path, projects[0].last_tick.outcome], [p.root, "worked"]);
  const { jobs } = await p.json(0, "schedule");
  assert.match(jobs.find(({ job }) => job === "tick").last_run_at, /^20\d\d-/);

  p.agent(byRole({ player: WRITES_FILE, coach: approve() }));
  await p.loop(0, "tick");
  assert.equal(p.sh("git log --format=%s loop/t"), "two\none\nstart");
});

test("version 1, workers: a track at the remote is collected with its unreviewed work", async (t) => {
  const p = restoreSample(t, 1, "workers");
  const folder = join(p.base, "collected");
  await p.loop(0, "collect", folder);
  assert.equal(p.read(join(folder, "notes.txt")), "line 1\n");
  assert.match((await p.loop(0, "-C", folder, "diff")).stdout, /^\+line 1$/m);

  p.agent("draft; say DONE");
  assert.equal((await p.json(0, "-C", folder)).iteration, 2);
});
