// The README's commands are tested in installing.test.ts, because they install the package.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { plan, ROLES, STEP } from "../support/build-project.ts";
import { setUpNewcomer, shellBlocks } from "../support/manual.ts";
import { Sandbox } from "../support/sandbox.ts";
import { reply } from "../support/verdicts.ts";

function withTrackloopInstalled(t, roles) {
  const box = new Sandbox(t);
  box.write(join(box.bin, "trackloop"), '#!/bin/sh\nexec "$LOOP" "$@"\n', 0o755);
  setUpNewcomer(box, roles);
  return box;
}

test("the first-night page's commands turn its task list into one commit for each task", async (t) => {
  const box = withTrackloopInstalled(t);
  await box.expect(0, ["sh", "-ec", shellBlocks("docs/first-night.md").join("")]);

  assert.deepEqual(box.sh("git log --reverse --format=%s").split("\n"), [
    "start",
    "Set up trackloop",
    "Add a --csv flag to the report command, with a test",
    "Describe the --csv flag in the README",
  ]);
  assert.equal(box.state("prd"), "done/completed/2");
  assert.deepEqual(box.calls(), ["player", "coach", "player", "coach"]);
});

test("the workflows page's refine and build commands complete their tracks", async (t) => {
  const covers = ["c1", "c2"]; // `init` sets one criterion, and the assessor adds one
  const criteria = covers.map((id) => ({ id, check: "npm test" }));
  const planner = reply(plan({ criteria, steps: [{ ...STEP, covers, check: "npm test" }] }));
  const refiner = "touch login.txt; say DONE";
  const box = withTrackloopInstalled(t, { ...ROLES, planner, refiner });
  const [refine, build] = shellBlocks("docs/workflows.md");
  await box.expect(0, ["sh", "-ec", `trackloop init\n${refine}${build}`]);

  assert.equal(box.sh("git log --format=%s"), "Add CSV export\nstart");
  assert.deepEqual(
    ["fix-login", "add-csv-export"].map((id) => box.meta(id).termination_reason),
    ["completed", "completed"],
  );
});
