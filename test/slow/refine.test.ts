import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT, project } from "../support/sandbox.ts";

const WANTS_V2 = 'grep -q "draft 2" "$TRACKLOOP_ARTIFACT" || { echo wanted the second; exit 1; }';

test("a claim over a failing check is refused, explained, and accepted once it passes", async (t) => {
  const p = project(t, { meta: { checks: [{ name: "second", run: WANTS_V2 }] } });
  const summary = await p.json(0);

  assert.equal(p.state(), "done/completed/2");
  assert.deepEqual([summary.complete, summary.verified, summary.version], [true, true, 1]);
  assert.match(p.prompt(2), /Your claim of DONE was refused.*second[\s\S]*wanted the second/);
  assert.deepEqual(
    p.closingEvents().map(({ type, category, evidence }) => [type, category, evidence]),
    [
      ["task.error", "checks_failed", { score: 0, checks: { second: false } }],
      ["task.complete", undefined, { score: 1, checks: { second: true } }],
    ],
  );
});

test("the prompt carries the goal, the criteria and what the last iteration left", async (t) => {
  const p = project(t, {
    agent: 'draft; echo "step after $N" > "$TRACKLOOP_TRACK_DIR/next.md"; say CONTINUE',
    meta: {
      topic: "The topic",
      checks: ["true # the check"],
      criteria: { completion: ["Own"], validation: [] },
    },
    registry: {
      default_criteria: {
        completion: ["Unused"],
        validation: ["Inherited"],
        reflection: ["Ponder"],
      },
    },
  });
  await p.loop(2, "--max-iterations=3");

  const expected = [
    "The topic",
    "Reach the goal.",
    "It is reached.",
    "- Own",
    "- Inherited",
    "- Ponder",
    "true # the check",
  ];
  for (const text of [
    ...expected,
    "step after 1",
    "thought 1",
    "artifacts/v1.md",
    "artifacts/v2.md",
  ]) {
    assert.ok(p.prompt(2).includes(text), text);
  }
  assert.ok(!p.prompt(2).includes("Unused"));
  assert.equal(p.prompt(3).length, p.prompt(2).length, "the prompt does not grow");
  const stable = (call) => p.prompt(call).split("## Where things stand")[0];
  assert.equal(stable(1), stable(3), "what never changes comes first");
});

test("the record holds the header, the prompt, both streams, the checks and the sections", async (t) => {
  const p = project(t, {
    agent: "draft; echo on-stderr >&2; say DONE",
    meta: { checks: ["echo from-check"], model: "m1" },
  });
  await p.loop(0);

  const record = p.history("iter-001");
  assert.match(
    record,
    /timestamp: 20.*\n- iteration: 1\n.*\n- role: refiner\n- agent: scripted\n- model: m1\n- exit code: 0\n- elapsed seconds: /,
  );
  assert.ok(record.includes(p.prompt(1)));
  for (const text of [
    "on-stderr",
    "from-check",
    "cost: unknown",
    "## Reflection\n\n```markdown\nthought 1",
    "## Validation\n\n```markdown\nlooked",
  ]) {
    assert.ok(record.includes(text), text);
  }
  assert.equal(p.read("tracks/t/reflection.md"), "thought 1\n");
});

test("a missing reflection keeps the old one, with a warning", async (t) => {
  const p = project(t, { agent: "draft; [ $N = 1 ] && say CONTINUE; true" });
  const { stderr } = await p.loop(2, "--max-iterations", "2");
  assert.equal(p.read("tracks/t/reflection.md"), "thought 1\n");
  assert.match(stderr, /warning: .*no Reflection/);
});

test("an agent that echoes its prompt has not finished, whatever the prompt says", async (t) => {
  const files = {
    ".loop/prompts/refiner.md": "{{goal}}\n## Reflection\nfrom the prompt\nSTATUS: DONE\n",
  };
  const p = project(t, { agent: 'draft; cat "$OUT/prompt-$CALL"', files });
  await p.runner(0);
  assert.equal(p.state(), "active//1");
  assert.ok(!p.exists("tracks/t/reflection.md"));
});

test("a misplaced marker does not finish the track, and is pointed out", async (t) => {
  const p = project(t, { agent: "draft; echo 'STATUS: DONE'; echo 'Anything else?'" });
  await p.loop(2, "--max-iterations", "2");
  assert.match(p.prompt(2), /misplaced/);
  assert.doesNotMatch(p.prompt(1), /misplaced/);
});

test("with nothing to verify it, completion is called unverified", async (t) => {
  const p = project(t);
  assert.match((await p.loop(0)).stdout, /complete, but unverified/);
  assert.equal(p.state(), "done/completed_unverified/1");
  const summary = await p.json(7, "--require-verified");
  assert.deepEqual([summary.complete, summary.verified], [true, false]);
});

test("max_iterations spans runs, reaching it is not success, and raising it reopens the track", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE" });
  await p.runner(0);
  const { stdout } = await p.loop(2);
  assert.match(stdout, /cap reached/);
  assert.equal(p.state(), "done/max_iterations/5");

  await p.runner(2);
  assert.equal(p.calls().length, 5);
  assert.equal((await p.json(2, "--max-iterations=6")).complete, false);
  assert.equal(p.state(), "done/max_iterations/6");
});

test("on a complete track the loop exits 0 and the runner 10, so a shell loop ends", async (t) => {
  const p = project(t, {
    agent: "draft; [ $N = 3 ] && say DONE || say CONTINUE",
    meta: { checks: ["true"] },
  });
  p.sh(`while "${join(CHECKOUT, "runner")}"; do :; done`);
  await p.loop(0);
  await p.runner(10);
  assert.equal(p.calls().length, 3);
});

test("a failed attempt is recorded, does not count, and has its draft moved aside", async (t) => {
  const p = project(t, { agent: "draft half-done; echo boom >&2; exit 3" });
  assert.match((await p.loop(4)).stdout, /exited with code 3: boom/);
  assert.equal(p.state(), "error/agent_failed/0");
  assert.deepEqual(p.list("tracks/t/artifacts"), []);
  assert.equal(p.read("tracks/t/history/iter-001-fail.draft.txt"), "half-done\n");
  assert.match(
    p.history("iter-001-fail"),
    /## Cause[\s\S]*## What to try[\s\S]*## Prompt[\s\S]*boom/,
  );

  await p.loop(4);
  p.agent("draft; say DONE");
  await p.loop(0);
  assert.deepEqual(
    p.history().filter((name) => name.endsWith(".md")),
    ["iter-001-fail-2.md", "iter-001-fail.md", "iter-001.md"],
  );
  assert.match(p.prompt(3), /last attempt .* failed/);
});

test("retries try again before stopping", async (t) => {
  const p = project(t, {
    agent: "[ $CALL -lt 3 ] && exit 1; draft; say DONE",
    meta: { retries: 2 },
  });
  await p.loop(0);
  assert.equal(p.closingEvents().length, 3);

  const hopeless = project(t, { agent: "exit 1", meta: { retries: 1 } });
  await hopeless.loop(4);
  assert.equal(hopeless.calls().length, 2);
});

for (const [name, agent] of Object.entries({
  "says DONE and does nothing": "say DONE",
  "writes a blank draft": "draft '  '; say CONTINUE",
  "rewrites only next.md": "echo later > tracks/t/next.md; say CONTINUE",
})) {
  test(`an agent that ${name} gave no usable output`, async (t) => {
    const p = project(t, { agent, meta: { checks: ["true"] } });
    await p.loop(5);
    assert.equal(p.state(), "error/no_output/0");
  });
}

test("DONE with no change is fine after an earlier iteration, and judges the earlier draft", async (t) => {
  const agent = "if [ $N = 1 ]; then draft; say CONTINUE; else say DONE; fi";
  const p = project(t, { agent, meta: { checks: ['grep "draft 1" "$TRACKLOOP_ARTIFACT"'] } });
  await p.loop(0);
  assert.equal(p.state(), "done/completed/2");
});

test("work that a failed attempt left can be claimed by the next", async (t) => {
  const p = project(t, {
    agent: "echo work > file; [ $CALL = 1 ] && exit 1; say DONE",
    meta: { checks: ["test -f file"] },
  });
  await p.loop(4);
  await p.loop(0);
});

test("a 300 KB goal arrives whole, and stays text", async (t) => {
  const goal = `$(touch pwned) \`touch pwned\` {{next}} $& \n\`\`\`\n${"é long goal\n".repeat(25_000)}the end`;
  const p = project(t, { files: { "tracks/t/current.md": goal } });
  await p.loop(0);
  assert.ok(p.prompt(1).includes(goal));
  assert.ok(!p.exists("pwned"));
  assert.ok(
    p.history("iter-001").includes(`\`\`\`\`text\n${p.prompt(1)}\`\`\`\`\n`),
    "it cannot close the record's fence",
  );
});

test("a check that prints 2 MB leaves the next prompt small, and is kept whole", async (t) => {
  const p = project(t, {
    meta: { checks: ["echo first-line; yes noise | head -c 2000000; echo last-line; exit 1"] },
  });
  await p.loop(2, "--max-iterations", "2");
  assert.ok(p.prompt(2).length - p.prompt(1).length < 6000);
  assert.match(p.prompt(2), /first-line\nnoise[\s\S]*left out[\s\S]*last-line/);
  assert.equal(p.read("tracks/t/history/iter-001.check-1.log").length, 2_000_021);
  assert.ok(p.history("iter-001").length < 200_000);
});

test("a check that passes on a retry is recorded as flaky; one that hangs fails", async (t) => {
  const flaky = {
    name: "flaky",
    run: 'test -e "$OUT/tried" || { touch "$OUT/tried"; exit 1; }',
    retries: 1,
  };
  const p = project(t, {
    meta: { checks: [flaky, { name: "slow", run: "sleep 300", timeout: 0.2 }] },
  });
  await p.runner(0);
  assert.match(
    p.history("iter-001"),
    /flaky: passed on a retry \(flaky\)[\s\S]*slow: failed: timed out/,
  );
  assert.equal(p.state(), "active//1");
});

test("after a formatter rewrites the agent's file, the checks judge that tree", async (t) => {
  const checks = [
    "grep -q tidy code || grep -q messy code",
    "! grep -q broken code",
    "sed 's/messy/broken/' code > new && mv new code",
  ];
  const p = project(t, { agent: "echo messy > code; say DONE", meta: { checks } });
  assert.match((await p.runner(0)).stderr, /run once more/);
  assert.equal(p.state(), "active//1");
});

test("in a fresh clone meta.yaml is the authority, and the prompt says what is absent", async (t) => {
  const p = project(t, { agent: "draft; say CONTINUE", meta: { iteration: 3 } });
  await p.runner(0);
  assert.match(p.prompt(1), /absent, which is normal in a fresh clone/);
  assert.deepEqual(p.history(), ["iter-004.md"]);
});

test("when meta.yaml is set back, the track starts over and the old records are kept", async (t) => {
  const p = project(t, { agent: "draft; [ $N = 3 ] && say DONE || say CONTINUE" });
  await p.loop(0);
  const first = p.history("iter-001");
  p.sh("git checkout -q tracks");
  await p.loop(0);

  const [earlier] = p.history();
  assert.equal(p.history(`${earlier}/iter-001`), first);
  assert.equal(p.state(), "done/completed_unverified/3");
});

test("refine never commits, stages, stashes or switches branches", async (t) => {
  const p = project(t, {
    agent: "echo more >> a; echo new > c; say DONE",
    files: { a: "a\n" },
    meta: { checks: ["true"] },
  });
  p.sh("echo staged > b && git add b");
  const repository = () =>
    p.sh(
      "git for-each-ref; git symbolic-ref HEAD; git ls-files -s; git worktree list; git count-objects",
    );
  const before = repository();
  await p.loop(0);
  assert.equal(repository(), before);
});

test("agents and checks run in the root, with the track's variables", async (t) => {
  const show =
    'echo "$PWD $TRACKLOOP_TRACK $TRACKLOOP_TRACK_DIR $TRACKLOOP_ITERATION $TRACKLOOP_ROLE $TRACKLOOP_MODEL $TRACKLOOP_ARTIFACT" >> "$OUT/env"';
  const p = project(t, {
    agent: `${show}; draft; say DONE`,
    meta: { checks: [show] },
    folder: "mon café",
    files: { "deep/er/file": "" },
  });
  await p.expect(0, [p.env.LOOP, "--model", "m2"], { cwd: p.path("deep/er") });
  const line = `${p.root} t ${p.root}/tracks/t 1 refiner m2 ${p.root}/tracks/t/artifacts/v1.md\n`;
  assert.equal(p.read(join(p.out, "env")), line + line);
});
