// Kills a run at seeded instants, reruns it, and lets the caller check the result.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { until } from "./sandbox.ts";

/** A campaign runs an eighth of its cases unless FULL_CAMPAIGNS is set. The seeds are the same. */
export function campaignSize(full) {
  return process.env.FULL_CAMPAIGNS ? full : Math.ceil(full / 8);
}

/**
 * `setUp(t)` makes the project. Kills begin once `hasBegun(p)` holds. `afterKill(p)` examines what
 * a kill left, and its result is passed to `afterRerun(p, result)`.
 *
 * Where a kill lands depends on the machine's speed, so the assertions must hold for any instant.
 * The campaign goes on past `kills` until a quarter of that number have landed inside an attempt.
 */
export async function crashCampaign(t, { kills: full, seed, ...scenario }) {
  const kills = campaignSize(full);
  const timed = await begin(scenario.setUp(t), scenario);
  const began = performance.now();
  assert.equal((await timed.done).code, 0);
  let duration = performance.now() - began;

  const share = fc
    .noBias(fc.integer({ min: 0, max: 999 }))
    .map((thousandths) => thousandths / 1000);
  const again = fc.oneof(fc.constant(null), fc.constant(null), share);
  const landed = {};
  const hasEnoughInside = () => landed["inside an attempt"] >= kills / 4;
  const instants = fc.record({ share, again, racesWatchdog: fc.boolean() });
  for (const [done, instant] of fc.sample(instants, { seed, numRuns: 4 * full }).entries()) {
    if (done >= kills && hasEnoughInside()) break;
    // A kill that comes after the run has ended is tried again, earlier.
    for (let where = "too late"; where === "too late"; ) {
      const cleanUps = [];
      try {
        where = await killAndRerun(
          scenario.setUp({ after: (cleanUp) => cleanUps.push(cleanUp) }),
          scenario,
          instant,
          duration,
        );
      } catch (error) {
        t.diagnostic(`failed at ${JSON.stringify(instant)}`);
        throw error;
      } finally {
        for (const cleanUp of cleanUps) cleanUp();
      }
      if (where === "too late") duration *= 0.9;
      else landed[where] = (landed[where] ?? 0) + 1;
    }
    duration *= 1.003; // Otherwise the estimate only shrinks, and misses the end of a run.
  }
  t.diagnostic(JSON.stringify(landed));
  assert.ok(hasEnoughInside(), "too few kills landed inside an attempt");
}

async function begin(p, { hasBegun }) {
  const run = p.start();
  while (!hasBegun(p) && run.child.exitCode === null) await sleep(1);
  return run;
}

async function killAndRerun(p, scenario, { share, again, racesWatchdog }, duration) {
  const run = await begin(p, scenario);
  await sleep(share * duration);
  run.child.kill("SIGKILL");
  const { signal } = await run.done;
  // Half of the reruns race the watchdog. The others wait, to show that it cleans up by itself.
  if (!racesWatchdog) await until(() => p.survivors().length === 0, "the watchdog");
  const leftByKill = scenario.afterKill(p);

  if (again !== null) {
    // The recovery is killed too.
    const second = p.start();
    await sleep(again * duration);
    second.child.kill("SIGKILL");
    await second.done;
  }
  const { stderr } = await p.loop(0);
  await until(() => p.survivors().length === 0, "every process to end");
  scenario.afterRerun(p, leftByKill);
  assertOneClosingEach(p);

  if (signal !== "SIGKILL") return "too late";
  if (stderr.includes("had made its commit")) return "after a git commit";
  if (stderr.includes("cut short")) return "inside a record";
  return p.history().some((name) => name.includes("fail"))
    ? "inside an attempt"
    : "between attempts";
}

function assertOneClosingEach(p) {
  const ids = (events) => events.map(({ task_id }) => task_id);
  const starts = p.events().filter(({ type }) => type === "task.start");
  assert.deepEqual(ids(p.closingEvents()).toSorted(), ids(starts).toSorted());
  const closings = p.closingEvents().filter(({ lane }) => !lane);
  const counted = closings
    .filter(({ category }) => category !== "interrupted")
    .map(({ iteration }) => iteration);
  assert.deepEqual(
    counted,
    Array.from({ length: p.meta().iteration }, (_, index) => index + 1),
  );
  assert.equal(p.history().filter((name) => /^iter-\d+\.md$/.test(name)).length, counted.length);
  assert.equal(
    p.history().filter((name) => /fail(-\d+)?\.md$/.test(name)).length,
    closings.length - counted.length,
  );
  assert.deepEqual(p.list(p.tmp), []);
  assert.doesNotMatch(p.sh("find . -path ./.git -prune -o -print"), /trackloop-tmp/);
  p.sh("git fsck --no-dangling");
}
