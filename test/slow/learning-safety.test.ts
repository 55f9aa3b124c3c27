// Learning is a side effect of the work. It must cost neither the work nor the user's files.

import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject } from "../support/backlog-project.ts";
import { project } from "../support/sandbox.ts";
import { reply } from "../support/verdicts.ts";

const SKILL = { name: "site", description: "How to add a page.", body: "New." };
const SKILL_FILE = ".loop/skills/site/SKILL.md";
const LEARNING = { ".learnings/a.md": "## Pages\n\nList each page.\n" };
const trusts = async (p) =>
  (await p.json(0, "memory", "list")).observations.map(({ trust }) => trust);

test("with no commit to check out, a background job reads a copy, and undoes no edit of the user's", async (t) => {
  for (const setUp of ["true", "git init -q"]) {
    const agent = `grep -q old a || exit 1; echo mine > "$OUT/../project/a"\n${reply(SKILL)}`;
    const p = project(t, { git: false, agent, files: { ...LEARNING, a: "old\n" } });
    p.sh(setUp);
    await p.loop(0, "skills", "learn");
    assert.deepEqual([p.read("a"), p.exists(SKILL_FILE)], ["mine\n", true]);
  }
});

test("a skill replaces no text that its author has not seen, and none that git ignores is committed", async (t) => {
  const files = { ...LEARNING, ".gitignore": ".loop/\n", [SKILL_FILE]: "Not yet valid.\n" };
  const p = project(t, { agent: reply(SKILL), files });
  assert.match((await p.loop(0, "skills", "learn")).stdout, /site exists, but cannot be read/);
  assert.equal(p.read(SKILL_FILE), "Not yet valid.\n");

  p.write(SKILL_FILE, "---\nname: site\ndescription: Deploying\n---\nMy own words.\n");
  assert.match((await p.loop(0, "skills", "learn")).stdout, /improved site/);
  assert.deepEqual(
    [2, 3].map((call) => p.prompt(call).includes("My own words")),
    [false, true],
  );
  assert.equal(p.sh("git ls-files .loop"), "");
});

test("an observation that the user deletes beside a worktree stays deleted", async (t) => {
  const player = 'rm "$OUT"/../project/.loop/memory/products/*; echo 1 > f; say DONE';
  const p = backlogProject(t, { player });
  await p.loop(0, "memory", "add", "A wrong hint");
  await p.loop(0, "--worktree");
  assert.deepEqual(await trusts(p), []);
});

test("approved work lands at once, though the curator is at its limit or memory cannot be written", async (t) => {
  const p = backlogProject(t, {
    tasks: ["first", "second"],
    meta: { memory: "learn" },
    files: { ".loop/memory/products": "" },
  });
  p.script({
    coach: `if [ $N = 1 ]; then ${approve({ observations: ["A lesson"] })} else ${approve({ findings: [{ text: "A nit.", severity: "minor" }] })} fi`,
    curator: "echo 'Rate limit exceeded. Try again in 11 minutes.'; exit 1",
  });
  const { stderr } = await p.loopAt(Date.now(), 0);
  assert.match(stderr, /Memory could not be changed[\s\S]*No lessons were drawn/);
  assert.deepEqual(p.calls(), ["player", "coach", "player", "coach", "curator"]);
});

test("a hint earns nothing from another task's success, and loses trust when its track gets stuck", async (t) => {
  const player = "[ $CALL = 1 ] && { say BLOCKED: no key; exit; }; echo 1 > f; say DONE";
  const blocked = backlogProject(t, { player, tasks: ["alpha", "beta"] });
  await blocked.loop(0, "memory", "add", "alpha is hard");
  await blocked.start().done;
  assert.deepEqual([blocked.subjects(), await trusts(blocked)], [["beta"], [0.5]]);

  const stuck = project(t, { agent: "draft same; say CONTINUE" });
  await stuck.loop(0, "memory", "add", "The goal is near");
  await stuck.loop(3);
  assert.deepEqual(await trusts(stuck), [0.45]);
});

test("`memory add` stores no secret of an agent in tracks.yaml", async (t) => {
  const agents = { other: { command: ["other"], env: { MY_TOKEN: "hunter2-hunter2" } } };
  const p = project(t, { registry: { agents } });
  const { file } = await p.json(0, "memory", "add", "Log in with hunter2-hunter2");
  assert.doesNotMatch(p.read(file), /hunter2/);
});

test("a check's cached pass is dropped after a failure, and is not used for another task", async (t) => {
  const p = project(t, {
    agent: "draft; [ $N = 2 ] && { touch broken; say DONE; exit; }; say CONTINUE",
    files: { "src/a": "" },
    meta: { max_iterations: 3, checks: [{ name: "c", run: "test ! -e broken", inputs: ["src"] }] },
  });
  await p.loop(2);
  assert.match(p.history("iter-003"), /c: failed/);

  const tasks = backlogProject(t, {
    tasks: ["good", "bad", "last"],
    meta: { max_attempts: 1, checks: [{ run: '[ "$TRACKLOOP_TASK" != bad ]', inputs: ["src"] }] },
  });
  await tasks.loop(3);
  assert.deepEqual(tasks.subjects(), ["good", "last"]);
});
