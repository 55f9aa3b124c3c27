// The gates in the loop: what a reviewer must excuse, the trailer, and what a proof costs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject } from "../support/backlog-project.ts";
import {
  buildProject,
  oneScriptPerCall,
  plan,
  STEP,
  verdict,
  writes,
} from "../support/build-project.ts";
import { SUM_TEST } from "../support/sum-project.ts";
import { reply } from "../support/verdicts.ts";

const COUNTED = {
  name: "tests",
  run: 'echo full >> "$OUT/runs"; node --test',
  only: 'echo narrowed >> "$OUT/runs"; node --test {files}',
};
const ADDS_FEATURE = `echo "export const $TRACKLOOP_TASK = 41;" >> src/sum.js
echo "test('$TRACKLOOP_TASK', async () => assert.equal((await import('../src/sum.js')).$TRACKLOOP_TASK, 41));" >> test/sum.test.js
say DONE`;
const SKIPS = `${writes("test/sum.test.js", `${SUM_TEST}test.skip("new", () => assert.equal(sum(1, 1), 3));\n`)}say DONE`;

const fullRuns = (p) => p.read("../out/runs").match(/full/g).length;
const proofs = (p) =>
  p.sh("git log --reverse --format='%(trailers:key=Trackloop-Proof,valueonly)'").match(/\w+/g);

for (const isolate of [true, false]) {
  test(`with isolate: ${isolate}, a landed task costs one full run, and its commit says that it is proved`, async (t) => {
    const meta = { isolate, checks: [COUNTED] };
    const p = backlogProject(t, { tasks: ["a", "b", "c"], player: ADDS_FEATURE, meta });
    await p.loop(0);
    assert.deepEqual(
      [fullRuns(p), proofs(p)],
      [(isolate ? 2 : 1) + 3, ["proved", "proved", "proved"]],
    );
    assert.match(p.history("iter-003"), /the result is: clean, and proved/);
  });
}

test("in place, a test that the user adds between two tasks is guarded too", async (t) => {
  const p = backlogProject(t, {
    tasks: ["a", "b"],
    meta: { checks: ["sh count.sh"] },
    files: { "count.sh": 'echo "$(cat *.case | wc -l) passed"\n', "a.case": "1\n" },
  });
  await p.runner(0);
  p.write("b.case", "1\n");
  p.script({ player: ": > a.case; say DONE" });
  assert.match((await p.runner(0)).stderr, /does not excuse test_deleted/);
});

test("an approval stands only if it excuses each finding, with a reason", async (t) => {
  const coach = oneScriptPerCall(
    approve({
      excused: [
        { kind: "test_skipped", reason: " " },
        { kind: "no_assertion", reason: "Fine." },
      ],
    }),
    approve({ excused: [{ kind: "test_skipped", reason: "The task asks for it." }] }),
  );
  const p = backlogProject(t, { player: SKIPS, coach });
  await p.loop(0);
  assert.match(p.prompt(2), /test_skipped in test\/sum\.test\.js:7[\s\S]*under `excused`/);
  assert.match(p.prompt(3), /does not excuse test_skipped[\s\S]*The new test "new" is skipped/);
  assert.deepEqual([p.calls().length, proofs(p)], [4, ["review"]]);
});

test("a parallel job's proof reaches its commit", async (t) => {
  const player = `[ $TRACKLOOP_TASK = a ] || { touch b.txt; say DONE; exit; }\n${ADDS_FEATURE}`;
  const p = backlogProject(t, {
    tasks: ["a", "b"],
    player,
    meta: { parallel: 2, checks: ["node --test"] },
  });
  await p.loop(0);
  assert.deepEqual(proofs(p).sort(), ["proved", "unproved"]);
});

test("a check that exits 0 while it reports a failure has failed, and no Coach is asked", async (t) => {
  const player = `echo 'export const sum = () => 0; process.on("exit", () => { process.exitCode = 0; });' > src/sum.js; say DONE`;
  const p = backlogProject(t, {
    player,
    meta: { checks: ["node test/sum.test.js"], max_attempts: 1 },
  });
  assert.match((await p.loop(3)).stderr, /exits 0, although it reports 2 failed tests/);
  assert.deepEqual([p.calls(), p.closingEvents()[0].category], [["player"], "checks_failed"]);
});

test("a change to 201 fixtures is one finding, which the files that the prompt lists can excuse", async (t) => {
  const names = Array.from({ length: 201 }, (_, at) => `test/case${at}.txt`);
  const files = Object.fromEntries([...names, "value"].map((name) => [name, "old\n"]));
  const listed = names.toSorted().slice(0, 20);
  const p = backlogProject(t, {
    files,
    player: "for file in value test/*.txt; do echo new > $file; done; say DONE",
    coach: approve({ test_changes: listed.map((file) => ({ file, criterion: 1 })) }),
    meta: { checks: ["! grep -qvxf value test/*.txt"] },
  });
  await p.loop(0);
  assert.match(p.prompt(2), /expectations_changed in test\/case0\.txt and 200 other files/);
  assert.deepEqual(p.prompt(2).match(/(?<=^- )test\/case\d+\.txt$/gm), listed);
});

function quickBuild(t, roles) {
  const check = COUNTED.run;
  const steps = [
    { ...STEP, check },
    { id: "docs", owns: ["README.md"], covers: ["c1"], depends_on: ["lib"], check },
  ];
  const planner = reply(plan({ criteria: [{ id: "c1", check }], steps }));
  return buildProject(t, {
    roles: { planner, ...roles },
    meta: { thorough: false, checks: [COUNTED] },
  });
}

test("a build of two steps takes six calls and three full runs, and still learns", async (t) => {
  const p = quickBuild(t, {
    critic: reply(verdict({ claims: [], observations: ["Functions live in src/."] })),
  });
  await p.loop(0);
  assert.deepEqual([p.calls().length, fullRuns(p), proofs(p)], [6, 3, ["proved"]]);
  assert.match(p.scorecard(), /✅ \| c1[\s\S]*Fact-check: 0 claims traced/);
  assert.match(p.read(".learnings/t.md"), /Functions live in src/);
});

test("a claim that the critic cannot trace fails a build's review, and the curator then hears of it", async (t) => {
  const claims = [
    { claim: "Twice as fast", where: "README.md:1", source: "bench.txt", supported: true },
  ];
  const p = quickBuild(t, {
    critic: oneScriptPerCall(reply(verdict({ claims })), reply(verdict())),
  });
  assert.match((await p.loop(0)).stderr, /cites bench\.txt, which does not exist/);
  assert.deepEqual(p.calls().slice(-3), ["implementer", "critic", "curator"]);
});
