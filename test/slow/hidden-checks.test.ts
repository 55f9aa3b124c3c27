import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject, refuse } from "../support/backlog-project.ts";

const MARK = "held-out-7731";
/** Prints the mark, leaves a copy of itself behind, and fails while there is a file named `wrong`. */
const HELD_OUT = `echo ${MARK}; mkdir -p node_modules; cp acceptance/run.sh node_modules/; test ! -e wrong\n`;
const WRONG_THEN_RIGHT =
  'if [ "$N" = 1 ]; then touch wrong; else rm wrong; touch right; fi; say DONE';

function withHiddenCheck(t, meta, options) {
  const hidden = { name: "acceptance", run: "sh acceptance/run.sh", hidden: "~/held-out" };
  const p = backlogProject(t, {
    player: WRONG_THEN_RIGHT,
    files: { ".gitignore": "node_modules\n" },
    meta: { checks: ["! cat acceptance/* node_modules/*.sh", hidden], memory: "learn", ...meta },
    ...options,
  });
  p.write(join(p.home, "held-out/acceptance/run.sh"), HELD_OUT);
  return p;
}

test("work that fails only a hidden check does not land, and the agent can find none of its text", async (t) => {
  // The Player searches all that it can read. The mark is in two parts, so as not to be in its script.
  const search = `grep -rl "held-out-""7731" "$OUT/.." "$TMPDIR" >> "$OUT/found" 2>/dev/null`;
  const p = withHiddenCheck(t, {}, { player: `${search}\n${WRONG_THEN_RIGHT}` });
  p.addTools("bwrap");
  p.set({ sandbox: { write: [p.out], read: ["~/held-out/acceptance"] } });
  const { all } = await p.loop(0);

  assert.deepEqual(p.calls().slice(0, 2), ["player", "player"]);
  assert.deepEqual([p.subjects(), p.filesIn("HEAD")], [["one"], ["PRD.md", "right"]]);
  assert.match(p.prompt(2), /check:acceptance failed/);
  assert.equal(p.read(join(p.out, "found")), "");
  assert.equal(p.sh(`grep -rl -e ${MARK} . "$OUT"; grep -l run.sh "$OUT"/prompt-*; true`), "");
  assert.match(p.read(/Its output: (.+)/.exec(all)[1]), new RegExp(MARK));
  assert.doesNotMatch(all, /only out of sight/);
});

test("without a sandbox it is only out of sight, and in place it never enters the user's folder", async (t) => {
  const p = withHiddenCheck(t, { max_attempts: 2 }, { coach: refuse("FIX") });
  const { all } = await p.loop(3);
  assert.match(all, /"acceptance" is only out of sight/);
  assert.match(p.prompt(2), /check:acceptance failed/);
  assert.equal(p.sh(`grep -rl ${MARK} . "$OUT"; true`), "");

  p.write("wrong", "");
  assert.match((await p.loop(1, "check")).stdout, new RegExp(MARK));
  assert.match((await p.loop(11, "verify")).stdout, new RegExp(MARK));
  assert.doesNotMatch((await p.loop(11, "verify", "--markdown")).stdout, new RegExp(MARK));
  const asAgent = await p.expect(1, [p.env.LOOP, "check"], { env: { TRACKLOOP_ROLE: "player" } });
  assert.doesNotMatch(asAgent.all, new RegExp(MARK));
  assert.equal(p.exists("acceptance"), false);
});

test("a link in the work does not lead the hidden files out of their checkout", async (t) => {
  const p = withHiddenCheck(t, { isolate: true }, { player: 'ln -s "$OUT" acceptance; say DONE' });
  p.set({ checks: p.meta().checks.slice(1) });
  await p.loop(0);
  assert.equal(p.exists(join(p.out, "run.sh")), false);
});

test("a hidden folder that is missing, or inside the repository, is refused before any call", async (t) => {
  const p = withHiddenCheck(t);
  for (const [hidden, cause] of [
    ["~/nowhere", /meta.yaml:\d+.*nowhere is no folder with files/],
    ["test", /overlaps the repository/],
  ]) {
    p.set({ checks: [{ run: "true", hidden }] });
    assert.match((await p.loop(1)).all, cause);
  }
  assert.deepEqual(p.calls(), []);
});
