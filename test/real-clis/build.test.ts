import assert from "node:assert/strict";
import { test } from "node:test";
import {
  ASSESSMENT,
  buildProject,
  plan,
  STEP,
  TWICE,
  TWICE_TEST,
  verdict,
} from "../support/build-project.ts";
import { useRealCli } from "../support/real-clis.ts";

const TIERS = {
  assessor: "sonnet",
  planner: "opus",
  "plan-critic": "opus",
  implementer: "sonnet",
  critic: "opus",
  "fact-checker": "opus",
  simplifier: "sonnet",
  curator: "haiku",
};

// Codex is the one whose schema flag needs each reply's schema in another form.
for (const cli of ["claude", "codex"]) {
  test(`the real ${cli} builds a feature past an overlap, a stray edit and a failed Review`, async (t) => {
    const p = buildProject(t, { registry: { thorough: true } });
    const write = (file, text) => ({ write: [p.path(file), text] });
    const done = { text: "STATUS: DONE" };
    const docs = { id: "docs", owns: ["README.md"], depends_on: ["lib"], check: "node --test" };

    const { requests } = await useRealCli(t, p, cli, [
      { data: ASSESSMENT },
      { data: plan({ steps: [STEP, { ...docs, owns: ["README.md", "src/**"] }] }) },
      { data: plan({ steps: [STEP, docs] }) },
      { data: { decision: "APPROVE" } },
      ...[
        write("src/twice.js", TWICE),
        write("test/twice.test.js", TWICE_TEST),
        write("stray.js", "1;\n"),
        done,
      ],
      ...[write("README.md", "Call twice(n).\n"), done],
      { data: { decision: "FIX", feedback: "The changelog lacks it." } },
      ...[write("CHANGELOG.md", "Added twice.\n"), done],
      { data: verdict() },
      {
        data: {
          claims: [
            {
              claim: "twice exists",
              where: "README.md:1",
              source: "src/twice.js:1",
              supported: true,
            },
          ],
        },
      },
      { text: "It is clear." },
      {
        data: {
          observations: [{ title: "Changelog", text: "A feature needs a line in CHANGELOG.md." }],
        },
      },
    ]);
    const { all } = await p.loop(0, "build", "Add twice", "--check", "node --test", "--agent", cli);

    assert.match(requests[2].text, /\[overlap\]/);
    assert.match(all, /step lib does not own these files: stray\.js/);
    assert.match(requests[11].text, /The changelog lacks it\./);
    assert.deepEqual(
      [p.state("add-twice"), p.commits(), p.filesIn("HEAD"), p.changes()],
      [
        "done/completed/8",
        1,
        ["CHANGELOG.md", "README.md", "src/twice.js", "test/twice.test.js"],
        "",
      ],
    );
    assert.match(p.read("tracks/add-twice/scorecard.md"), /✅ \| c1/);
    assert.match(p.read(".learnings/add-twice.md"), /CHANGELOG\.md/);
    assert.deepEqual(p.survivors(), []);

    if (cli !== "claude") return;
    const models = requests.map(({ text, body }) => [
      /You are the (assessor|planner|plan-critic|implementer|critic|fact-checker|simplifier|curator)\b/.exec(
        text,
      )[1],
      /opus|sonnet|haiku/.exec(body.model)[0],
    ]);
    assert.deepEqual(new Set(models.map(String)), new Set(Object.entries(TIERS).map(String)));
  });
}
