import assert from "node:assert/strict";
import { test } from "node:test";
import { jsonLines, project, until } from "../support/sandbox.ts";

const ITERATIONS = 200;
const HOUR = 3_600_000;
// The night in which New York's clocks go forward.
const EVENING = Date.parse("2026-03-08T01:00Z");

// It speaks Claude Code's stream, and notes every cost that it reports in a ledger.
const AGENT = `
report() {
  echo "$CALL $((CALL % 7 + 1)) $NOW $TRACKLOOP_MODEL" >> "$OUT/ledger"
  printf '{"type":"result","is_error":%s,"result":"%s","total_cost_usd":0.0%s,"usage":{"input_tokens":%s,"output_tokens":1}}\\n' "$1" "$2" $((CALL % 7 + 1)) $CALL
}
fail() { report true "$1"; exit 1; }
[ $N = 40 ] && [ $NOW -lt ${EVENING + 5 * HOUR} ] && fail "You've hit your limit · resets 1am (America/New_York)"
[ $N = 80 ] && [ $TRACKLOOP_MODEL = first ] && fail "API Error: 529 Overloaded"
[ $N = 120 ] && [ ! -e "$OUT/ready" ] && { report false working; ready; sleep 300; }
[ $N = 150 ] && [ $NOW -lt ${EVENING + 7 * HOUR} ] && { report false "5-hour limit reached ∙ resets 4am"; exit 0; }
[ $N = 180 ] && [ $NOW -lt ${EVENING + 7.1 * HOUR} ] && fail "Connection error."
echo $N > code
[ $N = ${ITERATIONS} ] && report false "STATUS: DONE" || report false "STATUS: CONTINUE"`;

test("a night of limits, an outage, a crash and restarts ends complete, with exact totals", async (t) => {
  const meta = {
    max_iterations: ITERATIONS,
    checks: [`grep -qx ${ITERATIONS} code`],
    models: { frontier: [{ model: "first" }, { model: "second" }] },
  };
  const p = project(t, { agent: AGENT, meta });
  p.set({ agents: { scripted: { type: "claude", command: [`${p.base}/agent.sh`] } } });
  p.env.TZ = "America/New_York";
  const ledger = () =>
    p
      .read(`${p.out}/ledger`)
      .trim()
      .split("\n")
      .map((line) => line.split(" "));
  const total = (amount) => ledger().reduce((sum, entry) => sum + amount(entry), 0);
  const cents = () => total(([, cost]) => Number(cost));
  const now = () => Number(ledger().at(-1)[2]);

  const first = p.startAt(EVENING, "--json");
  await until(() => p.exists(`${p.out}/ready`), "the crash");
  await p.journalHas("working");
  first.child.kill("SIGKILL");
  const before = jsonLines((await first.done).stdout);

  // The restart has a budget that runs out part of the way.
  const budgetCents = cents() + 50;
  await p.loopAt(now(), 8, "--budget-usd", String(budgetCents / 100));
  assert.ok(
    cents() >= budgetCents && cents() - Number(ledger().at(-1)[1]) < budgetCents,
    "only the last call may overrun",
  );
  const after = jsonLines((await p.loopAt(now(), 0, "--json")).stdout);

  assert.equal(p.state(), `done/completed/${ITERATIONS}`);
  const statedWaits = [...before, ...after].filter(({ type, stated }) => type === "wait" && stated);
  assert.deepEqual(
    statedWaits.map(({ until: end }) => end),
    ["2026-03-08T06:00:01.000Z", "2026-03-08T08:00:01.000Z"],
  );
  assert.ok(
    after.some(({ type, stated }) => type === "wait" && !stated),
    "the network outage was backed off from",
  );
  assert.equal(p.closingEvents().find(({ iteration }) => iteration === 100).model, "second");

  // No wait used an iteration: the only attempt beyond the 200 is the one that crashed.
  assert.equal(p.closingEvents().length, ITERATIONS + 1);
  assert.deepEqual(p.meta().spent, {
    usd: cents() / 100,
    tokens: total(([call]) => Number(call) + 1),
  });
  assert.equal(
    p.closingEvents().reduce((sum, { cost_usd }) => sum + Math.round(cost_usd * 100), 0),
    cents(),
  );
});
