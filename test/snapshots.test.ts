import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { projectAt } from "../src/store/project.ts";
import { latestVersion, saveVersion } from "../src/store/versions-file.ts";
import { GitWorkspace } from "../src/workspace/git-workspace.ts";
import { project } from "./support/sandbox.ts";

async function workspaces(t) {
  const outer = process.env;
  t.after(() => {
    process.env = outer;
  });
  const p = project(t);
  process.env = p.env; // for the git commands that this process runs itself
  const { root, repository } = await projectAt(p.root);
  return { p, open: () => new GitWorkspace({ root }, repository, join(p.out, "snapshots")) };
}

test("the changes between snapshots are the files that were edited", async (t) => {
  const { p, open } = await workspaces(t);
  const workspace = open();
  const start = await workspace.snapshot();
  const edit = fc.tuple(
    fc.constantFrom("a", "a/b", "a.b", "é"),
    fc.constantFrom("one", "two", "#!executable", undefined),
  );
  for (const edits of fc.sample(fc.array(edit, { maxLength: 2 }), { seed: 1, numRuns: 25 })) {
    for (const [path, content] of edits) {
      fs.rmSync(p.path(path.split("/")[0]), { recursive: true, force: true });
      if (content) p.write(path, content, content.startsWith("#!") ? 0o755 : 0o644);
    }
    const now = await workspace.snapshot();
    const files = p.sh("find a a.b é -type f 2>&- || true").split("\n").filter(Boolean).sort();
    assert.deepEqual(
      (await workspace.changes(start, now)).map(({ path }) => path),
      files,
    );
  }
});

test("a change is seen although another snapshot took it into the index first", async (t) => {
  const { p, open } = await workspaces(t);
  const workspace = open();
  const before = await workspace.snapshot();
  p.write("new.txt", "new");
  const after = await open().snapshot();
  assert.notEqual(after, before);
  assert.equal(await workspace.snapshot(), after);
});

test("a torn version of a journal leaves the one before it, and spoils no later one", (t) => {
  const file = join(project(t, { git: false }).out, "entry.jsonl");
  saveVersion(file, { calls: 1 });
  saveVersion(file, { calls: 2 });
  fs.appendFileSync(file, '\n{"calls":3\0\0');
  assert.deepEqual(latestVersion(file), { calls: 2 });
  saveVersion(file, { calls: 4 });
  assert.deepEqual(latestVersion(file), { calls: 4 });
});
