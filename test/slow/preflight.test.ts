// What would keep every task from landing is found before any call is paid for.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";

function needsGenerated(t, meta) {
  const p = backlogProject(t, {
    files: { ".gitignore": "gen/\n" },
    meta: { checks: ["cat gen/types.txt"], ...meta },
  });
  p.write("gen/types.txt", "x\n");
  return p;
}

async function assertRefused(p, says, ...flags) {
  assert.match((await p.loop(1, ...flags)).stderr, says);
  assert.deepEqual(p.calls(), []);
}

test("signing that cannot work stops run and doctor", async (t) => {
  const p = backlogProject(t);
  p.sh("git config commit.gpgsign true; git config gpg.program false");
  await assertRefused(p, /cannot sign a commit[\s\S]*commit\.gpgsign false/);
  assert.match((await p.loop(1, "doctor")).stdout, /cannot sign a commit/);
});

test("a commit is signed, under the identity that includeIf gives the user's folder", async (t) => {
  const p = backlogProject(t, { meta: { isolate: true } });
  const signer =
    "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\necho signature\n";
  p.write(`${p.bin}/signer`, signer, 0o755);
  p.write(
    `${p.home}/work`,
    "[user]\nname = At Work\n[commit]\ngpgsign = true\n[gpg]\nprogram = signer\n",
  );
  p.sh(`git config --global 'includeIf.gitdir:${p.root}/.path' ${p.home}/work`);
  await p.loop(0);
  assert.match(p.sh("git cat-file commit HEAD"), /^committer At Work .*\ngpgsig signature$/m);
});

test("a hook that refuses every commit stops run and doctor, unless the preflight is off", async (t) => {
  const p = backlogProject(t, { meta: { max_attempts: 1 } });
  p.write(".git/hooks/pre-commit", "#!/bin/sh\nlint-everything\n", 0o755);
  await assertRefused(p, /pre-commit hook failed .*lint-everything/);
  await p.loop(1, "doctor");
  p.set({ preflight: false });
  await p.loop(3);
});

test("a hook that runs the red tests is no obstacle to the task that fixes them", async (t) => {
  const p = backlogProject(t, { meta: { checks: ["test -e one.txt"] } });
  p.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -e one.txt\n", 0o755);
  await p.loop(0);
  assert.deepEqual(p.subjects(), ["one"]);
});

test("a hook that needs the user's ignored files runs among them, and cannot commit the user's own", async (t) => {
  const p = backlogProject(t, { files: { ".gitignore": "tools/\n" }, meta: { isolate: "auto" } });
  p.write("tools/lint", "");
  p.write("notes", "mine\n");
  p.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -e tools/lint && git add -A\n", 0o755);
  assert.match(
    (await p.loop(0)).stderr,
    /hooks pass in your folder, but not in a private checkout/,
  );
  assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["PRD.md", "one.txt"], "?? notes"]);
});

for (const flags of [["--isolate"], ["--worktree"], ["--parallel", "2"]]) {
  test(`with ${flags.join(" ")}, a check that needs an ignored file is refused, and \`copy\` fixes that`, async (t) => {
    const p = needsGenerated(t);
    await assertRefused(
      p,
      /"cat gen\/types\.txt"[\s\S]*lacks your untracked gen\.[\s\S]*`copy`/,
      ...flags,
    );
    p.set({ copy: ["gen/*.txt", "../outside"] });
    assert.match(
      (await p.loop(0, ...flags)).stderr,
      /meta\.yaml:\d+: "..\/outside".* matches nothing/,
    );
  });
}

test("doctor reports a check that needs an ignored file, and isolate: auto falls back to working in place", async (t) => {
  const p = needsGenerated(t, { isolate: true });
  assert.match((await p.loop(1, "doctor")).stdout, /does better in your folder/);
  p.set({ isolate: "Auto", parallel: 2 });
  assert.match((await p.loop(0, "doctor")).stdout, /would work in your folder/);
  assert.match((await p.loop(0)).stderr, /Working in your own folder, one task at a time, because/);
  assert.deepEqual(p.subjects(), ["one"]);
});

test("a check that only the user's uncommitted edit makes pass is simply red on the branch", async (t) => {
  const p = backlogProject(t, {
    files: { flag: "no\n" },
    meta: { isolate: true, checks: ["test -e one.txt || grep yes flag"] },
  });
  p.write("flag", "yes\n");
  await p.loop(0);
  assert.match(p.prompt(1), /These checks failed before any work began/);
});

test("a `setup` that fails is named, and none runs in the user's folder", async (t) => {
  const p = backlogProject(t, {
    meta: { isolate: true, setup: "touch installed; echo no network; exit 1", checks: ["true"] },
  });
  await assertRefused(p, /`setup` failed with exit code 1: no network/);
  assert.equal(p.changes(), "");
});

test("checks that pass on broken source get a warning, once, and real ones get none", async (t) => {
  const p = backlogProject(t, { tasks: ["one", "two"], meta: { isolate: true, checks: ["true"] } });
  assert.match((await p.runner(0)).stderr, /when every source file in it is broken/);
  assert.doesNotMatch((await p.runner(0)).stderr, /is broken|before any work/);

  const real = backlogProject(t, { meta: { isolate: true, checks: ["node --test"] } });
  assert.doesNotMatch((await real.loop(0)).stderr, /is broken/);
});

test("init writes isolate: auto, and the first run needs nothing committed", async (t) => {
  const p = backlogProject(t);
  p.sh(`git rm -rq tracks tracks.yaml; git commit -qm bare; cp ${p.base}/agent.sh .`);
  await p.loop(0, "init", "--from", "PRD.md");
  p.sh("echo 'agents: { mine: { command: [sh, agent.sh] } }' >> tracks.yaml; echo >> src/sum.js");
  assert.match((await p.loop(0, "--agent", "mine")).stderr, /Working in a private checkout/);
  assert.deepEqual(p.filesIn("HEAD"), ["PRD.md", "one.txt"]);
});
