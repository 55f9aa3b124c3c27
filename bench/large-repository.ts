// An iteration in a repository of 50,000 files, beside one `git status`.

import { setTimeout as sleep } from "node:timers/promises";
import { fakeProject, msPerIteration } from "./support/fake-claude.ts";
import { medians, printBesideFirst, timeOf } from "./support/measure.ts";

const FILES = 50_000;
const FILES_PER_FOLDER = 50;
const ITERATIONS = 15;
const ROUNDS = 3;

const files = Array.from({ length: FILES }, (_, n) => {
  const folder = Math.floor(n / FILES_PER_FOLDER);
  return [`src/${folder % 20}/${folder}/${n}.txt`, `File ${n}\n`];
});
const p = fakeProject({ files: Object.fromEntries(files) });
// Git rereads files that are as new as the index, which would slow the `git status` baseline.
await sleep(2000);
p.sh("git status");

let done = 0;

async function iteration(checks: string[]): Promise<number> {
  p.set({ checks });
  done += ITERATIONS;
  await p.loop(2, "--max-iterations", String(done));
  return msPerIteration(p, done - ITERATIONS + 1, done);
}

async function gitStatus(): Promise<number> {
  const line = `for n in $(seq ${ITERATIONS}); do git status; done`;
  return (await timeOf(() => p.sh(line))) / ITERATIONS;
}

printBesideFirst(
  `With ${FILES} files`,
  await medians(ROUNDS, {
    "git status": gitStatus,
    "an iteration": () => iteration([]),
    "an iteration with one check": () => iteration(["true"]),
  }),
);
