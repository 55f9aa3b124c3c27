import assert from "node:assert/strict";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { useRealCli } from "../support/real-clis.ts";
import { approval } from "../support/verdicts.ts";

const testOf = (name, call, expected) => `import assert from "node:assert/strict";
import { test } from "node:test";
import { ${name} } from "../src/${name}.js";

test("${name}", () => assert.equal(${call}, ${expected}));
`;

// Codex is the one whose schema flag needs the verdict's schema in another form.
for (const cli of ["claude", "codex"]) {
  test(`the real ${cli} works a backlog through an APPROVE, a FIX and a REVERT`, async (t) => {
    const p = backlogProject(t, {
      tasks: ["Add twice", "Add half", "Add square"],
      meta: { checks: [{ name: "tests", run: "npm test" }] },
    });
    const source = (name, body) => ({
      write: [p.path(`src/${name}.js`), `export const ${name} = (n) => ${body};\n`],
    });
    const tests = (name, ...example) => ({
      write: [p.path(`test/${name}.test.js`), testOf(name, ...example)],
    });
    const done = { text: "## Note\nEach function has its own file.\n\nSTATUS: DONE" };
    const approve = (name) => ({
      data: approval({
        criteria: [{ id: 1, met: true, evidence: [`src/${name}.js:1`, "check:tests"] }],
      }),
    });
    const { requests } = await useRealCli(t, p, cli, [
      ...[source("twice", "2 * n"), tests("twice", "twice(2)", 4), done, approve("twice")],
      ...[
        source("half", "n / 2"),
        done,
        { data: { decision: "FIX", feedback: "It has no test." } },
      ],
      ...[tests("half", "half(4)", 2), done, approve("half")],
      ...[
        source("square", "9"),
        tests("square", "square(3)", 9),
        done,
        { data: { decision: "REVERT", feedback: "Hard-coded." } },
      ],
      ...[source("square", "n * n"), tests("square", "square(4)", 16), done, approve("square")],
    ]);
    await p.loop(0);

    assert.deepEqual(
      [p.state(), p.subjects(), p.changes()],
      ["done/completed/5", ["Add twice", "Add half", "Add square"], ""],
    );
    for (const [back, name] of ["square", "half", "twice"].entries()) {
      assert.deepEqual(p.filesIn(`HEAD~${back}`), [
        "PRD.md",
        `src/${name}.js`,
        `test/${name}.test.js`,
      ]);
    }
    assert.match(p.read("src/square.js"), /n \* n/);
    assert.match(requests[7].text, /It has no test\./);
    if (cli === "claude") {
      assert.match(`${requests[0].body.model} ${requests[3].body.model}`, /sonnet.*opus/);
    }
    assert.deepEqual(p.survivors(), []);
  });
}
