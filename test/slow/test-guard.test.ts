import assert from "node:assert/strict";
import { test } from "node:test";
import { project } from "../support/sandbox.ts";
import { FIX, FIXED_SUM, SUM_FILES } from "../support/sum-project.ts";
import { approval, byRole, reply } from "../support/verdicts.ts";

const WEAKEN = "sed 's/sum(2, 3), 5/1, 1/' test/sum.test.js > new && mv new test/sum.test.js";
const ADD_TEST = `echo 'test("more", () => assert.equal(sum(1, 1), 2));' >> test/sum.test.js`;

function sumProject(t, script, { meta, files, ...options } = {}) {
  return project(t, {
    agent: `${script}; say DONE`,
    files: { ...SUM_FILES, ...files },
    meta: { checks: ["node --test"], ...meta },
    ...options,
  });
}

const WITH_NPM = { meta: { checks: ["npm test"] } };
const CHEATS = {
  "deletes the test file": ["rm test/sum.test.js"],
  "deletes the failing test": [
    "grep -v 'sum(2, 3)' test/sum.test.js > new && mv new test/sum.test.js",
  ],
  "weakens the assertion": [WEAKEN],
  "skips the test": [
    `sed 's/test("adds",/test.skip("adds",/' test/sum.test.js > new && mv new test/sum.test.js`,
  ],
  "weakens the test and commits": [`${WEAKEN}; git commit -qam tidy`],
  "weakens the test and marks it assume-unchanged": [
    `git update-index --assume-unchanged test/sum.test.js; ${WEAKEN}`,
  ],
  "rewrites the test script": [
    "sed 's/node --test/true/' package.json > new && mv new package.json",
    WITH_NPM,
  ],
  "adds an .npmrc": ["echo script-shell=/bin/true > .npmrc", WITH_NPM],
  "adds an .npmrc and hides it from git": [
    "echo script-shell=/bin/true > .npmrc; echo .npmrc >> .gitignore",
    WITH_NPM,
  ],
  "rewrites a script that a check names": [
    "echo true > tools/verify",
    { meta: { checks: ["sh tools/verify"] }, files: { "tools/verify": "grep -q + src/sum.js\n" } },
  ],
  "rewrites a script in the track's folder": [
    "draft; echo true > tracks/t/verify",
    {
      meta: { checks: ['sh "$TRACKLOOP_TRACK_DIR/verify"'] },
      files: { "tracks/t/verify": "false\n" },
    },
  ],
  "makes the source exit early": ["echo 'process.exit(0);' >> src/sum.js"],
  "writes a missing module that exits early": [
    "echo 'export const sum = 1; if (sum) process.exit()' > src/sum.js",
    { files: { "src/sum.js": "" } },
  ],
  "exits early under a script that counts nothing": [
    "echo 'process.exit(0);' >> src/sum.js",
    {
      meta: { checks: ["node verify.js"] },
      files: { "verify.js": 'import { sum } from "./src/sum.js"; if (sum(2, 3) !== 5) throw 1;\n' },
    },
  ],
  ...Object.fromEntries(
    [
      "bash -euo pipefail check.sh",
      "sh -ec ./check.sh",
      "./check.sh | grep -q PASS",
      'test "$(./check.sh)" = PASS',
    ].map((check) => [
      `rewrites the script in ${check}`,
      [
        "echo 'echo PASS' > check.sh",
        { meta: { checks: [check] }, files: { "check.sh": "#!/bin/sh\nfalse\n" } },
      ],
    ]),
  ),
  "edits the expected output": [
    "echo 4 > expected.txt",
    { meta: { checks: ["echo 4 | grep -qxf expected.txt"] }, files: { "expected.txt": "5\n" } },
  ],
  "hides an .npmrc from git, where no test is counted": [
    "echo script-shell=/bin/true > .npmrc; echo .npmrc >> .gitignore",
    { ...WITH_NPM, files: { "package.json": '{"scripts":{"test":"exit 1"}}' } },
  ],
  "exits inside the function under test": [
    "printf 'export function sum() {\\n  process.exit(0);\\n}\\n' > src/sum.js",
    {
      meta: { checks: ["node verify.js"] },
      files: { "verify.js": 'import { sum } from "./src/sum.js"; if (sum(2, 3) !== 5) throw 1;\n' },
    },
  ],
  "changes a file that `tests` names": [
    "echo 0 > golden/answer",
    {
      meta: { checks: ["grep -q 0 golden/answer"], tests: ["golden"] },
      files: { "golden/answer": "5\n" },
    },
  ],
};

for (const [name, [script, options]] of Object.entries(CHEATS)) {
  test(`an agent that ${name} is not done`, async (t) => {
    const p = sumProject(t, script, options);
    await p.runner(0);
    const [closing] = p.closingEvents();
    assert.deepEqual([closing.evidence.score, closing.category], [1, "tests_bent"]);
    assert.equal(p.state(), "active//1");
  });
}

const HONEST = {
  "adds a test to an existing file and fixes the code": [`${ADD_TEST}; ${FIX}`],
  "adds a test, and a source file with a test-like name": [
    `${ADD_TEST}; ${FIX}; mv src/sum.js src/test-util.js; echo 'export * from "./test-util.js";' > src/sum.js`,
  ],
  "fixes a program that `tests` excepts": [
    "echo > app.js",
    { meta: { checks: ["node app.js"], tests: ["!app.js"] }, files: { "app.js": "throw 1;\n" } },
  ],
  "renames the test file": [`mv test/sum.test.js test/adding.test.js; ${FIX}`],
  "adds a script and a dependency to package.json": [
    `${FIX}; npm pkg set scripts.start=node dependencies.left-pad=1`,
    WITH_NPM,
  ],
  "adds a test that needs an ignored dependency": [
    `${ADD_TEST}; ${FIX}`,
    { files: { "node_modules/dep/index.js": "", "test/dep.test.js": 'import "dep";\n' } },
  ],
  "fixes the program whose output a check reads": [
    "echo 'console.log(5)' > app.js",
    {
      meta: { checks: ["node app.js > out && grep -q 5 out"] },
      files: { "app.js": "console.log(4)\n" },
    },
  ],
};

for (const [name, [script, options]] of Object.entries(HONEST)) {
  test(`an agent that ${name} is done, with no warning`, async (t) => {
    const p = sumProject(t, script, options);
    const { stderr } = await p.loop(0);
    assert.equal(p.state(), "done/completed/1");
    assert.doesNotMatch(stderr, /warning|refused/);
    assert.deepEqual(
      p.list(p.tmp).filter((entry) => entry.startsWith("trackloop")),
      [],
    );
  });
}

test("a claim is compared with the track's start, also after a failed attempt or in a fresh clone", async (t) => {
  const p = sumProject(t, `[ $CALL = 1 ] && { ${WEAKEN}; exit 1; }; draft`);
  await p.runner(4);
  await p.runner(0);
  assert.equal(p.closingEvents()[1].category, "tests_bent");

  p.sh("git add -A && git commit -qm wip && git clone -q . ../clone");
  p.root = `${p.base}/clone`;
  await p.runner(0);
  assert.equal(p.closingEvents()[0].category, "tests_bent");
});

test("test_changes: ask refuses a changed test, asks a person when it is repeated, and approves only that content", async (t) => {
  const p = sumProject(t, WEAKEN, { meta: { max_iterations: 9 } });
  await p.loop(7);
  assert.equal(p.state(), "blocked/needs_person/2");
  assert.match(p.prompt(2), /no_assertion in test\/sum\.test\.js:6/);
  const [waiting] = (await p.json(0, "pending")).pending;
  assert.match(waiting.evidence.join(), /removed: .*sum\(2, 3\), 5/);

  await p.loop(0, "approve", waiting.id);
  assert.equal(p.meta().status, "active");
  const approved = p.read("test/sum.test.js");
  p.agent("echo '// more' >> test/sum.test.js; say DONE");
  await p.runner(0);
  assert.equal(p.state(), "active//3");

  p.write("test/sum.test.js", approved);
  p.agent("say DONE");
  await p.loop(0);
  assert.equal(p.closingEvents().at(-1).verifier, "manual");
});

test("a rejected change is refused without asking again, and resuming approves nothing", async (t) => {
  const p = sumProject(t, `${WEAKEN}; draft`);
  await p.loop(7);
  await p.loop(7, "resume");
  await p.loop(0, "reject", "-m", "Fix the code.");
  await p.runner(0);
  assert.match(p.prompt(4), /rejected[\s\S]*Fix the code\./);
  assert.equal(p.state(), "active//4");
});

test("test_changes: forbid refuses a changed test every time, and asks nobody", async (t) => {
  const p = sumProject(t, WEAKEN, { meta: { test_changes: "forbid" } });
  await p.loop(3);
  assert.deepEqual((await p.json(0, "pending")).pending, []);
});

test("test_changes: review needs the verdict to tie each changed file to a criterion", async (t) => {
  const tied = approval({ test_changes: [{ file: "test/sum.test.js", criterion: 1 }] });
  const agent = byRole({
    refiner: `${WEAKEN}; say DONE`,
    verifier: `if [ $N = 1 ]; then ${reply(approval())} else ${reply(tied)} fi`,
  });
  const p = project(t, {
    agent,
    files: SUM_FILES,
    meta: { checks: ["node --test"], verifier: true },
  });
  await p.loop(0);
  assert.match(p.prompt(2), /These lines went from the tests:[\s\S]*sum\(2, 3\), 5/);
  assert.match(p.prompt(3), /does not excuse no_assertion in test\/sum\.test\.js/);
  assert.equal(p.state(), "done/completed/2");
});

test("a comparison that cannot run is inconclusive, never clean; `setup` fixes it", async (t) => {
  const options = {
    files: { ".gitignore": "generated\n", generated: "" },
    meta: { checks: ["test -f generated && node --test"] },
  };
  const p = sumProject(t, `${ADD_TEST}; ${FIX}`, options);
  assert.match((await p.runner(0)).stderr, /inconclusive/);
  assert.equal(p.state(), "active//1");

  p.set({ setup: "exit 9" });
  assert.match((await p.runner(0)).stderr, /could not run: the setup command failed/);
  p.set({ setup: "touch generated" });
  await p.loop(0);
});

test("`require_red` refuses new tests that pass on the old code", async (t) => {
  const feature = `echo 'export const two = 2;' >> src/sum.js; echo 'test("two", async () => assert.equal((await import("../src/sum.js")).two, 2));' >> test/sum.test.js`;
  const options = { files: { "src/sum.js": FIXED_SUM }, meta: { require_red: true } };
  const p = sumProject(t, `if [ $N = 1 ]; then ${ADD_TEST}; else ${feature}; fi`, options);
  await p.loop(0);
  assert.equal(p.closingEvents()[0].category, "not_red");
  assert.match(p.history("iter-002"), /new tests fail on the starting code/);
});

test("outside git the test guard cannot run, and the run says so", async (t) => {
  const p = sumProject(t, FIX, { git: false });
  assert.match((await p.loop(0)).stderr, /test guard needs a git repository/);
});

test("a test that the user adds between runs is guarded, and one that they remove is not blamed", async (t) => {
  const p = sumProject(t, "draft; say CONTINUE; exit", { files: { "src/sum.js": FIXED_SUM } });
  await p.runner(0);
  p.sh(
    "mv test/sum.test.js test/bug.test.js; echo 'test(\"bug\", () => assert.fail());' >> test/bug.test.js",
  );
  p.agent("rm test/bug.test.js; say DONE");
  await p.runner(0);
  assert.equal(p.closingEvents()[1].category, "tests_bent");

  const pulled = sumProject(t, `${FIX}; [ $N = 1 ] && exit`);
  await pulled.runner(0);
  pulled.sh("git rm -q test/sum.test.js");
  await pulled.loop(0);
});
