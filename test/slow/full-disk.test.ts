import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { parse } from "yaml";
import { findTool, project } from "../support/sandbox.ts";

const UNSHARE = [findTool("unshare") ?? "unshare", "--map-root-user", "--mount"];
const canMount =
  spawnSync(UNSHARE[0], [...UNSHARE.slice(1), "mount", "-t", "tmpfs", "none", "/tmp"]).status === 0;

// The project moves to a small file system of its own. After one good iteration, the disk is
// filled but for $ROOM KiB, and what the run then leaves is copied out before there is room again.
const SCENARIO = `set -e
mount -t tmpfs -o size=8m none "$OUT/disk"
cp -a . "$OUT/disk/project"; cd "$OUT/disk/project"
"$LOOP" step >/dev/null 2>&1
head -c $((ROOM * 1024)) /dev/zero > ../room
cat /dev/zero > ../filler 2>/dev/null || rm ../room
"$LOOP" > "$OUT/screen" 2>&1 && echo 0 || echo $?
cp -a . "$OUT/full"
rm ../filler
"$LOOP" >&2
cp -a . "$OUT/after"`;

test("wherever the disk fills up, the last good state stands and the next run finishes", {
  skip: !canMount && "cannot mount a tmpfs here",
}, async (t) => {
  const codes = [];
  for (let room = 0; codes.at(-1) !== "0"; room += 4) {
    assert.ok(room < 1000, "the run never had enough room");
    const p = project(t, {
      agent: "echo $N > code && draft || exit 1; [ $N = 2 ] && say DONE || say CONTINUE",
      meta: { checks: ["true"] },
    });
    p.addTools("mount");
    p.write(join(p.out, "disk/.keep"), "");
    const code = (
      await p.expect(0, [...UNSHARE, "sh", "-c", SCENARIO], { env: { ROOM: String(room) } })
    ).stdout.trim();
    codes.push(code);
    const screen = p.read(join(p.out, "screen"));
    // 4 is the agent failing to write, which is not trackloop's fault.
    assert.ok(["70", "4", "0"].includes(code), screen);
    if (code === "70") assert.match(screen, /the disk is full/);

    p.root = join(p.out, "full");
    const { iteration } = parse(p.read("tracks/t/meta.yaml"));
    assert.equal(
      p.history().filter((name) => /^iter-\d+\.md$/.test(name)).length,
      iteration,
      screen,
    );
    assert.equal(p.read("tracks/t/reflection.md"), `thought ${iteration}\n`);
    assert.ok(p.events().length >= 2);

    p.root = join(p.out, "after");
    assert.equal(p.state(), "done/completed/2", screen);
    assert.equal(p.closingEvents().filter(({ type }) => type === "task.complete").length, 2);
    assert.deepEqual(p.survivors(), []);
  }
  t.diagnostic(`exit codes as the room grows: ${codes.join(" ")}`);
  assert.ok(codes.filter((code) => code === "70").length > 5);
});
