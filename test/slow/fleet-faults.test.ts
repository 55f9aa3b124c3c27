import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fleet } from "../support/fleet.ts";
import { jsonLines, project, until } from "../support/sandbox.ts";

// Workers 1 and 2 are caught in their first call, so that each fault meets a running iteration.
const AGENT = `
if [ $WORKER -le 2 ] && mkdir "$OUT/caught-$WORKER" 2>/dev/null; then
  draft stale; echo stale > stale.txt; await_go; say DONE; exit
fi
draft; echo $N >> work.txt
case $TRACKLOOP_TRACK/$N in *0/1) say CONTINUE;; *) say DONE;; esac`;

test("30 tracks are recorded exactly once, through a killed worker, a suspended worker and the loss of Redis", async (t) => {
  const ids = Array.from({ length: 30 }, (_, at) => `t${at}`);
  const p = project(t, {
    agent: AGENT,
    registry: { tracks: ids, active_track: "t0", memory: "off" },
    files: Object.fromEntries(
      ids.flatMap((id) => [
        [`tracks/${id}/meta.yaml`, `id: ${id}\n`],
        [`tracks/${id}/current.md`, "Reach the goal.\n"],
      ]),
    ),
  });
  const f = await fleet(p);
  const start = () => f.worker("--lease", "3s");
  const [killed, suspended] = [await start(), await start()];
  const submit = p.start("submit", "--all", "--wait", "--json");
  await until(() => [1, 2].every((n) => p.exists(join(p.out, `caught-${n}`))), "two calls");
  killed.child.kill("SIGKILL");
  suspended.child.kill("SIGSTOP");

  // Their leases run out, and the third worker takes both tracks over.
  const third = await start();
  const orphans = [killed, suspended].map((worker) => worker.eventsOf("started")[0].track);
  const hasFinished = (id) => third.eventsOf("stopped").some(({ track }) => track === id);
  await until(() => orphans.every(hasFinished), "the takeover");
  await until(() => submit.seen.stdout.includes('"progress"'), "submit to wait");

  const refsOfSuspended = () => f.git(`for-each-ref 'refs/*/loop/${orphans[1]}'`);
  const successors = refsOfSuspended();
  p.go();
  suspended.child.kill("SIGCONT");
  await suspended.waitFor("superseded");
  assert.equal(successors.split("\n").length, 2);
  assert.equal(refsOfSuspended(), successors);

  // Both workers are suspended, so that tracks are left for Redis to lose however fast this machine
  // is.
  const again = (signal) => [suspended, third].map(({ child }) => child.kill(signal));
  again("SIGSTOP");
  await f.killRedis();
  await f.startRedis();
  again("SIGCONT");

  const { code, all, stdout } = await submit.done;
  assert.equal(code, 0, all);
  assert.match(stdout, /the queue had lost it/);
  for (const id of ids) {
    const numbers = id.endsWith("0") ? [1, 2] : [1];
    const files = f.git(`ls-tree -r --name-only loop/${id} -- tracks/${id}/history stale.txt`);
    assert.deepEqual(
      files.split("\n").map((file) => file.split("/").at(-1)),
      ["events.jsonl", ...numbers.map((n) => `iter-00${n}.md`)],
    );
    const closed = jsonLines(f.git(`show loop/${id}:tracks/${id}/history/events.jsonl`))
      .filter(({ type }) => type === "task.complete")
      .map(({ iteration }) => iteration);
    assert.deepEqual(closed, numbers);
    assert.equal(f.git(`show loop/${id}:work.txt`), numbers.join("\n"));
  }
});
