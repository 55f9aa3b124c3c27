import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { says, useRealCli } from "../support/real-clis.ts";
import { approval } from "../support/verdicts.ts";

// An empty list of hosts leaves only the CLI's own API, which here is the scripted server.
for (const cli of ["claude", "codex", "gemini", "opencode"]) {
  test(`the real ${cli} lands a task in the sandbox, and cannot write to the home folder`, async (t) => {
    const meta = { checks: ["true"], permissions: "full", sandbox: { network: [] } };
    const p = backlogProject(t, { meta });
    p.addTools("bwrap");
    const verdict = approval({ criteria: [{ id: 1, met: true, evidence: ["one.txt:1"] }] });
    const { requests } = await useRealCli(t, p, cli, [
      { shell: 'echo one > one.txt; touch "$HOME/escaped"' },
      says("DONE"),
      { data: verdict },
    ]);
    const before = p.sh('find "$HOME" -type f');
    await p.loop(0);

    assert.deepEqual([p.subjects(), p.filesIn("HEAD")], [["one"], ["PRD.md", "one.txt"]]);
    assert.match(requests[1].text, /Read-only file system/);
    assert.equal(
      p.sh(`find "$HOME" -type f ! -path '${join(p.home, ".local/state/trackloop")}/*'`),
      before,
    );
    assert.deepEqual(p.survivors(), []);
  });
}
