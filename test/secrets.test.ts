import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { learnSecrets, redact, StreamRedactor } from "../src/system/redact.ts";
import { project } from "./support/sandbox.ts";

const SECRET = 'pä$$ "word"/with.spaces';
// Built from parts, so that no scanner takes this file for a leak.
const SHAPES = [
  `sk-${"ant"}-api03-${"a1".repeat(20)}`,
  `ghp_${"A".repeat(36)}`,
  `AKIA${"B".repeat(16)}`,
  `-----BEGIN RSA ${"PRIVATE"} KEY-----\nMIIEvQ\n-----END RSA PRIVATE KEY-----`,
];

learnSecrets({ DB_PASSWORD: SECRET, SHORT_KEY: "short", KEYBOARD_LAYOUT: "us-international" });

test("values of secret variables and known token formats are redacted, and ordinary text is not", () => {
  for (const secret of [SECRET, JSON.stringify(SECRET).slice(1, -1), ...SHAPES]) {
    assert.equal(redact(`a ${secret} b`), "a [redacted] b");
  }
  const ordinary = "short us-international task-with-a-very-long-hyphenated-name";
  assert.equal(redact(ordinary), ordinary);
});

test("however a stream is cut into chunks, it is redacted as the whole would be", () => {
  const pieces = fc.array(
    fc.oneof(fc.constantFrom(SECRET, SECRET.slice(0, 9), ...SHAPES, " ", "\n", "é"), fc.string()),
  );
  const property = fc.property(pieces, fc.integer({ min: 1, max: 40 }), (parts, size) => {
    const text = parts.join("");
    const bytes = Buffer.from(text).toString("latin1");
    const redactor = new StreamRedactor();
    let output = "";
    for (let at = 0; at < bytes.length; at += size) {
      output += redactor.push(bytes.slice(at, at + size));
    }
    assert.equal(Buffer.from(output + redactor.end(), "latin1").toString(), redact(text));
  });
  fc.assert(property, { seed: 2, numRuns: 500 });
});

test("no secret reaches a record, the bus or the screen, but the agent and saved copies get it exact", async (t) => {
  const agent = `draft; printf 'hunter2-'; sleep 0.2; echo hunter2; echo "$OWN_SECRET" >&2
    echo "$API_TOKEN" > tracks/t/completion.md
    [ $CALL = 1 ] && { echo "bad $API_TOKEN" >&2; exit 1; }
    printf '## Reflection\\nUsed %s\\nSTATUS: BLOCKED is %s right?\\n' "$API_TOKEN" "$API_TOKEN"`;
  const p = project(t, { agent, meta: { retries: 1, checks: ['echo "$API_TOKEN"; false'] } });
  p.env.API_TOKEN = "hunter2-hunter2";
  p.set({
    agents: {
      scripted: { command: [`${p.base}/agent.sh`], env: { OWN_SECRET: "from-the-settings" } },
    },
  });
  p.write("tracks/t/current.md", "Log in with hunter2-hunter2.\n");

  const screen =
    (await p.loop(0, "--dry-run")).all +
    (await p.loop(7)).all +
    (await p.loop(0, "pending", "--json")).all;
  const recorded = p.sh(
    "cat tracks/t/history/*.md tracks/t/reflection.md .loop/state.jsonl .git/trackloop/top/tracks/t/*.json*",
  );
  assert.doesNotMatch(screen + recorded, /hunter2|from-the-settings/);
  assert.doesNotMatch(p.read("tracks/t/meta.yaml"), /hunter2/);
  assert.match(recorded, /Used \[redacted\]/);
  assert.match(p.prompt(1), /hunter2-hunter2/);
  p.sh(/to bring it back: (.*)/.exec(screen)[1]);
  assert.equal(p.read("tracks/t/completion.md"), "hunter2-hunter2\n");
});

test("agent output, a check's output and a topic cannot send control sequences", async (t) => {
  const attack = String.raw`printf '\033]0;title\007\033[2J\302\23331m\r'`;
  const p = project(t, {
    agent: `draft; say BLOCKED "$(${attack})why"`,
    meta: { topic: "\x1b[31mred", checks: [`${attack}; false`] },
  });
  const results = [
    await p.loop(7),
    await p.loop(0, "status"),
    await p.loop(0, "pending"),
    await p.loop(1, "check"),
    await p.loop(1, "check", "--json"),
  ];
  assert.doesNotMatch(results.map(({ all }) => all).join(""), /[^\P{Cc}\n]/u);
});
