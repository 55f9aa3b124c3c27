import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { CHECKOUT, Sandbox } from "../support/sandbox.ts";

const PRETTIER = join(CHECKOUT, "node_modules/.bin/prettier");

/** The files that `prettier --check .` objects to. */
async function unformatted(p: Sandbox): Promise<string[]> {
  const { stdout, stderr } = await p.spawn([PRETTIER, "--list-different", "."]).done;
  assert.equal(stderr, "");
  return stdout.split("\n").filter(Boolean);
}

test("what init and new write is formatted, so no .prettierignore is needed or made", async (t) => {
  const p = new Sandbox(t);
  const manifest = { description: "prettier logs", scripts: { test: "node --test" } };
  p.write("package.json", `${JSON.stringify(manifest, null, 2)}\n`);
  p.commit();
  await p.loop(0, "init", "--workflow", "tasks");
  await p.loop(0, "new", "essay", "--goal", "Write: an essay", "--check", "test -e essay.md");

  assert.deepEqual(await unformatted(p), []);
  assert.equal(p.exists(".prettierignore"), false);
});

test("init appends to .prettierignore once, says so, and respects a line that was disabled", async (t) => {
  const p = new Sandbox(t);
  p.write(".prettierrc", "singleQuote: true\ntabWidth: 4\n");
  p.write(".prettierignore", "dist\n# /.learnings/\n.loop");
  const { stdout } = await p.loop(0, "init");
  assert.match(
    stdout,
    /Added \/tracks\.yaml, \/tracks\/, \/\.checkpoint\.json to \.prettierignore/,
  );
  const written = p.read(".prettierignore");
  assert.ok(written.startsWith("dist\n# /.learnings/\n.loop\n\n# trackloop"));

  assert.deepEqual((await p.json(0, "init")).prettier_ignored, []);
  await p.loop(0, "new", "essay", "--goal", "An essay");
  assert.equal(p.read(".prettierignore"), written);
  assert.deepEqual(await unformatted(p), []);
});

test("the project's own source in tracks/ is still checked", async (t) => {
  const p = new Sandbox(t);
  p.write("package.json", '{\n  "devDependencies": {\n    "prettier": "3"\n  }\n}\n');
  p.write("tracks/monza/lap.js", "const   laps=53");
  await p.loop(0, "init");
  const made = await p.json(0, "new", "a[1]", "--goal", "* not   formatted");

  assert.deepEqual(made.prettier_ignored, ["/tracks/a\\[1\\]/"]);
  assert.deepEqual(await unformatted(p), ["tracks/monza/lap.js"]);
});

for (const files of [{}, { ".prettierignore": "dist\n" }]) {
  const state = files[".prettierignore"] ? "committed" : "missing";
  test(`runs keep a Prettier check green, with .prettierignore ${state}`, async (t) => {
    const meta = { checks: [`${PRETTIER} --check .`] };
    const p = backlogProject(t, { tasks: ["one", "two"], meta, files });
    p.sh(`${PRETTIER} --write . && git commit -qam format --allow-empty`);

    assert.match(
      (await p.loop(0, "new", "other", "--goal", "More")).stdout,
      /Added .* to \.prettierignore/,
    );
    // The uncommitted lines neither stop a run nor go into a task's commit.
    await p.runner(0);
    assert.doesNotMatch((await p.loop(0)).stderr, /prettierignore/);
    assert.deepEqual(p.subjects(), ["format", "one", "two"]);
    assert.match(p.changes(), /^.. \.prettierignore$/m);
    assert.deepEqual(await unformatted(p), []);
  });
}

test("new reports the new track's own checks, and not those of other tracks", async (t) => {
  const p = backlogProject(t, { meta: { checks: ["true"] } });
  assert.deepEqual((await p.json(0, "new", "bare", "--goal", "More")).checks, []);
  const checked = await p.json(0, "new", "checked", "--goal", "More", "--check", "false");
  assert.deepEqual(checked.checks, ["false"]);
});
