import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT, project } from "../support/sandbox.ts";

const OUTPUT_BYTES = 200 * 1024 * 1024;
const MEMORY_LIMIT_BYTES = 200e6;
const REPORT_PEAK =
  'process.on("exit", () => require("fs").writeFileSync(process.env.OUT + "/peak", String(process.resourceUsage().maxRSS)))';

const RESULT = JSON.stringify({ type: "result", subtype: "success", result: "STATUS: DONE" });
const event = (text) =>
  JSON.stringify({ type: "assistant", message: { id: "m", content: [{ type: "text", text }] } });
const ONE_LINE = "tr '\\0' x < /dev/zero";

const FLOODS = {
  "short lines": { source: "yes 'a line of chatter'" },
  "one line": { source: ONE_LINE },
  "one line on stderr": { source: ONE_LINE, stream: "stderr" },
  "one line, to an adapter": { source: ONE_LINE, type: "claude" },
  "small events, to an adapter": { source: `yes '${event("chatter")}'`, type: "claude" },
  "events of 1 MB, to an adapter": { source: 'while cat "$OUT/event"; do :; done', type: "claude" },
};

for (const [name, { source, stream = "stdout", type }] of Object.entries(FLOODS)) {
  test(`200 MB of output as ${name} stays under 200 MB of memory`, async (t) => {
    const flood = `${source} | head -c ${OUTPUT_BYTES} ${stream === "stderr" ? ">&2" : ""}`;
    const p = project(t, {
      agent: `draft; ${flood}; echo; ${type ? `echo '${RESULT}'` : "say DONE"}`,
    });
    p.set({ agents: { scripted: { type, command: [join(p.base, "agent.sh")] } } });
    p.write(join(p.out, "event"), `${event("y".repeat(1e6))}\n`);
    p.write(join(p.out, "peak.cjs"), REPORT_PEAK);
    await p.expect(0, [
      "node",
      "--require",
      join(p.out, "peak.cjs"),
      join(CHECKOUT, "dist/loop.cjs"),
    ]);

    const peak = Number(p.read(join(p.out, "peak"))) * 1024;
    t.diagnostic(`peak resident memory: ${Math.round(peak / 1e6)} MB`);
    assert.ok(peak < MEMORY_LIMIT_BYTES);
    assert.ok(statSync(p.path(`tracks/t/history/iter-001.${stream}.log`)).size >= OUTPUT_BYTES);
    assert.ok(p.history("iter-001").length < 200_000);
  });
}

test("past 1 GiB the call is stopped as failed", async (t) => {
  const p = project(t, { agent: "draft; yes" });
  assert.match((await p.loop(4)).stdout, /more than 1 GiB/);
  assert.deepEqual(p.survivors(), []);
});
