import assert from "node:assert/strict";
import { test } from "node:test";
import { testFieldSwapFor } from "../src/verify/test-guard/manifests.ts";
import { namedByChecks } from "../src/verify/test-guard/named-by-checks.ts";
import { countTests } from "../src/verify/test-guard/test-counts.ts";
import { findTool, Sandbox } from "./support/sandbox.ts";

const NODE_TESTS =
  'import { test } from "node:test"; test("a", () => {}); test("b", () => { throw 1; }); test.skip("c", () => {});';
const PYTHON_TESTS = `import unittest
class T(unittest.TestCase):
    def test_a(self): pass
    def test_b(self): self.fail()
    @unittest.skip("later")
    def test_c(self): pass
`;

for (const reporter of ["tap", "spec"]) {
  test(`node:test's ${reporter} output is counted without skipped tests or empty files`, async (t) => {
    const box = new Sandbox(t);
    box.write("a.test.mjs", NODE_TESTS);
    box.write("exits.test.mjs", `process.exit(0); ${NODE_TESTS}`);
    const { ran, failed, silentFiles } = countTests(
      (await box.expect(1, ["node", "--test", `--test-reporter=${reporter}`])).stdout,
    );
    assert.deepEqual([ran, failed, silentFiles.length], [2, 1, 1]);
  });
}

test("unittest's output is counted", {
  skip: !findTool("/usr/bin/python3") && "needs python3",
}, async (t) => {
  const box = new Sandbox(t);
  box.write("test_a.py", PYTHON_TESTS);
  const { ran, failed } = countTests(
    (await box.expect(1, ["/usr/bin/python3", "-m", "unittest"])).all,
  );
  assert.deepEqual([ran, failed], [2, 1]);
});

test("other runners' summary lines are counted", () => {
  const summaries = {
    jest: "Test Suites: 1 failed, 1 total\nTests:       1 failed, 4 skipped, 2 passed, 7 total",
    vitest: " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 4 skipped (7)",
    mocha: "  2 passing (8ms)\n  4 pending\n  1 failing",
    pytest: "==== 1 failed, 2 passed, 4 skipped in 0.03s ====",
    cargo:
      "test result: FAILED. 1 passed; 1 failed; 4 ignored;\ntest result: ok. 1 passed; 0 failed; 0 ignored;",
    "go -v":
      "=== RUN   TestA\n--- PASS: TestA\n--- FAIL: TestB\n    --- PASS: TestB/x\n--- SKIP: TestC\nFAIL\tm\t0.1s",
    go: "ok  \tm/a\t0.1s\nok  \tm/b\t(cached)\nok  \tm/c\t0.1s [no tests to run]\nFAIL\tm/d\t0.2s\n?   \tm/e\t[no test files]",
    rspec: "7 examples, 1 failure, 4 pending",
    maven:
      "[INFO] Tests run: 7, Failures: 1, Errors: 0, Skipped: 4, Time elapsed: 1 s\n[ERROR] Tests run: 7, Failures: 1, Errors: 0, Skipped: 4",
    "home-made": "2 passed, 1 failed",
    tap: "ok 1 a\nnot ok 2 b\nok 3 c\nok 4 d # SKIP",
  };
  for (const [runner, output] of Object.entries(summaries)) {
    assert.deepEqual(countTests(output), { ran: 3, failed: 1, silentFiles: [] }, runner);
  }
  assert.equal(countTests("Compiled 12 files. 2 failed."), undefined);
});

test("the scripts that checks name are those they execute, followed through package.json", async () => {
  const scripts = {
    test: "npm run unit && ./tools/after",
    unit: "node -r ./pre.js run.js input.txt",
    build: "node build.js",
  };
  const lines = [
    "CI=1 npm test",
    "cd sub && timeout 5 bash 'my check.sh'",
    'test "$(node app.js)" = 5',
    "node app.js | grep 5",
    "grep x notes.md",
  ];
  const named = await namedByChecks(lines, {
    root: "/r",
    trackFolder: "/r/tracks/t",
    scriptsIn: async () => scripts,
  });
  assert.deepEqual([...named.scripts].sort(), [
    "pre.js",
    "run.js",
    "sub/my check.sh",
    "tools/after",
  ]);
});

test("only a manifest's test-related fields count as part of the test harness", () => {
  const named = { packageScripts: new Set() };
  const old = '[project]\ndependencies = []\n\n[tool.pytest.ini_options]\naddopts = "-q"\n';
  const withDependency = old.replace("[]", '["requests"]');
  const swap = testFieldSwapFor("pyproject.toml");
  assert.equal(swap(withDependency, old, named), undefined);
  assert.equal(swap(withDependency.replace("-q", "--collect-only"), old, named), withDependency);

  const swapped = testFieldSwapFor("a/package.json")(
    '{"scripts":{"test":"true","start":"x"},"jest":{}}',
    '{"scripts":{"test":"jest"}}',
    named,
  );
  assert.deepEqual(JSON.parse(swapped), { scripts: { start: "x", test: "jest" } });
});
