import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { Queue } from "bullmq";
import { remoteAt } from "../../src/fleet/address.ts";
import { hashOf } from "../../src/system/hash.ts";
import { backlogProject } from "../support/backlog-project.ts";
import { buildProject } from "../support/build-project.ts";
import { fleet, listening, PASSWORD } from "../support/fleet.ts";
import { project, until } from "../support/sandbox.ts";
import { SUM_FILES } from "../support/sum-project.ts";

test("a task's unreviewed work is pushed to a separate ref, and lands as one commit", async (t) => {
  const p = backlogProject(t, {
    player: `[ -z "$TRACKLOOP_QUEUE" ] || exit 1
case $N in
1) echo half > one.txt; git add one.txt; git commit -qm sneaky; say CONTINUE;;
*) echo whole >> one.txt; say DONE;;
esac`,
    meta: { worktree: true, budget: { iterations: 1 }, setup: 'echo ran >> "$OUT/setup"' },
  });
  const f = await fleet(p);
  await f.worker();
  await p.loop(8, "submit", "--wait");
  assert.equal(f.git("ls-tree loop/t one.txt"), "");
  assert.equal(f.git("show refs/trackloop/loop/t:work/one.txt"), "half");

  await p.loop(0, "note", "Mind the gap.");
  const { next } = await p.json(0, "submit", "--wait");
  assert.match(p.prompt(2), /Mind the gap/);
  assert.equal(p.read(join(p.out, "setup")), "ran\nran\n");
  p.sh(next);
  assert.equal(p.read("one.txt"), "half\nwhole\n");
  assert.equal(p.read("PRD.md"), "- [x] one\n");
  assert.match(p.sh("git log --format=%s -- one.txt"), /^.*one$/);
});

test("the test guard compares with the true start, and a blocked track takes an answer", async (t) => {
  const p = project(t, {
    files: SUM_FILES,
    agent: `draft; case $N in
1) git rm -rq test; git commit -qm sneaky; say "BLOCKED which colour?";;
*) say DONE;;
esac`,
    meta: { checks: ["node --test"], test_changes: "forbid", max_iterations: 2 },
  });
  const f = await fleet(p);
  await f.worker();
  assert.match((await p.loop(7, "submit", "--wait")).stdout, /which colour/);
  await p.loop(2, "submit", "--wait", "--resume", "Blue.");
  assert.match(p.prompt(2), /Blue\./);
  assert.match(f.git("show loop/t:tracks/t/history/events.jsonl"), /tests_bent/);
  assert.equal(f.git("diff main loop/t -- test"), "");
});

test("a build goes phase by phase, and deploys only in a person's checkout", async (t) => {
  const p = buildProject(t, { meta: { deploy: 'echo out >> "$OUT/deployed"' } });
  const f = await fleet(p);
  await f.worker();
  assert.match((await p.loop(7, "submit", "--wait")).stdout, /do not deploy/);
  assert.match(f.git("show loop/t:src/twice.js"), /twice/);

  const [mine, stale] = [join(p.base, "mine"), join(p.base, "stale")];
  for (const folder of [mine, stale]) await p.loop(0, "collect", folder);
  await p.loop(7, "-C", mine);
  await p.loop(0, "-C", mine, "approve");
  await p.loop(0, "-C", mine, "step");
  await p.loop(0, "-C", mine, "submit", "--wait");
  assert.equal(p.read(join(p.out, "deployed")), "out\n");
  assert.match((await p.loop(1, "-C", stale, "submit")).stderr, /has moved on/);
});

test("an optimize track can be stopped, and goes on from its best round", async (t) => {
  const p = project(t, {
    files: { cost: "10\n" },
    agent: "ready; await_go; case $CALL in 1) echo 5;; *) echo 7;; esac > cost; say DONE",
    meta: {
      ...{ workflow: "optimize", memory: "off", checks: ["test -s cost"] },
      optimize: { metric: "cat cost", rounds: 2 },
    },
  });
  const f = await fleet(p);
  await f.worker();
  const waiting = p.start("submit", "--wait");
  await p.ready();
  await p.loop(0, "submit", "--stop");
  p.go();
  assert.equal((await waiting.done).code, 8);
  assert.equal(p.calls().length, 1);

  await p.loop(0, "submit", "--wait");
  assert.equal(p.calls().length, 2);
  assert.equal(f.git("show loop/t:cost"), "5");
});

test("a parked task's work can be restored, and a secret is never pushed", async (t) => {
  const p = backlogProject(t, {
    player: `case $N in
1) echo try > one.txt; say "BLOCKED how?";;
*) echo ghp_${"a".repeat(18)}$(echo ${"b".repeat(18)}) > key.txt; say CONTINUE;;
esac`,
  });
  const f = await fleet(p);
  await f.worker();
  await p.loop(7, "submit", "--wait");
  const mine = join(p.base, "mine");
  await p.loop(0, "collect", mine);
  const [restore] = /git restore.*?:\//s.exec(p.read(`${mine}/tracks/t/meta.yaml`));
  assert.equal(p.sh(`cd ${mine} && ${restore.replace(/\s+/g, " ")} && cat one.txt`), "try");

  assert.match((await p.loop(1, "submit", "--wait", "--resume", "So.")).stdout, /key\.txt:1/);
  assert.equal(f.git("ls-tree refs/trackloop/loop/t:work key.txt"), "");
});

test("a secret in a refine track's result, or in a parked task's work, is never pushed", async (t) => {
  const leak = `echo ghp_${"a".repeat(18)}$(echo ${"b".repeat(18)}) > key.txt`;
  for (const p of [
    project(t, { agent: `draft; ${leak}; say DONE` }),
    backlogProject(t, { player: `${leak}; say "BLOCKED how?"` }),
  ]) {
    const f = await fleet(p);
    await f.worker();
    assert.match((await p.loop(1, "submit", "--wait")).stdout, /looks like a secret/);
    assert.doesNotMatch(f.git("rev-list --all --objects"), /key\.txt/);
  }
});

/** An agent whose first call meets a usage limit. It notes the track and the time of each call. */
const limitedFor = (seconds) => `echo "$TRACKLOOP_TRACK $(date +%s)" >> "$OUT/times"
if [ $CALL = 1 ]; then
  echo $(($(date +%s) + ${seconds})) > "$OUT/reset"; echo "usage limit reached|$(cat "$OUT/reset")"; exit 1
fi
draft; say DONE`;

test("a track that meets a usage limit goes on after the reset", async (t) => {
  const p = project(t, { agent: limitedFor(5) });
  const f = await fleet(p);
  await f.worker();
  await p.loop(0, "submit", "--wait");
  const [, secondCallAt] = p.read(join(p.out, "times")).match(/\d+/g).map(Number);
  assert.ok(secondCallAt >= Number(p.read(join(p.out, "reset"))));
});

test("one worker's usage limit pauses the others on that agent, and holds no slot", async (t) => {
  const p = project(t, {
    agent: limitedFor(3600),
    registry: {
      tracks: ["t", "same", "other"],
      agents: { second: { command: '"$OUT/../agent.sh"' } },
    },
    files: {
      "tracks/same/meta.yaml": "id: same\n",
      "tracks/same/current.md": "A goal.\n",
      "tracks/other/meta.yaml": "id: other\nagent: second\n",
      "tracks/other/current.md": "A goal.\n",
    },
  });
  const f = await fleet(p);
  const first = await f.worker();
  await p.loop(0, "submit");
  await first.waitFor("paused");
  first.child.kill("SIGTERM");
  assert.equal((await first.done).code, 0);

  const second = await f.worker();
  await p.loop(0, "submit", "--all");
  const reported = (type, id) => second.eventsOf(type).some(({ track }) => track === id);
  await until(
    () => reported("paused", "same") && reported("stopped", "other"),
    "both other tracks",
  );
  assert.deepEqual(p.read(join(p.out, "times")).match(/^\w+/gm), ["t", "other"]);
});

test("one worker runs as many tracks at once as --concurrency says", async (t) => {
  const p = project(t, {
    // Neither call can end before the other has begun.
    agent: `touch "$OUT/began-$TRACKLOOP_TRACK"
until [ -e "$OUT/began-t" ] && [ -e "$OUT/began-other" ]; do sleep 0.1; done
draft; say DONE`,
    registry: { tracks: ["t", "other"], timeout: "4m" },
    files: { "tracks/other/meta.yaml": "id: other\n", "tracks/other/current.md": "A goal.\n" },
  });
  const f = await fleet(p);
  await f.worker("--concurrency", "2");
  await p.loop(0, "submit", "--all", "--wait");
  for (const id of ["t", "other"]) {
    assert.match(f.git(`show loop/${id}:tracks/${id}/meta.yaml`), /^status: done$/m);
  }
});

test("a worker refuses a job for another repository, and one with a command in it", async (t) => {
  const p = project(t);
  const f = await fleet(p);
  const worker = await f.worker();
  const other = join(p.base, "other.git");
  p.sh(`git clone -q --bare . ${other} && git remote set-url origin ${other}`);
  assert.match((await p.loop(0, "submit")).stderr, /No worker serves/);

  const [served, foreign] = [f.remote, other].map((url) => remoteAt(url, "/").name);
  const connection = { url: p.env.TRACKLOOP_QUEUE };
  const queue = new Queue(hashOf(served), { prefix: "trackloop", connection });
  try {
    await queue.add("iteration", { repository: foreign, root: "", track: "t" });
    await queue.add("iteration", { repository: served, root: "", track: "t", command: "true" });
    await until(async () => (await queue.getFailedCount()) === 2, "both refusals");
  } finally {
    await queue.close();
  }
  assert.match(worker.eventsOf("refused")[0].message, /was not given/);
  assert.deepEqual(p.calls(), []);
});

test("an unreachable queue is a clear error, which never shows the password", async (t) => {
  const p = project(t);
  const f = await fleet(p);
  const silent = await listening();
  t.after(() => silent.close());
  const fails = async (args, why) => {
    const { all } = await p.loop(1, ...args);
    assert.match(all, why);
    assert.doesNotMatch(all, /sesame/);
  };
  const at = (port, password = PASSWORD) => `--queue=redis://:${password}@127.0.0.1:${port}`;

  await fails(["submit", at(f.port, "shut-sesame")], /cannot be reached: WRONGPASS/);
  await fails(["submit", at(f.port, "open/sesame")], /no Redis URL/);
  await fails(["submit", at(f.port).replace("queue", "queu")], /unknown option/);
  await fails(["submit", at(silent.address().port)], /does not answer/);
  await f.killRedis();
  await fails(["submit"], /127\.0\.0\.1:\d+ cannot be reached: .*ECONNREFUSED/);
  await fails(["worker", "--repo", f.remote], /cannot be reached/);
  assert.equal(f.git("branch --list 'loop/*'"), "");
});

test("a repository has one name, whichever way it is reached", () => {
  for (const url of [
    "git@example.invalid:team/app.git",
    "ssh://git@example.invalid:2222/team/app",
    "https://user:token@Example.invalid/team/app.git/",
  ]) {
    assert.equal(remoteAt(url, "/").name, "example.invalid/team/app");
  }
});
