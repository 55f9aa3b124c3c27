// A private checkout is ready to build with no settings, and judges its own files and no others.
import assert from "node:assert/strict";
import { test } from "node:test";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { findTool } from "../support/sandbox.ts";

const isolated = (t, options) =>
  backlogProject(t, { ...options, meta: { isolate: true, max_attempts: 1, ...options.meta } });

/** The first task breaks the code and must be parked. The second is harmless and must land. */
function breaking(t, edit, options) {
  return isolated(t, {
    tasks: ["bad", "good"],
    player: `[ $TRACKLOOP_TASK = good ] || { ${edit}; }; ${WRITES_FILE}`,
    ...options,
  });
}

async function assertOnlyGoodLands(p) {
  const { all } = await p.loop(3);
  assert.deepEqual([p.subjects().at(-1), p.exists("bad.txt")], ["good", false], all);
  assert.match(p.meta().parked[0].reason, /These checks failed/);
}

const needs = (...tools) => ({ skip: !tools.every(findTool) && `it needs ${tools.join(", ")}` });

function withSystemTools(p) {
  p.env.PATH += ":/usr/bin:/bin";
  for (const agent of ["agy", "claude", "codex", "gemini", "opencode"]) {
    p.write(`${p.bin}/${agent}`, "#!/bin/sh\nexit 127\n", 0o755);
  }
}

for (const where of [".venv", "../outside"]) {
  test(
    `an editable install in ${where} imports the checkout's code`,
    needs("python3"),
    async (t) => {
      const p = breaking(t, "echo 'one = 2' > lib/calc.py", {
        files: { ".gitignore": ".venv/\n__pycache__/\n", "lib/calc.py": "one = 1\n" },
        meta: { checks: ["python -c 'import calc; assert calc.one == 1'"] },
      });
      p.sh(`${findTool("python3")} -m venv --without-pip ${where} || /usr/bin/python3 -m venv --without-pip ${where}
echo "$PWD/lib" > $(echo ${where}/lib/python*/site-packages)/__editable__.calc.pth`);
      const environment = p.path(where);
      Object.assign(p.env, { VIRTUAL_ENV: environment, PATH: `${environment}/bin:${p.env.PATH}` });
      await assertOnlyGoodLands(p);
      assert.equal(p.sh(`cat ${where}/lib/python*/site-packages/*.pth`), `${p.root}/lib`);
    },
  );
}

test("a workspace's tests get a fresh build of their sibling, and never the user's", async (t) => {
  const manifest = (more) => JSON.stringify({ version: "1.0.0", ...more });
  const build = "mkdir -p dist && cp source.js dist/index.js";
  const p = breaking(t, "echo 'throw 1' > packages/lib/source.js", {
    files: {
      ".gitignore": "node_modules/\ndist/\n",
      "package.json": manifest({ name: "all", workspaces: ["packages/*"] }),
      "packages/lib/package.json": manifest({
        name: "lib",
        main: "dist/index.js",
        scripts: { build },
      }),
      "packages/lib/source.js": "module.exports = 1;\n",
    },
    meta: { checks: [`node -e 'require("lib")'`] },
  });
  p.sh("npm install --offline --no-package-lock --ignore-scripts && npm run build -w lib");
  await assertOnlyGoodLands(p);
  assert.match(p.prompt(1), /npm run build --workspaces --if-present\nnode -e/);
});

test("a fix that is made inside node_modules reaches neither the checks, the user nor the next task", async (t) => {
  const p = isolated(t, {
    tasks: ["bad", "good"],
    player: `cat node_modules/pkg/* >> "$OUT/seen"; echo patched > node_modules/pkg/index.js; ${WRITES_FILE}`,
    meta: { checks: ["test ! -e bad.txt || grep patched node_modules/pkg/index.js"] },
  });
  p.write("node_modules/pkg/index.js", "original\n");
  await assertOnlyGoodLands(p);
  assert.deepEqual(
    [p.read("node_modules/pkg/index.js"), p.read(`${p.out}/seen`)],
    ["original\n", "original\noriginal\n"],
  );
});

test("a task that adds a dependency lands, the next one has it, and the user's folder gets no install", async (t) => {
  const p = isolated(t, {
    tasks: ["add", "use"],
    player: `if [ $N = 1 ]; then cp "$OUT/pad-1.0.0.tgz" .; npm install --offline ./pad-1.0.0.tgz
else node -e 'require("pad")' || exit 1; fi >&2; ${WRITES_FILE}`,
    meta: { checks: [`test ! -e add.txt || node -e 'require("pad")'`] },
  });
  p.write(`${p.out}/pad/package.json`, '{ "name": "pad", "version": "1.0.0" }');
  p.write(`${p.out}/pad/index.js`, "");
  p.write("node_modules/.package-lock.json", "{}");
  p.sh(
    `(cd "$OUT" && npm pack ./pad) && npm install --offline --package-lock-only && git add -A && git commit -qm lock`,
  );
  const { stderr } = await p.loop(0);
  assert.deepEqual([p.subjects(), p.exists("node_modules/pad")], [["lock", "add", "use"], false]);
  assert.match(stderr, /changes the project's dependencies/);
});

test("paths into the user's folder are repointed in .env files, links, variables and commands", async (t) => {
  const p = isolated(t, { files: { ".gitignore": "node_modules/\n.env\n" } });
  p.write(".env", `DATA=${p.root}/data\nOTHER=${p.root}-2/data\n`);
  p.sh(
    'mkdir node_modules ../sibling; ln -s "$PWD/src" node_modules/self; ln -s ../../sibling node_modules/sibling',
  );
  p.env.TOOLS = `/opt:${p.root}/bin`;
  const check = `{ cat .env; echo "$TOOLS"; echo ${p.root}; cd node_modules/self && pwd -P; cd ../sibling && pwd -P; } | sed "s|$(pwd -P)|HERE|" > "$OUT/seen"`;
  p.set({ checks: [check] });
  await p.loop(0);
  assert.equal(
    p.read(`${p.out}/seen`),
    `DATA=HERE/data\nOTHER=${p.root}-2/data\n/opt:HERE/bin\nHERE\nHERE/src\n${p.base}/sibling\n`,
  );
});

test("an agent's change to its .env is named and saved, and the user's stays", async (t) => {
  const p = isolated(t, {
    files: { ".gitignore": ".env\n" },
    player: `echo B=2 >> .env; ${WRITES_FILE}`,
  });
  p.write(".env", "A=1\n");
  const { stderr } = await p.loop(0);
  assert.equal(p.read(".env"), "A=1\n");
  p.sh(/no commit has them: \.env\. To bring them back: (.*)/.exec(stderr)[1]);
  assert.equal(p.read(".env"), "A=1\nB=2\n");
});

for (const isolate of [true, false]) {
  test(`\`build\` runs before the checks ${isolate ? "in a private checkout" : "in place"}, and its failure is theirs`, async (t) => {
    const p = breaking(t, "rm source", {
      files: { ".gitignore": "built\n", source: "x\n" },
      meta: { isolate, build: "cp source built", checks: ["test -e built"] },
    });
    await assertOnlyGoodLands(p);
    assert.match(p.history("iter-001"), /was not run, since build failed/);
    assert.equal(p.exists("built"), !isolate);
  });
}

const C_SOURCE = { "main.c": "int main(void) { return 0; }\n", ".gitignore": "app\nout/\n" };

test("make's output is built afresh", needs("make", "cc"), async (t) => {
  const p = breaking(t, "sed -i s/0/1/ main.c; touch -d 2001-01-01 main.c", {
    files: { ...C_SOURCE, Makefile: "app: main.c\n\tcc -o app main.c\n" },
    meta: { checks: ["./app"] },
  });
  withSystemTools(p);
  p.sh("make");
  await assertOnlyGoodLands(p);
});

test(
  "CMake is configured in the folder that the user builds in",
  needs("cmake", "make", "cc"),
  async (t) => {
    const lists =
      "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(app main.c)\nenable_testing()\nadd_test(runs app)\n";
    const p = breaking(t, "sed -i s/0/1/ main.c", {
      files: { ...C_SOURCE, "CMakeLists.txt": lists },
      meta: { checks: ["cd out && ctest"] },
    });
    withSystemTools(p);
    p.sh("cmake -S . -B out && cmake --build out");
    await assertOnlyGoodLands(p);
  },
);

test("submodules are there, and git status is clean", async (t) => {
  const p = isolated(t, {
    meta: { checks: ['cat lib/x && test -z "$(git status --porcelain lib)"'] },
  });
  p.sh(`git init -q ../lib && (cd ../lib && echo x > x && git add x && git commit -qm x)
git -c protocol.file.allow=always submodule -q add ../lib lib && git commit -qm lib`);
  await p.loop(0);
  assert.deepEqual([p.filesIn("HEAD"), p.changes()], [["PRD.md", "one.txt"], ""]);
});

test("LFS files are read as content and committed as pointers", needs("git-lfs"), async (t) => {
  const p = isolated(t, {
    player: "cp old.bin new.bin; echo more >> new.bin; say DONE",
    meta: { checks: ["grep content old.bin && { test ! -e new.bin || grep more new.bin; }"] },
  });
  p.addTools("git-lfs");
  p.sh(
    "git lfs install --local && git lfs track '*.bin' && echo content > old.bin && git add -A && git commit -qm lfs",
  );
  await p.loop(0);
  assert.match(p.sh("git show HEAD:new.bin"), /^version https:\/\/git-lfs/);
  assert.deepEqual([p.read("new.bin"), p.changes()], ["content\nmore\n", ""]);
});

test("an encrypting filter finds its key, so that nothing is committed in the clear", async (t) => {
  const p = isolated(t, {
    player: "echo more >> x.sec; say DONE",
    meta: { checks: ["grep plain x.sec"] },
  });
  const filter = '#!/bin/sh\ntest -e "$(git rev-parse --git-dir)/vault/key" && tr a-z n-za-m\n';
  p.write(`${p.bin}/vault`, filter, 0o755);
  p.write(".git/vault/key", "");
  p.sh(`for way in clean smudge; do git config filter.vault.$way vault; done; git config filter.vault.required true
echo '*.sec filter=vault' > .gitattributes; echo plain > x.sec; git add -A; git commit -qm vault`);
  await p.loop(0);
  assert.deepEqual(
    [p.sh("git show HEAD:x.sec"), p.read("x.sec")],
    ["cynva\nzber", "plain\nmore\n"],
  );
});

test("hooks in an ignored folder run, as husky's do, and the agent cannot change them", async (t) => {
  const p = isolated(t, {
    files: { ".husky/pre-commit": "test ! -e one.txt\n" },
    player: `[ $N = 1 ] && : > .husky/pre-commit; ${WRITES_FILE}`,
    meta: { max_attempts: 2 },
  });
  p.write(".husky/_/.gitignore", "*\n");
  p.write(".husky/_/pre-commit", '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n', 0o755);
  p.sh("git config core.hooksPath .husky/_");
  const { stderr } = await p.loop(3);
  assert.match(stderr, /Protected files were changed[\s\S]*hooks refused the commit/);
});

test("tags and shallow history are there for git describe, and there is no remote", async (t) => {
  const p = isolated(t, {});
  p.sh(`git commit -qm second --allow-empty; git tag v1; git rev-parse HEAD > .git/shallow
git reflog expire --expire=now --all; git gc -q --prune=now; git remote add origin ../nowhere`);
  p.set({
    checks: ['git describe --tags && git log && { test ! -e one.txt || test -z "$(git remote)"; }'],
  });
  await p.loop(0);
});

test("a project in a subfolder of the repository works there", async (t) => {
  const p = backlogProject(t, {
    folder: "repo/app",
    git: false,
    meta: { isolate: true, checks: ["cat ../shared"] },
  });
  p.sh("cd .. && echo x > shared && git init -q && git add -A && git commit -qm start");
  await p.loop(0);
  assert.deepEqual(p.filesIn("HEAD"), ["app/PRD.md", "app/one.txt"]);
});
