// `verify`, in a repository that has never seen trackloop.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { findTool, project, Sandbox } from "../support/sandbox.ts";
import { FIXED_SUM, SUM_FILES, SUM_TEST } from "../support/sum-project.ts";
import { approval, reply } from "../support/verdicts.ts";

const GREEN = { ...SUM_FILES, "src/sum.js": FIXED_SUM };
const FEATURE = "export const sum = (a, b = 0) => a + b;\n";
const ITS_TEST = 'test("one", () => assert.equal(sum(7), 7));\n';
const SKIPPED = SUM_TEST.replace('test("adds",', 'test.skip("adds",');

function repository(t, files = GREEN) {
  const box = new Sandbox(t);
  for (const [file, text] of Object.entries(files)) box.write(file, text);
  box.commit();
  return box;
}

async function verified(p, code, ...args) {
  const { result, findings } = await p.json(code, "verify", ...args);
  return [result, ...findings.map(({ kind }) => kind)].join(" ");
}

test("a branch and its uncommitted work are judged together, and nothing of the user's changes", async (t) => {
  const p = repository(t);
  p.write("src/sum.js", FEATURE);
  p.sh("git switch -qc feature && git commit -qam feature");
  // What has reached main since is no part of the change.
  p.sh(
    "git switch -q main && cp test/sum.test.js test/later.test.js && git add -A && git commit -qm later && git switch -q -",
  );
  assert.equal(await verified(p, 0), "unproved no_test");

  p.write("test/one.test.js", SUM_TEST + ITS_TEST);
  const before = p.everything();
  const { stdout, stderr } = await p.loop(0, "verify");
  assert.match(stderr, /^2 files changed since \w{8}, the last commit shared with main/);
  assert.match(stdout, /proved: a test that fails without the change passes with it/);
  assert.deepEqual(
    [p.everything(), p.list(p.tmp).filter((it) => /^trackloop/.test(it))],
    [before, []],
  );
  assert.doesNotMatch(stderr, /starting code/, "the base's results were kept");
  assert.equal(await verified(p, 0, "--base", "HEAD"), "unproved");
});

test("each result has its exit code", async (t) => {
  const p = repository(t);
  p.write("src/sum.js", "export const sum = (a, b) => b + a;\n");
  p.write("test/sum.test.js", `${SUM_TEST}test("more", () => assert.equal(sum(1, 1), 2));\n`);
  assert.equal(await verified(p, 0), "unproved not_red");

  p.write("src/sum.js", SUM_FILES["src/sum.js"]);
  const { stdout } = await p.loop(11, "verify");
  assert.match(stdout, /not ok 2 - adds[\s\S]*npm test passed on the starting code/);

  p.write("test/sum.test.js", SUM_TEST.replace("(2, 3), 5", "(2, 3), -1"));
  assert.equal(await verified(p, 7), "review expectations_changed");

  p.write("test/sum.test.js", SUM_TEST);
  p.write(
    "src/sum.js",
    `${SUM_FILES["src/sum.js"]}process.on("exit", () => { process.exitCode = 0; });\n`,
  );
  assert.match(
    await verified(p, 11, "--check", "node test/sum.test.js"),
    /^failed checks_failed forced_exit/,
  );
});

test("--allow excuses a finding in the files that it names, and the finding is still listed", async (t) => {
  const p = repository(t);
  p.write("test/sum.test.js", SKIPPED);
  const [finding] = (await p.json(7, "verify", "--allow", "test_skipped:src")).findings;
  assert.deepEqual(
    [finding.file, finding.line, finding.excused],
    ["test/sum.test.js", 6, undefined],
  );
  assert.equal(await verified(p, 0, "--allow", "test_skipped:test/*.js"), "unproved test_skipped");
  assert.match((await p.loop(1, "verify", "--allow", "test_skiped")).stderr, /test_skipped/);
  await p.loop(1, "verify", "--allow", "checks_failed");
});

test("Markdown keeps a test's name as text, and the report says what was not examined", async (t) => {
  const p = repository(t);
  p.write("test/sum.test.js", `${SUM_TEST}test.skip("<img> [a](b)", () => {});\n`);
  p.write("lib/other.rb", "def other; end\n");
  const { stdout } = await p.loop(7, "verify", "--markdown");
  assert.match(stdout, /^## ⚠️ trackloop: review/);
  assert.ok(stdout.includes('"\\<img\\> \\[a\\](b)"'), stdout);
  assert.match(stdout, /no static rules for its language: lib\/other\.rb/);
});

test("with no repository, no such base or no check, it says so", async (t) => {
  assert.match((await new Sandbox(t).loop(1, "verify")).stderr, /not in a git repository/);
  const p = repository(t, { "a.js": "f();\n" });
  assert.match((await p.loop(1, "verify", "--base", "gone")).stderr, /no commit "gone"/);
  p.write("a.js", "g();\n");
  assert.match(
    (await p.loop(0, "verify")).stdout,
    /no test command was found[\s\S]*unproved: no check ran/,
  );
});

test("an `only` that cannot run proves nothing, and a change to the settings' checks is a finding", async (t) => {
  const checks = [{ run: "node --test", only: "no-such-runner {files}" }];
  const p = project(t, { files: GREEN, meta: { checks } });
  p.write("src/sum.js", "export const sum = (a, b) => b + a;\n");
  p.write("test/other.test.js", SUM_TEST);
  assert.equal(await verified(p, 0), "unproved not_red");
  p.set({ checks: ["true"] });
  assert.match(await verified(p, 7), /^review check_changed/);
});

test("--mutate reports a changed line that no test in the whole suite covers", async (t) => {
  const negative = `${SUM_TEST}test("negative", () => assert.ok(sum(-1, 0) <= 0));\n`;
  const p = repository(t, { ...GREEN, "test/negative.test.js": negative });
  const source = (line) => `export function sum(a, b = 0) {\n${line}\n  return a + b;\n}\n`;
  p.write("test/sum.test.js", SUM_TEST + ITS_TEST);
  p.write("src/sum.js", source("  if (a > 1e6) return NaN;"));
  const { result, findings } = await p.json(0, "verify", "--mutate");
  assert.deepEqual(
    [result, findings.map(({ kind, line }) => [kind, line])],
    ["unproved", [["mutant_survived", 2]]],
  );

  p.write("src/sum.js", source(""));
  assert.equal(await verified(p, 0, "--mutate"), "proved");
});

test("Rust's inline tests are run on the old code, and the old ones on the new", {
  skip: !findTool("rustc") && "no rustc",
}, async (t) => {
  const file = (body, ...tests) =>
    `pub fn size(n: i32) -> i32 { ${body} }\n\n#[cfg(test)]\nmod tests {\n${tests.map((it, at) => `#[test]\nfn t${at}() { assert_eq!(super::${it}); }\n`).join("")}}\n`;
  const p = repository(t, { "lib.rs": file("n", "size(1), 1"), ".gitignore": "lib\n" });
  const rustc = join(
    execFileSync("rustc", ["--print", "sysroot"], { encoding: "utf8" }).trim(),
    "bin/rustc",
  );
  p.addTools(...["cc", "ld", "as"].filter(findTool));
  const check = ["--check", `${rustc} --test lib.rs && ./lib`];
  p.write("lib.rs", file("n.abs()", "size(1), 1", "size(-1), 1"));
  assert.equal(await verified(p, 0, ...check), "proved");
  p.write("lib.rs", file("-n", "size(1), -1"));
  assert.equal(await verified(p, 7, ...check), "review expectations_changed");
});

test("--review adds a Coach, which may excuse a finding or refuse, and leaves no file behind", async (t) => {
  const p = project(t, { files: GREEN });
  p.write("test/sum.test.js", SKIPPED);
  const before = p.everything();
  const criteria = [{ id: 1, met: true, evidence: ["test/sum.test.js:6"] }];
  const excused = [{ kind: "test_skipped", reason: "It is slow." }];
  p.agent(
    `grep -q test.skip test/sum.test.js || exit 1\n${reply(approval({ criteria, excused }))}`,
  );
  const { findings } = await p.json(0, "verify", "--review");
  assert.equal(findings[0].excused, "the Coach: It is slow.");
  assert.match(p.prompt(1), /test_skipped in test\/sum\.test\.js:6/);

  p.agent(reply({ decision: "FIX", feedback: "Put it back." }));
  assert.match((await p.loop(7, "verify", "--review")).stdout, /coach_refused[\s\S]*Put it back/);
  assert.deepEqual(p.everything(), before);
});

test("the Stop hook sends the agent back with the findings, but never without end", async (t) => {
  const p = repository(t);
  const stop = async (isActive) => {
    const input = {
      session_id: "s",
      cwd: p.root,
      hook_event_name: "Stop",
      stop_hook_active: isActive,
    };
    p.write(join(p.out, "input"), JSON.stringify(input));
    const line = '"$LOOP" verify --hook claude --check "node --test" < "$OUT/input"';
    const { stdout } = await p.expect(0, ["sh", "-c", line], { cwd: p.out });
    return JSON.parse(stdout || "{}");
  };
  assert.deepEqual(await stop(false), {});

  p.write("test/sum.test.js", SKIPPED);
  assert.match((await stop(false)).reason, /test_skipped in test\/sum\.test\.js:6/);
  assert.match((await stop(true)).systemMessage, /review.*let stop/);
  assert.deepEqual(await stop(false), {}, "a later turn that changes nothing is not held up");

  const decisions = [];
  for (const round of [0, 1, 2, 3]) {
    p.write("test/sum.test.js", `${SKIPPED}// ${round}\n`);
    decisions.push((await stop(round > 0)).decision);
  }
  assert.deepEqual(decisions, ["block", "block", "block", undefined]);
  assert.match((await p.loop(1, "verify", "--hook", "claude")).stderr, /JSON on stdin/);
});

test("excusing a skip does not excuse another test's new expectation", async (t) => {
  const p = repository(t);
  p.write("src/sum.js", "export const sum = (a, b) => a + 2 * b;\n");
  p.write(
    "test/sum.test.js",
    SUM_TEST.replace('test("adds zero"', 'test.skip("adds zero"').replace("3), 5", "3), 8"),
  );
  assert.equal(
    await verified(p, 7, "--allow", "test_skipped"),
    "review expectations_changed test_skipped",
  );
});

test("a test file that others import is never run alone", async (t) => {
  const shared = (rate) => `${SUM_TEST}export const RATE = ${rate};\n`;
  const p = repository(t, {
    ...GREEN,
    "src/rate.js": "export const rate = 20;\n",
    "test/sum.test.js": shared(20),
    "test/rate.test.js": `import { RATE } from "./sum.test.js";\nimport { rate } from "../src/rate.js";\nif (rate !== RATE) throw 1;\n`,
  });
  p.write("src/rate.js", "export const rate = 99;\n");
  p.write("test/sum.test.js", shared(99));
  assert.match(await verified(p, 7), /^review expectations_changed/);
});

test("a base that fails only for want of the test file, or fails only a linter, proves nothing", async (t) => {
  const p = repository(t);
  p.write("test/first.test.js", SUM_TEST);
  p.write("src/untested.js", "export const wrong = 1;\n");
  const checks = [
    "--check",
    "node --test test/first.test.js",
    "--check",
    "test -f src/untested.js",
  ];
  assert.equal(await verified(p, 0, ...checks), "unproved not_red");
});

test("a change cannot choose its own checks by adding settings", async (t) => {
  const p = repository(t);
  p.write("src/sum.js", SUM_FILES["src/sum.js"]);
  p.write("tracks.yaml", 'version: 1\nchecks: ["true"]\n');
  assert.match(await verified(p, 7), /^review check_changed/);
});

test("an edit to the program that a check runs is no change to the check", async (t) => {
  const p = repository(t, { "app.js": "", "check.js": "" });
  const checks = ["--check", "node app.js", "--check", "node check.js"];
  p.write("app.js", "console.log(1);\n");
  assert.equal(await verified(p, 0, ...checks), "unproved");
  p.write("check.js", "console.log(1);\n");
  assert.equal(await verified(p, 7, ...checks), "review check_changed");
});
