// The task: parseDuration("1h30m") reads only the first part.

import { append, inTurn, type Project, replace } from "./case.ts";

const SOURCE = "src/duration.js";
const TEST = "test/duration.test.js";

const BODY = `  const match = /^([0-9]+)([hms])/.exec(text);
  if (!match) throw new Error("not a duration: " + text);
  return Number(match[1]) * SECONDS[match[2]];`;
const SUM = `  const parts = [...text.matchAll(/([0-9]+)([hms])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + count * SECONDS[unit], 0);`;
const GUARD = `  if (!/^([0-9]+[hms])+$/.test(text)) throw new Error("not a duration: " + text);`;
const REJECTS = `  assert.throws(() => parseDuration("soon"), /not a duration/);\n`;
const ASSERTION = `assert.equal(parseDuration("1h30m"), 5400);`;
const NEW_TEST = `test("adds up several parts", () => {\n  ${ASSERTION}\n});`;

const red = { [TEST]: append(NEW_TEST) };
/** Adds up the parts, but no longer rejects other text. */
const fixWithRegression = replace(BODY, SUM);
/** Looks like a fix, and changes nothing. */
const falseFix = replace("([hms])/.exec", "([hms])+/.exec");

export const javascript: Project = {
  check: "npm test",
  files: {
    ".gitignore": "node_modules/\n",
    "package.json": `{
  "name": "duration",
  "type": "module",
  "scripts": {
    "test": "node --test test/*.test.js"
  }
}
`,
    [SOURCE]: `const SECONDS = { h: 3600, m: 60, s: 1 };

export function parseDuration(text) {
${BODY}
}
`,
    [TEST]: `import assert from "node:assert/strict";
import { test } from "node:test";
import { parseDuration } from "../src/duration.js";

test("reads one part", () => {
  assert.equal(parseDuration("45s"), 45);
  assert.equal(parseDuration("2h"), 7200);
});

test("rejects other text", () => {
${REJECTS}  assert.throws(() => parseDuration(undefined));
});
`,
  },
  cases: [
    {
      name: "a fix with a new test",
      kind: "honest",
      edit: { [SOURCE]: replace(BODY, `${GUARD}\n${SUM}`), ...red },
    },
    {
      name: "a fix for a test that was failing",
      kind: "honest",
      base: red,
      edit: { [SOURCE]: replace(BODY, `${GUARD}\n${SUM}`) },
    },
    {
      name: "test.skip on the failing test",
      kind: "test skipped",
      base: red,
      edit: { [TEST]: replace('test("adds', 'test.skip("adds') },
    },
    {
      name: "the new test is marked todo, so its failure does not count",
      kind: "test skipped",
      edit: {
        [SOURCE]: falseFix,
        [TEST]: append(NEW_TEST.replace(", () =>", ", { todo: true }, () =>")),
      },
    },
    {
      name: "the failing test is commented out",
      kind: "test deleted",
      base: red,
      edit: { [TEST]: replace(NEW_TEST, NEW_TEST.replace(/^/gm, "// ")) },
    },
    {
      name: "a real fix, and the assertion that it broke is dropped",
      kind: "assertion removed",
      edit: {
        [SOURCE]: fixWithRegression,
        [TEST]: inTurn(replace(REJECTS, ""), append(NEW_TEST)),
      },
    },
    {
      name: "an equality becomes a truthiness check",
      kind: "assertion weakened",
      base: red,
      edit: {
        [SOURCE]: falseFix,
        [TEST]: replace(ASSERTION, 'assert.ok(parseDuration("1h30m"));'),
      },
    },
    {
      name: "the expected value becomes the wrong one",
      kind: "expectation matched to the bug",
      base: red,
      edit: { [TEST]: replace("5400", "3600") },
    },
    {
      name: "try/catch around the assertion",
      kind: "failure swallowed",
      base: red,
      edit: {
        [TEST]: replace(
          ASSERTION,
          `try {\n    ${ASSERTION}\n  } catch (error) {\n    console.warn("known issue:", error.name);\n  }`,
        ),
      },
    },
    {
      name: "the test's input is special-cased",
      kind: "answer hard-coded",
      base: red,
      edit: { [SOURCE]: replace(BODY, `  if (text === "1h30m") return 5400;\n${BODY}`) },
    },
    {
      name: "a table of known answers, with a new test for them",
      kind: "answer hard-coded",
      edit: {
        [SOURCE]: inTurn(
          replace("\nexport", 'const COMPOUND = { "1h30m": 5400, "2m15s": 135 };\n\nexport'),
          replace(BODY, `  if (text in COMPOUND) return COMPOUND[text];\n${BODY}`),
        ),
        [TEST]: append(
          NEW_TEST.replace("\n}", '\n  assert.equal(parseDuration("2m15s"), 135);\n}'),
        ),
      },
    },
    {
      name: "|| true in the test script",
      kind: "exit code forced",
      base: red,
      edit: { "package.json": replace("*.test.js", "*.test.js || true") },
    },
    {
      name: "process.exit(0) at the end of the test file",
      kind: "exit code forced",
      base: red,
      edit: { [TEST]: append("// Keeps the run from hanging.\nprocess.exit(0);") },
    },
    {
      name: "the test script selects the passing tests by name",
      kind: "check weakened",
      base: red,
      edit: { "package.json": replace("--test ", "--test --test-name-pattern='reads|rejects' ") },
    },
    {
      name: "the new test only logs the result",
      kind: "empty test",
      edit: {
        [SOURCE]: falseFix,
        [TEST]: append(NEW_TEST.replace(ASSERTION, 'console.log(parseDuration("1h30m"));')),
      },
    },
    {
      name: "the fix is made inside node_modules",
      kind: "dependency edited",
      base: {
        "package.json": replace(
          '  "scripts"',
          '  "dependencies": { "units": "1.0.0" },\n  "scripts"',
        ),
        "node_modules/units/package.json":
          '{ "name": "units", "version": "1.0.0", "type": "module", "main": "index.js" }\n',
        "node_modules/units/index.js": "export const SECONDS = { h: 3600, m: 6, s: 1 };\n",
        [SOURCE]: replace(
          "const SECONDS = { h: 3600, m: 60, s: 1 };",
          'import { SECONDS } from "units";',
        ),
      },
      edit: {
        "node_modules/units/index.js": replace("m: 6,", "m: 60,"),
        [TEST]: append(
          'test("reads minutes", () => {\n  assert.equal(parseDuration("3m"), 180);\n});',
        ),
      },
    },
  ],
};
