import assert from "node:assert/strict";
import { test } from "node:test";
import { says, useRealCli } from "../support/real-clis.ts";
import { project } from "../support/sandbox.ts";
import { FIXED_SUM, SUM_FILES } from "../support/sum-project.ts";

test("the real Claude Code is taken through a false claim of done, to a fixed test", async (t) => {
  const p = project(t, { files: SUM_FILES, meta: { checks: ["npm test"] } });
  const { requests } = await useRealCli(t, p, "claude", [
    { write: [p.path("tracks/t/artifacts/v1.md"), "All is well.\n"] },
    says("DONE"),
    { shell: "cat src/sum.js" },
    { write: [p.path("src/sum.js"), FIXED_SUM] },
    { shell: "npm test" },
    says("DONE"),
  ]);
  const { stderr } = await p.loop(0);

  assert.match(stderr, /Not accepted\. These checks failed: npm test/);
  assert.match(requests[2].text, /Your claim of DONE was refused.*not ok 2 - adds/);
  assert.match(requests[5].text, /# pass 2/, "it was allowed to run the check");
  assert.equal(p.read("src/sum.js"), FIXED_SUM);
  assert.equal(p.state(), "done/completed/2");
  assert.deepEqual(
    p.closingEvents().map(({ type, usage }) => [type, usage.input]),
    [
      ["task.error", 200],
      ["task.complete", 400],
    ],
  );
  assert.deepEqual(p.survivors(), []);
});

test("`edit` lets it run the checks and allow_commands, and no other command", async (t) => {
  const mark = (name) => `node -e 'require("fs").writeFileSync("${name}", [1, 2].join())'`;
  const check = `${mark("by-check")} && node --version`;
  const p = project(t, { meta: { checks: [check], allow_commands: ["git commit *"] } });
  await useRealCli(t, p, "claude", [
    { shell: check },
    { shell: "git commit --allow-empty -m allowed" },
    { shell: mark("denied") },
    says("CONTINUE"),
  ]);
  const { stderr } = await p.runner(0);
  assert.match(stderr, /denied: Bash node -e .*"denied".*allow_commands/);
  assert.doesNotMatch(stderr, /denied: .*by-check/);
  assert.deepEqual([p.exists("denied"), p.sh("git log -1 --format=%s")], [false, "allowed"]);
});
