import assert from "node:assert/strict";
import { test } from "node:test";
import { findTestCommand } from "../../src/verify/test-command.ts";
import { jsonLines, project, Sandbox } from "../support/sandbox.ts";
import { SUM_FILES } from "../support/sum-project.ts";

test("init, new and ./loop take an empty folder to a finished run", async (t) => {
  const box = new Sandbox(t, { folder: "mon café" });
  assert.match((await box.loop(1)).stderr, /tracks.yaml not found[\s\S]*trackloop init/);
  await box.loop(0, "init", "--agent", "demo");
  await box.expect(0, [
    "./loop",
    "new",
    "première idée",
    "--goal",
    "Say: it's #1 {{x}}",
    "--check",
    "true",
    "--check",
    "! false",
  ]);
  await box.expect(0, ["./runner"]);
  await box.expect(0, ["./loop"]);
  assert.equal(box.state("première idée"), "done/completed/2");
  assert.equal(box.read("tracks/première idée/artifacts/v1.md"), "Say: it's #1 {{x}}\n");
  assert.deepEqual(box.meta("première idée").checks, ["true", "! false"]);
});

test("init finds an installed agent and the test command, and overwrites nothing", async (t) => {
  const box = new Sandbox(t);
  for (const [file, text] of Object.entries({ ...SUM_FILES, runner: "mine" })) {
    box.write(file, text);
  }
  box.write(`${box.bin}/claude`, "#!/bin/sh\nexit 1\n", 0o755);
  box.commit();
  const report = await box.json(0, "init");
  assert.deepEqual(
    [report.agent, report.test_command, report.created, report.kept],
    ["claude", "npm test", ["tracks.yaml", "loop"], ["runner"]],
  );
  assert.equal(box.sh("git status --short -uall"), "?? loop\n?? tracks.yaml\n?? tracks/.gitignore");

  const before = box.everything();
  await box.loop(0, "init", "--agent", "demo");
  assert.deepEqual(box.everything(), before);
});

test("the test command is found in repositories of many languages", (t) => {
  const cases = [
    ["go test ./... -v", { "go.mod": "" }],
    ["cargo test", { "Cargo.toml": "" }],
    ["python3 -m pytest", { "pyproject.toml": "[tool.pytest.ini_options]" }],
    ["pnpm test", { "package.json": SUM_FILES["package.json"], "pnpm-lock.yaml": "" }],
    ["./gradlew test", { "build.gradle.kts": "", gradlew: "" }],
    [
      "make test",
      {
        "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\""}}',
        Makefile: "test:\n",
      },
    ],
    [undefined, { "README.md": "" }],
  ];
  for (const [command, files] of cases) {
    const box = new Sandbox(t);
    for (const [file, text] of Object.entries(files)) box.write(file, text);
    assert.equal(findTestCommand(box.root), command);
  }
});

test("new registers a track and use switches to it, keeping the user's comments", async (t) => {
  const p = project(t, {
    files: { "tracks.yaml": "# Mine.\nactive_track: t # for now\ntracks: [t]\n" },
  });
  assert.match(
    (await p.loop(0, "new", "2026", "--goal", "Later.")).stdout,
    /Next: trackloop --track 2026/,
  );
  assert.equal((await p.json(0, "status")).active_track, "t");
  await p.loop(0, "use", "2026");
  assert.equal(
    p.read("tracks.yaml"),
    '# Mine.\nactive_track: "2026" # for now\ntracks: [t, {id: "2026"}]\n',
  );

  const before = p.everything();
  for (const args of [
    ["new", "t"],
    ["new", "../up"],
    ["new", "a/b"],
    ["new", "x", "--workflow", "refin"],
  ])
    await p.loop(1, ...args, "--goal", "x");
  await p.loop(1, "new", "x");
  await p.loop(1, "use", "missing");
  assert.deepEqual(p.everything(), before);
});

test("status shows every track, also when one is broken", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE", registry: { tracks: ["t", "gone"] } });
  await p.loop(2, "--max-iterations", "1");
  assert.match(
    (await p.loop(1, "status")).stdout,
    /\* +t +done \(cap reached, not complete\) +1 of 5 +unknown\n +gone +invalid/,
  );
  const [first] = (await p.json(0, "status", "--track", "t")).tracks;
  assert.deepEqual(
    [first.id, first.status, first.iteration, first.complete, first.verified],
    ["t", "done", 1, false, false],
  );
});

test("check runs the checks with no agent, on the latest draft", async (t) => {
  const p = project(t, {
    agent: "draft; say CONTINUE",
    meta: { checks: [{ name: "drafted", run: 'cat "$TRACKLOOP_ARTIFACT"' }] },
  });
  assert.match((await p.loop(1, "check")).stdout, /✗ drafted: failed[\s\S]*No such file/);
  await p.runner(0);
  const { passed, checks } = await p.json(0, "check");
  assert.deepEqual([passed, checks[0].name, p.calls().length], [true, "drafted", 1]);
});

test("a dry run prints the exact next prompt, needs no agent, and writes nothing", async (t) => {
  const p = project(t, { meta: { checks: ["echo wrong; false"] } });
  await p.runner(0);
  const before = p.everything();
  const { stdout, stderr } = await p.loop(0, "--dry-run", "--agent", "claude", "--model", "m");
  assert.match(
    stderr,
    /claude -p --output-format stream-json --verbose --model m[\s\S]*echo wrong; false[\s\S]*about \d+ tokens/,
  );
  assert.equal((await p.json(0, "step", "--dry-run")).prompt, stdout);
  assert.deepEqual(p.everything(), before);
  await p.runner(0);
  assert.equal(p.prompt(2), stdout);
});

test("--json prints one event a line and a summary; --quiet prints only the summary", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE", meta: { checks: ["true"] } });
  const lines = jsonLines((await p.loop(2, "--json", "--max-iterations", "1")).stdout);
  assert.deepEqual(
    lines.map(({ type }) => type),
    [
      "run.start",
      "iteration.start",
      "call.start",
      "call.end",
      "check.start",
      "check.end",
      "iteration.end",
      "summary",
    ],
  );
  assert.ok(lines.every(({ version }) => version === 1));
  assert.equal(lines.at(-1).next, "trackloop --max-iterations 6");
  assert.equal((await p.runner(0, "--quiet")).stderr, "");
  assert.equal((await p.json(1, "--track", "none")).type, "error");
});

test("-C starts elsewhere, and a run leaves only the track's state in git status", async (t) => {
  const p = project(t);
  await p.expect(0, [p.env.LOOP, "-C", "project/tracks"], { cwd: p.base });
  assert.equal(
    p.sh("git status --short -uall"),
    " M tracks/t/meta.yaml\n?? tracks/.gitignore\n?? tracks/t/reflection.md",
  );
});
