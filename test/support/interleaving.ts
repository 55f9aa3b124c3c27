// Pauses a landing at a seeded git command, lets the user act there or kills the run, and then
// checks that the task landed once, exactly as it was checked, and that the user's work is
// untouched.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { backlogProject } from "./backlog-project.ts";
import { findTool, until } from "./sandbox.ts";

/**
 * The user runs `act`, and `holds` tests that its effect survived. `act` may fail on a locked
 * index.
 */
const ACTIONS = {
  edit: { act: "echo typed >> notes.txt", holds: "grep -q typed notes.txt" },
  stage: {
    act: "echo new > staged.txt && git add staged.txt",
    holds: "git diff --cached --name-only | grep -q staged.txt",
  },
  commit: {
    act: "echo more >> mine.txt && git commit -qm 'my own' mine.txt",
    holds: "git show main:mine.txt | grep -q more",
  },
  pull: {
    act: "git pull -q --no-rebase --no-edit ../upstream main",
    holds: "git cat-file -e main:mate.txt && test -e mate.txt",
  },
  switch: {
    act: "git switch -qc other && git rev-parse other > $OUT/other",
    holds: 'test "$(git branch --show-current) $(git rev-parse other)" = "other $(cat $OUT/other)"',
    tidy: "git switch -q main",
  },
  stash: {
    act: "echo stashed >> notes.txt && git stash -q",
    holds: "git stash show -p | grep -q stashed",
  },
  rebase: {
    act: "git rebase -q --autostash side; test -d .git/rebase-merge && git rev-parse HEAD > $OUT/at",
    holds: 'test -d .git/rebase-merge && test "$(git rev-parse HEAD)" = "$(cat $OUT/at)"',
    tidy: "git rebase --abort",
  },
  "edit the same file": {
    act: "echo typed >> shared.txt",
    holds: "grep -q typed shared.txt",
    tidy: "git checkout -q HEAD -- shared.txt",
  },
  "edit the task file": {
    act: "printf '\\nA remark.\\n' >> PRD.md",
    holds: "grep -q remark PRD.md",
    // In place, the guard cannot tell the user's edit from an agent's.
    needsIsolation: true,
  },
};

/** More git commands than a plain landing runs, so that some actions come after the landing. */
const STEPS = 60;

const scenarios = fc
  .record({
    isolate: fc.boolean(),
    action: fc.constantFrom(...Object.keys(ACTIONS)),
    actAt: fc.noBias(fc.integer({ min: 1, max: STEPS })),
    kill: fc.constantFrom("nothing", "trackloop", "everything"),
    killAt: fc.noBias(fc.integer({ min: 1, max: STEPS })),
  })
  .filter(({ isolate, action }) => isolate || !ACTIONS[action].needsIsolation);

export function sampleScenarios(seed, numRuns) {
  return fc.sample(scenarios, { seed, numRuns });
}

export function describeScenario({ isolate, action, actAt, kill, killAt }) {
  const where = isolate ? "isolated" : "in place";
  return `${where}: ${action} at step ${actAt}, and a kill of ${kill} at step ${killAt}`;
}

function setUp(t, isolate) {
  const p = backlogProject(t, {
    player: "echo work > one.txt; echo work >> shared.txt; say DONE",
    files: { "notes.txt": "a\n", "mine.txt": "a\n", "shared.txt": "a\n", "clash.txt": "a\n" },
    meta: {
      isolate,
      preflight: false,
      checks: ['test ! -e one.txt || git rev-parse HEAD >> "$OUT/checked"'],
    },
  });
  p.sh(`git switch -qc side && echo side > clash.txt && git commit -qam side
git switch -q main && echo main > clash.txt && git commit -qam main
git clone -q . ../upstream && cd ../upstream && touch mate.txt && git add . && git commit -qm mate
mkdir "$OUT/steps"; rm ${p.bin}/git`);
  // Once the approval is stored, each git command takes the next number, and waits if told to.
  const shim = `#!/bin/sh
if [ -z "$IS_USER" ] && { [ -e "$OUT/steps/1" ] || grep -qs handedIn ${p.root}/.git/trackloop/top/tracks/t/progress.json; }; then
  n=1; set -C; while ! { true > "$OUT/steps/$n"; } 2>/dev/null; do n=$((n + 1)); done
  while [ -e "$OUT/pause-$n" ]; do sleep 0.01; done
fi
exec ${findTool("git")} "$@"
`;
  p.write(join(p.bin, "git"), shim, 0o755);
  return p;
}

export async function interleave(t, { isolate, action, actAt, kill, killAt }) {
  const p = setUp(t, isolate);
  const { act, holds, tidy } = ACTIONS[action];
  const asUser = (line) => p.sh(`export IS_USER=1; { ${line}\n} >/dev/null 2>&1 && echo yes || :`);
  const pauses = [...new Set([actAt, ...(kill === "nothing" ? [] : [killAt])])].sort(
    (a, b) => a - b,
  );
  for (const step of pauses) p.write(join(p.out, `pause-${step}`), "");

  const run = p.start();
  let [isOver, hasActed] = [false, false];
  run.done.then(() => {
    isOver = true;
  });
  for (const step of pauses) {
    await until(() => isOver || p.exists(join(p.out, `steps/${step}`)), `step ${step}`);
    if (step === actAt) hasActed = asUser(act) === "yes";
    if (step === killAt && kill === "trackloop") run.child.kill("SIGKILL");
    if (step === killAt && kill === "everything") p.killAll();
    fs.rmSync(join(p.out, `pause-${step}`));
  }
  let ended = await run.done;
  if (ended.code === null) ended = await p.start().done;

  // Nothing of the user's is touched, and a run that cannot land says what is in the way.
  if (hasActed) assert.equal(asUser(holds), "yes", `the user's ${action} is undone:\n${ended.all}`);
  if (hasActed && tidy) assert.equal(asUser(tidy), "yes");
  if (ended.code !== 0) {
    assert.equal(ended.code, 7, ended.all);
    assert.match(ended.all, /middle of a rebase|uncommitted shared\.txt|switched from/);
    await p.loop(0, "resume");
  }
  assert.ok(p.exists(join(p.out, "steps/1")), "the git shim never saw the landing begin");
  await until(() => p.survivors().length === 0, "every process to end");

  // It lands once, on its own branch, with its tick, and the approval is paid for once.
  const landings = p.sh("git reflog --format='%H %gs' main").match(/^\w+(?= trackloop)/gm);
  assert.equal(landings?.length, 1, ended.all);
  assert.equal(p.sh("git log --format=%s --grep=Trackloop-Task main"), "one");
  assert.deepEqual(p.filesIn(landings[0]), ["PRD.md", "one.txt", "shared.txt"]);
  assert.deepEqual(
    [p.sh("git show main:PRD.md"), p.sh("git show main:shared.txt"), p.calls()],
    ["- [x] one", "a\nwork", ["player", "coach"]],
  );
  assert.match(p.read("PRD.md"), /^- \[x\] one/);

  // What landed is what was checked. In place, the checks saw the work on top of its parent.
  const checked = isolate ? landings[0] : p.sh(`git rev-parse ${landings[0]}^`);
  assert.ok(p.read(join(p.out, "checked")).includes(checked), "this commit was never checked");
  assert.equal(p.sh("git status --short -- one.txt shared.txt; find .git -name '*.lock'"), "");
}
