import assert from "node:assert/strict";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { packWorkInProgress } from "../../src/fleet/work-in-progress.ts";
import { TrackPaths } from "../../src/store/paths.ts";
import { projectAt } from "../../src/store/project.ts";
import { openWorkspace } from "../../src/workspace/open.ts";
import { backlogProject, WRITES_FILE } from "../support/backlog-project.ts";
import { jsonLines, type Sandbox } from "../support/sandbox.ts";

const TALKS = `seq -f "línea %g of $TRACKLOOP_TASK" 2000; ${WRITES_FILE}`;

const transcriptOf = (task: string): string =>
  Array.from({ length: 2000 }, (_, at) => `línea ${at + 1} of ${task}\n`).join("");

/** How many files in the state folder hold the task's transcript. Hard links are one file. */
function copiesOf(p: Sandbox, task: string): number {
  const found = p.sh(`ls -i $(grep -rl "línea 1000 of ${task}" .git/trackloop)`);
  return new Set(found.split("\n").map((line) => Number.parseInt(line, 10))).size;
}

const exported = async (p: Sandbox): Promise<string> => (await p.loop(0, "export")).stdout;

async function afterFirstTask(t: TestContext): Promise<ReturnType<typeof backlogProject>> {
  const p = backlogProject(t, { player: TALKS, tasks: ["one", "two", "three"] });
  await p.runner(0);
  return p;
}

test("the state folder holds a transcript once, also after `git clean` took its record", async (t) => {
  const p = await afterFirstTask(t);
  const record = p.history("iter-001");
  assert.equal(copiesOf(p, "one"), 1);

  p.script({ player: `git clean -fdxq; ${TALKS}` });
  await p.runner(0);
  assert.equal(p.history("iter-001"), record);
  p.script({ player: TALKS });
  await p.loop(0);

  const replies = jsonLines(await exported(p)).map(({ messages }) => messages[1].content);
  for (const [at, task] of ["one", "two", "three"].entries()) {
    assert.equal(copiesOf(p, task), 1, task);
    assert.ok(replies[at].includes(transcriptOf(task)), task);
    assert.match(replies[at], /STATUS: DONE$/);
  }
});

test("editing or deleting a record does not change what is exported", async (t) => {
  const p = await afterFirstTask(t);
  const first = await exported(p);
  p.write("tracks/t/history/iter-001.md", "My own notes.\n");
  await p.runner(0);
  const both = await exported(p);
  assert.ok(both.startsWith(first) && both.includes("línea 2000 of two"));

  p.sh("rm -r tracks/t/history");
  await p.loop(0);
  assert.ok((await exported(p)).startsWith(both));
});

test("what goes to a worker has the whole message, since the transcript stays here", async (t) => {
  const p = await afterFirstTask(t);
  const paths = new TrackPaths(await projectAt(p.root), "t");
  const workspace = openWorkspace(paths);
  const [head, work] = p.sh("git rev-parse HEAD 'HEAD^{tree}'").split("\n");
  const commit = await packWorkInProgress(paths, workspace, { head, work });

  const objects = join(paths.snapshots, "objects");
  const sent = p.sh(`GIT_OBJECT_DIRECTORY=${objects} git show ${commit}:state/moments/1.json`);
  assert.ok(JSON.parse(sent).trajectory.message.startsWith(transcriptOf("one")));
});
