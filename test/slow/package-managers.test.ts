// Real package managers in private checkouts, inside the sandbox. Every package is a local file.
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { CHECKOUT, findTool, Sandbox } from "../support/sandbox.ts";

const PINNED = join(CHECKOUT, "test/package-managers/node_modules");

/** The project has the package `old`. One task adds `new`, and the next one needs it. */
function addingProject(t, { add, loads, files }) {
  const p = backlogProject(t, {
    tasks: ["add", "use"],
    files,
    player: `if [ $N = 1 ]; then ${add}; else ${loads("new")}; fi >&2 || exit 1; ${WRITES_FILE}`,
    meta: {
      checks: [`${loads("old")} && { test ! -e add.txt || ${loads("new")}; }`],
      max_attempts: 1,
    },
  });
  p.addTools("bwrap");
  p.set({ sandbox: { write: [p.out] } });
  return p;
}

function nodeProject(t, { manager, program, ...options }) {
  const p = addingProject(t, {
    ...options,
    files: {
      "package.json": '{ "name": "shop", "private": true }\n',
      ".gitignore": "node_modules/\n.pnp.*\n.yarn/\n",
      ...options.files,
    },
  });
  symlinkSync(join(PINNED, program), join(p.bin, manager));
  for (const name of ["old", "new"]) {
    p.write(`${p.out}/${name}/package.json`, JSON.stringify({ name, version: "1.0.0" }));
    p.write(`${p.out}/${name}/index.js`, "");
  }
  p.sh(`npm pack "$OUT/old" "$OUT/new" && ${manager} add old@file:./old-1.0.0.tgz`);
  return p;
}

async function assertBothLand(p) {
  p.sh("git add -A && git commit -qm install");
  await p.loop(0);
  assert.deepEqual(p.subjects(), ["install", "add", "use"]);
}

for (const [version, program] of [
  [10, "pnpm-10/bin/pnpm.cjs"],
  [12, `@pnpm/exe.${process.platform}-${process.arch}/pnpm`],
]) {
  test(`pnpm ${version} adds to a copied node_modules, and links no file to its store`, async (t) => {
    const p = nodeProject(t, {
      manager: "pnpm",
      program,
      add: `pnpm add new@file:./new-1.0.0.tgz && find node_modules/new/ -type f -links +1 > "$OUT/linked"`,
      loads: (name) => `node -e 'require("${name}")'`,
    });
    const before = p.read("node_modules/.modules.yaml");
    await assertBothLand(p);
    assert.deepEqual(
      [p.read("node_modules/.modules.yaml"), p.exists("node_modules/new")],
      [before, false],
    );
    assert.equal(p.read(`${p.out}/linked`), "");
  });
}

test("Yarn's Plug'n'Play works, although its cache lies outside the project", async (t) => {
  const p = nodeProject(t, {
    manager: "yarn",
    program: "@yarnpkg/cli-dist/bin/yarn.js",
    files: { ".yarnrc.yml": "enableTelemetry: false\nenableNetwork: false\n" },
    add: "yarn add new@file:./new-1.0.0.tgz",
    loads: (name) => `yarn node -e 'require("${name}")'`,
  });
  const before = p.read(".pnp.cjs");
  assert.match(before, /"packageLocation": "\.\.\//);
  await assertBothLand(p);
  assert.equal(p.read(".pnp.cjs"), before);
});

const MAKES_WHEEL = `import sys, zipfile
name = sys.argv[1]
info = f"{name}-1.0.dist-info"
with zipfile.ZipFile(f"{name}-1.0-py3-none-any.whl", "w") as wheel:
    wheel.writestr(f"{name}.py", "")
    wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\\nName: {name}\\nVersion: 1.0\\n")
    wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
    wheel.writestr(f"{info}/RECORD", "")
`;

const WITH_POETRY = { skip: !findTool("poetry") && "it needs poetry" };

test("Poetry gets an environment in the checkout, never committed", WITH_POETRY, async (t) => {
  const p = addingProject(t, {
    files: {
      ".gitignore": "__pycache__/\n",
      "pyproject.toml": `[tool.poetry]
name = "shop"
version = "1.0"
description = ""
authors = []

[tool.poetry.dependencies]
python = "^3.8"
`,
      "shop/__init__.py": "",
    },
    add: `mkdir -p "$XDG_CACHE_HOME/pypoetry/more" && poetry add ./new-1.0-py3-none-any.whl`,
    loads: (name) => `poetry run python -c 'import ${name}'`,
  });
  p.addTools("poetry");
  symlinkSync("/usr/bin/python3", join(p.bin, "python"));
  p.write(`${p.out}/wheel.py`, MAKES_WHEEL);
  p.sh(`python "$OUT/wheel.py" old && python "$OUT/wheel.py" new
poetry add ./old-1.0-py3-none-any.whl`);
  const usersPackages = () =>
    p.sh("ls -d $HOME/.cache/pypoetry/virtualenvs/*/lib/python*/site-packages/*");
  const before = usersPackages();
  await assertBothLand(p);
  assert.deepEqual([usersPackages(), p.sh("git ls-files .venv")], [before, ""]);
});

test("tests are run through Poetry, unless an environment is active", WITH_POETRY, async (t) => {
  for (const [env, command] of [
    [{}, "poetry run python -m pytest"],
    [{ CONDA_PREFIX: "/conda", CONDA_DEFAULT_ENV: "base" }, "poetry run python -m pytest"],
    [{ VIRTUAL_ENV: "/environment" }, "python3 -m pytest"],
  ]) {
    const p = new Sandbox(t);
    p.addTools("poetry");
    p.write("pyproject.toml", "[tool.pytest.ini_options]\n");
    p.write("poetry.lock", "");
    Object.assign(p.env, env);
    await p.loop(0, "init", "--agent", "demo");
    assert.ok(p.read("tracks.yaml").includes(command), p.read("tracks.yaml"));
  }
});

test("uv's environment and Cargo's output are not shared with the user's folder", async (t) => {
  const p = backlogProject(t, {
    player: `printf '%s\\n' "$UV_PROJECT_ENVIRONMENT" "$CARGO_TARGET_DIR" > "$OUT/seen"; ${WRITES_FILE}`,
    meta: { isolate: true, checks: ["true"] },
  });
  p.env.UV_PROJECT_ENVIRONMENT = join(p.home, "environment");
  p.env.CARGO_TARGET_DIR = join(p.home, "target");
  await p.loop(0);
  assert.match(p.read(`${p.out}/seen`), /^\.venv\n.*\/checkouts\/.*\/cargo-target\n$/);
});
