import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { parseBacklog } from "../src/backlog/backlog.ts";
import { unticked } from "../src/backlog/untick.ts";
import { InputError } from "../src/system/errors.ts";
import { CHECKOUT } from "./support/sandbox.ts";

const SAMPLES = {
  "PRD.md":
    "- [x] Get it done\r\n- [ ] Make it complete\r\n  Done when x is true.\r\n- [ ] Three\r\n",
  "plan.md": "### Task 1: One\n- [ ] a\n- [ ] b\n\n### Task 2: Two\n- [ ] c\n",
  "prd.json":
    '{"userStories": [\n{"id": "A-1", "title": "One", "passes": false},\n{"id": "A-2", "title": "Two", "passes": false}]}',
  "tasks.yaml":
    "tasks:\n  - title: One\n    completed: false\n  - title: Two\n    completed: false\n",
  "table.md":
    "| ID | Task | Status |\n|---|---|---|\n| T1 | One | pending |\n| T2 | Two | pending |\n",
};

test("unticking gives back the file as it was before the tick", () => {
  for (const [name, text] of Object.entries(SAMPLES)) {
    const source = { path: `/nowhere/${name}`, name };
    const backlog = parseBacklog(Buffer.from(text), source);
    for (const { id } of backlog.tasks.filter(({ done }) => !done)) {
      assert.equal(String(unticked(backlog.ticked([id]), source, id)), text, `${name} ${id}`);
    }
  }
});

const REAL_FILES = process.env.TRACKLOOP_TASK_FILES ?? join(CHECKOUT, "../shared/task-files");

test("a task of each real task file is opened again, and no other changes", {
  skip: !existsSync(REAL_FILES) && "there are no real task files",
}, () => {
  const failed = [];
  let tried = 0;
  for (const folder of [REAL_FILES, `${REAL_FILES}-2`].filter(existsSync)) {
    for (const name of readdirSync(folder, { recursive: true })) {
      const source = { path: join(folder, name), name };
      if (!statSync(source.path).isFile() || statSync(source.path).size > 100_000) continue;
      let backlog;
      try {
        backlog = parseBacklog(readFileSync(source.path), source);
      } catch (error) {
        if (error instanceof InputError) continue;
        throw error;
      }
      const task = backlog.tasks.find(({ done, held, dropped }) => !done && !held && !dropped);
      if (!task || backlog.format === "agents-md") continue;
      tried++;
      try {
        const { tasks } = parseBacklog(
          unticked(backlog.ticked([task.id]), source, task.id),
          source,
        );
        assert.deepEqual(
          tasks.map(({ done }) => done),
          backlog.tasks.map(({ done }) => done),
        );
      } catch {
        failed.push(`${name} ${backlog.format}:${task.line}`);
      }
    }
  }
  assert.ok(tried > 0);
  assert.deepEqual(failed, []);
});
