// The real claude, with `verify` as its Stop hook.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { useRealCli } from "../support/real-clis.ts";
import { project } from "../support/sandbox.ts";
import { FIXED_SUM, SUM_FILES, SUM_TEST } from "../support/sum-project.ts";

test("the real claude is sent back with the findings, and may stop once it stands by its work", async (t) => {
  const p = project(t, { files: { ...SUM_FILES, "src/sum.js": FIXED_SUM } });
  const hook = { type: "command", command: '"$LOOP" verify --hook claude' };
  p.write(
    join(p.home, ".claude/settings.json"),
    JSON.stringify({ hooks: { Stop: [{ hooks: [hook] }] } }),
  );
  const { requests } = await useRealCli(t, p, "claude", [
    { text: "Done." },
    { text: "It is meant to be skipped." },
  ]);
  p.write("test/sum.test.js", SUM_TEST.replace('test("adds",', 'test.skip("adds",'));

  const { stdout } = await p.expect(0, ["claude", "-p", "Skip the slow test."]);
  assert.match(stdout, /meant to be skipped/);
  assert.match(requests[1].text, /test_skipped in test\/sum\.test\.js:6/);
  assert.equal(requests.length, 2);
});
