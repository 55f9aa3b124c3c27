import assert from "node:assert/strict";
import { test } from "node:test";
import { findTool, jsonLines, project, until } from "../support/sandbox.ts";

const WORKS =
  'draft; echo $N > code; echo new > file-$N; echo "after $N" > tracks/t/next.md; say CONTINUE';

test("log shows an iteration's record, or the last attempt's, without control sequences", async (t) => {
  const p = project(t, { agent: `printf '\\033[31mred\\n'; [ $N = 2 ] && exit 1; ${WORKS}` });
  assert.match((await p.loop(1, "log")).stderr, /has no record/);
  await p.loop(4);
  assert.match((await p.loop(0, "log", "1")).stdout, /^# Iteration 1\n[\s\S]*\nred\n/);
  const last = await p.json(0, "log");
  assert.deepEqual([last.counted, last.record], [false, "tracks/t/history/iter-002-fail.md"]);
  assert.match((await p.loop(1, "log", "9")).stderr, /from 1 to 2/);
});

test("log --follow shows a running agent's output, and ends with the run", async (t) => {
  const p = project(t, {
    agent: "echo early words; ready; await_go; echo late words; draft; say DONE",
  });
  const run = p.start();
  await p.ready();
  const follower = p.start("log", "--follow");
  await until(() => follower.seen.stdout.includes("early words"));
  p.go();
  assert.match(
    (await follower.done).stdout,
    /Iteration 1: refiner[\s\S]*late words[\s\S]*recorded .*iter-001.md/,
  );
  assert.equal((await run.done).code, 0);
});

for (const git of [true, false]) {
  test(`diff shows the draft and the project between two iterations, ${git ? "in" : "outside"} git`, async (t) => {
    const p = project(t, { agent: WORKS, git, meta: { checks: ["echo $$ > report"] } });
    await p.loop(2, "--max-iterations", "3");
    assert.match((await p.loop(0, "diff")).stdout, /-draft 2\n\+draft 3\n[\s\S]*-2\n\+3\n/);
    assert.deepEqual((await p.json(0, "diff", "0", "2")).files, [
      "tracks/t/artifacts/v2.md",
      "code",
      "file-1",
      "file-2",
    ]);
    assert.match((await p.loop(1, "diff", "1", "4")).stderr, /no iteration 4/);
  });

  test(`rewind returns the track and the workspace, keeping what it undoes, ${git ? "in" : "outside"} git`, async (t) => {
    const p = project(t, { agent: WORKS, git });
    await p.runner(0);
    const promptThen = (await p.loop(0, "--dry-run")).stdout;
    await p.loop(2, "--max-iterations", "3");
    p.write("mine", "The user's.\n");
    const { restore_command, kept_in } = await p.json(0, "rewind", "1");

    assert.deepEqual(
      [p.state(), p.read("code"), p.exists("file-2"), p.exists("mine")],
      ["active//1", "1\n", false, false],
    );
    assert.equal((await p.loop(0, "--dry-run")).stdout, promptThen);
    assert.deepEqual(p.list(kept_in), ["iter-002.md", "iter-003.md", "v2.md", "v3.md"]);
    await p.loop(2, "--max-iterations", "3"); // doing the same again is not being stuck
    await p.loop(0, "rewind", "0");
    assert.deepEqual(
      [p.exists("code"), p.exists("tracks/t/reflection.md"), p.read("tracks/t/next.md")],
      [false, false, "Begin.\n"],
    );

    p.sh(restore_command);
    assert.deepEqual([p.read("code"), p.read("mine")], ["3\n", "The user's.\n"]);
  });
}

test("a note sent while a loop runs reaches the next iteration that counts, once", async (t) => {
  const p = project(t, {
    agent: `[ $CALL = 1 ] && { ready; await_go; }; [ $CALL = 2 ] && exit 1; ${WORKS}`,
    meta: { retries: 1 },
  });
  const run = p.start("--max-iterations", "3");
  await p.ready();
  await p.loop(0, "note", "Prefer", "tables.");
  p.go();
  assert.doesNotMatch((await run.done).stderr, /undone/);
  assert.deepEqual(
    [1, 2, 3, 4].map((call) => p.prompt(call).includes("Prefer tables.")),
    [false, true, true, false],
  );
});

test("stop lets the iteration finish, ends a shell loop too, and does not stop a later run", async (t) => {
  const p = project(t, { agent: `[ $N = 1 ] && $LOOP stop >&2; ${WORKS}` });
  await p.runner(8);
  assert.equal(p.state(), "active/stopped/1");
  assert.match((await p.loop(0, "stop")).stdout, /Nothing is running/);
  await p.loop(2, "--max-iterations", "3");
});

test("stop --now ends the agent, and returns once the run has stopped", async (t) => {
  const p = project(t, { agent: "ready; sleep 300" });
  const run = p.start();
  await p.ready();
  await p.loop(0, "stop", "--now");
  assert.equal(p.state(), "active/stopped/0");
  assert.equal((await run.done).code, 8);
  assert.deepEqual(p.survivors(), []);
});

test("snapshot commits the track's folder and nothing else; what is staged stays staged", async (t) => {
  const p = project(t, { agent: WORKS });
  await p.runner(0);
  p.sh("echo staged > staged && git add staged");
  p.write(".git/hooks/pre-commit", "#!/bin/sh\necho not today; exit 1\n", 0o755);
  const before = p.sh("git status --short");
  assert.match((await p.loop(1, "snapshot")).stderr, /not today/);
  assert.equal(p.sh("git status --short"), before);

  p.sh("rm .git/hooks/pre-commit");
  await p.loop(0, "snapshot", "-m", "Keep it");
  const files = [
    "artifacts/v1.md",
    "history/iter-001.md",
    "meta.yaml",
    "next.md",
    "reflection.md",
  ].map((file) => `tracks/t/${file}`);
  assert.equal(p.sh("git show --format=%s --name-only"), ["Keep it", "", ...files].join("\n"));
  assert.equal(p.sh("git status --short -uno"), "A  staged");
  assert.equal((await p.json(0, "snapshot")).commit, null);
});

test("hooks get each event on stdin; a failing one only warns, and what they write is no progress", async (t) => {
  const on = {
    iteration: "cat >> hook.log; exit 3",
    stop: 'cat > "$OUT/stop"; $LOOP status --json > "$OUT/status"',
  };
  const p = project(t, {
    agent: "draft same; say CONTINUE",
    meta: { on, checks: [{ name: "c", run: "false" }] },
  });
  assert.match((await p.loop(3)).stderr, /on.iteration hook failed with exit code 3/);
  assert.deepEqual(
    jsonLines(p.read("hook.log")).map(({ type, iteration, checks }) => [type, iteration, checks.c]),
    [1, 2, 3].map((n) => ["iteration", n, false]),
  );
  const { type, reason, exit_code } = JSON.parse(p.read(`${p.out}/stop`));
  assert.deepEqual([type, reason, exit_code], ["stop", "no_progress", 3]);
  assert.equal(JSON.parse(p.read(`${p.out}/status`)).tracks[0].running, false);
});

test("doctor reports every fault with its remedy, calls no agent, and writes nothing", async (t) => {
  const p = project(t, { meta: { checks: ["true"] } });
  assert.doesNotMatch((await p.loop(0, "doctor")).stdout, /[✗!]/);

  p.set({ agent: "codex", checks: ["nowhere test"], timout: 1 });
  p.write("tracks.yaml", p.read("tracks.yaml").replace("- id: t", "- id: t\n  - id: gone"));
  const before = p.everything();
  const { stdout } = await p.loop(1, "doctor");
  for (const expected of [
    /"timout".*"timeout"/,
    /runs nowhere/,
    /✗ .*"codex" is not installed.*\n.*npm install/,
    /✗ tracks\/gone\/meta.yaml not found\n.*Create it/,
  ]) {
    assert.match(stdout, expected);
  }
  assert.deepEqual([p.calls(), p.everything()], [[], before]);
});

test("bash completes commands, flags and tracks", async (t) => {
  const p = project(t);
  p.write(`${p.out}/completion`, (await p.loop(0, "shell-completion", "bash")).stdout);
  const complete = (line) =>
    p.sh(
      `bash -c '. "$OUT/completion"; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _trackloop; echo \${COMPREPLY[*]}'`,
    );
  assert.deepEqual(
    ["./loop re", "./loop --budget-u", "./loop stop --n", './loop use ""'].map(complete),
    ["resume report redo reject rewind", "--budget-usd", "--now", "t"],
  );
  await p.loop(1, "shell-completion", "csh");
});

test("fish completes commands, flags and tracks", {
  skip: !findTool("fish") && "needs fish",
}, async (t) => {
  const p = project(t);
  p.addTools("fish");
  assert.match(
    p.sh(
      `fish -c '$LOOP shell-completion fish | source; complete -C "trackloop rew"; complete -C "trackloop --track "'`,
    ),
    /^rewind\nt$/,
  );
});

test("zsh loads its completion, which offers the same words", {
  skip: !findTool("zsh") && "needs zsh",
}, async (t) => {
  const p = project(t);
  p.addTools("zsh");
  // Outside its line editor zsh has no compadd, so that alone is replaced.
  const offered = (words) =>
    p.sh(
      `zsh -fc 'autoload compinit; compinit -uD; source <($LOOP shell-completion zsh); compadd() { echo \${(P)2} }; words=(${words} ""); CURRENT=$#words; $_comps[trackloop]'`,
    );
  assert.match(offered("trackloop stop"), /^--now /);
  assert.equal(offered("trackloop use"), "t");
});
