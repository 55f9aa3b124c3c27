// What must work before a user walks away for the first time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { parse } from "yaml";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { recording, replaying } from "../support/recorded.ts";
import { project, Sandbox, until } from "../support/sandbox.ts";

test("init allows the project's install, build and format commands, and no others", async (t) => {
  const p = new Sandbox(t);
  const scripts = { test: "jest", build: "tsc", "build:watch": "x", format: "x", deploy: "x" };
  p.write("package.json", JSON.stringify({ scripts }));
  p.write("pnpm-lock.yaml", "");
  p.commit();
  assert.match((await p.loop(0, "init")).stdout, /Allowed: +pnpm install/);
  assert.deepEqual(parse(p.read("tracks.yaml")).allow_commands, [
    "pnpm install *",
    "pnpm add *",
    "pnpm run build",
    "pnpm run format",
  ]);
});

test("the Player's prompt says where it works, and lists the narrowed checks that it may run", async (t) => {
  const p = backlogProject(t, {
    files: { "package.json": '{ "scripts": { "test": "npm run unit", "unit": "c8 mocha test" } }' },
    meta: { checks: ["rm -rf out && npm test", "go test ./... -v"] },
  });
  const prompt = async (...flags) => (await p.loop(0, "--dry-run", ...flags)).stdout;
  const lines = (await prompt()).split("\n");
  for (const line of ["npm test *", "npm run unit *", "npx mocha *", "go test *"]) {
    assert.ok(lines.includes(line), line);
  }
  assert.ok(!lines.includes("rm -rf out *"));
  assert.match(lines.join("\n"), /the project's own folder[\s\S]*`git diff`/);
  assert.match(await prompt("--isolate"), /a private checkout/);
  p.set({ permissions: "full" });
  assert.match(await prompt(), /You may run any command/);
});

test("a run with agy warns that it is untested and denies commands, with the remedy", async (t) => {
  const p = replaying(t, "agy", { stdout: "STATUS: DONE" });
  assert.match(
    (await p.loop(0)).stderr,
    /never been tested[\s\S]*permissions\.allow.*permissions: full/,
  );
});

test("doctor --live calls each model once, and plain doctor calls none", async (t) => {
  const p = backlogProject(t, {
    meta: { checks: ["true"], roles: { coach: { model: "wise" } }, escalate: { model: "large" } },
    player: 'echo OK > "$(grep -o "trackloop-doctor.txt" "$OUT/prompt-$CALL")"; echo OK',
    coach: "echo OK",
  });
  await p.loop(0, "doctor");
  assert.deepEqual(p.calls(), []);
  const { stdout } = await p.loop(0, "doctor", "--live");
  assert.match(
    stdout,
    /scripted answers and edits\n.*\(large\) answers and edits\n.*\(wise\) answers\n/,
  );
  assert.deepEqual([p.calls().length, p.changes()], [3, ""]);
});

for (const [scenario, says] of [
  ["auth", /is not logged in: .*\n.*\/login/],
  ["bad-model", /does not know the model: /],
  ["denied", /cannot edit. The agent CLI denied: Write/],
]) {
  test(`doctor --live exits 1 on claude's ${scenario} recording`, async (t) => {
    const before = '[ "$1" = --version ] && exit 0';
    const p = replaying(t, "claude", recording("claude", scenario), { before });
    await p.loop(0, "doctor");
    assert.match((await p.loop(1, "doctor", "--live")).stdout, says);
  });
}

for (const ending of ["a normal end", "SIGKILL"]) {
  test(`the machine is kept awake during a run, and no longer after ${ending}`, async (t) => {
    const p = project(t, { agent: "ready; await_go; draft; say DONE" });
    p.write(`${p.bin}/systemd-inhibit`, '#!/bin/sh\necho "$@" > "$OUT/held"; sleep 300\n', 0o755);
    const run = p.start();
    await p.ready();
    await until(() => p.sh('cat "$OUT/held" || true').includes("--what=idle:sleep"));
    if (ending === "SIGKILL") run.child.kill(ending);
    else p.go();
    await run.done;
    if (ending === "SIGKILL") await until(() => p.survivors().length === 0);
    assert.deepEqual(p.survivors(), []);
  });
}

test("an inhibitor that fails is named, and `keep_awake: false` starts none", async (t) => {
  const agent =
    'until [ -z "$WAIT" ] || grep -q "may sleep" "$OUT/screen"; do sleep 0.05; done; draft; say CONTINUE';
  const p = project(t, { agent });
  p.write(
    `${p.bin}/caffeinate`,
    '#!/bin/sh\necho >> "$OUT/held"; echo Access denied; exit 1\n',
    0o755,
  );
  p.sh('WAIT=1 "${LOOP%loop}runner" 2> "$OUT/screen"');
  assert.match(p.read(`${p.out}/screen`), /caffeinate failed: Access denied/);
  p.set({ keep_awake: false });
  await p.runner(0);
  assert.equal(p.read(`${p.out}/held`), "\n");
});

const WATCHES = 'echo "Watch Usage: press q to quit watch mode."; sleep 300';

test("a check that watches unless CI is set is run with it, after one try without", async (t) => {
  const check = `[ -n "$CI" ] && exit 0; echo >> "$OUT/watched"; ${WATCHES}`;
  const p = backlogProject(t, { tasks: ["one", "two"], meta: { checks: [check] } });
  assert.match((await p.loop(0)).stderr, /watches for changes, so it runs with CI=true/);
  assert.equal(p.read(`${p.out}/watched`), "\n");
});

test("a check that always watches stops the run before any call", async (t) => {
  const p = backlogProject(t, { meta: { checks: [WATCHES], isolate: "auto" } });
  assert.match((await p.loop(1)).all, /meta\.yaml:\d+.*watches for changes[\s\S]*vitest run/);
  assert.deepEqual([p.calls(), p.survivors()], [[], []]);
});

test("a rename that changes only capitals is committed where git ignores case", async (t) => {
  for (const isolate of [false, true]) {
    const p = backlogProject(t, {
      files: { "notes.md": "a\n", "docs/a.md": "b\n" },
      meta: { isolate },
      player: `mv notes.md NOTES.md; mv docs Docs; ${WRITES_FILE}`,
    });
    p.sh("git config core.ignoreCase true");
    await p.loop(0);
    assert.equal(
      p.sh("git ls-tree -r --name-only HEAD | grep -iE '^(notes|docs)'"),
      "Docs/a.md\nNOTES.md",
    );
    assert.deepEqual([p.read("NOTES.md"), p.exists("notes.md"), p.changes()], ["a\n", false, ""]);
  }
});

test("a lock stays held after the machine has changed its name, however old its heartbeat", async (t) => {
  const p = project(t, { agent: "ready; await_go; draft; say DONE" });
  const run = p.start();
  await p.ready();
  p.sh(
    `cd .git/trackloop/top/tracks/t/lock; old=$(ls); mv "$old" "\${old%@*}@old-name"; touch -t 202001010000 *`,
  );
  await p.loop(9);
  p.go();
  await run.done;
});

test("a cron command that is too long goes into a script, with USER", async (t) => {
  const p = project(t);
  Object.assign(p.env, { USER: "someone", PATH: `${p.bin}:${"/long".repeat(250)}` });
  await p.loop(0, "schedule", "--print", "cron", "--out", p.out);
  const [, line] = p.read(`${p.out}/trackloop.crontab`).split("\n");
  assert.ok(line.length < 998);
  assert.match(p.read(line.split(" ").at(-1)), /USER=someone .*signals/);
});
