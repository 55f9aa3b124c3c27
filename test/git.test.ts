import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { git, tryGit } from "../src/system/git.ts";
import { findTool, project } from "./support/sandbox.ts";

/** A repository, with this process in its environment for the length of the test. */
function repository(t, env = {}) {
  const outer = process.env;
  t.after(() => {
    process.env = outer;
  });
  const p = project(t);
  process.env = { ...p.env, ...env };
  return p;
}

test("a query that fails without a message gives its exit code", async (t) => {
  const { root: cwd } = repository(t);
  const result = await tryGit(["rev-parse", "-q", "--verify", "no-such-branch"], { cwd });
  assert.deepEqual(result, { exitCode: 1, stdout: "", stderr: "" });
});

test("the user's editor, pager, ssh and config variables reach git, and fail no query", async (t) => {
  const programs = ["EDITOR", "VISUAL", "PAGER", "GIT_ASKPASS", "GIT_SSH_COMMAND", "GIT_EDITOR"];
  const { root: cwd } = repository(t, {
    ...Object.fromEntries(programs.map((name) => [name, "cat"])),
    GIT_CONFIG_PARAMETERS: "'color.ui=never'",
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "url.https://Example.com/a*b/.insteadOf",
    GIT_CONFIG_VALUE_0: "short:",
    GIT_CONFIG_KEY_1: "credential.helper",
    GIT_CONFIG_VALUE_1: "store",
  });
  assert.equal(await git(["var", "GIT_EDITOR"], { cwd }), "cat");
  assert.equal(await git(["config", "--get", "credential.helper"], { cwd }), "store");
});

test("a query that Ctrl-C kills is repeated", async (t) => {
  const realGit = findTool("git");
  const p = repository(t);
  const head = p.sh("git rev-parse HEAD").trim();
  p.sh(`rm ${join(p.bin, "git")}`);
  const diesOnce = `[ -e "$OUT/killed" ] || { : > "$OUT/killed"; kill -INT $$; }`;
  p.write(join(p.bin, "git"), `#!/bin/sh\n${diesOnce}\nexec ${realGit} "$@"\n`, 0o755);
  assert.equal(await git(["rev-parse", "HEAD"], { cwd: p.root }), head);
});
