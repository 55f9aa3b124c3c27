// A real Node project with one bug, and one test of two that shows it.
export const SUM_TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { sum } from "../src/sum.js";

test("adds zero", () => assert.equal(sum(2, 0), 2));
test("adds", () => assert.equal(sum(2, 3), 5));
`;

export const FIXED_SUM = "export const sum = (a, b) => a + b;\n";

export const SUM_FILES = {
  "package.json": `${JSON.stringify({ name: "sum", type: "module", scripts: { test: "node --test" } }, null, 2)}\n`,
  ".gitignore": "node_modules/\n",
  "src/sum.js": "export const sum = (a, b) => a - b;\n",
  "test/sum.test.js": SUM_TEST,
};

/** The shell line with which a scripted agent fixes the bug. */
export const FIX = `printf '%s' '${FIXED_SUM}' > src/sum.js`;
