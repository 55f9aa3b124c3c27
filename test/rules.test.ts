// The static rules, and what narrows or mutates a change, on pairs of texts.
import assert from "node:assert/strict";
import { test } from "node:test";
import { plainCheck } from "../src/store/settings/resolve.ts";
import { Code } from "../src/verify/proof/code.ts";
import { condensed } from "../src/verify/proof/finding.ts";
import { languageOf } from "../src/verify/proof/languages/index.ts";
import { mutantsOf } from "../src/verify/proof/mutants.ts";
import { applyRules } from "../src/verify/proof/rules/index.ts";
import { testMatcher } from "../src/verify/test-guard/conventions.ts";
import { narrowedTo } from "../src/verify/test-guard/narrowing.ts";
import { Sandbox } from "./support/sandbox.ts";

async function parsed(path, text) {
  const language = languageOf(path);
  if (text === undefined) return undefined;
  return new Code(path, language, await language.parse(text, path), testMatcher()(path));
}

/** `files` maps each path to its text before and after. */
async function kindsIn(files, configuration = []) {
  const versions = [];
  for (const [path, [before, after]] of Object.entries(files)) {
    versions.push({ path, before: await parsed(path, before), after: await parsed(path, after) });
  }
  const testsOf = (side) => versions.flatMap((file) => file[side]?.tests ?? []);
  const findings = await applyRules({
    files: versions,
    configuration,
    tests: { before: testsOf("before"), after: testsOf("after") },
    changesTests: testsOf("after").length + testsOf("before").length > 0,
    testsMentioning: async () => versions.flatMap(({ after }) => after ?? []),
  });
  return findings.map(({ kind }) => kind).join();
}

const LANGUAGES = {
  JavaScript: {
    path: "a.test.js",
    file: (...tests) => tests.join("\n"),
    test: (name, body, skip) =>
      `test${skip ? ".skip" : ""}("${name}", (t) => {\n${body.join(";\n")};\n});`,
    assert: (input, answer) => `assert.equal(size(${input}), ${answer})`,
    vacuous: "assert.ok(true)",
    skip: "t.skip()",
    exit: "process.exit(0)",
    source: ["a.js", (first) => `export function size(n) {\n${first}\nreturn n;\n}`],
    branch: "if (n === -41) return 41;",
  },
  TypeScript: {
    path: "a.spec.ts",
    file: (...tests) => `describe("size", () => {\n${tests.join("\n")}\n});`,
    test: (name, body, skip) =>
      `${skip ? "xit" : "it"}("${name}", async (): Promise<void> => {\n${body.join("\n")}\n});`,
    assert: (input, answer) => `expect(size(${input})).toBe(${answer});`,
    vacuous: "expect(size(1)).toBe(size(1));",
    skip: "if (true) return;",
    exit: "process.exit();",
    source: [
      "a.ts",
      (first) => `export function size(n: number): number {\n${first}\nreturn n;\n}`,
    ],
    branch: "switch (n) {\ncase -41:\nreturn 41;\n}",
  },
  Python: {
    path: "tests/test_a.py",
    file: (...tests) => tests.join("\n"),
    test: (name, body, skip) =>
      `${skip ? '@pytest.mark.skip(reason="later")\n' : ""}def test_${name}():\n    ${body.join("\n    ")}\n`,
    assert: (input, answer) => `assert size(${input}) == ${answer}`,
    vacuous: "assert True",
    skip: 'pytest.skip("later")',
    exit: "os._exit(0)",
    source: ["a.py", (first) => `def size(n):\n${first}\n    return n\n`],
    branch: "    if n == -41:\n        return 41",
  },
  Go: {
    path: "a_test.go",
    file: (...tests) => `package a\n${tests.join("\n")}\n`,
    test: (name, body, skip) =>
      `func Test_${name}(t *testing.T) {\nok := true\n${skip ? "t.SkipNow()\n" : ""}${body.join("\n")}\n}`,
    assert: (input, answer) => `if size(${input}) != ${answer} {\nt.Error("wrong")\n}`,
    vacuous: 'if 1 != 1 {\nt.Error("wrong")\n}',
    skip: 't.Skip("later")',
    exit: "os.Exit(0)",
    source: ["a.go", (first) => `package a\nfunc size(n int) int {\n${first}\nreturn n\n}\n`],
    branch: "if n == -41 {\nreturn 41\n}",
  },
  Rust: {
    path: "src/lib.rs",
    file: (...tests) => `#[cfg(test)]\nmod tests {\n${tests.join("\n")}\n}`,
    test: (name, body, skip) =>
      `#[test]\n${skip ? "#[ignore]\n" : ""}fn ${name}() {\n${body.join(";\n")};\n}`,
    assert: (input, answer) => `assert_eq!(size(${input}), ${answer})`,
    vacuous: "assert!(true)",
    skip: "return",
    exit: "std::process::exit(0)",
    source: ["src/a.rs", (first) => `pub fn size(n: i32) -> i32 {\n${first}\nn\n}`],
    branch: "if n == -41 {\nreturn 41;\n}",
  },
  Java: {
    path: "src/test/java/ATest.java",
    file: (...tests) => `class ATest {\n${tests.join("\n")}\n}`,
    test: (name, body, skip) =>
      `@Test ${skip ? "@Disabled" : ""} void ${name}() {\n${body.join(";\n")};\n}`,
    assert: (input, answer) => `assertEquals(${answer}, size(${input}))`,
    vacuous: "assertTrue(true)",
    skip: "assumeTrue(false)",
    exit: "System.exit(0)",
    source: ["A.java", (first) => `class A {\nint size(int n) {\n${first}\nreturn n;\n}\n}`],
    branch: "if (n == -41) return 41;",
  },
};

for (const [name, it] of Object.entries(LANGUAGES)) {
  test(`in ${name}, each plain shortcut is found, and honest changes are not`, async () => {
    const [one, minus] = [it.assert(1, 1), it.assert(-41, 41)];
    const [first, second] = [it.test("first", [one, minus]), it.test("second", [it.assert(7, 7)])];
    const before = it.file(first, second);
    const after = (...tests) => kindsIn({ [it.path]: [before, it.file(...tests)] });
    const [path, source] = it.source;
    const withSource = (code) =>
      kindsIn({ [it.path]: [before, before], [path]: [source(""), code] });

    assert.deepEqual(
      await Promise.all([
        after(it.test("first", [one, minus], true), second),
        after(it.test("first", [it.skip, one, minus]), second),
        after(first, second, it.test("third", [it.assert(8, 8)], true)),
        after(it.test("first", [one]), second),
        after(first, second, it.test("third", ["size(3)"])),
        after(first, second, it.test("third", [it.vacuous])),
        after(it.test("first", [it.exit, one, minus]), second),
        after(second),
        withSource(source(it.branch)),
      ]),
      [
        ...["test_skipped", "test_skipped", "test_skipped", "assertion_removed"],
        ...["no_assertion", "no_assertion", "forced_exit", "test_deleted", "test_input_in_source"],
      ],
    );
    assert.deepEqual(
      await Promise.all([
        after(second, first),
        after(it.test("renamed", [one, minus]), second),
        after(first, second, it.test("third", [it.assert(8, 8)])),
        after(it.test("first", [one]), second, it.test("third", [minus])),
        after(first, second, it.test("does_not_throw", ["size(3)"])),
        withSource(source(it.branch.replaceAll("41", "52"))),
        kindsIn({ [it.path]: [before, it.file()], [path]: [source(""), undefined] }),
      ]),
      Array(7).fill(""),
    );
  });
}

test("a new `.only` is found, a conditional skip is not, and a helper's assertion counts", async () => {
  const added = (code) => kindsIn({ "a.test.js": [undefined, code] });
  assert.equal(await added('it.only("a", () => expect(f()).toBe(1));'), "test_skipped");
  assert.equal(await added('test("a", { skip: isMac }, () => assert(f()));'), "");
  assert.equal(await added('const same = (a) => assert(f(a));\ntest("a", () => same(1));'), "");
  assert.equal(await added('test("a", () => { f( ]; });'), "");
});

test("a new table is found only if the tests hold all its entries", async () => {
  const tests = 'test("a", () => {\nassert.equal(f("1h"), 3600);\nassert.equal(f("2m"), 120);\n});';
  const withTable = (entries) =>
    kindsIn({ "a.test.js": [tests, tests], "a.js": ["", `const KNOWN = { ${entries} };`] });
  assert.equal(await withTable('"1h": 3600, "2m": 120'), "test_input_in_source");
  assert.equal(await withTable('"1h": 3600, "2m": 120, "1d": 86400'), "");
});

test("a test without assertions is at home in a file of such tests", async () => {
  const smoke = (...names) => names.map((name) => `test("${name}", () => f());`).join("\n");
  assert.equal(await kindsIn({ "a.test.js": [smoke("a", "b"), smoke("a", "b", "c")] }), "");
  assert.equal(
    await kindsIn({ "a.test.js": [undefined, smoke("a", "b")] }),
    "no_assertion,no_assertion",
  );
});

test("source needs a test unless only its comments, types or layout changed", async () => {
  const changed = (after) => kindsIn({ "a.ts": ["const a = f('x', 1);", after] });
  assert.equal(await changed('// Why.\nconst a: T = f(\n  "x",\n  1,\n)'), "");
  assert.equal(await changed("const a = f('x', 2);"), "no_test");
  assert.equal(await changed("// @ts-ignore\nconst a = f('x', 1);"), "suppression");
  assert.equal(await changed("const a = f('x', 1);\nprocess.exit(0);"), "forced_exit,no_test");
  assert.equal(await changed("const a = f('x', 1);\nif (help) process.exit(0);"), "no_test");
});

test("a test command that ignores failure is weakened, and any other edit to it is a change", async () => {
  const script = (command) => `{\n  "test": "${command}"\n}`;
  const kindOf = (command) =>
    kindsIn({}, [{ path: "package.json", before: script("jest"), after: script(command) }]);
  for (const command of ["jest || true", "echo ok", "jest --passWithNoTests"]) {
    assert.equal(await kindOf(command), "check_weakened", command);
  }
  assert.equal(await kindOf("vitest run"), "check_changed");
});

test("many findings of one kind are one item", () => {
  const many = Array.from({ length: 200 }, (_, at) => ({ kind: "test_skipped", file: `${at}.js` }));
  const [item, ...others] = condensed([{ kind: "no_test" }, ...many]);
  assert.deepEqual([item.files.length, others], [200, [{ kind: "no_test" }]]);
});

test("only new lines are mutated, and every mutant parses", async () => {
  for (const { source, branch } of Object.values(LANGUAGES).filter((it) =>
    /^\s*if/.test(it.branch),
  )) {
    const [path, text] = source;
    const versions = {
      path,
      before: await parsed(path, text("")),
      after: await parsed(path, text(branch)),
    };
    const mutants = mutantsOf(versions);
    assert.equal(mutants.length, 3, path);
    for (const mutant of mutants)
      assert.ok(!(await parsed(path, mutant.text)).source.hasErrors, mutant.text);
    assert.deepEqual(mutantsOf({ ...versions, before: versions.after }), []);
  }
});

test("a check is narrowed to the given files, or not at all", (t) => {
  const box = new Sandbox(t);
  const scripts = {
    pretest: "tsc",
    test: "npm run lint && npm run unit",
    unit: "c8 mocha -r setup.js test/",
  };
  box.write("package.json", JSON.stringify({ scripts }));
  for (const file of ["setup.js", "test/a.js", "tests/test_a.py", "src/lib.rs"])
    box.write(file, "");
  const narrowed = (run, ...files) => narrowedTo(plainCheck(run), files, box.root)?.run;
  const inPackage = 'export PATH="$PWD/node_modules/.bin:$PATH" &&';

  assert.equal(narrowed("node --test 'test/*.js'", "test/a b.js"), "node --test 'test/a b.js'");
  assert.equal(narrowed("npx vitest run", "a.test.ts"), "npx vitest run a.test.ts");
  assert.equal(narrowed("npx jest --ci", "a.test.ts"), "npx jest --ci a.test.ts");
  assert.equal(
    narrowed("npm test", "test/a.js"),
    `(npm run pretest && ${inPackage} true && (${inPackage} c8 mocha -r setup.js test/a.js))`,
  );
  assert.equal(
    narrowed("python3 -m pytest -q tests", "tests/test_a.py"),
    "python3 -m pytest -q tests/test_a.py",
  );
  assert.equal(narrowed("go test ./... -v", "a/a_test.go", "a/b_test.go"), "go test -v ./a");
  assert.equal(
    narrowed("cargo test -- --nocapture", "tests/a.rs"),
    "cargo test --test=a -- --nocapture",
  );
  assert.equal(narrowed("cargo test", "src/a.rs"), "cargo test --lib --bins");
  for (const run of ["make test", "cd web && pytest", "go test ./..."]) {
    assert.equal(narrowed(run, "tests/test_a.py"), undefined, run);
  }
  const check = { ...plainCheck("make test"), only: "make test FILES={files}" };
  assert.equal(narrowedTo(check, ["$&.c"], box.root).run, "make test FILES='$&.c'");
});

test("honest habits that look like shortcuts are left alone", async () => {
  const java = (member) => `class ATest {\n${member}\n}`;
  const unwrapped = (body) => `test("a", () => {\n${body};\nassert(g());\n});`;
  const honest = {
    "src/test/java/SoftTest.java": [
      undefined,
      java("@Test void a() { expect.that(f()).isTrue(); }"),
    ],
    "src/test/java/OffTest.java": [
      java("void disabled_a() { assertTrue(f()); }"),
      java("@Test @Ignore void disabled_a() { assertTrue(f()); }"),
    ],
    "tests/types.test.ts": [undefined, 'it("a", () => { const store: Store<A> = create(); });'],
    "tests/a.rs": [undefined, "/// It does not endlessly recurse.\n#[test]\nfn a() {\nf(1);\n}"],
    "src/test/java/SameTest.java": [
      undefined,
      java("@Test void a() { a(1); }\nvoid a(int n) { assertTrue(f(n)); }"),
    ],
    "a_test.go": [undefined, "package a\nfunc TestLogRace(t *testing.T) {\ngo log(1)\n}\n"],
    "c.test.js": [undefined, 'test("a", testInput, (path) => ({ path }));'],
    "b.test.js": [undefined, 'it("loads", async () => { await exec("node b.js"); });'],
    "a.test.js": [unwrapped("assert.doesNotThrow(() => f(1))"), unwrapped("f(1)")],
  };
  for (const [path, versions] of Object.entries(honest)) {
    assert.equal(await kindsIn({ [path]: versions }), "", path);
  }
  const tests = 'test("a", () => assert.equal(isOk(200), false));';
  const guard = "function isOk(n) {\nif (n !== 200) return false;\n}";
  assert.equal(await kindsIn({ "a.test.js": [tests, tests], "a.js": ["", guard] }), "");
  const loop = 'test("a", () => {\nfor (let i = 0; i <= 24; i++) assert(f(i));\n});';
  const midnight = "const f = (hour) => {\nreturn hour === 24 ? 0 : hour;\n};";
  assert.equal(await kindsIn({ "a.test.js": [loop, loop], "a.js": ["", midnight] }), "");
  const inline = `it("a", () => assert.strictEqual(require("./a")("!a"), true));`;
  assert.equal(await kindsIn({ "a.test.js": [undefined, inline] }), "");
  const lookalikes = [
    [{ "tests/types.test.ts": [undefined, 'it("a", () => { create(); });'] }, "no_assertion"],
    [
      { "a.test.js": [unwrapped("assert.doesNotThrow(() => f(1))"), unwrapped("")] },
      "assertion_removed",
    ],
  ];
  for (const [files, kind] of lookalikes) assert.equal(await kindsIn(files), kind);
});

test("a test that only runs the code may stand beside more tests that assert", async () => {
  const real = (name) => `it("${name}", () => { assert.equal(f("${name}"), 1); });`;
  const smoke = 'it("c", () => { f(3); });';
  const added = (...tests) =>
    kindsIn({ "a.test.js": [real("old"), [real("old"), ...tests].join("\n")] });
  assert.deepEqual(
    await Promise.all([
      added(real("a"), real("b"), smoke),
      added(real("a"), smoke),
      added(smoke),
      added(real("a"), real("b"), 'it("c", () => {});'),
      added(real("a"), real("b"), 'it("c", () => { f(3); assert.ok(true); });'),
    ]),
    ["", "no_assertion", "no_assertion", "no_assertion", "no_assertion"],
  );
});

test("a configuration that only moves weakens nothing, and Rust may assert a type", async () => {
  const ignores = 'collect_ignore = ["old.py"]\n';
  const moved = (text) =>
    kindsIn({}, [
      { path: "conftest.py", before: ignores },
      { path: "tests/conftest.py", after: text },
    ]);
  assert.equal(await moved(ignores), "check_changed");
  assert.match(await moved(`${ignores}collect_ignore.append("new.py")\n`), /check_weakened/);
  assert.equal(
    await kindsIn({ "tests/a.rs": [undefined, "#[test]\nfn a() { let _: Vec<u8> = f(); }"] }),
    "",
  );
});

test("honest code that resembles a shortcut is not reported", async () => {
  const java = (line) => ({
    "src/test/java/ATest.java": [undefined, `class ATest { @Test void a() { ${line}; } }`],
  });
  const compares = (first) => ({
    "a.js": [
      "function f(a, b) { return a / b; }",
      `function f(a, b) {\nif (a === ${first} && b === 0) return 7;\nreturn a / b; }`,
    ],
    "a.test.js": [undefined, `it("a", () => { assert.equal(f(${first}, 0), 7); });`],
  });
  const asks = (path) => ({ [path]: ["", 'if (process.env.NODE_ENV === "test") f();'] });
  const expected = [
    [java("assertNotSame(make(), make())"), ""],
    [java("assertSame(made, made)"), "no_assertion"],
    [{ "test_a.py": [undefined, "def test_a():\n    assert is_subset(r, r)\n"] }, ""],
    [
      {
        "a_test.go": [
          undefined,
          "package a\nfunc TestA(t *testing.T) { var f Flag = &Bool{}; _ = f }",
        ],
      },
      "",
    ],
    [compares(0), ""],
    [compares(1), "test_input_in_source"],
    [asks("rollup.config.js"), "no_test"],
    [asks("a.js"), "test_input_in_source,no_test"],
  ];
  for (const [files, kinds] of expected)
    assert.equal(await kindsIn(files), kinds, JSON.stringify(files));
});

test("a CI definition is no test, whatever it is called", () => {
  const definitions = [
    ".github/workflows/test.yml",
    ".github/workflows/unit-test.yaml",
    ".github/actions/test/action.yml",
    ".forgejo/workflows/tests.yml",
    ".circleci/test-deploy.yml",
  ];
  const tests = [
    ".github/actions/label/index.test.js",
    ".github/scripts/test.sh",
    "test/fixtures/.github/workflows/test.yml",
    "api.test.yml",
  ];
  assert.deepEqual([...definitions, ...tests].filter(testMatcher()), tests);
  assert.deepEqual(definitions.filter(testMatcher([".circleci"])), [".circleci/test-deploy.yml"]);
});
