import assert from "node:assert/strict";
import { test } from "node:test";
import { MANUAL_TIMEOUT, TIMES_OUT, useManualTimeout } from "../support/manual-timeout.ts";
import { project, Sandbox } from "../support/sandbox.ts";
import { needsTmux, terminal } from "../support/terminal.ts";

const SPINNER = /[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]/g;

test(
  "from init to a finished run takes three commands, each named by the one before",
  needsTmux,
  async (t) => {
    const box = new Sandbox(t);
    box.commit();
    const term = terminal(box);
    const second = (await term.run("trackloop init --agent demo")).next;
    const third = (await term.run(second)).next;
    assert.deepEqual([second, third], ["./loop new ID --goal 'what you want'", "./loop"]);
    assert.equal((await term.run(third)).code, 0);
  },
);

test(
  "the live view shows the action and the spend, and survives resizing and a narrow window",
  needsTmux,
  async (t) => {
    const call = {
      type: "tool_use",
      name: "Bash",
      input: { command: `npm test ${"很长 long ".repeat(30)}` },
    };
    const event = JSON.stringify({
      type: "assistant",
      message: { content: [call], usage: { input_tokens: 1200 } },
    });
    const p = project(t, {
      agent: `echo '${event}'; await_go; draft; echo '{"type":"result","result":"STATUS: DONE"}'`,
    });
    p.set({ agents: { scripted: { type: "claude", command: [`${p.base}/agent.sh`] } } });
    const term = terminal(p);
    // On a screen that is not full, tmux pushes the top rows out of any program's reach as it
    // narrows.
    term.type("seq 50; trackloop");
    await term.shows(/iteration 1\/5 · [1-9][\dms ]* · cost unknown, 1,200 tokens · Bash npm test/);

    for (const [width, expected] of [
      [24, /iteration 1\/5 · Bash…$/],
      [10, /iterat…$/],
      [120, /1,200 tokens · Bash/],
    ]) {
      term.tmux("resize-window", "-x", String(width), "-y", "40");
      await term.shows(expected);
      assert.equal(term.screen().match(SPINNER).length, 1, term.screen());
    }
    p.go();
    await term.shows(/Next: .*\n[$#]$/);
    assert.doesNotMatch(term.screen(), /[⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏]|很长|npm test/);
    assert.ok(term.screen("-e").includes("\x1b[32m"), "a terminal gets colour");
  },
);

test("a wait counts down, Ctrl-C ends it, and NO_COLOR holds", needsTmux, async (t) => {
  const p = project(t, { agent: "echo 'Rate limit exceeded. Try again in 50 minutes.'; exit 1" });
  const term = terminal(p, { NO_COLOR: "1" });
  term.type("trackloop");
  await term.shows(/waiting 4\dm[ \ds]*$/);
  term.tmux("send-keys", "C-c");
  await term.shows(/interrupted[\s\S]*Next: +trackloop\n[$#]$/);
  assert.ok(!term.screen("-e").includes("\x1b["));
});

const STOPS = [
  [2, "draft; say CONTINUE", "--max-iterations 1"],
  [3, "draft same; say CONTINUE"],
  [4, "exit 1"],
  [5, "true"],
  [6, TIMES_OUT, `--timeout ${MANUAL_TIMEOUT}`],
  [7, "say BLOCKED Why?"],
  [8, "draft; say CONTINUE", "--budget-iterations 1"],
  [8, "echo 'usage limit reached|4102444800'"],
  [8, "$LOOP stop; draft"],
];

for (const [code, agent, flags = ""] of STOPS) {
  test(
    `exit ${code} (${agent}) ends with a next command that works, and piped output has no escape codes`,
    needsTmux,
    async (t) => {
      const [p, other] = [project(t, { agent }), project(t, { agent })];
      for (const each of [p, other]) useManualTimeout(each);
      const piped = await other.loop(code, ...flags.split(" ").filter(Boolean));
      assert.ok(!piped.all.includes("\x1b") && !piped.all.includes("\r"));

      const term = terminal(p);
      const stopped = await term.run(`trackloop ${flags}`);
      assert.equal(stopped.code, code);
      p.agent("draft fixed; say DONE");
      assert.equal((await term.run(stopped.next)).code, 0);
    },
  );
}
