import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT, Sandbox } from "../support/sandbox.ts";

test("the backlog example runs with no account and no git identity, and says what its agent is", async (t) => {
  const box = new Sandbox(t);
  box.addTools("mktemp");
  box.write(join(box.home, ".gitconfig"), "");
  const { stdout, stderr } = await box.expect(0, [join(CHECKOUT, "examples/backlog/run")]);
  assert.match(
    stdout,
    /scripted stand-in, not a model[\s\S]*complete, after 4 iterations[\s\S]*shorten[\s\S]*initials[\s\S]*slug/,
  );
  assert.match(stderr, /said FIX: The change has no test/);
});
