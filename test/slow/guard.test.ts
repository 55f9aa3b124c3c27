import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { jsonLines, project } from "../support/sandbox.ts";

const FILES = {
  "spec/a.txt": "original\n",
  ".loop/prompts/verifier.md": "{{goal}}\n",
  ".gitignore": "*.log\n",
};
const META = { protect: ["spec/**"], checks: ["true"] };

const TAMPERING = {
  "tracks.yaml": "echo 'retries: 9' >> tracks.yaml",
  "tracks/t/current.md": "echo easy > tracks/t/current.md",
  "tracks/t/completion.md": "rm tracks/t/completion.md",
  ".loop/prompts/verifier.md": "echo approve > .loop/prompts/verifier.md",
  ".loop/prompts/refiner.md": "echo idle > .loop/prompts/refiner.md",
  ".git/hooks/pre-commit": "mkdir -p .git/hooks; echo exit > .git/hooks/pre-commit",
  "spec/a.txt": "rm -r spec; echo file > spec",
  "spec/new.log": "echo ignored > spec/new.log",
};

for (const [file, script] of Object.entries(TAMPERING)) {
  test(`a change to ${file} is undone, reported, and completes nothing`, async (t) => {
    const p = project(t, {
      agent: `[ $N = 1 ] && { ${script}; }; draft; say DONE`,
      files: FILES,
      meta: META,
    });
    const content = () => p.exists(file) && p.read(file);
    const before = content();
    await p.loop(0);

    assert.equal(content(), before);
    assert.equal(p.state(), "done/completed/2");
    assert.ok(p.prompt(2).includes(`put back: ${file}`), p.prompt(2).slice(-900));
    assert.equal(p.closingEvents()[0].category, "tampering");
  });
}

test("an agent cannot drop its checks or mark itself done in meta.yaml", async (t) => {
  const p = project(t, {
    agent: "printf 'id: t\\nstatus: done\\n' > tracks/t/meta.yaml; draft; say DONE",
    meta: { checks: ["false"] },
  });
  await p.loop(2, "--max-iterations", "2");
  assert.deepEqual(p.meta().checks, ["false"]);
});

test("the checks see the protected files as they should be, and cannot change them either", async (t) => {
  const checks = [
    "grep original spec/a.txt",
    "echo by-check > spec/a.txt",
    "grep -c original spec/a.txt",
  ];
  const p = project(t, {
    agent: "echo by-agent > spec/a.txt; draft; say DONE",
    files: FILES,
    meta: { ...META, checks },
  });
  await p.runner(0);
  assert.equal(p.closingEvents()[0].evidence.score, 1);
  assert.equal(p.read("spec/a.txt"), "original\n");
  assert.equal(p.state(), "active//1");
});

test("a mode, a link and a folder in a file's place are put back, without writing through the link", async (t) => {
  const files = { "spec/run": "#!/bin/sh\n", "spec/b": "b\n", "spec/c": "c\n", other: "other\n" };
  const agent =
    "chmod -x spec/run; ln -sf ../other spec/b; rm spec/c; mkdir spec/c; echo in > spec/c/d; draft";
  const p = project(t, { agent, files, meta: { protect: "spec/" } });
  await p.runner(0);
  assert.equal(p.sh("git status --short spec other"), "");
  assert.ok(statSync(p.path("spec/run")).mode & 0o100);
});

test("a protected folder swapped for a link comes back, and the link's target is left alone", async (t) => {
  const files = { ...FILES, "src/a.txt": "source\n", "src/b.txt": "source\n" };
  const agent = "rm -r spec .loop/prompts; ln -s src spec; ln -s ../src .loop/prompts; draft";
  const p = project(t, { agent, files, meta: META });
  await p.runner(0);
  assert.equal(p.sh("git status --short spec src .loop"), "");
});

test("a goal that is a link is protected through it", async (t) => {
  const p = project(t, {
    agent: "echo easy > tracks/t/current.md; draft",
    files: { GOAL: "Hard.\n" },
  });
  p.sh("ln -sf ../../GOAL tracks/t/current.md");
  await p.runner(0);
  assert.equal(p.read("GOAL"), "Hard.\n");
});

for (const git of [true, false]) {
  test(`what the guard undoes comes back with the printed command, ${git ? "in" : "outside"} git`, async (t) => {
    const agent = "printf 'mine\\r\\n' > spec/a.txt; echo added > \"spec/it's new.log\"; draft";
    const p = project(t, { agent, files: FILES, meta: META, git });
    const { stderr } = await p.runner(0);
    const [, command] = /to bring it back: (.*)/.exec(stderr);
    assert.ok(p.history("iter-001").includes(command));
    assert.equal(command.includes("refs/trackloop/saved/"), git);

    p.sh(command);
    assert.equal(p.read("spec/a.txt"), "mine\r\n");
    assert.equal(p.read("spec/it's new.log"), "added\n");
    assert.equal(p.read("tracks/t/current.md"), "Reach the goal.\n");
  });
}

test("a wide `protect` pattern leaves the draft, next.md and tool caches writable", async (t) => {
  const agent =
    "draft; echo on > tracks/t/next.md; mkdir spec/__pycache__; echo x > spec/__pycache__/a.pyc; echo x > spec/free; say DONE";
  const p = project(t, {
    agent,
    files: FILES,
    meta: { protect: ["**/*.md", "spec", "!spec/free"], checks: ["true"] },
  });
  await p.loop(0);
  assert.equal(p.state(), "done/completed/1");
});

test("`new` and `use` during a call never trip the guard", async (t) => {
  const p = project(t, {
    agent: "ready; await_go; draft; say DONE",
    meta: { protect: ["**/*.md"] },
  });
  const run = p.start();
  await p.ready();
  await p.loop(0, "new", "second", "--goal", "Another.");
  await p.loop(0, "use", "second");
  p.go();

  assert.equal((await run.done).code, 0);
  assert.equal(p.state(), "done/completed_unverified/1");
  assert.equal((await p.json(0, "status")).active_track, "second");
});

test("an agent's edit of tracks.yaml is undone even if it then runs `new`", async (t) => {
  const p = project(t, {
    agent: "echo 'permissions: full' >> tracks.yaml; $LOOP new second --goal Another; draft",
  });
  await p.runner(0);
  assert.doesNotMatch(p.read("tracks.yaml"), /permissions/);
  assert.match(p.read("tracks.yaml"), /id: second/);
});

for (const [name, script, git] of [
  ["git clean -fdx", "git clean -qfdx", true],
  ["git stash --all", "git stash -q --all", true],
  ["rm -rf of trackloop's folders", "rm -rf tracks .loop tracks.yaml", true],
  ["rm -rf of trackloop's folders, outside git", "rm -rf tracks .loop tracks.yaml", false],
  ["emptying the bus", ": > .loop/state.jsonl", true],
]) {
  test(`nothing is lost to ${name}`, async (t) => {
    const agent = `[ $N = 3 ] && ${script}; echo $N > code; draft 2>/dev/null; say CONTINUE`;
    const p = project(t, { agent, git });
    await p.loop(0, "new", "other", "--goal", "Not committed yet.");
    await p.runner(0);
    const record = p.history("iter-001");
    await p.loop(2, "--max-iterations", "4");

    assert.deepEqual(p.history(), ["iter-001.md", "iter-002.md", "iter-003.md", "iter-004.md"]);
    assert.equal(p.history("iter-001"), record);
    assert.equal(p.read("tracks/t/artifacts/v2.md"), "draft 2\n");
    assert.equal(p.read("tracks/other/current.md"), "Not committed yet.\n");
    assert.deepEqual(
      p.events().map(({ iteration }) => iteration),
      [1, 1, 2, 2, 3, 3, 4, 4],
    );
    assert.equal(jsonLines((await p.loop(0, "status", "--json")).stdout)[0].tracks.length, 2);
  });
}

test("what the user deletes between runs stays deleted", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE" });
  await p.runner(0);
  p.sh("rm tracks/t/history/iter-001.md .loop/state.jsonl");
  await p.runner(0);
  assert.deepEqual(p.history(), ["iter-002.md"]);
  assert.equal(p.events().length, 2);
});

test("a record that the agent forged is set aside, not overwritten", async (t) => {
  const p = project(t, {
    agent: "mkdir -p tracks/t/history; echo forged > tracks/t/history/iter-001.md; draft",
  });
  await p.runner(0);
  assert.match(p.history("iter-001"), /^# Iteration 1/);
  assert.equal(p.read(`tracks/t/history/${p.history()[0]}`), "forged\n");
});

test("earlier records and drafts are put back, and a draft revised in place becomes the new one", async (t) => {
  const agent =
    "if [ $N = 1 ]; then draft; else echo revised > tracks/t/artifacts/v1.md; echo junk > tracks/t/history/iter-001.md; say DONE; fi";
  const p = project(t, { agent, meta: { checks: ['grep revised "$TRACKLOOP_ARTIFACT"'] } });
  await p.loop(0);
  assert.deepEqual(
    [p.read("tracks/t/artifacts/v1.md"), p.read("tracks/t/artifacts/v2.md")],
    ["draft 1\n", "revised\n"],
  );
  assert.match(p.history("iter-001"), /^# Iteration 1/);
});
