// Records what this release stores, by running it: one sample for each kind of project, stopped
// part of the way. The stored-formats and half-done-tracks tests finish them.
// An existing sample is never replaced.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { untilExit as t } from "../bench/support/measure.ts";
import { FORMAT_VERSION } from "../src/store/settings/schema.ts";
import { writeAtomic } from "../src/system/files.ts";
import { approve, backlogProject, refuse } from "../test/support/backlog-project.ts";
import { buildProject } from "../test/support/build-project.ts";
import { fleet } from "../test/support/fleet.ts";
import { addUsersWork, BEGINS, FINISHES, TASK_FILES, TASKS } from "../test/support/half-done.ts";
import { watchFeed } from "../test/support/one-item-feed.ts";
import { findTool, project, type Sandbox, until } from "../test/support/sandbox.ts";
import { sampleFile, serializeSandbox } from "../test/support/stored-samples.ts";
import { byRole, reply } from "../test/support/verdicts.ts";

/** The agent's command has no absolute path, since that would be recorded in git's objects. */
const registry = { agents: { scripted: { command: 'sh "$OUT/../agent.sh"' } } };

const EDITS = 'draft; echo "line $N" >> notes.txt';

async function killedInIteration2(git: boolean): Promise<Sandbox> {
  const agent = `${EDITS}; echo "said in $N"; [ $N = 1 ] || { ready; await_go; }; say CONTINUE`;
  const p = project(t, { registry, git, agent, meta: { checks: ["test -s notes.txt"] } });
  const { child, done } = p.start();
  await p.ready();
  await p.loop(0, "note", "Keep it short.");
  child.kill("SIGKILL");
  await done;
  await until(() => p.survivors().length === 0, "the watchdog");
  return p;
}

async function backlog(): Promise<Sandbox> {
  const tasks = ["landed", "parked", "asking"].map((id) => `### Task: ${id}\n\nDo it.\n`);
  const p = backlogProject(t, {
    registry,
    files: { "AGENTS.md": tasks.join("\n") },
    meta: { backlog: "AGENTS.md", max_attempts: 1 },
    player: `echo work > "$TRACKLOOP_TASK.txt"
[ $TRACKLOOP_TASK = asking ] && say BLOCKED Which colour? || say DONE`,
    coach: `if [ $TRACKLOOP_TASK = landed ]; then
${approve({ tasks: ["Write a manual"] })}else
${refuse("FIX")}fi`,
  });
  await p.loop(7);
  return p;
}

async function build(): Promise<Sandbox> {
  const p = buildProject(t, { registry });
  await p.loop(8, "--budget-iterations", "3");
  return p;
}

async function learning(): Promise<Sandbox> {
  const item = { number: 1, relevance: 3, actionability: 3, novelty: 3, reason: "Near." };
  const agent = byRole({
    refiner: `${EDITS}; say DONE`,
    "skill-author": reply({ name: "four-lines", description: "Notes", body: "Write four lines." }),
    strategist: reply({ summary: "Quiet.", items: [item] }),
  });
  const checks = ['grep -q "line 4" notes.txt || { echo AssertionError; exit 1; }'];
  const p = project(t, { registry, agent, meta: { checks } });
  await p.loop(0, "memory", "add", "The goal needs four lines.");
  await p.loop(0);
  await p.loop(0, "signals");
  await p.loop(0, "skills", "learn");
  await watchFeed(t, p);
  await p.loop(0, "radar");
  return p;
}

async function daemon(): Promise<Sandbox> {
  const p = backlogProject(t, {
    registry: { ...registry, schedule: { skills: "off" } },
    tasks: ["one", "two"],
  });
  await p.loop(0, "projects", "add");
  const { child, seen, done } = p.start("serve", "--port", "0");
  await until(() => /tick: done/.test(seen.stderr) && /signals .*: done/.test(seen.stderr), "jobs");
  child.kill();
  await done;
  return p;
}

async function workers(): Promise<Sandbox> {
  const agent = `${EDITS}; say CONTINUE`;
  const p = project(t, { registry, agent, meta: { budget: { iterations: 1 } } });
  const machines = await fleet(p);
  const worker = await machines.worker();
  await p.loop(8, "submit", "--wait");
  worker.child.kill();
  await worker.done;
  await machines.killRedis();
  return p;
}

const WORKS = `${BEGINS}; ${FINISHES}; say DONE`;
/** Makes the agent wait, and tells `killWhenStalled` that it is waiting. */
const STALLS = 'touch "$OUT/stalled-$$"; await_go';
/** In a parallel run, task three starts while task one is still landing. */
const STALLS_AFTER_ONE = `${BEGINS}
until grep -q '^iteration: 1' "$OUT/../project/tracks/t/meta.yaml"; do sleep 0.05; done; ${STALLS}`;

/** Task one lands as usual. `scripts` has the calls that differ, by "role task". */
function threeTasks(scripts: Record<string, string>): Sandbox {
  const meta = { checks: ["npm test"] };
  const p = backlogProject(t, { registry, tasks: TASKS, files: TASK_FILES, meta });
  const cases = Object.entries(scripts).map(([call, script]) => `"${call}")\n${script}\n;;`);
  const usual = byRole({ player: WORKS, coach: approve() });
  p.agent(`case "$TRACKLOOP_ROLE $TRACKLOOP_TASK" in\n${cases.join("\n")}\n*) ${usual} ;;\nesac`);
  addUsersWork(p);
  return p;
}

async function killWhenStalled(p: Sandbox, count: number, ...flags: string[]): Promise<Sandbox> {
  const { child, done } = p.start(...flags);
  const stalled = () => p.list(p.out).filter((name) => name.startsWith("stalled-"));
  await until(() => stalled().length === count, "the run to stall");
  child.kill("SIGKILL");
  await done;
  await until(() => p.survivors().length === 0, "the watchdog");
  return p;
}

function killedInCall(...flags: string[]): Promise<Sandbox> {
  return killWhenStalled(threeTasks({ "player two": `${BEGINS}; ${STALLS}` }), 1, ...flags);
}

function killedInReview(): Promise<Sandbox> {
  return killWhenStalled(threeTasks({ "coach two": STALLS }), 1);
}

function killedInParallel(): Promise<Sandbox> {
  const p = threeTasks({ "coach two": STALLS, "player three": STALLS_AFTER_ONE });
  return killWhenStalled(p, 2, "--parallel", "2");
}

/** Task two is approved once three has begun, and stalls in the checks of the combined code. */
function killedInLanding(): Promise<Sandbox> {
  const p = threeTasks({
    "coach two": `until ls "$OUT"/stalled-* >/dev/null 2>&1; do sleep 0.05; done
touch "$OUT/approved"; ${approve()}`,
    "player three": STALLS_AFTER_ONE,
  });
  const npm = join(p.bin, "npm");
  const stalls = 'if [ -e "$OUT/approved" ]; then touch "$OUT/stalled-$$"; sleep 300; fi';
  rmSync(npm);
  p.write(npm, `#!/bin/sh\n${stalls}\nexec ${findTool("npm")} "$@"\n`, 0o755);
  return killWhenStalled(p, 2, "--parallel", "2");
}

function killedWithQuestion(): Promise<Sandbox> {
  const p = threeTasks({
    "player two": `${BEGINS}; say BLOCKED Which colour?`,
    "player three": `${BEGINS}; ${STALLS}`,
  });
  return killWhenStalled(p, 1);
}

const SAMPLES: Record<string, () => Promise<Sandbox>> = {
  refine: () => killedInIteration2(true),
  "refine-outside-git": () => killedInIteration2(false),
  backlog,
  build,
  learning,
  daemon,
  workers,
  "tasks-in-call": () => killedInCall(),
  "tasks-in-review": killedInReview,
  "tasks-in-worktree": () => killedInCall("--worktree"),
  "tasks-in-parallel": killedInParallel,
  "tasks-in-landing": killedInLanding,
  "tasks-with-question": killedWithQuestion,
};

for (const [name, record] of Object.entries(SAMPLES)) {
  const file = sampleFile(FORMAT_VERSION, name);
  if (existsSync(file)) continue;
  writeAtomic(file, serializeSandbox(await record()));
  console.log(`Recorded ${file}`);
}
