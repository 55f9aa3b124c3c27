// A real Node project with green tests, and scripted roles that build one small feature in it.

import { project } from "./sandbox.ts";
import { FIXED_SUM, SUM_FILES } from "./sum-project.ts";
import { approval, byRole, reply } from "./verdicts.ts";

export const TWICE = "export const twice = (n) => 2 * n;\n";
export const TWICE_TEST = `import assert from "node:assert/strict";
import { test } from "node:test";
import { twice } from "../src/twice.js";
test("twice", () => assert.equal(twice(2), 4));
`;

/** The shell lines that write a file. */
export const writes = (file, text) => `cat > ${file} <<'FILE'\n${text}FILE\n`;

export const ASSESSMENT = {
  goal: "Add twice(n).",
  criteria: [{ text: "twice doubles a number" }],
  findings: ["src/sum.js shows the style"],
};
export const STEP = {
  id: "lib",
  title: "The function",
  owns: ["src/twice.js", "test/twice.test.js"],
  covers: ["c1"],
  check: "node --test",
};

export const plan = (more) => ({
  criteria: [{ id: "c1", check: "node --test" }],
  alternatives: [{ option: "Call sum", rejected_because: "It is slower" }],
  steps: [STEP],
  ...more,
});

export const verdict = (more) =>
  approval({
    criteria: [1, 2, 3, 4].map((id) => ({ id, met: true, evidence: ["package.json:1"] })),
    ...more,
  });

export const IMPLEMENTS = `${writes("src/twice.js", TWICE)}${writes("test/twice.test.js", TWICE_TEST)}say DONE`;

/** Runs the first script at the role's first call, and so on. The last one repeats. */
export function oneScriptPerCall(...scripts) {
  const cases = scripts.map(
    (script, at) => `${at < scripts.length - 1 ? at + 1 : "*"})\n${script}\n;;`,
  );
  return `case $(grep -cx "$TRACKLOOP_ROLE" "$OUT/calls") in\n${cases.join("\n")}\nesac`;
}

export const ROLES = {
  assessor: reply(ASSESSMENT),
  planner: reply(plan()),
  "plan-critic": reply({ decision: "APPROVE" }),
  implementer: IMPLEMENTS,
  critic: reply(verdict()),
  "fact-checker": reply({ claims: [] }),
  simplifier: "echo It is clear.",
  curator: reply({
    observations: [
      { title: "One file a function", text: "Each function has its own file in src/." },
    ],
  }),
};

export function buildProject(t, { roles, files, meta, ...options } = {}) {
  const p = project(t, {
    agent: byRole({ ...ROLES, ...roles }),
    files: { ...SUM_FILES, "src/sum.js": FIXED_SUM, ...files },
    meta: { workflow: "build", checks: ["node --test"], thorough: true, ...meta },
    ...options,
  });
  return Object.assign(p, {
    script: (scripts) => p.agent(byRole({ ...ROLES, ...roles, ...scripts })),
    commits: () => Number(p.sh("git rev-list --count HEAD")) - 1,
    filesIn: (ref) => p.sh(`git show --format= --name-only ${ref}`).split("\n").filter(Boolean),
    /** `git status`, without trackloop's own files. */
    changes: () =>
      p.sh("git status --short -uall -- . ':!tracks' ':!tracks.yaml' ':!.learnings' ':!.loop'"),
    scorecard: () => p.read("tracks/t/scorecard.md"),
    /** The prompts that a role was given. */
    promptsOf: (role) => p.calls().flatMap((each, at) => (each === role ? p.prompt(at + 1) : [])),
  });
}
