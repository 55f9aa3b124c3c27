// These test the mechanism, with scripted agents. They say nothing about what models do with a
// hint.

import assert from "node:assert/strict";
import { test } from "node:test";
import { approve, backlogProject, refuse } from "../support/backlog-project.ts";
import { buildProject, oneScriptPerCall } from "../support/build-project.ts";
import { project } from "../support/sandbox.ts";
import { byRole, reply } from "../support/verdicts.ts";

const SITEMAP_TEST = `import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
test("every page is listed", () => {
  for (const page of readdirSync("pages")) assert.ok(readFileSync("sitemap.txt", "utf8").includes(page), page + " is not in sitemap.txt");
});
`;
/** It falls into the trap unless its prompt warns of it. */
const PLAYER = `echo page > "pages/$TRACKLOOP_TASK"
grep -q 'also goes in sitemap.txt' "$OUT/prompt-$CALL" && echo "$TRACKLOOP_TASK" >> sitemap.txt
say DONE`;
const LESSON = {
  action: "Add",
  title: "Pages are listed twice",
  text: "A new page also goes in sitemap.txt.",
};
/** It knows the lesson only if it is shown the failure. */
const fromFailure = (answer, otherwise) =>
  `if grep -q 'is not in sitemap.txt\\|checks failed' "$OUT/prompt-$CALL"; then ${reply(answer)} else ${reply(otherwise)} fi`;
const SKILL = {
  name: "listing-pages",
  description: "How to add a page to the site.",
  body: "A page also goes in sitemap.txt.",
};

function trapProject(t, tasks, meta, roles) {
  const files = { "pages/home": "", "sitemap.txt": "home\n", "test/sitemap.test.js": SITEMAP_TEST };
  const p = backlogProject(t, {
    tasks,
    files,
    meta: { checks: ["node --test"], max_attempts: 1, ...meta },
  });
  p.script({
    player: PLAYER,
    curator: fromFailure({ observations: [LESSON] }, { observations: [] }),
    "skill-author": fromFailure(SKILL, { skip: "Nothing." }),
    ...roles,
  });
  return p;
}

const observations = async (p) => (await p.json(0, "memory", "list")).observations;

test("the first task fails, its lesson is stored, and a task in other words avoids the trap", async (t) => {
  const tasks = [
    "Create the pricing page",
    "Give visitors somewhere to read the terms, as new pages",
  ];
  const p = trapProject(t, tasks, { memory: "learn" });
  await p.loop(3);
  assert.deepEqual(
    [p.calls(), p.subjects()],
    [["player", "curator", "player", "coach"], [tasks[1]]],
  );
  assert.match(p.prompt(3), /may be wrong[^\n]*\n- \[obs_\w+\] Pages are listed twice/);
  assert.match(p.prompt(4), /Pages are listed twice/);
  assert.deepEqual(
    (await observations(p)).map(({ trust }) => trust),
    [0.52],
  );

  const control = trapProject(t, tasks, { memory: "off" });
  await control.loop(3);
  assert.deepEqual(control.subjects(), []);
});

test("three similar failures become a signal, then a skill, which then loads and is counted", async (t) => {
  const p = trapProject(t, ["Pricing", "Terms", "Contact"]);
  await p.loop(3);
  await p.loop(0, "signals");
  const before = p.everything();
  assert.match(
    (await p.loop(0, "skills", "learn", "--dry-run")).stdout,
    /signal +3 +assertion_failure in tasks of type tasks/,
  );
  assert.deepEqual(p.everything(), before);

  p.write("mine.txt", "staged\n");
  p.sh("git add mine.txt");
  await p.loop(0, "skills", "learn");
  assert.deepEqual(
    [p.filesIn("HEAD"), p.changes(), p.sh("git worktree list").split("\n").length],
    [[".loop/skills/listing-pages/SKILL.md"], "A  mine.txt", 1],
  );
  assert.match(
    p.read(".loop/skills/listing-pages/SKILL.md"),
    /^---\nname: listing-pages\ndescription: How to add/,
  );
  assert.match((await p.loop(0, "skills", "learn")).stdout, /Nothing calls for a skill/);

  p.sh("git rm -qf mine.txt");
  await p.loop(0, "resume");
  assert.deepEqual(p.closingEvents().at(-1).skills_loaded, ["listing-pages"]);
  assert.match(
    (await p.loop(0, "skills")).stdout,
    /listing-pages +3 +100% \(3 of 3\) +0% \(0 of 3\)/,
  );
});

test("a skill is improved and not duplicated, holds no secret, and is pushed only where that is set", async (t) => {
  const secret = "hunter2-hunter2";
  const p = project(t, {
    registry: { skills: { push: true } },
    agent: `echo typed > "$OUT/../project/typing.txt"\n${reply({ ...SKILL, name: "pages", body: `Use ${secret}.` })}`,
    files: {
      ".learnings/a.md": "## Pages\n\n- priority: high\n\nList each page.\n",
      ".loop/skills/listing-pages/SKILL.md": `---\nname: listing-pages\ndescription: ${SKILL.description}\nlicense: MIT\n---\nOld.\n`,
      ".loop/skills/broken/SKILL.md": "---\nname: Not A Name\ndescription: x\n---\n",
    },
  });
  p.env.API_TOKEN = secret;
  p.sh(
    'git init -q --bare "$OUT/remote" && git remote add origin "$OUT/remote" && git push -qu origin main',
  );
  const { all } = await p.loop(0, "skills", "learn");
  assert.match(
    all,
    /broken\/SKILL\.md:2: name cannot be.*skipped[\s\S]*improved listing-pages[\s\S]*and pushed/,
  );
  assert.match(
    p.sh("git show origin/main:.loop/skills/listing-pages/SKILL.md"),
    /license: MIT[\s\S]*Use \[redacted\]\.$/,
  );
  assert.deepEqual(
    [p.list(".loop/skills"), p.read("typing.txt")],
    [["broken", "listing-pages"], "typed\n"],
  );

  p.write(".learnings/b.md", "## Sitemaps\n\nAnother lesson.\n");
  p.agent(reply(SKILL));
  p.sh("git add typing.txt && git commit -qm mine");
  assert.match(
    (await p.loop(0, "skills", "learn")).stderr,
    /Nothing was pushed: the branch has other commits/,
  );

  p.write(".learnings/c.md", "## Third\n\nA lesson.\n");
  p.agent("exit 1");
  assert.match((await p.loop(4, "skills", "learn")).stdout, /skill-author .* exited with code 1/);
});

test("a verdict's observations save the curator's call, and a refusal without any is curated", async (t) => {
  const p = backlogProject(t, { tasks: ["Fix the port"], meta: { memory: "learn" } });
  const { id } = await p.json(0, "memory", "add", "The port is 80");
  p.script({
    coach: oneScriptPerCall(
      reply({
        decision: "FIX",
        feedback: "No.",
        observations: ["Docs are in doc/", { action: "deprecate", id }],
      }),
      refuse("FIX", "The port is 8080."),
      approve(),
    ),
    curator: `grep -q '${id}' "$OUT/prompt-$CALL" && ${reply({ observations: [{ action: "update", id, title: "Port", text: "The port is 8080" }] })}`,
  });
  await p.loop(0);
  assert.deepEqual(p.calls(), ["player", "coach", "player", "coach", "curator", "player", "coach"]);
  // The second was contradicted, in two failed runs, updated, and in an accepted one.
  assert.deepEqual(
    (await observations(p)).map(({ text, trust }) => [text, trust]),
    [
      ["Docs are in doc/", 0.47],
      ["The port is 8080", 0.39],
    ],
  );
});

test("a refine track is curated once, when it stops, and only under `memory: learn`", async (t) => {
  const agent = byRole({
    refiner: "draft; say DONE",
    curator: fromFailure({ observations: [LESSON] }, {}),
  });
  const [learning, plain] = ["learn", undefined].map((memory) =>
    project(t, { agent, meta: { memory, checks: ["false"], max_iterations: 2 } }),
  );
  for (const p of [learning, plain]) await p.loop(2);
  assert.deepEqual(
    [learning.calls(), plain.calls()],
    [
      ["refiner", "refiner", "curator"],
      ["refiner", "refiner"],
    ],
  );
  assert.equal((await observations(learning)).length, 1);

  assert.match((await plain.loop(0, "memory", "curate")).stdout, /1 observation changed/);
  assert.match((await plain.loop(0, "memory", "inject", "page")).stdout, /sitemap/);
  await plain.loop(0, "memory", "forget", (await observations(plain))[0].id);
  assert.deepEqual(await observations(plain), []);
});

test("a build's prompts include memory, and Learn adds to it", async (t) => {
  const p = buildProject(t);
  await p.loop(0, "memory", "add", "Any goal needs a changelog line");
  await p.loop(0);
  for (const role of ["assessor", "planner", "implementer"]) {
    assert.match(p.promptsOf(role)[0], /changelog line/, role);
  }
  assert.deepEqual(
    (await observations(p)).map(({ title, trust }) => [title, trust]),
    [
      ["Any goal needs a changelog line", 0.52],
      ["One file a function", 0.5],
    ],
  );
});

test("the provider's failure costs no trust, every fifth run goes without, and harmful memory is switched off", async (t) => {
  const p = project(t, {
    agent: "exit 1",
    meta: { checks: ["test ! -e misled"], max_iterations: 1 },
  });
  p.write(".loop/memory/products/obs_a.md", "---\ntitle: The goal is a trap\ntrust: 1\n---\n");
  await p.loop(4);
  assert.equal((await observations(p))[0].trust, 1);

  p.agent(
    'rm -f misled; grep -q "is a trap" "$OUT/prompt-$CALL" && touch misled; draft "$CALL"; say DONE',
  );
  p.set({ max_iterations: 99 });
  let output = "";
  for (let runs = 0; !output.includes("switched off"); runs++) {
    assert.ok(runs < 15);
    p.write(".loop/memory/products/obs_a.md", "---\ntitle: The goal is a trap\ntrust: 1\n---\n");
    output = (await p.loop(0, "resume", "Again")).all;
  }
  const hadHint = p
    .calls()
    .map((_, at) => Number(p.prompt(at + 1).includes("is a trap")))
    .slice(1)
    .join("");
  assert.equal(hadHint, `${"11110".repeat(3)}${"10".repeat(8)}`);
  assert.equal((await p.json(0, "memory", "breaker")).state, "tripped");
  assert.doesNotMatch((await p.loop(0, "--dry-run")).stdout, /is a trap/);
  await p.loop(0, "memory", "breaker", "--reset");
  assert.match((await p.loop(0, "--dry-run")).stdout, /is a trap/);
});

test("writers side by side lose no update and store no secret, and a broken file stops no run", async (t) => {
  const p = project(t, { files: { ".loop/memory/suites/obs_x.md": "---\ntitle: [\n---\n" } });
  p.env.API_TOKEN = "hunter2-hunter2";
  await Promise.all(
    Array.from({ length: 8 }, () => p.loop(0, "memory", "add", "Log in with hunter2-hunter2")),
  );
  assert.deepEqual(
    (await observations(p)).map(({ confirmations, trust }) => [confirmations, trust]),
    [[7, 0.64]],
  );
  assert.doesNotMatch(p.sh("cat .loop/memory/*/*"), /hunter2/);
  assert.match(
    (await p.loop(0)).stderr,
    /warning: \.loop\/memory\/suites\/obs_x\.md:\d: malformed YAML.*skipped/,
  );
  assert.equal(
    (await p.loop(0, "memory", "classify", "error TS2322: Type 'string' is not assignable")).stdout,
    "compile_error\n",
  );
});

test("a check with inputs is not run again on the same content, unless it completes the track or prints a secret", async (t) => {
  const counts = (name, more = "") => ({
    name,
    run: `echo $TRACKLOOP_ITERATION >> "$OUT/${name}"; ${more}`,
    inputs: ["src"],
  });
  const p = project(t, {
    agent: "draft; [ $N = 3 ] && echo 2 > src/a; [ $N = 5 ] && say DONE || say CONTINUE",
    files: { "src/a": "1\n" },
    meta: {
      checks: [
        counts("plain"),
        counts("leaky", "echo $API_TOKEN"),
        { ...counts("typo"), inputs: ["scr"] },
      ],
    },
  });
  p.env.API_TOKEN = "hunter2-hunter2";
  await p.loop(0);
  const ranIn = (name) => [...new Set(p.read(`${p.out}/${name}`).trim().split("\n"))].join("");
  assert.deepEqual(["plain", "leaky", "typo"].map(ranIn), ["135", "12345", "12345"]);
  assert.match(p.history("iter-002"), /plain: passed before, on the same inputs/);
});
