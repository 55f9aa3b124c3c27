import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject } from "../support/backlog-project.ts";
import { setUpNewcomer, shellBlocks } from "../support/manual.ts";
import { CHECKOUT, Sandbox } from "../support/sandbox.ts";

const inCheckout = (program, ...args) =>
  execFileSync(program, args, { cwd: CHECKOUT, encoding: "utf8" }).trim();

/**
 * A sandbox that can install packages, with this working tree committed as the repository `origin`.
 */
function withOrigin(t) {
  const box = new Sandbox(t);
  for (const [name, value] of Object.entries(process.env)) {
    if (/^(https?_proxy|no_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i.test(name)) {
      box.env[name] = value;
    }
  }
  for (const key of ["cache", "registry"]) {
    box.env[`npm_config_${key}`] = inCheckout("npm", "config", "get", key);
  }
  Object.assign(box.env, { npm_config_prefer_offline: "true", npm_config_audit: "false" });

  const origin = join(box.base, "origin");
  for (const file of inCheckout(
    "git",
    "ls-files",
    "--cached",
    "--others",
    "--exclude-standard",
  ).split("\n")) {
    if (existsSync(join(CHECKOUT, file))) cpSync(join(CHECKOUT, file), join(origin, file));
  }
  box.sh("cd ../origin && git init -q && git add -A && git commit -qm release");
  return { box, origin };
}

test("in a fresh clone, ./loop sets itself up and takes the example to verified completion", async (t) => {
  const { box, origin } = withOrigin(t);
  box.sh(`git clone -q "${origin}" .`);
  const { stdout, stderr } = await box.expect(0, ["./loop"], { env: { NODE_ENV: "production" } });

  assert.match(
    stderr,
    /installing packages[\s\S]*rule-based[\s\S]*--agent claude[\s\S]*✗ style[\s\S]*✓ style/,
  );
  assert.match(stdout, /^\nessay: complete, after 4 iterations/);
  assert.equal(box.state("essay"), "done/completed/4");
  assert.ok(
    box.exists("tracks/essay/artifacts/v1.md") && box.exists("tracks/essay/history/iter-001.md"),
  );
  assert.equal(
    box.sh("git status --short"),
    " M tracks/essay/meta.yaml\n M tracks/essay/next.md\n M tracks/essay/reflection.md",
  );

  box.write(
    "src/cli/program.ts",
    box.read("src/cli/program.ts").replace("Drives a coding agent", "freshly built"),
  );
  assert.match(box.sh("./loop --help"), /freshly built/);
});

test("the README's commands work as written, from the clone to a project of one's own", async (t) => {
  const { box, origin } = withOrigin(t);
  const [tryOut, install, ...inProject] = shellBlocks("README.md");
  const prefix = join(box.base, "prefix");
  Object.assign(box.env, { npm_config_prefix: prefix, PATH: `${box.bin}:${prefix}/bin` });
  box.addTools("mktemp");

  // `npm test` would run the tests inside a test. CI runs it.
  assert.match(box.read(join(origin, ".ci/run")), /^npm test$/m);
  const inClone = tryOut.replace(/^npm test .*\n/m, "") + install;
  const { stdout } = await box.expect(0, ["sh", "-ec", inClone], { cwd: origin });
  assert.match(stdout, /prd: complete, after 4 iterations/);

  box.write("PRD.md", "- [ ] one\n- [ ] two\n");
  setUpNewcomer(box);
  await box.expect(0, ["sh", "-ec", inProject.join("")]);
  assert.equal(box.sh("git log --format=%s"), "two\none\nstart");
});

test("two loops that start together in a fresh clone do not ruin each other's set-up", async (t) => {
  const { box, origin } = withOrigin(t);
  box.sh(`git clone -q "${origin}" .`);
  await Promise.all([1, 2].map(() => box.expect(0, ["./loop", "--dry-run"])));
});

const pack = (box) =>
  join(box.base, box.sh("cd .. && npm pack --silent ./origin").split("\n").at(-1));
const gitUrl = (_box, origin) => `git+file://${origin}`;

for (const [from, source] of [
  ["npm pack", pack],
  ["a git URL", gitUrl],
]) {
  for (const scope of ["globally", "in a project"]) {
    test(`installed ${scope} from ${from}, init and a run work in a Python repository`, async (t) => {
      const { box, origin } = withOrigin(t);
      const prefix = join(box.base, "prefix");
      box.write(join(prefix, "package.json"), "{}");
      box.sh(
        `cd "${prefix}" && npm install ${scope === "globally" ? `-g --prefix "${prefix}"` : ""} "${source(box, origin)}"`,
      );
      box.sh(`rm -rf "${origin}"; ln -s /usr/bin/python3 "${box.bin}"`);
      box.env.PATH += `:${join(prefix, scope === "globally" ? "bin" : "node_modules/.bin")}`;

      box.write("calc.py", "def add(a, b):\n    return a - b\n");
      box.write(
        "test_calc.py",
        "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self): self.assertEqual(calc.add(2, 3), 5)\n",
      );
      box.commit();
      assert.match(box.sh("trackloop init"), /python3 -m unittest/);
      box.write(
        "fix.sh",
        "#!/bin/sh\nprintf 'def add(a, b):\\n    return (a + b)\\n' > calc.py; echo STATUS: DONE\n",
        0o755,
      );
      box.sh(
        "printf 'agents:\\n  mine: { command: [./fix.sh] }\\n' >> tracks.yaml; ./loop new add --goal 'Fix add.'",
      );
      await box.expect(0, ["./loop", "--agent", "mine"]);
      assert.equal(box.state("add"), "done/completed/1");

      box.sh("./loop new words --goal 'Some words.' --check true");
      await box.expect(0, ["./loop", "--track", "words", "--agent", "demo"]);
    });
  }
}

const LIBRARY_USER = `import { run, readTasks } from "trackloop";

const [cwd, track, { signal }] = [".", "t", new AbortController()];
const summary = await run({ cwd, track, signal, onEvent: (event) => console.log(event.type) });
const { tasks } = await readTasks("prd.json");
console.log(summary.exit_code, tasks.map((task) => task.done).join());

export function misuse() {
  // @ts-expect-error: only some events have a commit
  void run({ onEvent: (event) => event.commit });
  // @ts-expect-error: there is no such option
  void run({ budget: 5 });
  void run({ onEvent: (event) => event.type === "task.landed" && event.commit.length });
}
`;

for (const [from, source] of [
  ["npm pack", pack],
  ["a git URL", gitUrl],
]) {
  test(`installed from ${from}, the library type-checks and runs a backlog`, async (t) => {
    const { box, origin } = withOrigin(t);
    const app = join(box.base, "app");
    box.write(join(app, "package.json"), '{ "type": "module" }');
    box.sh(`cd "${app}" && npm install --omit=optional "${source(box, origin)}"`);
    box.sh(`rm -rf "${origin}"`);
    box.write(join(app, "main.ts"), LIBRARY_USER);
    const tsc = join(CHECKOUT, "node_modules/.bin/tsc");
    const flags = ["--strict", "--module", "nodenext", "--target", "es2022"];
    await box.expect(0, [tsc, ...flags, "main.ts"], { cwd: app });

    const userStories = ["one", "two"].map((id) => ({ id, title: id, passes: false }));
    const files = { "prd.json": JSON.stringify({ userStories }) };
    const p = backlogProject(t, { files, meta: { backlog: "prd.json" } });
    const { stdout, stderr } = await p.expect(0, ["node", join(app, "main.js")]);

    assert.equal(stdout.match(/^task\.landed$/gm).length, 2);
    assert.match(stdout, /^(\w+\.\w+\n)+0 true,true\n$/);
    assert.deepEqual([stderr, p.subjects(), p.survivors()], ["", ["one", "two"], []]);
  });
}
