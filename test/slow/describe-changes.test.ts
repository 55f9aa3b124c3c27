import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { TrackPaths } from "../../src/store/paths.ts";
import { projectAt } from "../../src/store/project.ts";
import { describeChanges } from "../../src/verify/describe-changes.ts";
import { openWorkspace } from "../../src/workspace/open.ts";
import { backlogProject } from "../support/backlog-project.ts";
import { Sandbox } from "../support/sandbox.ts";

/** What a reviewer is told of the change that the shell line makes. */
async function described(t: TestContext, change: string, before = "true"): Promise<string> {
  const p = new Sandbox(t);
  p.sh(before);
  p.commit();
  const workspace = openWorkspace(new TrackPaths(await projectAt(p.root), "t"));
  const from = await workspace.snapshot();
  p.sh(change);
  const to = await workspace.snapshot();
  const changes = await workspace.changes(from, to);
  const text = await describeChanges(workspace, { from, to, changes });
  assert.ok(Buffer.byteLength(text) < 110 * 1024, `${text.length} characters`);
  return text;
}

test("a change that fits is shown whole, generated files included", async (t) => {
  const text = await described(t, "echo pinned > yarn.lock; echo real > z.js");
  assert.match(text, /^yarn\.lock \(added\), z\.js \(added\)\n[\s\S]*\+pinned[\s\S]*\+real\n```$/);
});

test("lockfiles and bundles are left out of a large diff before source is, and are named", async (t) => {
  const text = await described(
    t,
    `seq 12000 > package-lock.json; seq 90000 | tr -d '\\n' > app.min.js
    echo small > a.snap; seq -f 'real %g' 6000 > z.js`,
  );
  assert.match(text, /\+real 6000\n[\s\S]*\+small\n/);
  assert.match(text, /\n- Left out: app\.min\.js \(added\), package-lock\.json \(added\)$/);
});

test("huge files of no known kind are cut short, after the small ones and the renames", async (t) => {
  const text = await described(
    t,
    "seq -f 'é€ %g' 50000 > a.dat; seq -f 'b %g' 50000 > b.dat; echo real > z.js; mv old new",
    "seq 50000 > old",
  );
  for (const part of ["+real\n", "+é€ 1000\n", "+b 1000\n", "rename to new\n"]) {
    assert.ok(text.includes(part), part);
  }
  assert.match(text, /\n- Cut short: a\.dat \(added\), b\.dat \(added\)$/);
});

test("a large folder of source is shown beside a huge file and many data files", async (t) => {
  const text = await described(
    t,
    `mkdir src; for n in $(seq 80); do echo "real $n" > src/$n.js; done
    seq 90000 > big.dat; for n in $(seq 900); do echo $n > $n.json; done`,
  );
  assert.equal(text.match(/^\+real \d+$/gm).length, 80);
  assert.match(text, /^\*\.json \(900 files\), big\.dat \(added\), src\/1\.js \(added\)/);
  assert.match(text, /- Cut short: .*big\.dat \(added\)\n- Left out: \*\.json \(\d+ files\)$/);
});

test("the Coach sees the real change behind thousands of built files", async (t) => {
  const player = "echo real > one.txt; mkdir build; (cd build; touch $(seq 3000)); say DONE";
  const p = backlogProject(t, { player });
  await p.loop(0);
  assert.match(p.prompt(2), /build\/\* \(3000 files\), one\.txt \(added\)[\s\S]*\n\+real\n/);
  assert.match(p.prompt(2), /- Left out: build\/\* \(\d+ files\)/);
});
