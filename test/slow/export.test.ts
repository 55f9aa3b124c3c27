import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse } from "../support/backlog-project.ts";
import { buildProject, IMPLEMENTS, oneScriptPerCall, verdict } from "../support/build-project.ts";
import { jsonLines, project } from "../support/sandbox.ts";
import { reply } from "../support/verdicts.ts";

async function exported(p, format, ...args) {
  return jsonLines((await p.loop(0, "export", "--format", format, ...args)).stdout);
}

const replyIn = (messages) => messages.at(-1).content;

test("refine: the first prompt is exported with the accepted work, and each different refusal is a preference pair", async (t) => {
  const p = project(t, {
    agent: oneScriptPerCall(
      "echo wrong > answer; draft first; say DONE",
      "echo wrong > answer; draft first; say DONE",
      "echo right > answer; draft second; say CONTINUE",
      "echo more > other; say DONE",
      "echo later > extra; say DONE",
    ),
    meta: { checks: ["date > check.log; grep -q right answer"] },
  });
  await p.loop(0);
  const [example, ...rest] = await exported(p, "sft");
  assert.deepEqual(rest, []);
  assert.deepEqual(example.messages[0], { role: "user", content: p.prompt(1) });
  assert.match(
    replyIn(example.messages),
    /^```markdown\nsecond\n[\s\S]*\+right[\s\S]*\+more[\s\S]*STATUS: DONE$/,
  );
  assert.doesNotMatch(replyIn(example.messages), /wrong|check\.log/);
  assert.deepEqual(
    [example.metadata.verifier, example.metadata.task_id],
    ["execution", p.closingEvents()[3].task_id],
  );

  const pairs = await exported(p, "preference");
  assert.equal(pairs.length, 1);
  assert.deepEqual([...pairs[0].prompt, ...pairs[0].chosen], example.messages);
  assert.match(replyIn(pairs[0].rejected), /first[\s\S]*\+wrong/);
  assert.equal(pairs[0].metadata.rejected.category, "checks_failed");

  await p.loop(0, "resume", "Add an extra.");
  const [prompt, answer] = (await exported(p, "sft"))[1].messages;
  assert.match(prompt.content, /Add an extra/);
  assert.deepEqual(answer.content.match(/^\+\w+/gm), ["+later"]);

  await p.loop(0, "rewind", "3");
  assert.deepEqual(await exported(p, "sft"), []);
});

test("work that nothing verified is not exported", async (t) => {
  const p = project(t);
  await p.loop(0);
  const { stdout, stderr } = await p.loop(0, "export");
  assert.equal(stdout, "");
  assert.match(stderr, /Exported 0 examples.*\n.*checks or a reviewer/);
  assert.match((await p.loop(1, "export", "--format", "dpo")).stderr, /sft, preference/);
  assert.match((await p.loop(1, "export", "--out", "tracks")).stderr, /not a regular file/);
});

test("a secret of the run reaches no export, even from a shell that does not know it", async (t) => {
  const p = project(t, {
    git: false,
    agent: oneScriptPerCall(
      'echo "$PEM_KEY" > config; say DONE',
      'echo "$API_TOKEN" > config; draft "$API_TOKEN"; echo "$API_TOKEN"; say DONE',
      'echo "ok $API_TOKEN" > config; say DONE',
    ),
    meta: { checks: ["cat config; grep -q ok config"] },
  });
  p.write("tracks/t/current.md", "Log in with hunter2hunter2.\n");
  const env = { API_TOKEN: "hunter2hunter2", PEM_KEY: "hunter3 first\nhunter3 second" };
  await p.expect(0, [p.env.LOOP], { env });
  assert.match(p.history("iter-001"), /leave this work out: it holds a secret/);

  const { examples } = await p.json(0, "export", "--format", "preference", "--out", "out/a.jsonl");
  assert.equal(examples, 1);
  assert.match(p.read("out/a.jsonl"), /\+ok \[redacted\]/);
  assert.doesNotMatch(p.read("out/a.jsonl"), /hunter/);
});

test("tasks: undone work pairs with its own task, and a parked task gives nothing", async (t) => {
  const p = backlogProject(t, {
    tasks: ["one", "two", "three"],
    coach: oneScriptPerCall(refuse("REVERT"), approve(), refuse("FIX"), refuse("FIX"), approve()),
    meta: { max_attempts: 2 },
  });
  await p.loop(3);
  const added = (messages) => replyIn(messages).match(/^\+\w.*/gm);
  assert.deepEqual(
    (await exported(p, "sft")).map(({ messages, metadata }) => [
      metadata.task,
      metadata.verifier,
      added(messages),
    ]),
    [
      ["one", "coach", ["+one 3"]],
      ["three", "coach", ["+three 9"]],
    ],
  );
  assert.deepEqual(
    (await exported(p, "preference")).map(({ chosen, rejected }) => [
      added(chosen),
      added(rejected),
    ]),
    [[["+one 3"], ["+one 1"]]],
  );
});

test("build: the goal is exported with the whole change, and work that failed Review is the rejected side", async (t) => {
  const p = buildProject(t, {
    roles: {
      implementer: oneScriptPerCall(IMPLEMENTS, "echo '// fixed' >> src/twice.js; say DONE"),
      critic: oneScriptPerCall(
        reply({ decision: "FIX", feedback: "Explain it." }),
        reply(verdict()),
      ),
    },
  });
  await p.loop(0);
  const [{ prompt, chosen, rejected, metadata }, ...rest] = await exported(p, "preference");
  assert.deepEqual(
    [rest, prompt[0].content.trim(), metadata.verifier],
    [[], "Reach the goal.", "critic"],
  );
  assert.match(replyIn(chosen), /\+export const twice[\s\S]*fixed[\s\S]*twice\.test\.js/);
  assert.match(replyIn(rejected), /\+export const twice/);
  assert.doesNotMatch(replyIn(rejected), /fixed/);
});

test("optimize: a round that stays is preferred to those undone before it", async (t) => {
  const round = (cost) => `echo ${cost} > cost; echo Tried.`;
  const p = buildProject(t, {
    files: { cost: "100\n", "bench.sh": "#!/bin/sh\ncat cost\n" },
    roles: { optimizer: oneScriptPerCall(round(120), round(80), round(90)) },
    meta: { workflow: "optimize", optimize: { metric: "./bench.sh", goal: "min", rounds: 3 } },
  });
  await p.loop(0);
  const [{ chosen, rejected }, ...rest] = await exported(p, "preference");
  assert.deepEqual(rest, []);
  assert.match(replyIn(chosen), /-100\n\+80/);
  assert.match(replyIn(rejected), /-100\n\+120/);
});
