import assert from "node:assert/strict";
import { test } from "node:test";
import { formatUsd } from "../../src/agents/usage.ts";
import { backlogProject } from "../support/backlog-project.ts";
import { follow, NEEDS_CHROMIUM, open, sees, serve } from "../support/dashboard.ts";
import { says, useRealCli } from "../support/real-clis.ts";
import { approval } from "../support/verdicts.ts";

test(
  "the dashboard streams what the real claude does, and shows what it cost",
  NEEDS_CHROMIUM,
  async (t) => {
    const p = backlogProject(t, { meta: { checks: ["true"], permissions: "full" } });
    await useRealCli(t, p, "claude", [
      { shell: 'echo one > one.txt; until [ -e "$OUT/go" ]; do sleep 0.05; done' },
      says("DONE"),
      { data: approval({ criteria: [{ id: 1, met: true, evidence: ["one.txt:1"] }] }) },
    ]);
    const { page, panel } = await open(t, `${await serve(p)}#track=t`);
    const run = p.start();
    await sees(panel("Live output"), "> Bash echo one > one.txt");
    p.go();
    assert.equal((await run.done).code, 0);

    const { usd } = p.meta().spent;
    assert.ok(usd > 0);
    await follow(page, "Overview");
    await sees(page.locator(".tile", { hasText: "Est. cost" }), formatUsd(usd));
    await sees(panel("Landed"), formatUsd(usd));
  },
);
