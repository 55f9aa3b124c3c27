// Tools such as Go's module cache make read-only folders.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { backlogProject, refuse } from "../support/backlog-project.ts";
import { CHECKOUT, findTool, Sandbox } from "../support/sandbox.ts";

// Root may write anywhere, so as root the program is started without that privilege.
const isRoot = process.geteuid() === 0;
const setpriv = findTool("setpriv");
const UNPRIVILEGED = isRoot ? [setpriv, "--bounding-set=-dac_override,-dac_read_search"] : [];
const skip = isRoot && !setpriv && "as root, this needs setpriv";

const modeOf = (p: Sandbox, path: string): number => statSync(p.path(path)).mode & 0o777;

test("a read-only tree is removed, and no folder outside it changes", { skip }, async (t) => {
  const p = new Sandbox(t);
  p.write("parent/cache/module/sealed/file", "x");
  p.write("elsewhere/file", "kept");
  p.sh("ln -s ../../../elsewhere parent/cache/module/link");
  p.sh("chmod -R a-w parent elsewhere && chmod 0 parent/cache/module/sealed");
  await p.expect(1, [...UNPRIVILEGED, "rm", "-rf", "parent/cache"]);

  const script = `import { remove } from "./src/system/files.ts"; remove(process.argv[1]);`;
  const node = ["node", "--import", "tsx", "--input-type=module", "-e", script];
  await p.expect(0, [...UNPRIVILEGED, ...node, p.path("parent/cache")], { cwd: CHECKOUT });

  assert.deepEqual(p.list("parent"), []);
  assert.equal(p.read("elsewhere/file"), "kept");
  assert.deepEqual([modeOf(p, "parent"), modeOf(p, "elsewhere")], [0o555, 0o555]);
  p.sh("chmod -R u+w .");
});

test("REVERT undoes work in read-only folders, and saves it first", { skip }, async (t) => {
  const p = backlogProject(t, {
    files: { "lib/changed": "old\n", "lib/deleted/file": "old\n" },
    player: `mkdir -p cache/module; echo new > cache/module/file
      echo new > lib/changed; echo new > lib/added; rm -r lib/deleted
      chmod -R a-w cache lib; say DONE`,
    coach: refuse("REVERT"),
    meta: { max_attempts: 1 },
  });
  await p.expect(3, [...UNPRIVILEGED, join(CHECKOUT, "loop")]);

  assert.equal(p.changes(), "");
  assert.equal(p.exists("cache"), false);
  assert.equal(modeOf(p, "lib"), 0o555);
  p.sh("chmod -R u+w lib");
  p.sh(/git restore .*/.exec(p.history("iter-001"))[0]);
  assert.equal(p.sh("cat cache/module/file lib/added lib/changed"), "new\nnew\nnew");
});
